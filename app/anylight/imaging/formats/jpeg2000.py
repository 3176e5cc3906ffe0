"""JPEG 2000, as a JP2 file or a bare codestream."""

import struct
from typing import IO

import numpy as np

from anylight.imaging.formats.boxes import boxes
from anylight.imaging.raster import Header, Raster, from_array


def _layout(file: IO[bytes]) -> tuple[int, int, int, int]:
    """Width, height, channels and bits, from the codestream's SIZ segment."""
    bare = file.read(2) == b"\xff\x4f"
    file.seek(0 if bare else next(start for kind, start, _ in boxes(file) if kind == b"jp2c"))
    right, bottom, left, top, channels, depth = struct.unpack(">8x4I16xHB", file.read(43))
    return right - left, bottom - top, channels, (depth & 127) + 1


def _is_cmyk(file: IO[bytes]) -> bool:
    file.seek(0)
    spans = [] if file.read(1) == b"\xff" else [span for kind, *span in boxes(file) if kind == b"jp2h"]
    stated = (file.read(7) for span in spans for kind, _, _ in boxes(file, *span) if kind == b"colr")
    return any(colour[:1] + colour[3:] == b"\1\0\0\0\x0c" for colour in stated)  # enumerated space 12


def header(file: IO[bytes], length: int) -> Header:
    width, height, channels, bits = _layout(file)
    # OpenJPEG holds 32 bits a sample, and twice while it converts colour.
    return Header("JP2", width, height, bits > 8, 10 * channels + 4, 3 * length)


def read(file: IO[bytes], draft: int) -> Raster:
    import imagecodecs

    bits = _layout(file)[3]
    file.seek(0)
    array = imagecodecs.jpeg2k_decode(file.read(), planar=False, numthreads=1)  # it applies any ICC profile
    if signed := array.dtype.kind == "i":
        array = array.view(f"u{array.itemsize}") + np.asarray(1 << bits - 1, f"u{array.itemsize}")
    white = (1 << bits) - 1 if signed or bits != 16 else None
    return from_array(array, white=white, colours=4 if array.shape[2:] >= (4,) and _is_cmyk(file) else None)
