"""What each format's reader gives: a `Header` before decoding, and a `Raster` after."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from PIL import ExifTags, Image

from anylight.arrays import Array
from anylight.imaging.box import Box
from anylight.imaging.colourspace import ADOBE_RGB, Colour

Image.MAX_IMAGE_PIXELS = None  # Pillow's guard refuses 200-megapixel photos; `inspect` has our own

Corners = tuple[int, int, int, int]
_T = Image.Transpose
# By EXIF orientation: the turn that displays the stored pixels, and the one that undoes it.
TURNS = {
    2: (_T.FLIP_LEFT_RIGHT, _T.FLIP_LEFT_RIGHT),
    3: (_T.ROTATE_180, _T.ROTATE_180),
    4: (_T.FLIP_TOP_BOTTOM, _T.FLIP_TOP_BOTTOM),
    5: (_T.TRANSPOSE, _T.TRANSPOSE),
    6: (_T.ROTATE_270, _T.ROTATE_90),
    7: (_T.TRANSVERSE, _T.TRANSVERSE),
    8: (_T.ROTATE_90, _T.ROTATE_270),
}
_MEDIA_TYPES = {"PPM": "image/x-portable-anymap", "TGA": "image/x-tga"}


@dataclass(frozen=True)
class Header:
    format: str
    width: int
    height: int
    high_bit_depth: bool  # more than 8 bits a channel
    peak_bytes: float  # per pixel, while decoding; a JPEG's output comes on top, as it can be reduced
    file_bytes: int = 0  # held besides, by a decoder that reads the whole file
    white: float | None = None  # shared by the pictures of a set: see `decode.with_one_white`

    @property
    def media_type(self) -> str:
        return _MEDIA_TYPES.get(self.format, f"image/{self.format.lower()}")


@dataclass
class Raster:
    """Pixels as the file stores them.

    `cut` gives the planes of a part: one 8-bit image or a float image per channel, then alpha if there is one.
    """

    size: tuple[int, int]  # before any reduction by the decoder
    cut: Callable[[Corners], list[Image.Image]]
    alpha: bool
    orientation: int
    colour: Colour
    white: float = 255
    white_is_guessed: bool = False
    reduced: float = 1


def orientation_tag(value: object) -> int:
    return int(value) if isinstance(value, int) and value in TURNS else 1


def says_adobe_rgb(exif: Image.Exif) -> bool:
    """Cameras mark Adobe RGB with no profile: as "uncalibrated", with DCF's option file index R03."""
    details = exif.get_ifd(ExifTags.IFD.Exif)
    space = details.get(ExifTags.Base.ColorSpace)
    if space == 1 or ExifTags.IFD.Interop not in details:
        return space == 2  # not in the standard, but some cameras write it
    return space == 2 or exif.get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex) == "R03"


def metadata(image: Image.Image, stated: Colour = None) -> tuple[int, Colour]:
    """The orientation tag and the colour space. What the format `stated` in its own way comes first."""
    colour = stated or image.info.get("icc_profile")
    if not any(key in image.info for key in ("exif", "xmp", "XML:com.adobe.xmp", "Raw profile type exif")):
        return 1, colour
    orientation = 1
    try:
        exif = Image.Image.getexif(image)  # a PNG's own method would decode it
        orientation = orientation_tag(exif.get(ExifTags.Base.Orientation))
        return orientation, colour or (ADOBE_RGB if says_adobe_rgb(exif) else None)
    except Exception:  # damaged EXIF raises errors of every class, and harms no pixel
        return orientation, colour


def _split(part: Image.Image, alpha: bool, profiled: bool) -> list[Image.Image]:
    mode = "L" if part.mode in ("1", "L", "LA") else "CMYK" if part.mode == "CMYK" and profiled else "RGB"
    if alpha:
        part = part.convert("RGBA")
        return [part.convert(mode), part.getchannel("A")]
    return [part if part.mode == mode else part.convert(mode)]


