"""`anylight search`, `similar` and `compare`."""

import json
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from anylight.catalogue.catalogue import Catalogue
from anylight.catalogue.results import Comparison, Lighting, Match, SearchResult
from anylight.cli.opening import existing, scratch_unless
from anylight.cli.options import camera, chosen, class_id, pictures
from anylight.cli.output import note, printable, table
from anylight.cli.upkeep import bring_up_to_date
from anylight.errors import InvalidInputError
from anylight.exchange.sheets import as_csv
from anylight.progress import in_threads
from anylight.settings import Settings

COLUMNS = (
    *("file", "verdict", "rank", "label", "score", "distance", "sample_id"),
    *("tilt", "period", "slant", "confidence", "warnings"),
    *("key", "metadata", "tags", "texture_score", "colour_difference", "others"),
)
RANKING = ("top_k", "method", "tags", "where", "colour")


def _in_words(light: Lighting) -> str:
    if light.tilt is None:
        return "no direction seen"
    where = f"tilt {light.tilt:.0f}°" + (f" or {light.tilt + 180:.0f}°" if light.period == 180 else "")
    return (
        where
        + (f", slant {light.slant:.0f}°" if light.slant is not None else "")
        + f" (confidence {light.confidence:.2f})"
    )


def _name(match: Match) -> str:
    return f"{match.label} [{match.key}]" if match.key not in (None, match.label) else match.label


def _figures(match: Match | Comparison) -> tuple[str, str]:
    colour = "" if match.colour_difference is None else f"colour difference {match.colour_difference:.1f}"
    return f"texture {match.texture_score:.2f}", colour


def _as_text(names: Sequence[str], result: SearchResult) -> str:
    rows = [
        (f"  {n}.", _name(m), f"score {m.score:.2f}", f"distance {m.distance:.3g}", *_figures(m))
        for n, m in enumerate(result.matches, 1)
    ]
    lines = [f"{' + '.join(names)}: {result.verdict.replace('_', ' ')}; light: {_in_words(result.light)}", table(rows)]
    lines += [f"  also seen: {_name(m)} at {m.region}, score {m.score:.2f}" for m in result.others]
    if len(names) > 1:
        lines += [f"  light of {name}: {_in_words(light)}" for name, light in zip(names, result.lights, strict=True)]
    return "\n".join(filter(None, [*lines, *(f"  warning: {text}" for text in result.warnings)]))


def _as_rows(result: SearchResult) -> list[dict[str, object]]:
    shared = result.light.model_dump() | {
        "verdict": result.verdict,
        "warnings": " ".join(result.warnings),
        "others": "; ".join(map(_name, result.others)),
    }
    return [
        shared | dict(m) | {"rank": n, "tags": ",".join(m.tags), "metadata": json.dumps(m.metadata, ensure_ascii=False)}
        for n, m in enumerate(result.matches, 1)
    ] or [shared]


def _formatted(paths: Sequence[Path], result: SearchResult | InvalidInputError, options: Namespace) -> str:
    file = {"file": " + ".join(names := [printable(path) for path in paths])}
    if options.json:
        return json.dumps(file | (result.model_dump() if isinstance(result, SearchResult) else {"error": str(result)}))
    if options.csv:
        rows = _as_rows(result) if isinstance(result, SearchResult) else [{"verdict": "error", "warnings": str(result)}]
        return as_csv([(row | file).get(name) for name in COLUMNS] for row in rows).rstrip("\n")
    return _as_text(names, result) if isinstance(result, SearchResult) else ""


def search(options: Namespace, settings: Settings) -> int:
    (paths, failures), given = pictures(options.paths), chosen(options, "crop", *RANKING) | camera(options)
    queries = [paths] if options.together else [[path] for path in paths]
    with Catalogue(settings=existing(settings)) as catalogue:
        bring_up_to_date(catalogue)

        def attempt(query: list[Path]) -> SearchResult | InvalidInputError:
            try:
                return catalogue.search(query, **given)
            except InvalidInputError as error:
                return error

        if options.csv:
            print(",".join(COLUMNS))
        for query, result in zip(queries, in_threads(attempt, queries, settings.threads, "searching"), strict=True):
            if isinstance(result, InvalidInputError):
                failures += 1
                note(f"failed: {result}")
            if text := _formatted(query, result, options):
                tqdm.write(text, sys.stdout)
    return failures


def similar(options: Namespace, settings: Settings) -> None:
    if len(options.paths) + sum(value is not None for value in (options.class_id, options.key, options.sample)) != 1:
        raise InvalidInputError("Name one picture, or one of --class, --key and --sample.")
    given = chosen(options, "other_colours", *RANKING)
    with Catalogue(settings=existing(settings)) as catalogue:
        bring_up_to_date(catalogue)
        if options.paths:
            matches = catalogue.similar_to_image(options.paths[0], crop=options.crop, **given, **camera(options))
        elif (number := class_id(options, catalogue)) is not None:
            matches = catalogue.similar_to_class(number, **given)
        else:
            matches = catalogue.similar(options.sample, **given)
    rows = [(f"{n}.", _name(m), f"likeness {m.likeness:.2f}", *_figures(m)) for n, m in enumerate(matches, 1)]
    if matches:
        print("\n".join(match.model_dump_json() for match in matches) if options.json else table(rows))
    else:
        note("Nothing was found.")


def compare(options: Namespace, settings: Settings) -> None:
    given = chosen(options, "method", "colour", "tilt_a", "slant_a", "tilt_b", "slant_b") | camera(options)
    with scratch_unless(bool(options.rig), settings) as used, Catalogue(settings=used) as catalogue:
        result = catalogue.compare(*options.paths, **given)
    rows = [
        ("verdict", result.verdict.replace("_", " ")),
        ("score", f"{result.score:.2f} ({', '.join(filter(None, _figures(result)))})"),
        ("distance", f"{result.distance:.3g}" + " (known lights)" * result.known_lights),
        ("first light", _in_words(result.light_a)),
        ("second light", _in_words(result.light_b)),
        *(("warning", text) for text in result.warnings),
    ]
    print(result.model_dump_json() if options.json else table(rows))
