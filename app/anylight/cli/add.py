"""`anylight add`."""

from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from anylight.catalogue import inputs
from anylight.catalogue.catalogue import Catalogue
from anylight.catalogue.results import AddedSample
from anylight.cli.options import angles, camera, chosen
from anylight.cli.output import note
from anylight.errors import ConflictError, InvalidInputError
from anylight.exchange import export, folders, manifests, restore, sheets
from anylight.progress import in_threads
from anylight.settings import Settings
from anylight.store.records import Details


class Job(NamedTuple):
    where: str
    run: Callable[[Catalogue], AddedSample]
    owner: object = None  # the same for jobs that name the same class
    turn: int = 0  # jobs of one turn run side by side


def _label(path: Path, options: Namespace) -> str | None:
    names: dict[str, str] = {"file": path.stem, "folder": path.parent.resolve().name}
    return names.get(options.labels, options.label)


def _shared(options: Namespace) -> dict[str, Any]:
    return chosen(options, "class_id", "crop", "tags", "metadata") | camera(options)


def _exemplar(path: Path, options: Namespace, catalogue: Catalogue, **own: Any) -> AddedSample:
    if path.suffix.lower() in folders.LIGHT_SUFFIXES:
        raise InvalidInputError("This is a light file. Name the folder that holds it, or give it with --lights.")
    if any(len(values) > 1 for values in angles(options).values()):
        raise InvalidInputError("Several angles need --set. For one angle, use a decimal point, as in 22.5.")
    light = {name.removesuffix("s"): values[0] for name, values in angles(options).items() if values}
    return catalogue.add_exemplar(path, **{"label": _label(path, options), **_shared(options), **light, **own})


def _set(found: folders.PhotometricSet, options: Namespace, catalogue: Catalogue) -> AddedSample:
    lights = [options.lights] if options.lights else [] if options.tilts else found.light_files
    if len(lights) > 1:
        raise InvalidInputError("The folder has several light files. Choose one with --lights.")
    given = {"lights": lights[0] if lights else None, **angles(options), **_shared(options)}
    return catalogue.add_set(found.pictures, options.label or found.name, **given)


def _describe_product(catalogue: Catalogue, class_id: int, details: Details) -> list[str]:
    """Give a class the details that it lacks. Adding never changes what is stored, so the rest give a warning."""
    old = catalogue.material(class_id)
    new = Details(sorted({*old.tags, *details.tags}), details.metadata | old.metadata)
    if new != (old.tags, old.metadata) and not old.synced:
        old = catalogue.edit_class(class_id, **new._asdict())
    kept = [name for name, value in details.metadata.items() if old.metadata.get(name) != value]
    return [f"The class keeps its own {', '.join(kept)}. To change that, use edit or sync."] * bool(kept)


def _rows(
    rows: Sequence[sheets.Row],
    product_rows: Sequence[sheets.Row],
    position: int,
    options: Namespace,
    catalogue: Catalogue,
) -> AddedSample:
    """One of the samples that some rows hold. Cells outrank flags; tags and metadata add up.

    `product_rows` are all the rows of their key, if they have one. What those agree on goes to the class.
    """
    shots, first, settings = manifests.shots(rows)[position], rows[0], catalogue.settings
    product, tags = manifests.agreed(product_rows, settings), [row.cells.get("tags", "") for row in rows]
    fields = inputs.metadata(options.metadata, settings) | manifests.metadata(rows)
    picture = first.files[position]
    own: dict[str, Any] = {
        "key": manifests.key(first),
        "class_id": None if first.cells.keys() & {"key", "label"} else options.class_id,
        "label": next((row.cells["label"] for row in rows if "label" in row.cells), _label(picture, options)),
        "tags": [*options.tags, *(tag for tag in inputs.tags(tags, settings) if tag not in product.tags)],
        "metadata": {name: value for name, value in fields.items() if name not in product.metadata},
        "crop": shots.crop or options.crop,
    }
    light = {name: values for name in ("tilts", "slants") if (values := getattr(shots, name))}
    if shots.is_set:
        sample = catalogue.add_set(shots.uploads, **_shared(options) | angles(options) | light | own)
    else:
        own |= {name.removesuffix("s"): values[0] for name, values in light.items()}
        sample = _exemplar(picture, options, catalogue, **own)
    if any(product):
        sample.warnings += _describe_product(catalogue, sample.class_id, product)
    return sample


