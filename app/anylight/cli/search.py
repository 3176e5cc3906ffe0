"""`anylight search` and `anylight compare`."""

import csv
import io
import json
import sys
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

from anylight.catalogue.catalogue import Catalogue
from anylight.catalogue.results import Lighting, SearchResult
from anylight.cli.output import bring_up_to_date, existing, note, table
from anylight.errors import InvalidInputError
from anylight.evaluation.run import in_threads
from anylight.exchange import folders
from anylight.settings import Settings

COLUMNS = (
    "file",
    "verdict",
    "rank",
    "label",
    "score",
    "distance",
    "sample_id",
    "tilt",
    "period",
    "slant",
    "confidence",
    "warnings",
)


def _in_words(light: Lighting) -> str:
    if light.tilt is None:
        return "no direction seen"
    where = f"tilt {light.tilt:.0f}°" + (f" or {light.tilt + 180:.0f}°" if light.period == 180 else "")
    return (
        where
        + (f", slant {light.slant:.0f}°" if light.slant is not None else "")
        + f" (confidence {light.confidence:.2f})"
    )


def _as_text(name: str, result: SearchResult) -> str:
    rows = [
        (f"  {n}.", m.label, f"score {m.score:.2f}", f"distance {m.distance:.3g}")
        for n, m in enumerate(result.matches, 1)
    ]
    lines = [f"{name}: {result.verdict.replace('_', ' ')}; light: {_in_words(result.light)}", table(rows)]
    return "\n".join(filter(None, [*lines, *(f"  warning: {text}" for text in result.warnings)]))


def _as_csv(rows: list[list[object]]) -> str:
    """A leading quote keeps a spreadsheet from running a label as a formula."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC).writerows(
        [f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell for cell in row]
        for row in rows
    )
    return text.getvalue().rstrip("\n")


def _formatted(name: str, result: SearchResult | InvalidInputError, options: Namespace) -> str:
    if isinstance(result, InvalidInputError):
        blank: list[object] = [None] * (len(COLUMNS) - 3)
        return (
            json.dumps({"file": name, "error": str(result)})
            if options.json
            else _as_csv([[name, "error", *blank, str(result)]])
            if options.csv
            else ""
        )
    if options.json:
        return json.dumps({"file": name, **result.model_dump()})
    if not options.csv:
        return _as_text(name, result)
    light = result.light
    found: list[list[object]] = [
        [n, m.label, m.score, m.distance, m.sample_id] for n, m in enumerate(result.matches, 1)
    ]
    rest = [light.tilt, light.period, light.slant, light.confidence, " ".join(result.warnings)]
    return _as_csv([[name, result.verdict, *cells, *rest] for cells in found or [[None] * 5]])


def search(options: Namespace, settings: Settings) -> int:
    found = folders.walk(*options.paths)
    for line in found.notes():
        note(line)
    if not (paths := found.pictures):
        raise InvalidInputError("No pictures were found there. Name picture files, or folders of them.")
    failures = len(found.unreadable)
    with Catalogue(settings=existing(settings)) as catalogue:
        bring_up_to_date(catalogue)

        def attempt(path: Path) -> SearchResult | InvalidInputError:
            try:
                return catalogue.search(
                    path,
                    top_k=options.top_k,
                    method=options.method,
                    crop=options.crop,
                    tags=options.tags,
                    colour=options.colour,
                )
            except InvalidInputError as error:
                return error

        if options.csv:
            print(",".join(COLUMNS))
        for path, result in zip(paths, in_threads(attempt, paths, settings.threads, "searching"), strict=True):
            if isinstance(result, InvalidInputError):
                failures += 1
                note(f"failed: {result}")
            if text := _formatted(str(path).encode(errors="replace").decode(), result, options):
                tqdm.write(text, sys.stdout)
    return failures


def compare(options: Namespace, settings: Settings) -> None:
    chosen = {name: getattr(options, name) for name in ("method", "colour", "tilt_a", "slant_a", "tilt_b", "slant_b")}
    with TemporaryDirectory() as unused, Catalogue(unused, settings) as catalogue:
        result = catalogue.compare(*options.paths, **chosen)
    rows = [
        ("verdict", result.verdict.replace("_", " ")),
        ("score", f"{result.score:.2f}"),
        ("distance", f"{result.distance:.3g}" + " (known lights)" * result.known_lights),
        ("first light", _in_words(result.light_a)),
        ("second light", _in_words(result.light_b)),
        *(("warning", text) for text in result.warnings),
    ]
    print(result.model_dump_json() if options.json else table(rows))
