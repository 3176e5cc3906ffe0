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
from anylight.exchange import folders, sheets
from anylight.settings import Settings

COLUMNS = ("file", "label", "tags", "tilt", "slant", "crop")
Job = tuple[str, Callable[[Catalogue], AddedSample]]


def _label(path: Path, options: Namespace) -> str | None:
    return {"file": path.stem, "folder": path.parent.resolve().name, None: options.label}[options.labels]  # type: ignore[no-any-return]


def _shared(options: Namespace) -> dict[str, Any]:
    return {"crop": options.crop, "tags": options.tags, "metadata": options.metadata}


def _exemplar(path: Path, options: Namespace, catalogue: Catalogue, **own: Any) -> AddedSample:
    if path.suffix.lower() in folders.LIGHT_SUFFIXES:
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


def _set(found: folders.PhotometricSet, options: Namespace, catalogue: Catalogue) -> AddedSample:
    lights = [options.lights] if options.lights else [] if options.tilts else found.light_files
    if len(lights) > 1:
        raise InvalidInputError("The folder has several light files. Choose one with --lights.")
    return catalogue.add_set(
        found.pictures,
        options.label or found.name,
        tilts=inputs.numbers([options.tilts], "tilt"),
        slants=inputs.numbers([options.slants], "slant"),
        lights=lights[0] if lights else None,
        encoding=options.encoding,
        **_shared(options),
    )


def _jobs(samples: Sequence[Path | folders.PhotometricSet], options: Namespace, as_set: bool) -> Iterator[Job]:
    if as_set and (files := [sample for sample in samples if isinstance(sample, Path)]):
        folder = files[0].parent
        yield "the set", partial(_set, folders.PhotometricSet(folders.set_name(folder), folder, files, []), options)
    for sample in samples:
        if isinstance(sample, folders.PhotometricSet):
            yield str(sample.folder), partial(_set, sample, options)
        elif sample.suffix.lower() in sheets.SUFFIXES_OF_SHEETS and not as_set:
            yield from ((row.where, partial(_row, row, options)) for row in sheets.read_sheet(sample, COLUMNS))
        elif not as_set:
            yield str(sample), partial(_exemplar, sample, options)


def add(options: Namespace, settings: Settings) -> int:
    as_set = bool(options.set or options.lights)
    found = folders.walk(*options.paths, as_sets=as_set)
    for line in found.notes():
        note(line)
    if not (jobs := list(_jobs(found.samples, options, as_set))):
        raise InvalidInputError("No pictures were found there. Name picture files, folders of them, or a CSV manifest.")
    counts = Counter(failed=len(found.unreadable))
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
