"""Add a sample: read its files, derive what can be made from them, and store it all in one transaction."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from anylight.arrays import Array
from anylight.catalogue import inputs
from anylight.catalogue.capacity import Capacity
from anylight.catalogue.capture import UNLIMITED, Files, header_of
from anylight.catalogue.results import Capture, Sample
from anylight.catalogue.sets import check_order
from anylight.errors import ConflictError
from anylight.imaging.colour import encode
from anylight.imaging.upload import Upload
from anylight.matching.references import ReferenceImages
from anylight.methods.contract import Method
from anylight.methods.metadata import Entry, describe_sample
from anylight.methods.views import VIRTUAL, Kind, ViewSource, ViewSpec
from anylight.settings import Settings
from anylight.store import details, records, vectors
from anylight.store import files as stored
from anylight.store.index import Index
from anylight.timing import stage

THUMBNAIL = 384
KEPT = "These files are sample {} already, which keeps its tags, metadata and lights. To change them, edit it."


class Target(NamedTuple):
    """The class that a sample goes to: by id, else by key, else by label. With none, a class of its own."""

    label: str | None = None
    key: str | None = None
    class_id: int | None = None

    @classmethod
    def of(cls, label: str | None, key: str | None, class_id: int | None, settings: Settings) -> "Target":
        return cls(None if label is None else inputs.label(label, settings), inputs.key(key, settings), class_id)

    def find(self, connection: sa.Connection) -> int | None:
        """The class's id, if it exists."""
        if self.class_id is not None:
            return int(records.material(connection, self.class_id).id)
        if self.key or not self.label:
            return row.id if self.key and (row := records.with_key(connection, self.key)) else None
        rows = records.with_label(connection, self.label)
        rows = [row for row in rows if row.key is None] or [row for row in rows if not row.discontinued]
        if len(rows) > 1:
            keys = ", ".join(row.key for row in rows[:5])
            raise ConflictError(f"Several classes are named {self.label!r}. Choose one by its key: {keys}.")
        return rows[0].id if rows else None


class Derived(NamedTuple):
    """All that is made from a sample's originals, and can be made again."""

    capture: Capture
    entries: Mapping[Method, Entry]
    files: Mapping[str, bytes]
    warnings: Sequence[str]


def digest_of(files: Files) -> str:
    """What is the same for the same bytes and crop, in any order."""
    digests = sorted(upload.digest() for upload in files.uploads)
    return hashlib.sha256(repr((digests, files.capture.crop)).encode()).hexdigest()


def _thumbnail(source: ViewSource) -> Array:
    """A set's photographs are often dark or raking, so it is shown relit, and brightened if need be."""
    if not source.recovery:
        return source.photos[0].fitted(THUMBNAIL)
    region, shape = source.region, source.recovery.reliable.shape
    scale = min(THUMBNAIL, max(shape)) / max(region.width, region.height)
    pixels = source.view(ViewSpec(Kind.RELIT, *region, scale, **VIRTUAL[1]._asdict())).pixels
    return np.asarray(pixels * max(1, 0.3 / (pixels.mean() + 1e-6)))


def derive(files: Files, methods: Sequence[Method], capacity: Capacity, new_lights: bool = True) -> Derived:
    """Decode the files and describe their views. This is the slow part, so it comes before any transaction."""
    with stage("read_sample"):
        reading = files.read()
    if new_lights:
        check_order(reading)
    source = reading.source
    found = {"region": list(source.region.whole()), "fit": reading.fit, "encoding": reading.encoding}
    capture = files.capture.model_copy(update=found)
    thumbnail = capacity.aside(lambda: encode(_thumbnail(source), "JPEG"))
    with stage("describe_views"):
        entries = describe_sample(source, methods, capture.mm_per_pixel)
    made = {"thumbnail": thumbnail()}
    if source.lights:
        made["relief"] = ReferenceImages.of(source, capture.lights_assumed).to_bytes()
    return Derived(capture, entries, made, reading.warnings)


def write_derived(connection: sa.Connection, index: Index, sample_id: int, derived: Derived) -> None:
    for name, data in derived.files.items():
        stored.write(connection, sample_id, name, [data])
    for method, entry in derived.entries.items():
        vectors.write(connection, sample_id, method, entry)
    index.vectors_changed(connection, [sample_id], list(derived.entries))


def write_sample(
    connection: sa.Connection, index: Index, files: Files, derived: Derived, tags: Sequence[str], **columns: Any
) -> records.Row:
    """Store a new sample. `columns` holds its `class_id`, `digest` and `metadata`, and perhaps its `origin`."""
    capture = derived.capture
    sample_id = records.insert_sample(connection, kind=capture.kind, capture=capture.model_dump(), **columns)
    if tags:
        records.set_tags(connection, sample_id, tags)
    for n, upload in enumerate(files.uploads):
        stored.write(connection, sample_id, f"image{n}", upload.chunks())
    write_derived(connection, index, sample_id, derived)
    row = records.sample(connection, sample_id)
    index.samples_changed(connection, details.refresh_one(connection, row))
    return row


def duplicate(connection: sa.Connection, digest: str, target: Target) -> records.Row | None:
    """The sample that has these files already in the target class or, if none was named, in any."""
    rows = records.with_digest(connection, digest)
    if rows and target != Target():
        class_id = target.find(connection)
        rows = [row for row in rows if row.class_id == class_id]
    return rows[0] if rows else None


def repeat_warnings(old: Sample, files: Files, tags: Sequence[str], metadata: Mapping[str, Any]) -> list[str]:
    """Tell when a repeated upload says something new about its files, which is not taken."""

    def lit(capture: Capture) -> object:
        named = len(capture.images) > 1
        lights = {(image.filename * named, image.tilt, image.slant) for image in capture.images}
        return lights, capture.lights_assumed, files.pick_encoding or capture.encoding, capture.mm_per_pixel

    differs = (tags and tags != old.tags) or (metadata and metadata != old.metadata) or lit(old) != lit(files.capture)
    return [KEPT.format(old.id)] if differs else []


def class_for(connection: sa.Connection, target: Target, files: Files, digest: str, settings: Settings) -> int:
    """The target's id, made if need be. A class that is given no label is named after its key or its file."""
    if class_id := target.find(connection):
        return class_id
    label = target.label or target.key
    if not label:
        stem = PurePath(files.uploads[0].filename).stem.strip()[: max(1, settings.max_text - 12)]
        label = inputs.label(stem or "picture", settings)
        if records.with_label(connection, label):  # two files of one name are two materials
            label = f"{label} ({digest[:8]})"
    return records.insert_class(connection, label=label, key=target.key)


def stored_files(connection: sa.Connection, sample_id: int, capture: Capture, closing: ExitStack) -> Files:
    """A stored sample's originals, open until `closing` ends."""
    uploads = [
        Upload(image.filename, closing.enter_context(stored.open_file(connection, sample_id, f"image{n}")))
        for n, image in enumerate(capture.images)
    ]
    # What was stored under generous limits must still open under tight ones.
    headers = [header_of(upload, UNLIMITED) for upload in uploads]
    return Files(capture, uploads, headers, cards=open_cards(connection, capture.cards, closing))


def open_cards(connection: sa.Connection, digests: Sequence[str], closing: ExitStack) -> list[Upload]:
    return [Upload("blank card", closing.enter_context(stored.open_card(connection, digest))) for digest in digests]
