"""The boxes that HEIF, AVIF, JPEG 2000 and JPEG XL files are made of (ISO/IEC 14496-12)."""

import struct
from collections.abc import Iterator
from typing import IO


def boxes(file: IO[bytes], start: int = 0, end: int = 1 << 62) -> Iterator[tuple[bytes, int, int]]:
    """The type of each box between two offsets, and where its content starts and ends. The file is at that start."""
    for _ in range(10_000):
        file.seek(start)
        if start >= end or len(head := file.read(8)) < 8:
            return
        length, kind = struct.unpack(">I4s", head)
        length = int.from_bytes(file.read(8)) if length == 1 else length
        start = start + length if length else end
        yield kind, file.tell(), start
        if length < 8:  # the last box may leave its length open
            return
