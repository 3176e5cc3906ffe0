"""What the commands print. A command returns how many inputs it could not use."""

import sys
from collections.abc import Sequence

from tqdm import tqdm


def printable(text: object) -> str:
    """A file's name may hold bytes that are no text."""
    return str(text).encode(errors="replace").decode()


def note(text: str) -> None:
    tqdm.write(printable(text), sys.stderr)


def table(rows: Sequence[Sequence[object]]) -> str:
    cells = [["-" if cell is None else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
