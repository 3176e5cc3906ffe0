"""The arguments. Nothing heavy is imported until a command runs, so that `--help` is instant."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import fields
from importlib import import_module
from pathlib import Path

from anylight.errors import AnylightError, ConflictError, InvalidInputError, NotFoundError
from anylight.methods.names import NAMES as METHODS
from anylight.settings import Settings, variable

BAD_INPUT, CANNOT_RUN, INTERRUPTED = 1, 3, 130
EXIT_CODES = """exit codes:
  0  done, whatever the verdicts
  1  some input could not be used; the rest was done
  2  the arguments are wrong
  3  the model, the database or the disk is not ready"""
SERVER_ONLY = {"host", "port", "workers", "root_path", "api_key", "search_key", "allowed_origins"}
Parser = argparse.ArgumentParser


def _settings_flags(parser: Parser, serves: bool) -> None:
    """`serve --help` lists them all; other commands take the same, but list only the usual ones."""
    group = parser.add_argument_group("settings (all are listed by `anylight serve --help`)")
    for setting in fields(Settings):
        if serves or setting.name not in SERVER_ONLY:
            text = f"{setting.metadata['meaning']} ({variable(setting.name)}; default: {setting.default or 'none'})"
            group.add_argument(
                "--" + setting.name.replace("_", "-"),
                type=setting.metadata["parse"],
                default=argparse.SUPPRESS,
                metavar="VALUE",
                help=text.replace("%", "%%") if serves or setting.name in ("data", "model") else argparse.SUPPRESS,
            )


def parser() -> Parser:
    root = Parser(
        "anylight",
        description="Find a material from one photograph under any light.",
        epilog=f"examples:\n  anylight demo\n  anylight add photos/\n  anylight search query.jpg\n\n{EXIT_CODES}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, module: str, text: str, *examples: str) -> Parser:
        epilog = "examples:\n" + "\n".join(f"  anylight {name} {example}" for example in examples)
        made = commands.add_parser(
            name, help=text, description=text, epilog=epilog, formatter_class=root.formatter_class
        )
        made.set_defaults(module=module)
        _settings_flags(made, module == "serve")
        return made

    def matching(made: Parser) -> None:
        made.add_argument("--method", choices=METHODS, default=METHODS[0])
        made.add_argument("--no-colour", dest="colour", action="store_false", help="rank by texture alone")

    command("serve", "serve", "serve the page and the HTTP API", "", "--data ./catalogue --port 8080")
    command("demo", "serve", "serve generated materials, with queries to try", "", "--data ./demo")

    add = command(
        "add",
        "add",
        "add pictures, folders or a CSV manifest; a folder with an .lp file is a photometric set",
        "plaster.jpg --label plaster",
        "photos/ --labels folder --tags wall,matt",
        "manifest.csv      # columns: file, label, tags, tilt, slant, crop; others become metadata",
        "--set e.png n.png w.png s.png --label slate --tilts 0,90,180,270 --slants 45",
    )
    add.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    naming = add.add_mutually_exclusive_group()
    naming.add_argument("--label", help="one class for all; by default each file gets its own")
    naming.add_argument("--labels", choices=("file", "folder"), help="take each label from this name")
    add.add_argument("--set", action="store_true", help="the pictures are one photometric set")
    add.add_argument(
        "--tilt",
        "--tilts",
        dest="tilts",
        default="",
        help="degrees anticlockwise from the right; write --tilts=-90,... for a minus",
    )
    add.add_argument("--slant", "--slants", dest="slants", default="", help="degrees from the camera axis")
    add.add_argument("--lights", type=Path, metavar="FILE.lp", help="a set's light file")
    add.add_argument("--encoding", choices=("srgb", "linear"), default="srgb", help="of a set's pictures")
    add.add_argument("--metadata", metavar="JSON")

    search = command(
        "search", "search", "find the material in pictures or folders", "query.jpg", "queries/ --csv > results.csv"
    )
    search.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    search.add_argument("--top-k", type=int, default=3, metavar="N")
    matching(search)
    formats = search.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="JSON Lines: one object for each picture")
    formats.add_argument("--csv", action="store_true", help="one row for each match")
    for made in (add, search):
        made.add_argument("--tags", action="append", default=[], metavar="A,B")
        made.add_argument("--crop", metavar="LEFT,TOP,WIDTH,HEIGHT")

    compare = command("compare", "search", "tell whether two pictures show one material", "a.jpg b.jpg")
    compare.add_argument("paths", nargs=2, type=Path, metavar="FILE")
    matching(compare)
    for name in ("tilt-a", "slant-a", "tilt-b", "slant-b"):
        compare.add_argument(f"--{name}", type=float, metavar="DEGREES")

    evaluate = command(
        "evaluate", "evaluate", "measure accuracy on a suite, or a folder per class", "suite.csv --report out"
    )
    evaluate.add_argument("suite", type=Path)
    evaluate.add_argument("--method", choices=METHODS, action="append", help="may be repeated; all by default")
    evaluate.add_argument("--report", type=Path, metavar="FOLDER", help="write report.html and report.json there")
    evaluate.add_argument("--select", action="store_true", help="choose co-occurrence features on the suite's sets")

    group = command("group", "upkeep", "propose which classes show one material", "", "--merge")
    group.add_argument("--merge", action="store_true", help="merge each group into its oldest class")
    for made in (compare, evaluate, group):
        made.add_argument("--json", action="store_true")

    reindex = command("reindex", "upkeep", "describe samples again after an upgrade; it resumes if stopped", "")
    reindex.add_argument("--all", action="store_true", help="also those that are up to date")
    command("backup", "upkeep", "copy the catalogue, even while it is served", "backups/monday").add_argument(
        "folder", type=Path
    )
    command(
        "move",
        "upkeep",
        "copy the data folder's catalogue into an empty PostgreSQL database",
        "--database-url postgresql://user@host/anylight",
    )
    return root


def main(argv: Sequence[str] | None = None) -> int:
    options = parser().parse_args(argv)
    try:
        options.flags = {s.name: getattr(options, s.name) for s in fields(Settings) if s.name in options}
        if "data" in options.flags and options.command != "move":  # a flag outranks the environment's database
            options.flags.setdefault("database_url", "")
        if options.module != "serve":  # a command queues behind no one but itself
            options.flags.setdefault("max_wait_s", 86_400)
        run = getattr(import_module(f"anylight.cli.{options.module}"), options.command)
        return BAD_INPUT if run(options, Settings.load(**options.flags)) else 0
    except BrokenPipeError:
        sys.stderr.close()  # as after `| head`: no one is left to tell
        return 0
    except (AnylightError, OSError) as error:
        print(f"anylight: {error}", file=sys.stderr)
        return BAD_INPUT if isinstance(error, InvalidInputError | NotFoundError | ConflictError) else CANNOT_RUN
    except KeyboardInterrupt:
        return INTERRUPTED
