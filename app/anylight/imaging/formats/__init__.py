"""A module for each family of file formats, imported when a file first needs it."""

import re
from functools import cache
from importlib import import_module
from typing import IO, Protocol, cast

from anylight.imaging.raster import Header, Raster

SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".btf", ".webp", ".avif", ".heic", ".heif"),
    *(".hif", ".jxl", ".jp2", ".j2k", ".j2c", ".jpc", ".jpf", ".jpx", ".bmp", ".gif", ".tga"),
    *(".pbm", ".pgm", ".ppm", ".pnm"),
}
# How files start, named by their module. TGA has no signature, so `simple` takes the rest.
_SIGNATURES = re.compile(
    rb"(?P<jpeg>\xff\xd8\xff)"
    rb"|(?P<png>\x89PNG)"
    rb"|(?P<tiff>II[*+]\0|MM\0[*+])"
    rb"|(?P<heif>....ftyp)"
    rb"|(?P<jpegxl>\xff\x0a|\0\0\0\x0cJXL )"
    rb"|(?P<jpeg2000>\xff\x4f\xff\x51|\0\0\0\x0cjP  )"
    rb"|(?P<pnm>P[1-6f]\s)",
    re.DOTALL,
)


class Reader(Protocol):
    def header(self, file: IO[bytes], length: int) -> Header:
        """Read no more than the header of a file of `length` bytes."""

    def read(self, file: IO[bytes], draft: int) -> Raster:
        """Decode the first picture. JPEG alone can, and does, reduce it by the factor `draft`."""


@cache
def _module(name: str) -> Reader:
    return cast(Reader, import_module(f"{__name__}.{name}"))


def reader(file: IO[bytes]) -> Reader:
    """The reader for a file's content. The file is left at its start."""
    file.seek(0)
    found = _SIGNATURES.match(file.read(8))
    file.seek(0)
    return _module(found.lastgroup if found else "simple")
