"""From the colour space that a file states to sRGB."""

import io
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from anylight.arrays import Array
from anylight.errors import InvalidInputError
from anylight.imaging.colour import to_linear, to_srgb
from anylight.imaging.filters import stacked

Primaries = tuple[float, ...]  # CIE x and y of white, red, green and blue, in the order of PNG's cHRM
_D65 = (0.3127, 0.329)
_P3 = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
_SMPTE_C = (*_D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07)
# By their code points in ITU-T H.273.
PRIMARIES: dict[int, Primaries] = {
    1: (*_D65, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06),  # BT.709 and sRGB
    4: (0.31, 0.316, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),
    5: (*_D65, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06),
    6: _SMPTE_C,
    7: _SMPTE_C,
    9: (*_D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),  # BT.2020
    11: (0.314, 0.351, *_P3),
    12: (*_D65, *_P3),  # Display P3
}
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


def _power(gamma: float, signal: Array) -> Array:
    return signal**gamma


def _pq(signal: Array) -> Array:
    """SMPTE ST 2084, with 1 at the reference white of ITU-R BT.2408, 203 cd/m²."""
    root = signal ** (1 / 78.84375)
    light: Array = (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    return light * (10000 / 203)


def _hlg(signal: Array) -> Array:
    """The scene light of ITU-R BT.2100, with 1 at reference white, a signal of 75%."""
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return np.where(signal <= 0.5, signal**2 / 3, bright) / 0.26496256


# H.273 again. Others, such as BT.709's, are taken for sRGB's curve, as browsers do.
_CURVES: dict[int, Callable[[Array], Array]] = {
    **{code: partial(_power, gamma) for code, gamma in {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}.items()},
    16: _pq,
    18: _hlg,
}


class ColourSpace(NamedTuple):
    primaries: Primaries = PRIMARIES[1]
    curve: Callable[[Array], Array] = to_linear  # from a signal of 0 to 1 to light, with white at 1

    @classmethod
    def coded(cls, primaries: int, transfer: int) -> "ColourSpace":
        """From the code points of nclx and cICP."""
        return cls(PRIMARIES.get(primaries, PRIMARIES[1]), _CURVES.get(transfer, to_linear))

    def with_gamma(self, gamma: float) -> "ColourSpace":
        return self._replace(curve=partial(_power, gamma))


SRGB = ColourSpace()
ADOBE_RGB = ColourSpace((*_D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)).with_gamma(563 / 256)
Colour = bytes | ColourSpace | None  # what a file states: an ICC profile, a named space, or nothing


def _to_cones(primaries: Primaries) -> Array:
    """The (3, 3) matrix from linear RGB to Bradford's cone responses, scaled so that white gives ones."""
    x, y = np.reshape(primaries, (4, 2)).T
    cones = _BRADFORD @ np.array([x, y, 1 - x - y])
    white, colours = cones[:, 0], cones[:, 1:]
    return np.asarray(colours * np.linalg.solve(colours, white) / white[:, None])


def _from_space(planes: list[Image.Image], space: ColourSpace, white: float, expose: bool) -> list[Image.Image]:
    eight_bit, (width, height) = planes[0].mode != "F", planes[0].size
    matrix = np.linalg.solve(_to_cones(PRIMARIES[1]), _to_cones(space.primaries)).T.astype(np.float32)
    table = space.curve(np.linspace(0, 1, 256, dtype=np.float32))

    def light(parts: list[Image.Image]) -> Array:
        signal = stacked(parts)
        linear = table[signal] if eight_bit else space.curve(np.clip(signal / np.float32(white), 0, 1))
        return linear if linear.shape[2] == 1 else (linear.reshape(-1, 3) @ matrix).reshape(linear.shape)

    peak = 1.0
    if expose and table[-1] > 2:  # HDR: clipping a material that is brighter than white would lose its texture
        sample = light([plane.resize((64, 64), Image.Resampling.NEAREST) for plane in planes])
        peak = max(peak, float(np.percentile(sample.max(axis=2), 95)))
    converted = [Image.new(plane.mode, plane.size) for plane in planes]
    rows = max(1, 30_000 // width)
    for top in range(0, height, rows):
        srgb = to_srgb(light([plane.crop((0, top, width, min(height, top + rows))) for plane in planes]) / peak)
        strips = [np.rint(srgb * 255).astype(np.uint8)] if eight_bit else np.dsplit(srgb * white, len(planes))
        for plane, strip in zip(converted, strips, strict=True):
            plane.paste(Image.fromarray(strip[..., 0] if strip.shape[2] == 1 else strip), (0, top))
    return converted


@lru_cache(4)
def _transform(profile: bytes, mode: str) -> Any:
    """Cached, as building it takes longer than applying it to a query."""
    from PIL import ImageCms

    return ImageCms.ImageCmsTransform(
        ImageCms.ImageCmsProfile(io.BytesIO(profile)),
        ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")),
        mode,
        "RGB",
    )


def _from_profile(planes: list[Image.Image], profile: bytes, space: str, white: float) -> list[Image.Image]:
    if planes[0].mode != "F":
        return [_transform(profile, planes[0].mode).apply(planes[0])]
    import imagecodecs  # Pillow's colour management stops at 8 bits

    levels = np.dstack([np.clip(np.asarray(p) * (65535 / white), 0, 65535).astype(np.uint16) for p in planes])
    srgb = imagecodecs.cms_profile("srgb")
    rgb = imagecodecs.cms_transform(levels.squeeze(), profile, srgb, colorspace=space, outcolorspace="rgb")
    del levels
    return [Image.fromarray(plane * np.float32(white / 65535)) for plane in np.moveaxis(rgb, -1, 0)]


def in_srgb(planes: list[Image.Image], colour: Colour, white: float, expose: bool) -> list[Image.Image]:
    """Convert one 8-bit image, or a float image per channel, to grey or RGB of the same kind and `white`.

    With `expose`, an HDR picture that is mostly brighter than reference white is darkened to fit.
    """
    space = {1: "gray", 3: "rgb", 4: "cmyk"}[sum(len(plane.getbands()) for plane in planes)]
    # As in browsers, a profile of another space than the pixels', or a broken one, is passed over.
    if isinstance(colour, bytes) and colour[16:20].strip().lower() == space.encode():
        if coded := colour.partition(b"cicp\0\0\0\0")[2][:2]:  # how an ICC profile names PQ and HLG
            colour = ColourSpace.coded(*coded)
        elif b"sRGB IEC61966" not in colour or b"Linear" in colour:
            with suppress(OSError, ValueError, RuntimeError):
                return _from_profile(planes, colour, space, white)
    if space == "cmyk":
        if len(planes) == 4:
            raise InvalidInputError("The picture's CMYK profile cannot be used. Export it as RGB.")
        return [planes[0].convert("RGB")]
    return _from_space(planes, colour, white, expose) if isinstance(colour, ColourSpace) and colour != SRGB else planes
