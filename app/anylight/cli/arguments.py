"""The commands and their arguments. Nothing heavy is imported, so that `--help` is instant."""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import Any

from anylight.methods.names import NAMES as METHODS
from anylight.settings import Settings, variable

EXIT_CODES = """exit codes:
  0    done, whatever the verdicts
  1    some input could not be used; the rest was done
  2    the arguments are wrong
  3    the database or the disk is not ready
  130  interrupted"""
SERVER_ONLY = {"host", "port", "workers", "root_path", "api_key", "search_key", "allowed_origins"}
BASELINES = ("laplacian", "gradient", "unfiltered")
Parser = argparse.ArgumentParser


def _settings_flags(parser: Parser, serves: bool) -> None:
    """`serve --help` lists them all; other commands take the same, but list only the usual one."""
    group = parser.add_argument_group("settings (all are listed by `anylight serve --help`)")
    for setting in fields(Settings):
        if serves or setting.name not in SERVER_ONLY:
            text = f"{setting.metadata['meaning']} ({variable(setting.name)}; default: {setting.default or 'none'})"
            group.add_argument(
                "--" + setting.name.replace("_", "-"),
                type=setting.metadata["parse"],
                default=argparse.SUPPRESS,
                metavar="VALUE",
                help=text.replace("%", "%%") if serves or setting.name == "data" else argparse.SUPPRESS,
            )