def from_image(image: Image.Image, orientation: int, colour: Colour) -> Raster:
    """From a Pillow image of up to 8 bits a channel."""
    image.load()
    alpha = image.has_transparency_data

    def cut(corners: Corners) -> list[Image.Image]:
        return _split(image if corners == (0, 0, *image.size) else image.crop(corners), alpha, bool(colour))

    return Raster(image.size, cut, alpha, orientation, colour)


def unturned(raster: Raster, orientation: int) -> Raster:
    """The pixels as stored, from a decoder that has already turned them by `orientation`."""
    if orientation == 1:
        return raster
    cut, size = raster.cut, raster.size[::-1] if orientation > 4 else raster.size

    def stored(corners: Corners) -> list[Image.Image]:
        box = Box(*corners[:2], corners[2] - corners[0], corners[3] - corners[1])
        left, top, width, height = box.unturned(size, {6: 8, 8: 6}.get(orientation, orientation)).whole()
        return [plane.transpose(TURNS[orientation][1]) for plane in cut((left, top, left + width, top + height))]

    return replace(raster, size=size, cut=stored, orientation=orientation)


def _guess_white(array: Array) -> float:
    """Cameras write 10, 12 and 14 bits into 16-bit files without saying so, and floats have any scale."""
    step = max(1, min(array.shape[:2]) // 128)
    sample = np.nan_to_num(array[::step, ::step].astype(np.float64), posinf=0, neginf=0)
    peak = float(np.percentile(sample, 99.9))  # not a hot pixel
    if array.dtype.kind == "f":
        return 255 if 16 < peak <= 255 else max(peak, 1)
    full = int(np.iinfo(array.dtype).max)
    if not (sample % 257).any() or not (sample % 256).any():  # widened from 8 bits
        return min(full, 65535) if peak <= 65535 else full
    highest = int(array.max())
    bits = max(8, (int(peak) if highest == full and peak < full / 16 else highest).bit_length())
    return min(full, (1 << bits + bits % 2) - 1)


def from_array(
    array: Array,
    orientation: int = 1,
    colour: Colour = None,
    white: float | None = None,
    *,
    colours: int | None = None,
    alpha: bool | None = None,
) -> Raster:
    """From (rows, columns[, channels]) of any real type. `white` is the highest value, if the file states it.

    The first `colours` channels are grey, RGB or CMYK, and the next may be `alpha`. By default their count decides.
    """
    array = np.atleast_3d(array.view(np.uint8) if array.dtype == bool else array)
    count = colours or (3 if array.shape[2] >= 3 else 1)
    has_alpha = array.shape[2] > count and alpha is not False
    eight_bit = array.dtype == np.uint8
    if not white and (eight_bit or (colour and array.dtype.kind != "f")):  # editors state a space, and use the range
        white = np.iinfo(array.dtype).max
    level = float(white or _guess_white(array[..., :count]))

    def cut(corners: Corners) -> list[Image.Image]:
        part = array[corners[1] : corners[3], corners[0] : corners[2]]
        if eight_bit:
            if level != 255:
                part = np.minimum(np.arange(256) * (255 / level) + 0.5, 255).astype(np.uint8)[part]
            mode = {1: "L", 3: "RGB", 4: "CMYK"}[count]
            image = Image.frombytes(mode, part.shape[1::-1], np.ascontiguousarray(part[..., :count]).data)
            return _split(image, False, bool(colour)) + ([Image.fromarray(part[..., count])] if has_alpha else [])
        channels = np.moveaxis(part[..., : count + has_alpha], -1, 0).astype(np.float32, order="C")
        planes = list(np.nan_to_num(channels, copy=False, posinf=level, neginf=0))
        if count == 4 and not colour:
            planes[:4] = [(level - ink) * (1 - planes[3] / level) for ink in planes[:3]]
        return [Image.fromarray(plane) for plane in planes]

    size = (array.shape[1], array.shape[0])
    return Raster(size, cut, has_alpha, orientation, colour, 255 if eight_bit else level, not white)
