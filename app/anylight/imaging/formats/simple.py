"""WebP, BMP, GIF and TGA, which Pillow reads in full."""

import struct
from typing import IO

from PIL import Image

from anylight.imaging.raster import Header, Raster, from_image, metadata

_PEAK_BYTES = {"WEBP": 16, "BMP": 4, "GIF": 2, "TGA": 4}


def _webp_size(start: bytes) -> tuple[int, int]:
    """From the first 30 bytes, as RFC 9649 lays them out. Pillow would read the whole file."""
    if start[12:16] == b"VP8X":
        return int.from_bytes(start[24:27], "little") + 1, int.from_bytes(start[27:30], "little") + 1
    if start[12:16] == b"VP8L":
        (bits,) = struct.unpack_from("<I", start, 21)
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    width, height = struct.unpack_from("<HH", start, 26)
    return width & 0x3FFF, height & 0x3FFF


def header(file: IO[bytes], length: int) -> Header:
    start = file.read(30)
    if start[:4] + start[8:12] == b"RIFFWEBP":
        return Header("WEBP", *_webp_size(start), False, _PEAK_BYTES["WEBP"], 2 * length)
    image = Image.open(file, formats=list(_PEAK_BYTES))
    return Header(kind := str(image.format), *image.size, False, _PEAK_BYTES[kind])


def read(file: IO[bytes], draft: int) -> Raster:
    image = Image.open(file, formats=list(_PEAK_BYTES))
    return from_image(image, *metadata(image))
