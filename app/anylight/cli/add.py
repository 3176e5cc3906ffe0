"""`anylight add`."""

from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from anylight.catalogue import inputs
from anylight.catalogue.catalogue import Catalogue
from anylight.catalogue.results import AddedSample
from anylight.cli.output import note
from anylight.errors import InvalidInputError
from anylight.evaluation.run import in_threads
from anylight.exchange import sheets
from anylight.settings import Settings

COLUMNS = ("file", "label", "tags", "tilt", "slant", "crop")
Job = tuple[str, Callable[[Catalogue], AddedSample]]


def _label(path: Path, options: Namespace) -> str | None:
    return {"file": path.stem, "folder": path.parent.resolve().name, None: options.label}[options.labels]  # type: ignore[no-any-return]


def _shared(options: Namespace) -> dict[str, Any]:
    return {"crop": options.crop, "tags": options.tags, "metadata": options.metadata}


def _exemplar(path: Path, options: Namespace, catalogue: Catalogue, **own: Any) -> AddedSample:
    if path.suffix.lower() == ".lp":
        raise InvalidInputError("This is a light file. Name the folder that holds it, or give it with --lights.")
    given = {"tilt": inputs.numbers([options.tilts], "tilt"), "slant": inputs.numbers([options.slants], "slant")}
    if any(len(values) > 1 for values in given.values()):
        raise InvalidInputError("Several angles need --set. For one angle, use a decimal point, as in 22.5.")
    angles = {name: values[0] for name, values in given.items() if values}
    return catalogue.add_exemplar(path, **{"label": _label(path, options), **_shared(options), **angles, **own})


def _row(row: sheets.Row, options: Namespace, catalogue: Catalogue) -> AddedSample:
    """Cells outrank flags; tags and metadata add up."""
    own: dict[str, Any] = {name: row.cells[name] for name in ("label", "crop") if name in row.cells}
    own |= {name: row.angle(name) for name in ("tilt", "slant") if name in row.cells}
    extra = {name: cell for name, cell in row.cells.items() if name not in COLUMNS}
    metadata = inputs.metadata(options.metadata, catalogue.settings) | extra
    return _exemplar(
        row.file, options, catalogue, tags=[*options.tags, row.cells.get("tags", "")], metadata=metadata, **own
    )


def _set(pictures: Sequence[Path], lights: Sequence[Path], options: Namespace, catalogue: Catalogue) -> AddedSample:
    if len(lights) > 1 and not options.lights:
        raise InvalidInputError("The folder has several .lp files. Choose one with --lights.")
    return catalogue.add_set(
        pictures,
        options.label or (pictures[0].parent.resolve().name if pictures else "set"),
        tilts=inputs.numbers([options.tilts], "tilt"),
        slants=inputs.numbers([options.slants], "slant"),
        lights=options.lights or (lights[0] if lights and not options.tilts else None),
        encoding=options.encoding,
        **_shared(options),
    )


def _jobs(options: Namespace) -> Iterator[Job]:
    as_set = options.set or options.lights
    if as_set and (files := [path for path in options.paths if not path.is_dir()]):
        yield "the set", partial(_set, files, [], options)
    for path in options.paths:
        if path.is_dir():
            if not any(map(sheets.pictures_in, folders := sheets.folders_under(path))):
                note(f"note: {path} holds no file with the extension of a picture that can be read.")
            for folder in folders:
                pictures = sheets.pictures_in(folder)
                lights = [file for file in sheets.visible(folder) if file.suffix.lower() == ".lp"]
                if pictures and (lights or as_set):
                    yield str(folder), partial(_set, pictures, lights, options)
                else:
                    yield from ((str(file), partial(_exemplar, file, options)) for file in pictures)
        elif path.suffix.lower() in sheets.SUFFIXES_OF_SHEETS and not as_set:
            yield from ((row.where, partial(_row, row, options)) for row in sheets.read_sheet(path, COLUMNS))
        elif not as_set:
            yield str(path), partial(_exemplar, path, options)


def add(options: Namespace, settings: Settings) -> int:
    if not (jobs := list(_jobs(options))):
        raise InvalidInputError("No pictures were found there. Name picture files, folders of them, or a CSV manifest.")
    counts: Counter[str] = Counter()
    with Catalogue(settings=settings) as catalogue:
        catalogue.network.load()

        def attempt(job: Job) -> str:
            try:
                sample = job[1](catalogue)
            except InvalidInputError as error:
                note(f"failed: {job[0]}: {str(error).removeprefix(Path(job[0]).name + ': ')}")
                return "failed"
            for warning in sample.warnings:
                note(f"note: {job[0]}: {warning}")
            return "added" if sample.created else "already there"

        counts.update(in_threads(attempt, jobs, settings.threads, "adding"))
        if counts["added"] >= 100:  # so that the next process starts from a saved index
            catalogue.index.optimise(catalogue.invariant)
    print(", ".join(f"{counts[kind]} {kind}" for kind in ("added", "already there", "failed")))
    return counts["failed"]
