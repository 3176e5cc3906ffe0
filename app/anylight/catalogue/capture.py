"""From a sample's files to the source that views are made of."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from anylight.arrays import Array
from anylight.catalogue import inputs
from anylight.catalogue.results import Capture, Encoding, Fit, Image
from anylight.errors import InvalidInputError, about
from anylight.imaging import decode
from anylight.imaging.box import Box
from anylight.imaging.colour import to_grey, to_linear, to_srgb
from anylight.imaging.filters import centre, resized
from anylight.imaging.header import Header, inspect
from anylight.imaging.picture import Picture
from anylight.imaging.upload import Upload
from anylight.methods.query import check_not_blank, prepare, working_view
from anylight.methods.views import ViewSource
from anylight.settings import Settings
from anylight.surface.checks import check_lights, repeated
from anylight.surface.encoding import encoding_of
from anylight.surface.flatfield import corrected
from anylight.surface.lights import Light
from anylight.surface.order import better_lights
from anylight.surface.stereo import recover

KEPT_SIDE = 2048  # a photograph is halved once its short side is twice this
MODEL_SIDE = 1024  # the long side of the surface that views are rendered from
THINNEST = 8  # pixels across a surface, whatever its length: slopes need neighbours
MOST_READINGS = 24e6  # images times pixels of that surface
UNLIMITED = Settings(max_upload_mb=1 << 30, max_megapixels=1 << 30, max_aspect=1 << 30)

PICKED_LINEAR = "No encoding was given, and the images fit best as linear. If they are sRGB, give encoding=srgb."
UNDECIDED = (
    "No encoding was given and the images do not show it, so sRGB was assumed. "
    "If the camera is linear, give encoding=linear: otherwise heights come out doubled."
)
OTHER_CURVE = "The images fit far better as {0} than as stated. Check the camera, and give encoding={0} if so."
POOR_FIT = (
    "The surface model fits poorly. The sample may be flat or glossy; or check the lights, "
    "the encoding, and that nothing moved between shots."
)


def header_of(upload: Upload, settings: Settings) -> Header:
    with about(upload.filename):
        return inspect(upload, settings)


class Reading(NamedTuple):
    source: ViewSource
    fit: Fit | None = None
    warnings: Sequence[str] = ()
    better_lights: list[Light] | None = None
    encoding: Encoding = "srgb"  # as stated, or as picked

    @property
    def scale(self) -> float:
        """Pixels of a set's surface per pixel of its originals."""
        assert self.source.recovery
        return float(self.source.recovery.reliable.shape[1] / self.source.region.width)


class Files(NamedTuple):
    """A sample's originals, not yet decoded."""

    capture: Capture
    uploads: Sequence[Upload]
    headers: Sequence[Header]
    model_side: int = MODEL_SIDE  # the most for a surface's long side; above the default, only the surface is read
    cards: Sequence[Upload] = ()  # for each image, a blank card under the same lamp
    pick_encoding: bool = False  # nobody stated it
    memory_mb: int = UNLIMITED.memory_mb  # a surface above the default side is reduced to fit this

    @classmethod
    def of(cls, kind: Any, uploads: Sequence[Upload], crop: inputs.Crop, settings: Settings, **more: Any) -> "Files":
        """Read the headers of new files. `more` holds further fields of the capture."""
        box, headers = inputs.crop(crop), [header_of(upload, settings) for upload in uploads]
        images = [
            Image(filename=upload.filename, media_type=header.media_type, bytes=upload.size())
            for upload, header in zip(uploads, headers, strict=True)
        ]
        return cls(Capture(kind=kind, images=images, crop=list(box.whole()) if box else None, **more), uploads, headers)

    @classmethod
    def of_exemplar(
        cls, upload: Upload, tilt: float | None, slant: float | None, crop: inputs.Crop, settings: Settings, **more: Any
    ) -> "Files":
        image = (files := cls.of("exemplar", [upload], crop, settings, **more)).capture.images[0]
        image.tilt, image.slant = inputs.tilt(tilt), inputs.slant(slant)
        return files

    @property
    def crop(self) -> Box | None:
        return Box(*self.capture.crop) if self.capture.crop else None

    @property
    def lights(self) -> list[Light]:
        known = [image for image in self.capture.images if image.tilt is not None]
        return [Light(image.tilt or 0, math.nan if image.slant is None else image.slant) for image in known]

    def memory(self) -> int:
        """The most bytes that reading needs; up to the default `model_side`, making views of the result too."""
        if self.capture.kind == "exemplar":
            own, *cards = (decode.memory(each, KEPT_SIDE, self.crop) for each in (*self.headers, *self.card_headers()))
            return own + sum(card + 2 * own for card in cards) + (24 << 20)
        return _Sizes.of(self).memory

    def read(self) -> Reading:
        if self.capture.kind == "set":
            return _read_set(self)
        picture, turn = self.decoded(self.uploads[0], self.headers[0], KEPT_SIDE)
        with about(self.uploads[0].filename):
            if self.cards:
                picture = corrected(picture, self.decoded(self.cards[0], self.card_headers()[0], KEPT_SIDE, turn)[0])
            return Reading(ViewSource([prepare(picture)[0]], self.lights), encoding=self.capture.encoding)

    def decoded(self, upload: Upload, header: Header, side: int, turn: int | None = None) -> tuple[Picture, int]:
        with about(upload.filename):
            linear = self.capture.encoding == "linear"
            return decode.decode(upload, header, side, self.crop, orientation=turn, linear=linear)

    def card_headers(self) -> list[Header]:
        return [header_of(card, UNLIMITED) for card in self.cards]  # the limits applied when they were sent

    def only(self, kept: Sequence[int]) -> "Files":
        return self._replace(
            capture=self.capture.model_copy(update={"images": [self.capture.images[n] for n in kept]}),
            uploads=[self.uploads[n] for n in kept],
            headers=[self.headers[n] for n in kept],
            cards=[self.cards[n] for n in kept if self.cards],
        )


