"""The one path from a file to a `Picture`: upright, in sRGB, at full depth and no larger than needed."""

import math
from collections.abc import Sequence
from dataclasses import replace

from PIL import Image

from anylight.errors import about
from anylight.imaging import formats
from anylight.imaging.box import Box
from anylight.imaging.colourspace import in_srgb
from anylight.imaging.header import Header, decoding
from anylight.imaging.picture import Picture
from anylight.imaging.raster import TURNS, Raster
from anylight.imaging.transparency import apply_alpha, without_transparency
from anylight.imaging.upload import Upload

MOST_PIXELS = 24e6  # that are kept of one picture
_STRIP_PIXELS = 150_000


def _reduce(raster: Raster, box: Box, factor: int) -> list[Image.Image]:
    """Cut, convert and shrink in strips, so that no second copy of a huge picture is made."""
    left, top, width, height = box.scaled(1 / raster.reduced, 1 / raster.reduced).whole()
    if factor == 1:
        return raster.cut((left, top, left + width, top + height))
    planes: list[Image.Image] = []
    rows = factor * max(1, _STRIP_PIXELS // (width * factor))
    for row in range(0, height, rows):
        strips = raster.cut((left, top + row, left + width, top + min(height, row + rows)))
        planes = planes or [Image.new(s.mode, (-(-width // factor), -(-height // factor))) for s in strips]
        for plane, strip in zip(planes, strips, strict=True):
            plane.paste(strip.reduce(factor), (0, row // factor))
    return planes


def _factor(header: Header, side: int, crop: Box | None) -> int:
    box = crop or Box(0, 0, header.width, header.height)
    pixels = min(box.width * box.height, header.width * header.height)
    short = min(box.short, header.width, header.height)
    return max(1, int(short // side), math.ceil(math.sqrt(max(pixels, 0) / MOST_PIXELS)))


def _draft(header: Header, factor: int) -> int:
    """The part of `factor` that the decoder itself reduces by."""
    return min(8, 1 << factor.bit_length() - 1) if header.format == "JPEG" and not header.high_bit_depth else 1


def kept_pixels(header: Header, side: int, crop: Box | None = None) -> float:
    """About how many pixels `decode` gives."""
    factor = _factor(header, side, crop)
    reduction = factor // (draft := _draft(header, factor)) * draft
    return min(header.width * header.height, crop.width * crop.height if crop else math.inf) / reduction**2


def memory(header: Header, side: int, crop: Box | None = None) -> int:
    """The most bytes that `decode` needs."""
    pixels, factor = header.width * header.height, _factor(header, side, crop)
    drafted = pixels / _draft(header, factor) ** 2
    decoded = header.file_bytes + pixels * header.peak_bytes + 4 * drafted * (header.format == "JPEG")
    strip = min(drafted / 8, max(_STRIP_PIXELS, factor * max(header.width, header.height)))
    return int(decoded + (kept_pixels(header, side, crop) + 2 * strip) * (36 if header.high_bit_depth else 14))


def with_one_white(uploads: Sequence[Upload], headers: Sequence[Header]) -> list[Header]:
    """The headers of a set, changed so that `decode` puts all its pictures on one scale of brightness.

    Where files do not state their white level, it is guessed from the brightest of them all. This decodes each
    file of high bit depth, one at a time, so call it with `memory` set aside.
    """

    def guess(upload: Upload) -> float:
        with about(upload.filename), upload.open() as file, decoding():
            raster = formats.reader(file).read(file, 1)
        return raster.white if raster.white_is_guessed else 1

    pairs = zip(uploads, headers, strict=True)
    white = max((guess(upload) for upload, header in pairs if header.high_bit_depth), default=1)
    return [replace(header, white=white) for header in headers]


def decode(
    upload: Upload,
    header: Header,
    side: int,
    crop: Box | None = None,
    *,
    orientation: int | None = None,
    linear: bool = False,
) -> tuple[Picture, int]:
    """The picture, reduced by a whole factor to a short side of `side` or more, and its orientation tag.

    `orientation` overrides the tag. `linear` says that the values are proportional to light, whatever colour space
    the file states.
    """
    factor = _factor(header, side, crop)
    with upload.open() as file, decoding():
        raster = formats.reader(file).read(file, _draft(header, factor))
        white = header.white if header.white and raster.white_is_guessed else raster.white
        turn = orientation or raster.orientation
        size = raster.size[::-1] if turn > 4 else raster.size
        box = crop or Box(0, 0, *size)
        box.check_crop(*size)
        if raster.alpha:
            apply_alpha(raster)
        planes = _reduce(raster, box.unturned(size, turn), max(1, factor // round(raster.reduced)))
        if turn > 1:
            planes = [plane.transpose(TURNS[turn][0]) for plane in planes]
        holes = planes.pop() if raster.alpha else None
        if raster.colour:
            planes = in_srgb(planes, None if linear else raster.colour, white, expose=header.white is None)
    picture = Picture(planes, white, box, box, linear)
    return (without_transparency(picture, holes) if holes else picture), raster.orientation
