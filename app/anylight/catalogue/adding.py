"""Add exemplars and photometric sets, and describe them again when a method changes."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import PurePath
from typing import Any, get_args

import numpy as np
import sqlalchemy as sa

from anylight.arrays import Array
from anylight.catalogue import inputs
from anylight.catalogue.capture import Files, Reading
from anylight.catalogue.core import Core
from anylight.catalogue.results import AddedSample, Capture, Encoding, Image
from anylight.errors import InvalidInputError, NotFoundError
from anylight.imaging.colour import encode
from anylight.imaging.upload import Source, Upload
from anylight.methods.views import VIRTUAL, Kind, Plan, Subject
from anylight.store import records
from anylight.store.tables import samples
from anylight.surface.checks import check_lights
from anylight.surface.lightfile import lights_for
from anylight.surface.lights import Light
from anylight.tilt.relief import Relief
from anylight.timing import stage

THUMBNAIL = 384
Metadata = str | Mapping[str, Any] | None
ASSUMED = "No lights were given, so tilts 0, 90, 180 and 270 at slant 45 were assumed, in upload order."
KEPT = (
    "These files are sample {} already, which keeps its tags, metadata and lights. "
    "Edit it on the page or over HTTP; to change its lights, delete it there and add it again."
)


def _lit(capture: Capture) -> object:
    """What a repeated upload might say differently about the same files."""
    named = len(capture.images) > 1
    lights = {(image.filename * named, image.tilt, image.slant) for image in capture.images}
    return lights, capture.lights_assumed, capture.encoding


def _thumbnail(subject: Subject) -> Array:
    """A set's photographs are often dark or raking, so it is shown relit, and brightened if need be."""
    if not subject.recovery:
        return subject.photos[0].fitted(THUMBNAIL)
    region, shape = subject.region, subject.recovery.reliable.shape
    scale = min(THUMBNAIL, max(shape)) / max(region.width, region.height)
    pixels = subject.view(Plan(Kind.RELIT, *region, scale, **VIRTUAL[1]._asdict())).pixels
    return np.asarray(pixels * max(1, 0.3 / (pixels.mean() + 1e-6)))


def _set_lights(
    uploads: Sequence[Upload], tilts: Sequence[float], slants: Sequence[float], file: Source | None
) -> tuple[list[Light], list[str]]:
    count = len(uploads)
    if file is not None:
        if len(tilts) or len(slants):
            raise InvalidInputError("Give either a lights file or tilts and slants, not both.")
        return lights_for([upload.filename for upload in uploads], Upload.of(file))
    if count == 4 and not len(tilts) and not len(slants):
        return [Light(tilt, 45) for tilt in (0, 90, 180, 270)], [ASSUMED]
    if len(tilts) != count or len(slants) not in (1, count):
        raise InvalidInputError(
            f"There are {count} images, {len(tilts)} tilts and {len(slants)} slants. "
            "Give a tilt for each image, and one slant for all or one for each; or a lights file."
        )
    pairs = zip(tilts, list(slants) * count, strict=False)
    return [Light(inputs.tilt(tilt) or 0, inputs.slant(slant) or 0) for tilt, slant in pairs], []


def _check_order(reading: Reading) -> None:
    if better := reading.better_lights:
        tilts, slants = (",".join(f"{angle:.4g}" for angle in angles) for angles in zip(*better, strict=True))
        raise InvalidInputError(
            "These lights do not fit these images: the files seem shuffled, or an axis is mirrored. "
            f"The slopes make a true surface with tilts={tilts} and slants={slants} in upload order "
            "(or with each tilt turned by 180). Check the rig and send those."
        )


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
        files = self._files("exemplar", [Upload.of(image)], crop)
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
        if not 3 <= len(images) <= self.settings.max_set_images:
            raise InvalidInputError(f"A set takes from 3 to {self.settings.max_set_images} images, not {len(images)}.")
        if encoding not in get_args(Encoding):
            raise InvalidInputError("The encoding must be srgb or linear.")
        uploads = [Upload.of(image) for image in images]
        directions, warnings = _set_lights(uploads, tilts, slants, lights)
        check_lights(directions)
        files = self._files("set", uploads, crop, encoding=encoding, lights_assumed=ASSUMED in warnings)
        first = files.headers[0]
        for image, header, light in zip(files.capture.images, files.headers, directions, strict=True):
            image.tilt, image.slant = round(light.tilt, 3), round(light.slant, 3)
            if sorted((header.width, header.height)) != sorted((first.width, first.height)):
                raise InvalidInputError(
                    f"The images differ in size: {image.filename} is {header.width} by {header.height} and "
                    f"{uploads[0].filename} is {first.width} by {first.height}. Send the shots as they were taken."
                )
        return self._add(files, label, tags, metadata, warnings)

    def _files(self, kind: Any, uploads: Sequence[Upload], crop: inputs.Crop, **more: Any) -> Files:
        box, headers = inputs.crop(crop), [self._inspect(upload) for upload in uploads]
        images = [
            Image(filename=upload.filename, media_type=header.media_type, bytes=upload.size())
            for upload, header in zip(uploads, headers, strict=True)
        ]
        return Files(
            Capture(kind=kind, images=images, crop=list(box.whole()) if box else None, **more), uploads, headers
        )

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
            _check_order(reading)
            write_derived = self._derive(reading.subject, capture)
            capture.region, capture.fit = list(reading.subject.region.whole()), reading.fit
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

    def _derive(self, subject: Subject, capture: Capture) -> Callable[[sa.Connection, int], None]:
        """Make all that can be made again from the originals, before any transaction; give what writes it."""
        entries = self._describe(subject, self.methods.values())
        files = {"thumbnail": encode(_thumbnail(subject), "JPEG")}
        if subject.lights:
            files["relief"] = Relief.of(subject, capture.lights_assumed).to_bytes()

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
                subject = files.read().subject
                write_derived = self._derive(subject, files.capture)
            with self.database.write(f"sample {sample_id}") as connection:
                records.sample(connection, sample_id)
                write_derived(connection, sample_id)
