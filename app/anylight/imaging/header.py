"""What a file's header says, so that limits apply before anything is decoded."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import UnidentifiedImageError

from anylight.errors import AnylightError, InvalidInputError, TooLargeError
from anylight.imaging import formats
from anylight.imaging.box import MIN_SIDE
from anylight.imaging.raster import Header
from anylight.imaging.upload import Upload
from anylight.settings import Settings

__all__ = ["Header", "decoding", "inspect"]


@contextmanager
def decoding() -> Iterator[None]:
    """Decoders raise errors of every class on damaged files."""
    try:
        yield
    except (AnylightError, MemoryError):
        raise
    except UnidentifiedImageError as error:
        raise InvalidInputError(
            "The file is not a picture in a known format. "
            "Send JPEG, PNG, TIFF, HEIC, AVIF, WebP, JPEG XL, JPEG 2000, BMP, GIF, TGA or PGM/PPM."
        ) from error
    except Exception as error:
        raise InvalidInputError(
            f"The picture is damaged or cut short ({str(error)[:100]}). Copy or export it again."
        ) from error


def inspect(upload: Upload, settings: Settings) -> Header:
    """Read a picture's header and check it against the limits, in little memory however large the file is."""
    with upload.open() as file, decoding():
        if (length := file.seek(0, os.SEEK_END)) > settings.max_upload_mb << 20:
            raise TooLargeError(
                f"The file is larger than {settings.max_upload_mb} MB. Shrink it, or raise ANYLIGHT_MAX_UPLOAD_MB."
            )
        if not length:
            raise InvalidInputError("The file is empty. Send a picture.")
        header = formats.reader(file).header(file, length)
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