def _pictures_in(row: sheets.Row) -> list[Path]:
    try:
        return row.files
    except InvalidInputError:  # any one path will do: the job names the cause
        return [row.sheet]


def _sheet_jobs(path: Path, options: Namespace) -> Iterator[Job]:
    if export.is_manifest(path):
        yield from (
            Job(each.rows[0].where, partial(restore.add_sample, each), turn=each.turn) for each in restore.samples(path)
        )
        return
    sheet, notes = manifests.read(path, options.key, options.file_column, options.label_column)
    for clash in manifests.clashes(sheet.rows):
        raise InvalidInputError(clash)
    for text in notes:
        note(f"note: {text}")
    by_key: dict[str | None, list[sheets.Row]] = defaultdict(list)
    for row in (row for row in sheet.rows if "key" in row.cells):
        by_key[row.cells["key"]].append(row)
    for group in manifests.by_sample(sheet.rows):
        first, pictures = group[0], _pictures_in(group[0])
        key = first.cells.get("key")
        for n, picture in enumerate(pictures[:1] if manifests.role(first) == "set" else pictures):
            owner = manifests.owner(first) if key else first.cells.get("label", _label(picture, options))
            yield Job(first.where, partial(_rows, group, by_key[key], n, options), owner)


def _jobs(samples: Sequence[Path | folders.PhotometricSet], options: Namespace, as_set: bool) -> Iterator[Job]:
    if as_set and (files := [sample for sample in samples if isinstance(sample, Path)]):
        folder = files[0].parent
        yield Job(
            "the set", partial(_set, folders.PhotometricSet(folders.set_name(folder), folder, files, []), options)
        )
    for sample in samples:
        if isinstance(sample, folders.PhotometricSet):
            yield Job(str(sample.folder), partial(_set, sample, options), options.label or sample.name)
        elif sample.suffix.lower() in sheets.SUFFIXES_OF_SHEETS and not as_set:
            yield from _sheet_jobs(sample, options)
        elif not as_set:
            yield Job(str(sample), partial(_exemplar, sample, options), _label(sample, options))


def _turns(jobs: Sequence[Job]) -> list[list[Job]]:
    """A class's first picture becomes its cover, so the others wait for it."""
    first = {job.owner: job for job in reversed(jobs)}

    def turn(job: Job) -> int:
        return job.turn + (job.owner is not None and first[job.owner] is not job)

    return [list(each) for _, each in groupby(sorted(jobs, key=turn), turn)]


def add(options: Namespace, settings: Settings) -> int:
    as_set = bool(options.set or options.lights)
    paths = [path / export.MANIFEST if export.is_manifest(path / export.MANIFEST) else path for path in options.paths]
    has_sheet = any(path.suffix.lower() in sheets.SUFFIXES_OF_SHEETS for path in paths)
    if not has_sheet and (options.key or options.file_column or options.label_column):
        raise InvalidInputError("--key names a manifest's column. To add to a class, give --class or --label.")
    found, exports = folders.walk(*paths, as_sets=as_set), list(filter(export.is_manifest, paths))
    for line in found.notes():
        note(line)
    if not (jobs := list(_jobs(found.samples, options, as_set))) and not exports:
        raise InvalidInputError("No pictures were found there. Name picture files, folders of them, or a manifest.")
    counts = Counter(failed=len(found.unreadable))
    with Catalogue(settings=settings) as catalogue:
        catalogue.invariant.network.load()

        def attempt(job: Job) -> str:
            try:
                sample = job.run(catalogue)
            except (InvalidInputError, ConflictError) as error:
                note(f"failed: {job.where}: {str(error).removeprefix(Path(job.where).name + ': ')}")
                return "failed"
            for warning in sample.warnings:
                note(f"note: {job.where}: {warning}")
            return "added" if sample.created else "already there"

        for warning in (warning for path in exports for warning in restore.add_rigs(catalogue, path.parent)):
            note(f"note: {warning}")
        for turn in _turns(jobs):
            counts.update(in_threads(attempt, turn, settings.threads, "adding"))
        if counts["added"] >= 100:  # so that the next process starts from a saved index
            catalogue.index.optimise(catalogue.invariant)
    print(", ".join(f"{counts[kind]} {kind}" for kind in ("added", "already there", "failed")))
    return counts["failed"]