class _Sizes(NamedTuple):
    """How large a set is read."""

    scale: float  # of the surface
    side: int  # the short side that the indexed photographs are decoded to
    memory: int

    @classmethod
    def of(cls, files: Files) -> "_Sizes":
        first, count, headers = files.headers[0], len(files.uploads), {*files.headers, *files.card_headers()}
        box = files.crop or Box(0, 0, first.width, first.height)
        area, deep = (
            max(1, min(box.width * box.height, first.width * first.height)),
            any(h.high_bit_depth for h in headers),
        )
        largest, kept_bytes = (
            min(1, max(files.model_side / max(box.width, box.height, 1), THINNEST / max(box.short, 1))),
            16 if deep else 5,
        )

        def sizes(scale: float, side: int, photos: int, surface_bytes: int) -> "_Sizes":
            decoded = max(decode.kept_pixels(header, side, files.crop) for header in headers)
            reading: float = max(decode.memory(header, side, files.crop) for header in headers)
            if files.cards:
                reading = max(reading, (kept_bytes + 24) * decoded) + kept_bytes * decoded
            pixels = min(area * scale**2, decoded)
            held = 6 * count * pixels + photos * kept_bytes * decoded + (48 + 3 * min(count, 64) << 20)
            return cls(scale, side, int(held + max(reading, surface_bytes * pixels)))

        if files.model_side <= MODEL_SIDE:
            return sizes(min(largest, math.sqrt(MOST_READINGS / area / count)), KEPT_SIDE // (1 + deep), 4, 190)
        scales = (min(largest, 1 / factor) for factor in (1, 1.5, *range(2, 17)))
        options = [sizes(scale, max(1, int(box.short * scale)), 0, 46) for scale in scales]
        return next((each for each in options if each.memory <= files.memory_mb << 20), options[-1])


class _Stack(NamedTuple):
    """A set's pictures in one frame."""

    images: Array  # (lights, rows, columns, 3), in linear light at the surface's size
    photos: list[Picture]  # those that `_spread` chooses
    tags_differ: bool

    @classmethod
    def of(cls, files: Files) -> "_Stack":
        """In a dome, a picture that shows nothing is left as zeros."""
        sizes, shown, cards = _Sizes.of(files), _spread(files.lights), files.card_headers()
        headers = decode.with_one_white(files.uploads, files.headers)
        picture, turn = files.decoded(files.uploads[0], headers[0], sizes.side)
        covers, region, scale = picture.covers, picture.region, min(sizes.scale, picture.resolution)
        shape = (max(1, round(extent * scale)) for extent in (region.height, region.width))
        images, photos, tags = np.zeros((len(files.uploads), *shape, 3), np.float16), [], {turn}
        for n, upload in enumerate(files.uploads):
            side = sizes.side if n in shown else min(sizes.side, math.ceil(covers.short * scale))
            if n:  # a camera that points down tags its shots at random, so the first tag turns them all
                del picture
                picture, tag = files.decoded(upload, headers[n], side, turn)
                tags.add(tag)
            with about(upload.filename):
                if picture.covers != covers:
                    raise InvalidInputError("It lies the other way round from the first image. Turn them alike.")
                try:
                    check_not_blank(picture := picture.within(region), working_view(picture))
                except InvalidInputError:
                    if len(images) <= 4:
                        raise
                    continue
            if cards:
                card = files.decoded(files.cards[n], cards[n], side, turn)[0]
                with about(files.cards[n].filename):
                    picture = corrected(picture, card)
                del card
            _fill(images[n], picture, scale)
            if n in shown:
                photos.append(picture if files.model_side <= MODEL_SIDE else _small(picture))
        return cls(images, photos, len(tags) > 1)

    def unlit(self, lights: Sequence[Light]) -> list[int]:
        """The pictures whose lamp did not fire: far darker than their slant explains."""
        step = max(1, min(self.images.shape[1:3]) // 64)
        means = self.images[:, ::step, ::step].mean(axis=(1, 2, 3), dtype=float)
        levels = means / [light.vector[2] for light in lights]
        # The lower quartile, since gloss makes many of a dome's pictures far brighter than the rest.
        return [int(n) for n in np.flatnonzero(levels <= 0.04 * np.quantile(levels, 0.25, method="higher"))]

    def middles(self, srgb: bool = False) -> Array:
        """(lights, rows, columns), grey and at most 256 a side: enough to check the lights and the encoding by."""
        step = min(4, max(1, min(self.images.shape[1:3]) // 400))
        parts = (centre(image, 256 * step).astype(np.float32) for image in self.images)
        greys = (to_grey(to_srgb(part) if srgb else part) for part in parts)
        small = np.stack([resized(grey, *(extent // step for extent in grey.shape)) for grey in greys])
        return np.asarray(np.maximum(small, 0))  # resampling rings below zero beside a hard shadow


def _fill(image: Array, picture: Picture, scale: float) -> None:
    """Write the picture's region into `image` in linear light, in strips that bound the memory."""
    rows = len(image)
    for top in range(0, rows, 128):
        strip = picture.region.inner(Box(0, top / rows, 1, min(128, rows - top) / rows))
        image[top : top + 128] = to_linear(picture.window(strip, scale))


def _small(picture: Picture) -> Picture:
    factor = math.ceil(max(picture.planes[0].size) / 512)
    return replace(picture, planes=[plane.reduce(factor) for plane in picture.planes], _halves={})


def _after(warnings: Sequence[str], reading: Reading) -> Reading:
    return reading._replace(warnings=[*warnings, *reading.warnings])


def _read_set(files: Files) -> Reading:
    stack, lights, encoding = _Stack.of(files), files.lights, files.capture.encoding
    names = [upload.filename for upload in files.uploads]
    if unlit := stack.unlit(lights):
        del stack
        kept = [n for n in range(len(lights)) if n not in unlit]
        if len(kept) < max(4, len(unlit)):
            raise InvalidInputError(f"{names[unlit[0]]} is black or blank. Take it again with its lamp on.")
        check_lights([lights[n] for n in kept])
        rest = files.only(kept)._replace(memory_mb=(files.memory() >> 20) + 1)
        return _after([f"{names[n]} was left out: it is black or blank." for n in unlit], _read_set(rest))
    grey, warnings = stack.middles(), []
    if pair := repeated(grey, lights):
        raise InvalidInputError(f"{names[pair[0]]} and {names[pair[1]]} are the same picture. Give one for each light.")

    # Linear cameras mostly write deep files, and other cameras mostly do not.
    found, deep = encoding_of(stack.middles(encoding == "srgb"), lights), files.headers[0].high_bit_depth
    if files.pick_encoding and (found == "linear" or (deep and found == "probably linear")):
        del stack
        linear = files.capture.model_copy(update={"encoding": "linear"})
        return _after([PICKED_LINEAR], _read_set(files._replace(capture=linear, pick_encoding=False)))
    if files.pick_encoding and deep and found == "unknown":
        warnings.append(UNDECIDED)
    if found in ("srgb", "linear") and found != encoding:
        warnings.append(OTHER_CURVE.format(found))

    recovery, (integrability, better) = recover(stack.images, lights), better_lights(grey, lights)
    fit = Fit(residual=recovery.residual, reliable=float(recovery.reliable.mean()), integrability=integrability)
    if stack.tags_differ:
        warnings.append("The images' orientation tags differ, so the first image's was used for all.")
    # Among many lights, the readings that no matt surface explains are outvoted and do no harm.
    if integrability < 0.68 or (len(lights) <= 5 and (recovery.residual or 0) > 0.08):
        warnings.append(POOR_FIT)
    source = ViewSource(stack.photos, [lights[n] for n in _spread(lights)], recovery)
    return Reading(source, fit, warnings, better, encoding)


def _spread(lights: Sequence[Light]) -> list[int]:
    """Up to four lights, a quarter turn apart and neither overhead nor grazing, whose photographs are indexed."""
    if len(lights) <= 4:
        return list(range(len(lights)))
    chosen: list[int] = []
    for tilt in (0, 90, 180, 270):
        others = (n for n in range(len(lights)) if n not in chosen)
        chosen.append(max(others, key=(np.array([light.vector for light in lights]) @ Light(tilt, 50).vector).item))
    return sorted(chosen)