def _command(commands: Any, name: str, function: str, text: str, *examples: str) -> Parser:
    """`function` is `module.name` within `anylight.cli`."""
    made: Parser = commands.add_parser(
        name, help=text, description=text, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    made.epilog = "examples:\n" + "\n".join(f"  {made.prog} {example}" for example in examples)
    made.set_defaults(function=function)
    _settings_flags(made, function.startswith("serve."))
    return made


def _flag(made: Any, name: str, text: str | None = None) -> None:
    made.add_argument(name, action="store_true", help=text)


def _colour(made: Parser) -> None:
    made.add_argument("--no-colour", dest="colour", action="store_false", help="rank by texture alone")


def _method(made: Parser) -> None:
    made.add_argument("--method", choices=METHODS, default=METHODS[0])


def _camera(made: Parser, rig: bool = True) -> None:
    if rig:
        made.add_argument("--rig", metavar="NAME", help="gives the lights, encoding, scale and blank cards")
    made.add_argument("--encoding", choices=("srgb", "linear"), help="linear if values are proportional to light")
    made.add_argument("--mm-per-pixel", metavar="MM", help="the width of one pixel on the surface")


def _pictures(made: Parser, count: str) -> None:
    made.add_argument("paths", nargs=count, type=Path, metavar="PATH")
    made.add_argument("--crop", metavar="LEFT,TOP,WIDTH,HEIGHT")
    _camera(made)


def _lights(made: Parser, file: bool = True) -> None:
    tilts = "degrees anticlockwise from the right; write --tilts=-90,... for a minus"
    made.add_argument("--tilt", "--tilts", dest="tilts", default="", help=tilts)
    made.add_argument("--slant", "--slants", dest="slants", default="", help="degrees from the camera axis")
    if file:
        made.add_argument("--lights", type=Path, metavar="FILE.lp", help="a light file, instead of the angles")


def _filters(made: Parser) -> None:
    made.add_argument("--tags", action="append", default=[], metavar="A,B", help="all must hold")
    examples = "'price<30', 'family=linen|hemp' or 'colour!=red'; may be repeated"
    made.add_argument("--where", action="append", default=[], metavar="FILTER", help=examples)


def _ranking(made: Parser) -> None:
    made.add_argument("--top-k", type=int, default=3, metavar="N")
    for group in (_method, _colour, _filters):
        group(made)


def _record(made: Parser, required: bool = True, sample: bool = True) -> None:
    which = made.add_mutually_exclusive_group(required=required)
    which.add_argument("--class", dest="class_id", type=int, metavar="ID")
    which.add_argument("--key", help="a class, by its key")
    if sample:
        which.add_argument("--sample", type=int, metavar="ID")


def _columns(made: Parser) -> None:
    made.add_argument("--key", metavar="COLUMN", help="the sheet's column that identifies a product (default: key)")
    made.add_argument("--file-column", metavar="COLUMN", help="its column of pictures (default: file)")
    made.add_argument("--label-column", metavar="COLUMN", help="its column of names (default: label)")


def _in_and_out(commands: Any) -> None:
    add = _command(
        commands,
        "add",
        "add.add",
        "add pictures, folders, a manifest or an export; a folder with an .lp file is a photometric set",
        "plaster.jpg --label plaster",
        "photos/ --labels folder --tags wall,matt",
        "manifest.csv      # columns: file, key, label, role, tags, tilt, slant, crop; others become metadata",
        "--set e.png n.png w.png s.png --label slate --tilts 0,90,180,270 --slants 45",
    )
    naming = add.add_mutually_exclusive_group()
    naming.add_argument("--label", help="one class for all; by default each file gets its own")
    naming.add_argument("--labels", choices=("file", "folder"), help="take each label from this name")
    naming.add_argument("--class", dest="class_id", type=int, metavar="ID", help="add all to this class")
    _flag(add, "--set", "the pictures are one photometric set")
    add.add_argument("--tags", action="append", default=[], metavar="A,B")
    add.add_argument("--metadata", metavar="JSON")
    _pictures(add, "+")
    _lights(add)
    _columns(add)

    sync = _command(
        commands,
        "sync",
        "exchange.sync",
        "make the catalogue mirror a CSV or .xlsx sheet of products",
        "products.xlsx --key SKU --dry-run",
        'shopify.csv --key Handle --label-column Title --file-column "Image Src"',
    )
    sync.add_argument("sheet", type=Path)
    _columns(sync)
    _flag(sync, "--dry-run", "print the plan, and change nothing")
    _flag(sync, "--clear-out", "go ahead though the sheet drops many products or looks cut off")

    text = "write the originals, and a manifest from which `add` rebuilds the catalogue"
    _command(commands, "export", "exchange.export", text, "exports/monday").add_argument("folder", type=Path)


def _searching(commands: Any) -> None:
    search = _command(
        commands,
        "search",
        "search.search",
        "find the material in pictures or folders",
        "query.jpg --where 'price<30'",
        "queries/ --csv > results.csv",
        "--together e.png n.png w.png s.png --rig bench",
    )
    _pictures(search, "+")
    _ranking(search)
    _flag(search, "--together", "the pictures show one material: give one answer")
    formats = search.add_mutually_exclusive_group()
    _flag(formats, "--json", "JSON Lines: one object for each answer")
    _flag(formats, "--csv", "one row for each match")

    text = "list the classes most like a picture, a class or a sample"
    similar = _command(commands, "similar", "search.similar", text, "query.jpg", "--key P-114 --other-colours")
    _pictures(similar, "*")
    _record(similar, required=False)
    _ranking(similar)
    _flag(similar, "--other-colours", "only the same texture in other colours")

    text = "tell whether two pictures show one material"
    compare = _command(commands, "compare", "search.compare", text, "a.jpg b.jpg")
    compare.add_argument("paths", nargs=2, type=Path, metavar="FILE")
    for group in (_method, _colour, _camera):
        group(compare)
    for name in ("tilt-a", "slant-a", "tilt-b", "slant-b"):
        compare.add_argument(f"--{name}", type=float, metavar="DEGREES")
    for made in (similar, compare):
        _flag(made, "--json")


def _tidying(commands: Any) -> None:
    text = "list classes, samples or tags"
    listing = _command(commands, "list", "records.listing", text, "--text linen --where 'price<30'", "samples --json")
    listing.add_argument("kind", nargs="?", choices=("classes", "samples", "tags"), default="classes")
    listing.add_argument("--text", default="", help="words in labels, keys, metadata or file names")
    _filters(listing)
    _record(listing, required=False, sample=False)
    _flag(listing, "--discontinued", "the discontinued classes instead of the others")

    edit = _command(
        commands,
        "edit",
        "records.edit",
        "change a class or a sample",
        "--key P-114 --set price=12.5 --cover 31",
        "--sample 12 --tilts 0,90,180,270 --slants 50",
    )
    _record(edit)
    edit.add_argument("--label", help="renames a class; moves a sample to the class of this name")
    edit.add_argument("--tags", action="append", metavar="A,B", help="replace all its tags")
    edit.add_argument("--metadata", metavar="JSON", help="replace all its metadata")
    edit.add_argument("--set", action="append", default=[], metavar="FIELD=VALUE", help="set one field")
    edit.add_argument("--unset", action="append", default=[], metavar="FIELD", help="remove one field")
    edit.add_argument("--new-key", metavar="KEY", help="of a class; '' removes it")
    edit.add_argument("--cover", type=int, metavar="SAMPLE", help="the sample that a class shows")
    edit.add_argument("--discontinued", action=argparse.BooleanOptionalAction, help="hide a class, or bring it back")
    edit.add_argument("--to-class", type=int, metavar="ID", help="move a sample")
    _lights(edit, file=False)
    _camera(edit, rig=False)

    text = "delete a class with its samples, or one sample"
    delete = _command(commands, "delete", "records.delete", text, "--sample 12", "--key P-114 --yes")
    _record(delete)
    _flag(delete, "--yes", "really delete; without it, only say what would go")

    text = "move classes' samples into the first class, or undo that"
    merge = _command(commands, "merge", "records.merge", text, "7 8 9 --label linen", "--undo 7")
    merge.add_argument("classes", nargs="+", type=int, metavar="ID")
    either = merge.add_mutually_exclusive_group()
    either.add_argument("--label", help="a new name for the merged class")
    _flag(either, "--undo", "undo the latest merge into each of these classes")

    text = "propose which classes show one material"
    group = _command(commands, "group", "records.group", text, "--strictness 0.8", "--duplicates --merge")
    group.add_argument("--strictness", type=float, default=0.5, metavar="0..1", help="higher gives fewer, surer groups")
    _flag(group, "--duplicates", "only copies of one picture, perhaps resized or saved again")
    _flag(group, "--merge", "merge each group into its oldest class; `anylight merge --undo` undoes it")
    for made in (listing, edit, group):
        _flag(made, "--json", "JSON Lines")


def _laboratory(commands: Any) -> None:
    text = "save, list or delete rigs: a camera and its lamps, calibrated once"
    rigs = commands.add_parser("rig", help=text, description=text).add_subparsers(required=True, metavar="ACTION")
    example = "bench --tilts 0,90,180,270 --slants 50 --encoding linear --mm-per-pixel 0.02"
    save = _command(rigs, "save", "lab.save_rig", "make a rig, or replace the one of this name", example)
    _lights(save)
    _camera(save, rig=False)
    save.add_argument("--cards", nargs="+", type=Path, default=[], metavar="FILE", help="a blank card under each lamp")
    _flag(_command(rigs, "list", "lab.list_rigs", "list the rigs", ""), "--json", "JSON Lines")
    delete = _command(rigs, "delete", "lab.delete_rig", "delete a rig; its samples stay as they are", "bench")
    for made in (save, delete):
        made.add_argument("name")

    text = "write a set's height, normals and albedo, and print its roughness"
    surface = _command(commands, "surface", "lab.surface", text, "12 --out maps/ --cutoff 2.5")
    surface.add_argument("sample", type=int, metavar="ID", help="as `anylight list samples` shows it")
    surface.add_argument("--out", type=Path, metavar="FOLDER", help="for PNG and TIFF maps, and roughness.json")
    surface.add_argument("--cutoff", help="the longest wavelength that is roughness: mm, or pixels with no scale")
    surface.add_argument("--size", type=int, metavar="PIXELS", help="the most for the maps' long side")
    _flag(surface, "--json")

    text = "write the vectors of pictures, or the catalogue's own"
    embed = _command(commands, "embed", "embed.embed", text, "photos/ > vectors.jsonl", "--catalogue --out mine.npy")
    _pictures(embed, "*")
    _method(embed)
    _flag(embed, "--catalogue", "the stored samples, instead of files")
    embed.add_argument("--out", type=Path, metavar="FILE.npy", help="an array, with FILE.rows.csv to name its rows")

    text = "measure accuracy on a suite, or a folder per class"
    evaluate = _command(commands, "evaluate", "evaluate.evaluate", text, "suite.csv --report out", "mine/ --shots 3")
    evaluate.add_argument("suite", type=Path)
    text = "may be repeated; by default the first three. The others are the reciprocal paper's baselines"
    evaluate.add_argument("--method", choices=(*METHODS, *BASELINES), action="append", help=text)
    evaluate.add_argument("--shots", type=int, metavar="N", help="add this many pictures of each class")
    _colour(evaluate)
    evaluate.add_argument("--report", type=Path, metavar="FOLDER", help="for report.html, report.json and queries.csv")
    _flag(evaluate, "--select", "choose co-occurrence features on the suite's sets")
    _flag(evaluate, "--json")


def _upkeep(commands: Any) -> None:
    reindex = _command(commands, "reindex", "upkeep.reindex", "recompute vectors after an upgrade; it resumes", "")
    _flag(reindex, "--all", "also those that are up to date")
    backup = _command(commands, "backup", "backup.backup", "copy the catalogue, even while served", "backups/monday")
    backup.add_argument("folder", type=Path)
    text = "copy the data folder's catalogue into an empty PostgreSQL database"
    _command(commands, "move", "upkeep.move", text, "--database-url postgresql://user@host/anylight")


def parser() -> Parser:
    root = Parser(
        "anylight",
        description="Find a material from one photograph under any light.",
        epilog=f"examples:\n  anylight demo\n  anylight add photos/\n  anylight search query.jpg\n\n{EXIT_CODES}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")
    _command(commands, "serve", "serve.serve", "serve the page and the HTTP API", "", "--data ./catalogue --port 8080")
    _command(commands, "demo", "serve.demo", "serve generated materials, with queries to try", "", "--data ./demo")
    for section in (_in_and_out, _searching, _tidying, _laboratory, _upkeep):
        section(commands)
    return root
