"""JPEG, of any coding that libjpeg-turbo reads."""

import io
import re
import struct
from typing import IO, NamedTuple

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from anylight.imaging.raster import Header, Raster, from_array, from_image, metadata

_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_START_OF_SCAN = 0xDA
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")  # any but those that stand alone within the data


class _Frame(NamedTuple):
    coding: int  # the marker
    bits: int
    width: int
    height: int
    samples: list[int]  # of each component in one coding unit
    first_scan: int  # how many components it holds
    exif: bytes

    @property
    def lossless(self) -> bool:
        return self.coding & 3 == 3

    @property
    def multi_scan(self) -> bool:
        return self.coding & 3 == 2 or self.first_scan < len(self.samples)


def _frame(file: IO[bytes]) -> _Frame:
    """Walk the segments up to the first scan, of which Pillow keeps nothing."""
    coding, frame, exif, position = 0, b"", b"", 2
    for _ in range(100_000):
        file.seek(position)
        block = file.read(1024)
        if not (found := _MARKER.search(block, 0, len(block) - 3)):
            if len(block) < 1024:
                break
            position += 1020
            continue
        marker, length, first = struct.unpack_from(">BHB", block, found.start() + 1)
        if marker == _START_OF_SCAN:
            bits, height, width, count = struct.unpack_from(">BHHB", frame)
            samples = [(both >> 4) * (both & 15) for both in frame[7 : 7 + 3 * count : 3]]
            return _Frame(coding, bits, width, height, samples, first, exif)
        file.seek(position + found.end() + 2)
        if marker in _FRAMES:
            coding, frame = marker, file.read(max(0, length - 2))
        elif marker == 0xE1 and not exif and file.read(6) == b"Exif\0\0":
            exif = file.read(max(0, length - 8))
        position += found.end() + length
    raise EOFError("it has no image data")


def header(file: IO[bytes], length: int) -> Header:
    frame = _frame(file)
    # A file in several scans is held whole as 16-bit coefficients, whatever size is asked for.
    peak = 2 * sum(frame.samples) / max(frame.samples) * frame.multi_scan
    if frame.bits != 8 or frame.lossless:
        peak += 4 + 2 * len(frame.samples)
    # Pillow holds all metadata twice over, and `_closed` the whole file.
    return Header("JPEG", frame.width, frame.height, frame.bits > 8, peak, 2 * length)


def _end_of_scans(data: bytes, components: int) -> int:
    """Where the last scan's data ends. Raises if a scan is missing."""
    position, missing = 2, 64 * components  # coefficients whose last bit is yet to come
    while (found := _MARKER.search(data, position)) and missing > 0:
        position = found.end() + int.from_bytes(data[found.end() : found.end() + 2])
        if found[0][1] == _START_OF_SCAN:
            first, last, bits = data[position - 3 : position]
            missing -= 0 if bits & 15 else data[found.end() + 2] * (last - first + 1)
    if missing > 0:
        raise EOFError("its last scans are missing")
    return found.start() if found else len(data)


def _decode(file: IO[bytes], draft: int) -> Raster:
    file.seek(0)
    image = JpegImageFile(file)
    width, height = size = image.size
    drafted = image.draft(None, (width // draft, height // draft)) if draft > 1 else None
    raster = from_image(image, *metadata(image))
    raster.size, raster.reduced = size, width / drafted[1][2] if drafted else 1
    return raster


def _closed(file: IO[bytes], components: int) -> IO[bytes]:
    """A copy of the file that ends with an end marker after its last scan. Raises if any pixels are missing."""
    copy = io.BytesIO(file.read())
    end, thumbnails = _end_of_scans(copy.getvalue(), components), []
    # libjpeg makes up what is missing without a word. If nothing is, it never looks at further bytes.
    for padding in (b"\x55" * 256, b""):
        copy.truncate(copy.seek(end))
        copy.write(padding + b"\xff\xd9")
        copy.seek(0)
        (image := JpegImageFile(copy)).draft(None, (1, 1))
        thumbnails.append(image.tobytes())
    if thumbnails[0] != thumbnails[1]:
        raise EOFError("its last rows are missing")
    return copy


def read(file: IO[bytes], draft: int) -> Raster:
    frame = _frame(file)
    if frame.bits != 8 or frame.lossless:
        import imagecodecs

        file.seek(0)
        holder = Image.Image()
        holder.info["exif"] = frame.exif
        white = None if frame.bits == 16 else (1 << frame.bits) - 1
        return from_array(imagecodecs.jpeg_decode(file.read()), *metadata(holder), white)
    try:
        return _decode(file, draft)
    except OSError:
        file.seek(0)
    return _decode(_closed(file, len(frame.samples)), draft)  # some tools leave out the end marker alone
