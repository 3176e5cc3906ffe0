"""PNG, with each of its ways to state colour."""

import io
import struct
import zlib
from bisect import bisect
from contextlib import suppress
from itertools import accumulate
from typing import IO, Any

import numpy as np
from PIL.PngImagePlugin import PngImageFile

from anylight.imaging.colourspace import SRGB, Colour, ColourSpace
from anylight.imaging.raster import Header, Raster, from_array, from_image, metadata

_PIXELS = {b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND"}
_NOTED = {b"IHDR", b"cICP", b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"sBIT", b"eXIf"}
_MOST_NOTED = 8 << 20  # bytes in one such chunk


class _Spans(io.RawIOBase):
    """Parts of a file, each a (start, end) pair of offsets, read as one file without being copied."""

    def __init__(self, file: IO[bytes], spans: list[list[int]]) -> None:
        self._file, self._spans, self._position = file, spans, 0
        self._ends = list(accumulate(end - start for start, end in spans))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset + (0, self._position, self._ends[-1])[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        if (n := bisect(self._ends, self._position)) == len(self._ends):
            return 0
        left = self._ends[n] - self._position
        self._file.seek(self._spans[n][1] - left)
        data = self._file.read(min(left, len(buffer)))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def _sorted_chunks(file: IO[bytes]) -> tuple[IO[bytes], dict[bytes, bytes]]:
    """The file without its metadata, which Pillow refuses when large; and the chunks about colour and EXIF."""
    spans, noted, position, kind = [[0, 8]], dict[bytes, bytes](), file.seek(8), b""
    while kind != b"IEND" and len(start := file.read(8)) == 8 and start[4:].isalpha():
        length, kind = struct.unpack(">I4s", start)
        end = position + length + 12
        if kind in _NOTED and length <= _MOST_NOTED:
            noted.setdefault(kind, file.read(length))
        if kind in _PIXELS or (length < 1 << 16 and file.read(21) == b"Raw profile type exif"):
            if spans[-1][1] != position:
                spans.append([position, end])
            spans[-1][1] = end
        position = file.seek(end)
    return io.BufferedReader(_Spans(file, spans), 1 << 16), noted


def _colour(chunks: dict[bytes, bytes]) -> Colour:
    """In the order of precedence that the PNG specification gives."""
    if len(chunks.get(b"cICP", b"")) == 4:
        return ColourSpace.coded(*chunks[b"cICP"][:2])
    with suppress(KeyError, zlib.error):
        return zlib.decompressobj().decompress(chunks[b"iCCP"].partition(b"\0")[2][1:], _MOST_NOTED)
    if b"sRGB" in chunks:
        return SRGB
    space, gamma = SRGB, int.from_bytes(chunks.get(b"gAMA", b"")) / 1e5
    if len(chunks.get(b"cHRM", b"")) == 32:
        primaries = tuple(value / 1e5 for value in struct.unpack(">8I", chunks[b"cHRM"]))
        if min(primaries[1::2]) > 0 and any(abs(a - b) > 0.002 for a, b in zip(primaries, SRGB.primaries, strict=True)):
            space = ColourSpace(primaries)
    # With sRGB's primaries, a gamma of 1/2.2 is how older writers say sRGB.
    if 0.1 <= gamma <= 10 and (space != SRGB or abs(gamma - 1 / 2.2) > 0.01):
        space = space.with_gamma(1 / gamma)
    return None if space == SRGB else space


def header(file: IO[bytes], length: int) -> Header:
    name, width, height, bits, kind = struct.unpack(">12x4sIIBB", file.read(26))
    if name != b"IHDR":
        raise ValueError("it does not start with its header")
    if bits == 16:  # with room for an alpha channel made from a tRNS chunk
        return Header("PNG", width, height, True, 8 if kind & 2 else 4, 2 * length)
    return Header("PNG", width, height, False, 4, min(length, 2 * _MOST_NOTED))


def read(file: IO[bytes], draft: int) -> Raster:
    pixels, chunks = _sorted_chunks(file)
    image = PngImageFile(pixels)
    if b"eXIf" in chunks:
        image.info["exif"] = chunks[b"eXIf"]
    orientation, colour = metadata(image, _colour(chunks))
    if chunks[b"IHDR"][8] < 16:
        return from_image(image, orientation, colour)
    import imagecodecs  # Pillow would cut colour to 8 bits

    pixels.seek(0)
    array = imagecodecs.png_decode(pixels.read())
    # The specification has significant bits scaled up to 16, but some cameras leave them low.
    white = (1 << chunks[b"sBIT"][0]) - 1 if chunks.get(b"sBIT", b"\x10")[:1] < b"\x10" else None
    if white and np.atleast_3d(array)[..., : 3 if chunks[b"IHDR"][9] & 2 else 1].max() > white:
        white = 65535
    return from_array(array, orientation, colour, white)
