"""The one path from a file to a `Picture`: upright, in sRGB, at full depth and no larger than needed."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO

import imagecodecs
import numpy as np
from PIL import ExifTags, Image
from tifffile import PHOTOMETRIC

from anylight.arrays import Array
from anylight.errors import InvalidInputError
from anylight.imaging.box import Box
from anylight.imaging.filters import stacked
from anylight.imaging.header import Header, decoding, is_deep_pnm, open_image, open_tiff
from anylight.imaging.picture import Picture
from anylight.imaging.regions import without_transparency
from anylight.imaging.upload import Upload

MOST_PIXELS = 24e6  # that are kept of one picture
_T = Image.Transpose
# By EXIF orientation: the turn that displays the stored pixels, and the one that undoes it.
_TURNS = {
    2: (_T.FLIP_LEFT_RIGHT, _T.FLIP_LEFT_RIGHT),
    3: (_T.ROTATE_180, _T.ROTATE_180),
    4: (_T.FLIP_TOP_BOTTOM, _T.FLIP_TOP_BOTTOM),
    5: (_T.TRANSPOSE, _T.TRANSPOSE),
    6: (_T.ROTATE_270, _T.ROTATE_90),
    7: (_T.TRANSVERSE, _T.TRANSVERSE),
    8: (_T.ROTATE_90, _T.ROTATE_270),
}
Corners = tuple[int, int, int, int]


@dataclass
class _Raster:
    """Pixels as the file stores them. `cut` gives the planes of a part, with alpha last if there is one."""

    size: tuple[int, int]  # before any reduction by the decoder
    reduced: float
    cut: Callable[[Corners], list[Image.Image]]
    alpha: bool
    white: float
    orientation: int
    profile: bytes | None


def _orientation(value: object) -> int:
    return int(value) if isinstance(value, int) and value in _TURNS else 1


def _shallow(file: IO[bytes], factor: int) -> _Raster:
    image: Image.Image = open_image(file)
    width, height = image.size
    draft = image.draft(None, (width // factor, height // factor)) if factor > 1 else None
    tag = image.info.get("original_orientation") or image.getexif().get(ExifTags.Base.Orientation)
    orientation, profile = _orientation(tag), image.info.get("icc_profile")
    image.load()
    if image.format in ("TIFF", "HEIF") and orientation > 1:  # these decoders have turned it already
        image = image.transpose(_TURNS[orientation][1])
    alpha = image.has_transparency_data
    mode = "L" if image.mode in ("1", "L", "LA") else "CMYK" if image.mode == "CMYK" and profile else "RGB"

    def cut(corners: Corners) -> list[Image.Image]:
        part = image if corners == (0, 0, *image.size) else image.crop(corners)
        if alpha:
            part = part.convert("RGBA")
            return [part.convert(mode), part.getchannel("A")]
        return [part if part.mode == mode else part.convert(mode)]

    size, reduced = ((width, height), width / draft[1][2]) if draft else (image.size, 1)
    return _Raster(size, reduced, cut, alpha, 255, orientation, profile)


def _deep(file: IO[bytes], header: Header) -> _Raster:
    kind = PHOTOMETRIC.RGB
    if header.format == "TIFF":
        page = open_tiff(file).pages.first
        array, kind = page.asarray(maxworkers=1, buffersize=1 << 24), PHOTOMETRIC(page.photometric)
        array = np.moveaxis(array, 0, -1) if page.axes == "SYX" else array
        tag, profile = page.tags.valueof("Orientation"), page.iccprofile
        alpha = any(sample > 0 for sample in page.extrasamples)
        if kind not in (PHOTOMETRIC.RGB, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.SEPARATED):
            raise InvalidInputError(f"A deep TIFF in {kind.name} is not read. Export it as RGB or grey.")
    else:
        image = open_image(file)
        # `getexif` on a PNG would decode it a second time.
        tag, profile = (Image.Image.getexif(image).get(ExifTags.Base.Orientation), image.info.get("icc_profile"))
        file.seek(0)
        if is_deep_pnm(image):
            shape = (image.height, image.width, len(image.getbands()))
            array = np.frombuffer(file.read(), ">u2", math.prod(shape), image.tile[0].offset).reshape(shape)
        else:
            array = imagecodecs.png_decode(file.read()) if header.format == "PNG" else np.asarray(image)
        alpha = array.ndim == 3 and array.shape[2] in (2, 4)
    array = np.atleast_3d(array)
    colours = 4 if kind == PHOTOMETRIC.SEPARATED else 3 if array.shape[2] - alpha >= 3 else 1
    white = _white(array[..., :colours])

    def cut(corners: Corners) -> list[Image.Image]:
        part = np.moveaxis(array[corners[1] : corners[3], corners[0] : corners[2]], -1, 0)
        part = np.nan_to_num(part.astype(np.float32, order="C"), copy=False, posinf=white, neginf=0)
        planes = list(white - part[:1] if kind == PHOTOMETRIC.MINISWHITE else part[:colours])
        if colours == 4 and not profile:
            planes = [(white - ink) * (1 - planes[3] / white) for ink in planes[:3]]
        return [Image.fromarray(plane) for plane in [*planes, *part[colours : colours + alpha]]]

    return _Raster((array.shape[1], array.shape[0]), 1, cut, alpha, white, _orientation(tag), profile)


def _white(array: Array) -> float:
    """Deep files do not say what white is: 12-bit cameras write 16-bit files, and floats have any scale."""
    step = max(1, min(array.shape[:2]) // 256)
    peak = float(np.percentile(np.nan_to_num(array[::step, ::step], posinf=0, neginf=0), 99.9))  # not a hot pixel
    if array.dtype.kind == "f":
        return 255 if 16 < peak <= 255 else max(peak, 1)
    return 4095 if peak <= 4095 else max(peak, 65535)


def _stored(crop: Box, size: tuple[int, int], orientation: int) -> Box:
    """Where a box of the displayed picture, which has this size, lies in the stored one."""
    left, top, width, height = crop
    if orientation in (2, 3, 6, 7):
        left = size[0] - left - width
    if orientation in (3, 4, 7, 8):
        top = size[1] - top - height
    return Box(top, left, height, width) if orientation > 4 else Box(left, top, width, height)


def _reduce(raster: _Raster, box: Box, factor: int) -> list[Image.Image]:
    """Cut, convert and shrink in strips, so that no second copy of a huge picture is made."""
    left, top, width, height = box.scaled(1 / raster.reduced, 1 / raster.reduced).whole()
    if factor == 1:
        return raster.cut((left, top, left + width, top + height))
    planes: list[Image.Image] = []
    for row in range(0, height, 64 * factor):
        strips = raster.cut((left, top + row, left + width, top + min(height, row + 64 * factor)))
        planes = planes or [Image.new(s.mode, (-(-width // factor), -(-height // factor))) for s in strips]
        for plane, strip in zip(planes, strips, strict=True):
            plane.paste(strip.reduce(factor), (0, row // factor))
    return planes


def _in_srgb(planes: list[Image.Image], profile: bytes, white: float) -> list[Image.Image]:
    bands = sum(len(plane.getbands()) for plane in planes)
    space = {1: "gray", 3: "rgb", 4: "cmyk"}[bands]
    # As in browsers, a profile of another space than the pixels', or a broken one, is passed over.
    if profile[16:20].strip().lower() == space.encode() and b"sRGB IEC61966" not in profile:
        deep = planes[0].mode == "F"
        channels = [np.clip(np.asarray(p) * (65535 / white), 0, 65535).astype(np.uint16) if deep else p for p in planes]
        try:
            rgb = imagecodecs.cms_transform(
                stacked(channels).squeeze(),
                profile,
                imagecodecs.cms_profile("srgb"),
                colorspace=space,
                outcolorspace="rgb",
            )
        except imagecodecs.CmsError:
            pass
        else:
            if deep:
                return [Image.fromarray(plane * np.float32(white / 65535)) for plane in np.moveaxis(rgb, -1, 0)]
            return [Image.fromarray(rgb)]
    if bands == 4 and len(planes) == 4:
        raise InvalidInputError("The picture's CMYK profile cannot be used. Export it as RGB.")
    return [planes[0].convert("RGB")] if bands == 4 else planes


def _factor(header: Header, side: int, crop: Box | None) -> int:
    box = crop or Box(0, 0, header.width, header.height)
    pixels = min(box.width * box.height, header.width * header.height)
    short = min(box.short, header.width, header.height)
    return max(1, int(short // side), math.ceil(math.sqrt(max(pixels, 0) / MOST_PIXELS)))


def _draft(header: Header, factor: int) -> int:
    return min(8, 1 << factor.bit_length() - 1) if header.format == "JPEG" else 1


def kept_pixels(header: Header, side: int, crop: Box | None = None) -> float:
    factor = _factor(header, side, crop)
    reduction = factor // (draft := _draft(header, factor)) * draft
    return min(header.width * header.height, crop.width * crop.height if crop else math.inf) / reduction**2


def memory(header: Header, side: int, crop: Box | None = None) -> int:
    """The most bytes that `decode` needs."""
    drafted = 4 / _draft(header, _factor(header, side, crop)) ** 2 if header.format == "JPEG" else 0
    decoded = header.width * header.height * (header.peak_bytes + drafted)
    return int(decoded + kept_pixels(header, side, crop) * (36 if header.deep else 14))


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

    `orientation` overrides the tag. `linear` says that the values are proportional to light.
    """
    factor = _factor(header, side, crop)
    with upload.open() as file, decoding():
        raster = _deep(file, header) if header.deep else _shallow(file, _draft(header, factor))
        turn = orientation or raster.orientation
        size = raster.size[::-1] if turn > 4 else raster.size
        box = crop or Box(0, 0, *size)
        box.check_crop(*size)
        planes = _reduce(raster, _stored(box, size, turn), max(1, factor // round(raster.reduced)))
        if turn > 1:
            planes = [plane.transpose(_TURNS[turn][0]) for plane in planes]
        alpha = planes.pop() if raster.alpha else None
        if raster.profile:
            planes = _in_srgb(planes, b"" if linear else raster.profile, raster.white)
    picture = Picture(planes, raster.white, box, box, linear)
    return (without_transparency(picture, alpha) if alpha else picture), raster.orientation
