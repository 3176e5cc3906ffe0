"""CSV files as spreadsheets save them."""

import csv
import io
import os
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from anylight.catalogue import inputs
from anylight.errors import InvalidInputError, about
from anylight.imaging.upload import Upload

SUFFIXES_OF_SHEETS = {".csv", ".tsv"}


@dataclass(frozen=True)
class Row:
    cells: dict[str, str]  # known columns in lower case, others as typed; empty cells are left out
    sheet: Path
    line: int

    @property
    def where(self) -> str:
        return f"{self.sheet.name}, line {self.line}"

    def angle(self, column: str) -> float | None:
        return inputs.number(self.cells[column], column) if column in self.cells else None

    @property
    def file(self) -> Path:
        """Relative to the sheet, with either kind of slash and either Unicode form."""
        if "file" not in self.cells:
            raise InvalidInputError("The row names no file. Fill in its `file` cell, or delete the row.")
        name = self.cells["file"].replace("\\", "/")
        spellings = [
            self.sheet.parent / spelt
            for spelt in (name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name))
        ]
        return next(filter(os.path.exists, spellings), spellings[0])


def _cells(text: str, start: int, delimiter: str) -> list[tuple[int, list[str]]]:
    """Each row from the line `start` on that is not empty, with its last line's number."""
    lines = io.StringIO(text, newline=None).readlines()[start - 1 :]
    reader = csv.reader([*lines, "\n", "\n"], delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(start - 1 + reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise InvalidInputError(f"A cell cannot be read ({error}). Look for an unclosed quote.") from error
    if rows[-1][1]:  # it swallowed the empty lines that were put at the end
        line = rows[-2][0] + 1 if len(rows) > 1 else start
        raise InvalidInputError(f"Line {line} opens a quote that is never closed. Close it, or remove it.")
    return [(line, cells) for line, cells in rows if any(cells)]


def _header_line(text: str) -> tuple[int, str]:
    """The first line with a `file` column, and the delimiter beside that column."""
    for number, line in enumerate(io.StringIO(text, newline=None)):
        for delimiter in sorted(",;\t", key=line.count, reverse=True):
            if "file" in (cell.strip().strip('"').strip().casefold() for cell in line.split(delimiter)):
                return number + 1, delimiter
    raise InvalidInputError("No row of headings has a `file` column. Add one above the data.")


def read_sheet(path: Path, known: Sequence[str]) -> list[Row]:
    """The rows under the headings. Title rows above them and empty rows are passed over."""
    text = Upload.of(path).text(most_bytes=256 << 20)
    with about(path.name):
        start, delimiter = _header_line(text)
        lines = _cells(text, start, delimiter)
        if not lines or "file" not in (names := [c.casefold() if c.casefold() in known else c for c in lines[0][1]]):
            raise InvalidInputError("The headings cannot be read. Look for an unclosed quote.")
        if twice := [name for name in names if name and names.count(name) > 1]:
            raise InvalidInputError(f"Two columns are headed {twice[0]!r}. Rename or remove one.")
        for line, cells in lines:
            if any(cell and not (n < len(names) and names[n]) for n, cell in enumerate(cells)):
                raise InvalidInputError(
                    f"Line {line} has a value under no heading. "
                    f"Add the heading, or put quotes round values that hold {delimiter!r}."
                )
        return [
            Row({name: cell for name, cell in zip(names, cells, strict=False) if cell}, path, line)
            for line, cells in lines[1:]
            if cells != lines[0][1]  # headings repeated by pasting two tables together
        ]
