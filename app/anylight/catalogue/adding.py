"""Add exemplars and photometric sets, and describe them again when a method changes."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import PurePath
from typing import Any

import numpy as np
import sqlalchemy as sa

from anylight.arrays import Array
from anylight.catalogue import inputs
from anylight.catalogue.capture import Files
from anylight.catalogue.core import Core
from anylight.catalogue.results import AddedSample, Capture, Encoding
from anylight.catalogue.sets import check_order, set_files
from anylight.errors import NotFoundError
from anylight.imaging.colour import encode
from anylight.imaging.upload import Source, Upload
from anylight.matching.references import ReferenceImages
from anylight.methods.views import VIRTUAL, Kind, ViewSource, ViewSpec
from anylight.store import records
from anylight.store.tables import samples
from anylight.timing import stage

THUMBNAIL = 384
Metadata = str | Mapping[str, Any] | None
KEPT = (
    "These files are sample {} already, which keeps its tags, metadata and lights. "
    "Edit it on the page or over HTTP; to change its lights, delete it there and add it again."
)


def _lit(capture: Capture) -> object:
    """What a repeated upload might say differently about the same files."""
    named = len(capture.images) > 1
    lights = {(image.filename * named, image.tilt, image.slant) for image in capture.images}
    return lights, capture.lights_assumed, capture.encoding


def _thumbnail(source: ViewSource) -> Array:
    """A set's photographs are often dark or raking, so it is shown relit, and brightened if need be."""
    if not source.recovery:
        return source.photos[0].fitted(THUMBNAIL)
    region, shape = source.region, source.recovery.reliable.shape
    scale = min(THUMBNAIL, max(shape)) / max(region.width, region.height)
    pixels = source.view(ViewSpec(Kind.RELIT, *region, scale, **VIRTUAL[1]._asdict())).pixels
    return np.asarray(pixels * max(1, 0.3 / (pixels.mean() + 1e-6)))


class Adding(Core):
    def add_exemplar(
        self,
        image: Source,
        label: str | None = None,
        *,
        tilt: float | None = None,
        slant: float | None = None,
        crop: inputs.Crop = None,
        tags: inputs.Tags = (),
        metadata: Metadata = None,
    ) -> AddedSample:
        """Add one photograph. Without a label it gets a class of its own, named after its file."""
        files = Files.of("exemplar", [Upload.of(image)], crop, self.settings)
        files.capture.images[0].tilt, files.capture.images[0].slant = inputs.tilt(tilt), inputs.slant(slant)
        return self._add(files, label, tags, metadata, [])

    def add_set(
        self,
        images: Sequence[Source],
        label: str,
        *,
        tilts: Sequence[float] = (),
        slants: Sequence[float] = (),
        lights: Source | None = None,
        encoding: Encoding = "srgb",
        crop: inputs.Crop = None,
        tags: inputs.Tags = (),
        metadata: Metadata = None,
    ) -> AddedSample:
        """Add three or more registered photographs, with their lights as angles or as an `.lp` file."""
        files, warnings = set_files(images, tilts, slants, lights, encoding, crop, self.settings)
        return self._add(files, label, tags, metadata, warnings)

    def _add(
        self, files: Files, label: str | None, tags: inputs.Tags, metadata: Metadata, warnings: list[str]
    ) -> AddedSample:
        label = None if label is None else inputs.label(label, self.settings)
        names, notes = inputs.tags(tags, self.settings), inputs.metadata(metadata, self.settings)
        capture, filename = files.capture, files.uploads[0].filename
        digest = hashlib.sha256(
            repr((sorted(upload.digest() for upload in files.uploads), capture.crop)).encode()
        ).hexdigest()

        def already(connection: sa.Connection) -> AddedSample | None:
            if not (row := records.duplicate(connection, digest, label)):
                return None
            old = self._sample(row)
            differs = (names and names != old.tags) or (notes and notes != old.metadata)
            return AddedSample(
                **dict(old),
                created=False,
                warnings=[KEPT.format(old.id)] if differs or _lit(old) != _lit(capture) else [],
            )

        with self.database.read() as connection:
            if found := already(connection):
                return found
        with self.capacity.admit(files.memory()):
            with stage("read_sample"):
                reading = files.read()
            check_order(reading)
            write_derived = self._derive(reading.source, capture)
            capture.region, capture.fit = list(reading.source.region.whole()), reading.fit
            warnings += reading.warnings
            del reading
        stem = inputs.label(
            PurePath(filename).stem.strip()[: max(1, self.settings.max_text - 12)] or "picture", self.settings
        )
        with stage("store"), self.database.write(label or stem) as connection:
            if found := already(connection):
                return found
            if twin := records.duplicate(connection, digest, None):
                warnings.append(f"The same picture is also in the class {twin.label!r}, so searches will be ambiguous.")
            if label is None:  # two files of one name are two materials
                label = f"{stem} ({digest[:8]})" if records.class_named(connection, stem) else stem
            sample_id = records.insert_sample(
                connection,
                class_id=records.ensure_class(connection, label, inputs.folded(label)),
                kind=capture.kind,
                digest=digest,
                folded=inputs.folded(filename),
                capture=capture.model_dump(),
                metadata=notes,
            )
            records.set_tags(connection, sample_id, names)
            for n, upload in enumerate(files.uploads):
                records.write_file(connection, sample_id, f"image{n}", upload.chunks())
            write_derived(connection, sample_id)
            sample = self._sample(records.sample(connection, sample_id))
        return AddedSample(**dict(sample), created=True, warnings=warnings)

    def _derive(self, source: ViewSource, capture: Capture) -> Callable[[sa.Connection, int], None]:
        """Make all that can be made again from the originals, before any transaction; give what writes it."""
        entries = self._describe(source, self.methods.values())
        files = {"thumbnail": encode(_thumbnail(source), "JPEG")}
        if source.lights:
            files["relief"] = ReferenceImages.of(source, capture.lights_assumed).to_bytes()

        def write(connection: sa.Connection, sample_id: int) -> None:
            for name, data in files.items():
                records.write_file(connection, sample_id, name, [data])
            for method, entry in entries.items():
                records.write_vectors(connection, sample_id, method, *entry)
                self.index.stored(connection, sample_id, method, entry.vectors)
            self.index.changed(connection, [sample_id])

        return write

    def outdated(self, everything: bool = False) -> list[int]:
        """The samples that `reindex` should be called for, after an upgrade changed a method."""
        with self.database.read() as connection:
            if everything:
                return list(connection.scalars(sa.select(samples.c.id).order_by(samples.c.id)))
            return sorted({n for method in self.methods.values() for n in records.outdated(connection, method)})

    def reindex(self, sample_id: int) -> None:
        """Make one sample's vectors again from its originals. Each is a transaction, so a run can be resumed."""
        with suppress(NotFoundError), ExitStack() as closing:  # it may be deleted meanwhile
            files = self._stored_files(self.sample(sample_id), sample_id, closing)
            with self.capacity.admit(min(files.memory(), self.settings.memory_mb << 20)):
                source = files.read().source
                write_derived = self._derive(source, files.capture)
            with self.database.write(f"sample {sample_id}") as connection:
                records.sample(connection, sample_id)
                write_derived(connection, sample_id)
