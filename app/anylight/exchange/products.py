"""Make one stored product what a sheet or a request says it is. Each product changes in one transaction."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from anylight.catalogue import adding, editing, inputs
from anylight.catalogue.capture import Files
from anylight.catalogue.catalogue import Catalogue
from anylight.catalogue.results import Material
from anylight.catalogue.sets import set_files
from anylight.errors import ConflictError, InvalidInputError, NotFoundError, about
from anylight.exchange.manifests import Shots
from anylight.imaging.upload import Source, Upload
from anylight.settings import Settings
from anylight.store import details, products, records
from anylight.store.products import StoredProduct

Action = Literal["added", "changed", "brought back", "discontinued", "unchanged", "skipped"]
NOT_OURS = (
    "The key {!r} belongs to a class that no sync made, so it is left alone. Change that class's key, or delete it."
)


class Product(NamedTuple):
    """What is wanted, already checked."""

    key: str
    label: str
    tags: list[str]
    metadata: dict[str, Any]
    pictures: Sequence[Shots]  # the first is the cover
    complete: bool = True  # no picture is missing from `pictures`, so any other that a sync added may go


@dataclass
class Change:
    """What became of one product, or would in a dry run."""

    key: str
    action: Action = "unchanged"
    fields: list[str] = field(default_factory=list)  # which of label, tags, metadata and cover differed
    pictures_added: int = 0
    pictures_removed: int = 0
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass
class _Picture:
    """A wanted picture: either a stored sample, or files to add.

    A sample's `origin` is `CONTENT/STAMP`: a hash of its bytes, lights and crop, and one of what the file system says
    of its files. While the stamp is the same, the files need not be read.
    """

    shots: Shots
    origin: str
    sample_id: int | None = None
    files: Files | None = None
    derived: adding.Derived | None = None


def _hash(shots: Shots, files: object) -> str:
    said = shots.is_set, list(shots.tilts), list(shots.slants), shots.crop
    return hashlib.sha256(repr((files, said)).encode()).hexdigest()[:32]


def _stamp(shots: Shots) -> str:
    """Empty where it cannot be told. The change time counts, as copying tools keep the modification time."""
    paths = [upload.content for upload in shots.uploads if isinstance(upload.content, Path)]
    try:
        found = [(path.name, os.stat(path)) for path in paths]
    except (OSError, ValueError):  # reading the file names the cause
        return ""
    stamps = [(name, each.st_ino, each.st_size, each.st_mtime_ns, each.st_ctime_ns) for name, each in found]
    return _hash(shots, stamps) if stamps else ""


def _origin(shots: Shots, stored: Sequence[str]) -> str:
    if (stamp := _stamp(shots)) and (same := [origin for origin in stored if origin.endswith(stamp)]):
        return same[0]
    digests = []
    for upload in shots.uploads:
        with about(upload.filename):
            digests.append(upload.digest())
    return f"{_hash(shots, digests)}/{stamp}"


def _content(origin: str) -> str:
    return origin.partition("/")[0]


def _files(shots: Shots, settings: Settings) -> tuple[Files, list[str]]:
    if shots.is_set:
        return set_files(shots.uploads, shots.tilts, shots.slants, None, None, shots.crop, settings)
    light = next(iter(shots.tilts), None), next(iter(shots.slants), None)
    return Files.of_exemplar(shots.uploads[0], *light, shots.crop, settings), []


def _pictures(
    catalogue: Catalogue, product: Product, origins: dict[int, str], change: Change, describe: bool, strict: bool
) -> list[_Picture]:
    """The pictures that can be used, in order. Only new ones are described."""
    found: dict[str, _Picture] = {}
    stored = {_content(origin): sample_id for sample_id, origin in origins.items()}
    for shots in product.pictures:
        try:
            if (content := _content(origin := _origin(shots, list(origins.values())))) in found:
                continue
            if not (picture := _Picture(shots, origin, stored.get(content))).sample_id:
                picture.files, warnings = _files(shots, catalogue.settings)
                if describe:
                    with catalogue.capacity.admit(picture.files.memory()):
                        methods = list(catalogue.methods.values())
                        picture.derived = adding.derive(picture.files, methods, catalogue.capacity)
                    warnings += picture.derived.warnings
                change.warnings += warnings
            found[content] = picture
        except InvalidInputError as error:
            if strict:
                raise
            change.errors.append(str(error))
    return list(found.values())


def _restamp(connection: sa.Connection, sample_id: int, picture: _Picture) -> None:
    """The same bytes were saved again, perhaps under another name."""
    capture, names = records.sample(connection, sample_id).capture, [each.filename for each in picture.shots.uploads]
    records.update_samples(connection, [sample_id], origin=picture.origin)
    if len(images := capture["images"]) == len(names) and [image["filename"] for image in images] != names:
        renamed = [image | {"filename": name} for image, name in zip(images, names, strict=True)]
        records.update_samples(connection, [sample_id], capture=capture | {"images": renamed})
        details.refresh_samples(connection, [records.sample(connection, sample_id)])


def _write_pictures(
    connection: sa.Connection, catalogue: Catalogue, class_id: int, pictures: Sequence[_Picture], change: Change
) -> None:
    for picture in pictures:
        if picture.sample_id:
            _restamp(connection, picture.sample_id, picture)
        elif picture.files and picture.derived:
            digest = adding.digest_of(picture.files)
            if twins := [row.label for row in records.with_digest(connection, digest) if not row.key]:
                change.warnings.append(f"The same picture is also in the class {twins[0]!r}, which has no key.")
            columns = {"class_id": class_id, "digest": digest, "metadata": {}, "origin": picture.origin}
            row = adding.write_sample(connection, catalogue.index, picture.files, picture.derived, [], **columns)
            picture.sample_id = row.id


def _differs(a: object, b: object) -> bool:
    return json.dumps(a, sort_keys=True) != json.dumps(b, sort_keys=True)  # to Python, 1 and true are equal


def apply(
    catalogue: Catalogue, product: Product, stored: StoredProduct | None, dry_run: bool = False, strict: bool = False
) -> Change:
    """Turn `stored`, as it was last read, into `product`. Samples that people added are never touched.

    A picture that cannot be used is listed in the answer, and then the product loses none. With `strict` it raises.
    """
    if stored and not stored.synced:
        raise ConflictError(NOT_OURS.format(product.key))
    change, origins = Change(product.key), stored.origins if stored else {}
    pictures = _pictures(catalogue, product, origins, change, not dry_run, strict)
    if not stored and not pictures:
        change.action = "skipped"
        return change
    whole, kept = product.complete and not change.errors, {picture.sample_id for picture in pictures}
    gone = [sample_id for sample_id in origins if sample_id not in kept] if whole and pictures else []
    values: dict[str, Any] = {"label": product.label, "tags": product.tags, "metadata": product.metadata}
    change.pictures_added, change.pictures_removed = sum(not each.sample_id for each in pictures), len(gone)
    cover = stored.cover_id if stored else None
    new_cover = bool(pictures) and (not cover or (whole and cover != pictures[0].sample_id))
    if not stored:
        change.action = "added"
    else:
        change.fields = [name for name in values if _differs(values[name], getattr(stored, name))]
        change.fields += ["cover"] * new_cover
        if stored.discontinued or change.fields or change.pictures_added or gone:
            change.action = "brought back" if stored.discontinued else "changed"
    to_write = [each for each in pictures if each.origin != origins.get(each.sample_id or 0)]
    if dry_run or (change.action == "unchanged" and not to_write):
        return change
    with catalogue.database.write(None if stored else product.key) as connection:
        if (now := products.read(connection, product.key).get(product.key)) == stored:
            class_id = now.id if now else records.insert_class(connection, key=product.key, synced=True, **values)
            _write_pictures(connection, catalogue, class_id, to_write, change)
            if now and change.action != "unchanged":
                editing.delete_samples(connection, catalogue.index, class_id, gone)
                values |= {"discontinued": False} | ({"cover_id": pictures[0].sample_id} if new_cover else {})
                editing.edit_class(connection, catalogue.index, list(catalogue.methods.values()), class_id, **values)
            return change
    return apply(catalogue, product, now, dry_run, strict)  # someone else changed it meanwhile


def get_product(catalogue: Catalogue, key: str) -> Material:
    """The class with this key, whether or not a sync made it, and even if it is discontinued."""
    if not (found := catalogue.materials(key=inputs.label(key, catalogue.settings, "key")).items):
        raise NotFoundError(f"No class has the key {key!r}. List the classes to see.")
    return found[0]


def put_product(
    catalogue: Catalogue,
    key: str,
    images: Sequence[Source] = (),
    label: str | None = None,
    *,
    tags: inputs.Tags = (),
    metadata: inputs.Metadata = None,
) -> Change:
    """Sync one product, wholly or not at all. Without `images` or `label`, it keeps those that it has."""
    settings = catalogue.settings
    with catalogue.database.read() as connection:
        stored = products.read(connection, key := inputs.label(key, settings, "key")).get(key)
    if not stored and not len(images):
        raise InvalidInputError(f"The product {key!r} is new, so it needs a picture in `images`.")
    name = inputs.label(label or (stored.label if stored else key), settings)
    pictures = [Shots([Upload.of(image)]) for image in images]
    product = Product(key, name, inputs.tags(tags, settings), inputs.metadata(metadata, settings), pictures)
    return apply(catalogue, product, stored, strict=True)


def discontinue(catalogue: Catalogue, key: str) -> None:
    """Take a synced product out of searches. Nothing is deleted."""
    if not (found := get_product(catalogue, key)).synced:
        raise ConflictError(NOT_OURS.format(key))
    catalogue.edit_class(found.id, discontinued=True)
