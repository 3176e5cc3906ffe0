"""What a file's header says, so that limits apply before anything is decoded."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

import pi_heif
import tifffile
from PIL import Image, ImageFile, PpmImagePlugin, UnidentifiedImageError

from anylight.errors import AnylightError, InvalidInputError, TooLargeError
from anylight.imaging.box import MIN_SIDE
from anylight.imaging.upload import Upload
from anylight.settings import Settings

pi_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # Pillow's guard refuses 200-megapixel photos; `inspect` has our own

# The formats that are read, with the bytes per pixel that their decoders need at most.
PEAK_BYTES = {"JPEG": 4, "PNG": 4, "TIFF": 9, "WEBP": 16, "AVIF": 14, "HEIF": 12, "BMP": 4, "GIF": 2, "PPM": 8}
SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".webp", ".avif"),
    *(".heic", ".heif", ".hif", ".bmp", ".gif", ".pgm", ".ppm", ".pnm"),
}


@dataclass(frozen=True)
class Header:
    format: str
    width: int
    height: int
    deep: bool  # more than 8 bits a channel
    peak_bytes: float  # per pixel, while decoding; a JPEG's output comes on top, as it can be reduced

    @property
    def media_type(self) -> str:
        return "image/x-portable-anymap" if self.format == "PPM" else f"image/{self.format.lower()}"


@contextmanager
def decoding() -> Iterator[None]:
    """Decoders raise errors of every class on damaged files."""
    try:
        yield
    except (AnylightError, MemoryError):
        raise
    except UnidentifiedImageError as error:
        raise InvalidInputError(
            "The file is not a picture in a known format. Send JPEG, PNG, TIFF, HEIC, AVIF, WebP, BMP, GIF or PGM/PPM."
        ) from error
    except Exception as error:
        raise InvalidInputError(
            f"The picture is damaged or cut short ({str(error)[:100]}). Copy or export it again."
        ) from error


def open_image(file: IO[bytes]) -> ImageFile.ImageFile:
    return Image.open(file, formats=list(PEAK_BYTES))


def open_tiff(file: IO[bytes]) -> tifffile.TiffFile:
    return tifffile.TiffFile(file, name="upload.tif")


def is_deep_pnm(image: Image.Image) -> bool:
    """A binary PGM or PPM of over 8 bits, which Pillow would cut short, and slowly."""
    tile = image.tile[0] if isinstance(image, PpmImagePlugin.PpmImageFile) else None
    return bool(tile and tile.codec_name == "ppm" and isinstance(tile.args, tuple) and tile.args[-1] > 255)


def _read(file: IO[bytes]) -> Header:
    start = file.read(32)
    file.seek(0)
    if not start:
        raise InvalidInputError("The file is empty. Send a picture.")
    if start[:4] in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"):
        page = open_tiff(file).pages.first
        if page.is_reduced or "DNGVersion" in page.tags:
            raise InvalidInputError("This is a camera raw file, or opens with a preview. Export it as TIFF or JPEG.")
        if page.bitspersample > 8:  # Pillow would cut these to 8 bits, or refuse them
            unpacking = 0 if page.is_contiguous else 2 * math.prod(page.chunks) * page.bitspersample / 8
            peak = (page.nbytes + unpacking) / max(1, page.imagewidth * page.imagelength)
            return Header("TIFF", page.imagewidth, page.imagelength, True, peak)
        file.seek(0)
    image = open_image(file)
    if image.format in ("JPEG", "MPO"):
        # A file in several scans is held whole as 16-bit coefficients, whatever size is asked for.
        samples = [across * down for _, across, down, _ in image.layer]  # type: ignore[attr-defined]
        return Header("JPEG", *image.size, False, 2 * sum(samples) / max(samples) * ("progressive" in image.info))
    deep = (image.format == "PNG" and start[24] == 16) or image.mode in ("I", "F") or is_deep_pnm(image)
    kind = str(image.format)
    return Header(kind, *image.size, deep, 4 * len(image.getbands()) + 4 if deep else PEAK_BYTES[kind])


def inspect(upload: Upload, settings: Settings) -> Header:
    if upload.size() > settings.max_upload_mb << 20:
        raise TooLargeError(
            f"The file is larger than {settings.max_upload_mb} MB. Shrink it, or raise ANYLIGHT_MAX_UPLOAD_MB."
        )
    with upload.open() as file, decoding():
        header = _read(file)
    short, long = sorted((header.width, header.height))
    size = f"The picture is {header.width} by {header.height} pixels"
    if short * long > settings.max_megapixels * 1e6:
        raise TooLargeError(
            f"{size}, over the limit of {settings.max_megapixels} megapixels. "
            "Shrink it, or raise ANYLIGHT_MAX_MEGAPIXELS."
        )
    if short < MIN_SIDE:
        raise InvalidInputError(f"{size}, too small to show a texture. Send at least {MIN_SIDE} each way.")
    if long > short * settings.max_aspect:
        raise InvalidInputError(
            f"{size}, over {settings.max_aspect} times as long as wide. Cut it, or raise ANYLIGHT_MAX_ASPECT."
        )
    return header
