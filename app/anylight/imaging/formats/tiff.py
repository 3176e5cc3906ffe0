"""TIFF, in any layout, compression and sample type that tifffile reads."""

import math
from contextlib import suppress
from itertools import islice
from typing import IO

import numpy as np
import tifffile
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from anylight.arrays import Array
from anylight.errors import InvalidInputError
from anylight.imaging.colourspace import ADOBE_RGB, Colour
from anylight.imaging.raster import Header, Raster, from_array, from_image, orientation_tag, says_adobe_rgb, unturned

_JPEG = (COMPRESSION.JPEG, COMPRESSION.ALT_JPEG, COMPRESSION.JPEG_LOSSY)
_LAB = (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB)
_COLOURS = {
    **dict.fromkeys([PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.PALETTE, PHOTOMETRIC.MASK], 1),
    **dict.fromkeys([PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR, *_LAB], 3),
    PHOTOMETRIC.SEPARATED: 4,
}


def _page(file: IO[bytes]) -> tifffile.TiffPage:
    """The first picture that is not a preview."""
    pages = tifffile.TiffFile(file, name="upload.tif").pages
    first = pages.first
    others = [*islice(pages, 1, 8), *islice(first.pages or (), 8)] if first.is_reduced else []
    page = next((page for page in [first, *(other.aspage() for other in others)] if not page.is_reduced), None)
    if page is None or "DNGVersion" in first.tags or page.photometric in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW):
        raise InvalidInputError("This is a camera raw file, or holds only a preview. Export it as TIFF or JPEG.")
    if page.photometric not in _COLOURS or page.dtype is None or page.dtype.kind == "c":
        raise InvalidInputError("This TIFF holds neither grey, RGB, CMYK nor Lab values. Export it as RGB or grey.")
    return page


def _needs_libtiff(page: tifffile.TiffPage) -> bool:
    """tifffile reads neither old-style JPEG nor subsampled YCbCr outside JPEG."""
    subsampled = page.photometric == PHOTOMETRIC.YCBCR and page.subsampling != (1, 1) and page.compression not in _JPEG
    return subsampled or page.compression == COMPRESSION.OJPEG


def header(file: IO[bytes], length: int) -> Header:
    page = _page(file)
    assert page.dtype is not None
    size, pixels = (page.imagewidth, page.imagelength), max(1, page.imagewidth * page.imagelength)
    if _needs_libtiff(page):
        return Header("TIFF", *size, False, 9, length)
    # One strip or tile at a time is held packed and unpacked; wavelet and video codecs need far more.
    copies = 2 if page.compression not in tifffile.TIFF.IMAGE_COMPRESSIONS else 12
    unpacking = 0 if page.is_contiguous else copies * math.prod(page.chunks) * page.dtype.itemsize
    packed = 0 if page.is_contiguous else min(length, 2 * max(*page.databytecounts, 1 << 22))
    converted = 14 if page.photometric in _LAB or _is_ycbcr(page) else 4 * (page.photometric == PHOTOMETRIC.PALETTE)
    high = page.dtype.itemsize > 1 and not converted
    return Header("TIFF", *size, high, (page.nbytes + unpacking) / pixels + converted, packed)


def _is_ycbcr(page: tifffile.TiffPage) -> bool:
    """Still so once decoded. The JPEG decoder converts it, unless each channel is a JPEG of its own."""
    return page.photometric == PHOTOMETRIC.YCBCR and (page.compression not in _JPEG or page.planarconfig == 2)


def _colour(page: tifffile.TiffPage, file: IO[bytes]) -> Colour:
    if page.iccprofile or "ExifTag" not in page.tags:
        return page.iccprofile
    with suppress(Exception):  # damaged EXIF harms no pixel
        file.seek(0)
        (exif := Image.Exif()).load_from_fp(file)
        return ADOBE_RGB if says_adobe_rgb(exif) else None
    return None


def _stated_white(page: tifffile.TiffPage, array: Array) -> int | None:
    if array.dtype.kind == "f":
        return None
    if isinstance(page.bitspersample, int) and page.bitspersample not in (16, 32, 64):
        return (1 << page.bitspersample) - 1
    for tag in ("MaxSampleValue", "SMaxSampleValue"):
        # Some writers put the brightest pixel's value here, and others just the type's limit.
        white = int(np.max(page.tags.valueof(tag, 0)))
        if white >= 255 and not white & (white + 1) and array.max() <= white < np.iinfo(array.dtype).max:
            return white
    return None


def _unpremultiply(array: Array, colours: int) -> None:
    """In place. Values above their alpha show that the file is wrongly marked, and it is left alone."""
    full = 1 if array.dtype.kind == "f" else np.iinfo(array.dtype).max
    rows = [(row[:, :colours], row[:, colours, None]) for row in array]
    if not any((values > alpha).any() for values, alpha in rows):
        for values, alpha in rows:
            values[:] = values * (full / np.where(alpha > 0, alpha, full)) + (0.5 if full > 1 else 0) * (alpha < full)


def read(file: IO[bytes], draft: int) -> Raster:
    page = _page(file)
    orientation, colour, kind = orientation_tag(page.tags.valueof("Orientation")), _colour(page, file), page.photometric
    if _needs_libtiff(page):
        return unturned(from_image(Image.open(file, formats=["TIFF"]), 1, colour), orientation)
    planes = page.asarray(squeeze=False, maxworkers=1, buffersize=1 << 22)[:, 0]  # a volume's first slice
    array = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)
    if array.dtype.kind == "i":
        offset = array.min() < 0
        array = array.view(f"u{array.itemsize}") if offset or array.itemsize == 1 else array
        array += np.asarray(1 << 8 * array.itemsize - 1 if offset else 0, array.dtype)
    if kind == PHOTOMETRIC.PALETTE and page.colormap is not None:
        palette = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
        return from_array(palette.astype(np.uint8)[array[..., 0].view(f"u{array.itemsize}")], orientation, colour)
    if (kind in _LAB or _is_ycbcr(page)) and array.shape[2] >= 3:
        levels = (array[..., :3] >> 8 * (array.itemsize - 1)).astype(np.uint8)
        levels[..., 1:] ^= np.uint8(128 * (kind == PHOTOMETRIC.ICCLAB))  # Pillow takes a and b signed
        image = Image.frombytes("LAB" if kind in _LAB else "YCbCr", levels.shape[1::-1], levels.tobytes())
        return from_image(image.convert("RGB"), orientation, None if kind in _LAB else colour)
    if isinstance(page.bitspersample, tuple):  # such as RGB 565, which tifffile scales to 8 bits
        return from_array(array, orientation, colour)
    colours, white = _COLOURS[PHOTOMETRIC(kind)], _stated_white(page, array)
    colours = colours if array.shape[2] >= colours else 1
    alpha = page.extrasamples[0] if page.extrasamples and array.shape[2] > colours else EXTRASAMPLE.UNSPECIFIED
    if alpha == EXTRASAMPLE.ASSOCALPHA:
        _unpremultiply(array, colours)
    raster = from_array(array, orientation, colour, white, colours=colours, alpha=alpha != EXTRASAMPLE.UNSPECIFIED)
    if kind == PHOTOMETRIC.MINISWHITE:  # the raster reads from this same memory
        grey = array[..., 0].view(np.uint8) if array.dtype == bool else array[..., 0]
        top = np.asarray(white or raster.white, grey.dtype)
        np.subtract(top, np.minimum(grey, top, out=grey), out=grey)
    return raster
