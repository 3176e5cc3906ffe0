"""From a sample's files to the source that views are made of."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from anylight.arrays import Array
from anylight.catalogue import inputs
from anylight.catalogue.results import Capture, Fit, Image
from anylight.errors import InvalidInputError, about
from anylight.imaging import decode
from anylight.imaging.box import Box
from anylight.imaging.colour import to_grey, to_linear
from anylight.imaging.filters import centre, resized
from anylight.imaging.header import Header, inspect
from anylight.imaging.picture import Picture
from anylight.imaging.upload import Upload
from anylight.methods.query import check_not_blank, prepare, working_view
from anylight.methods.views import ViewSource
from anylight.settings import Settings
from anylight.surface.checks import better_lights, repeated
from anylight.surface.lights import Light
from anylight.surface.stereo import recover

KEPT_SIDE = 2048  # a photograph is halved once its short side is twice this
MODEL_SIDE = 1024  # the long side of the surface that views are rendered from
MOST_READINGS = 24e6  # images times pixels that photometric stereo takes at once


def header_of(upload: Upload, settings: Settings) -> Header:
    with about(upload.filename):
        return inspect(upload, settings)


class Reading(NamedTuple):
    source: ViewSource
    fit: Fit | None = None
    warnings: Sequence[str] = ()
    better_lights: list[Light] | None = None


class Files(NamedTuple):
    """A sample's originals, not yet decoded."""

    capture: Capture
    uploads: Sequence[Upload]
    headers: Sequence[Header]
    model_side: int = MODEL_SIDE

    @classmethod
    def of(cls, kind: Any, uploads: Sequence[Upload], crop: inputs.Crop, settings: Settings, **more: Any) -> "Files":
        """Read the headers of new files. `more` holds further fields of the capture."""
        box, headers = inputs.crop(crop), [header_of(upload, settings) for upload in uploads]
        images = [
            Image(filename=upload.filename, media_type=header.media_type, bytes=upload.size())
            for upload, header in zip(uploads, headers, strict=True)
        ]
        return cls(Capture(kind=kind, images=images, crop=list(box.whole()) if box else None, **more), uploads, headers)

    @property
    def crop(self) -> Box | None:
        return Box(*self.capture.crop) if self.capture.crop else None

    @property
    def lights(self) -> list[Light]:
        known = [image for image in self.capture.images if image.tilt is not None]
        return [Light(image.tilt or 0, math.nan if image.slant is None else image.slant) for image in known]

    def _model_scale(self, box: Box) -> float:
        readings = box.width * box.height * len(self.uploads)
        return min(1, self.model_side / max(box.width, box.height, 1), math.sqrt(MOST_READINGS / max(readings, 1)))

    @property
    def _side(self) -> int:
        """Four deep photographs are held at once, and are four times the size of others."""
        return KEPT_SIDE // 2 if self.capture.kind == "set" and self.headers[0].deep else KEPT_SIDE

    def memory(self) -> int:
        decoding = max(decode.memory(header, self._side, self.crop) for header in self.headers)
        if self.capture.kind == "exemplar":
            return decoding + (24 << 20)
        first = self.headers[0]
        box = self.crop or Box(0, 0, first.width, first.height)
        kept = 3 * decode.kept_pixels(first, self._side, self.crop) * (16 if first.deep else 5)
        modelled = min(box.width * box.height, first.width * first.height) * self._model_scale(box) ** 2
        renders = 144 if self.model_side <= MODEL_SIDE else 0
        return int(decoding + kept + modelled * (20 * len(self.uploads) + 100 + renders))

    def read(self) -> Reading:
        if self.capture.kind == "set":
            return self._read_set()
        picture, _ = self._decode(0, self._side)
        with about(self.uploads[0].filename):
            return Reading(ViewSource([prepare(picture)[0]], self.lights))

    def _decode(self, n: int, side: int, orientation: int | None = None) -> tuple[Picture, int]:
        upload, linear = self.uploads[n], self.capture.encoding == "linear"
        with about(upload.filename):
            return decode.decode(upload, self.headers[n], side, self.crop, orientation=orientation, linear=linear)

    def _registered(self, shown: Sequence[int]) -> tuple[list[Picture], Array, set[int]]:
        """The `shown` photographs; all of them in linear light at the model's size; and their orientation tags."""
        first, turn = self._decode(0, self._side)
        region, scale = first.region, min(self._model_scale(first.region), first.resolution)
        photos, tags = [], {turn}
        images = np.empty((len(self.uploads), *first.window(region, scale).shape), np.float32)
        for n, upload in enumerate(self.uploads):
            # A camera that points down tags its shots at random, so the first tag turns them all.
            side = self._side if n in shown else math.ceil(first.covers.short * scale)
            picture, tag = self._decode(n, side, turn) if n else (first, turn)
            with about(upload.filename):
                if picture.covers != first.covers:
                    raise InvalidInputError("It lies the other way round from the first image. Turn them alike.")
                picture = picture.within(region)
                check_not_blank(picture, working_view(picture))
            tags.add(tag)
            photos += [picture] if n in shown else []
            images[n] = to_linear(picture.window(region, scale))
        return photos, images, tags

    def _read_set(self) -> Reading:
        lights, shown = self.lights, _spread(self.lights)
        photos, images, tags = self._registered(shown)
        step = max(1, min(images.shape[1:3]) // 400)
        middles = (to_grey(centre(images[n], 256 * step)) for n in range(len(images)))
        grey = np.stack([resized(middle, len(middle) // step, middle.shape[1] // step) for middle in middles])
        if pair := repeated(grey, lights):
            names = " and ".join(self.uploads[n].filename for n in pair)
            raise InvalidInputError(f"{names} are the same picture. Give one for each light.")
        recovery, (integrability, better) = recover(images, lights), better_lights(grey, lights)
        fit = Fit(residual=recovery.residual, reliable=float(recovery.reliable.mean()), integrability=integrability)
        warnings = []
        if len(tags) > 1:
            warnings.append("The images' orientation tags differ, so the first image's was used for all.")
        if integrability < 0.7 or (recovery.residual or 0) > 0.08:
            warnings.append(
                "The surface model fits poorly. The sample may be flat or glossy; or check the lights, "
                "the encoding, and that nothing moved between shots."
            )
        return Reading(ViewSource(photos, [lights[n] for n in shown], recovery), fit, warnings, better)


def _spread(lights: Sequence[Light]) -> list[int]:
    """Up to four lights, a quarter turn apart and neither overhead nor grazing, whose photographs are indexed."""
    if len(lights) <= 4:
        return list(range(len(lights)))
    chosen: list[int] = []
    for tilt in (0, 90, 180, 270):
        others = (n for n in range(len(lights)) if n not in chosen)
        chosen.append(max(others, key=(np.array([light.vector for light in lights]) @ Light(tilt, 50).vector).item))
    return sorted(chosen)
