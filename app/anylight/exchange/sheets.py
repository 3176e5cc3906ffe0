"""CSV files and Excel workbooks as spreadsheets save them, and CSV that is safe to open in one."""

import csv
import datetime
import io
import os
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from anylight.catalogue import inputs
from anylight.errors import InvalidInputError, TooLargeError, about
from anylight.imaging.upload import Upload

WORKBOOKS = {".xlsx", ".xlsm"}
SUFFIXES_OF_SHEETS = {".csv", ".tsv", *WORKBOOKS}
MOST_BYTES = 256 << 20
NOT_FETCHED = (
    "{} is an address, and addresses are not fetched. "
    "Download the pictures, and give their paths relative to the sheet."
)
_ADDRESS = re.compile(r"(https?|s?ftp|s3|gs)://|//[\w-]+\.\w|www\.", re.IGNORECASE)
_FORMULA = ("=", "+", "-", "@")
Cell: TypeAlias = str | int | float  # only a workbook has numbers, and booleans
Lines: TypeAlias = Sequence[tuple[int, Sequence[Cell]]]  # the rows that are not empty, each with its number


@dataclass(frozen=True)
class Row:
    """Empty cells are left out."""

    cells: dict[str, str]  # of the known columns, by their known names
    extra: dict[str, Cell]  # of the others, by their headings as typed
    sheet: Path
    line: int

    @property
    def where(self) -> str:
        return f"{self.sheet.name}, line {self.line}"

    def number(self, column: str) -> float | None:
        return inputs.number(self.cells[column], column) if column in self.cells else None

    def path(self, name: str) -> Path:
        """Relative to the sheet, with either kind of slash and either Unicode form."""
        plain = name.replace("\\", "/")
        forms = dict.fromkeys([plain, unicodedata.normalize("NFC", plain), unicodedata.normalize("NFD", plain)])
        spellings = [self.sheet.parent / spelt for spelt in forms]
        found = next(filter(os.path.exists, spellings), None)
        if not found and _ADDRESS.match(name):
            raise InvalidInputError(NOT_FETCHED.format(name[:80]))
        return found or spellings[0]

    @property
    def file(self) -> Path:
        if "file" not in self.cells:
            raise InvalidInputError("The row names no picture. Fill in its file, or delete the row.")
        return self.path(self.cells["file"])

    @property
    def files(self) -> list[Path]:
        """A cell may name several, with `|`, `;`, a comma or a line break between them."""
        whole = self.file
        names = re.split(r"[|\n]", re.sub(r"(\.\w{2,5}) *[,;]", r"\1|", self.cells["file"]))
        if len(names) == 1 or os.path.exists(whole):
            return [whole]
        return [self.path(name.strip()) for name in names if name.strip()]


class Sheet(NamedTuple):
    rows: list[Row]
    cut_off: bool  # it ends in the middle of a row


def _folded(heading: Cell) -> str:
    return " ".join(unicodedata.normalize("NFC", str(heading)).casefold().split())


def _no_heading(heading: str) -> InvalidInputError:
    return InvalidInputError(
        f"No row of headings has a `{heading}` column. Add one above the data, or name the column of pictures "
        "with --file-column."
    )


def _csv_lines(text: str, heading: str) -> Lines:
    """From the first line that has this heading on. The delimiter is the one beside that heading."""
    lines, wanted = io.StringIO(text, newline=None).readlines(), _folded(heading)
    headers = (
        (number, delimiter)
        for number, line in enumerate(lines)
        for delimiter in sorted(",;\t", key=line.count, reverse=True)
        if wanted in (_folded(cell.strip().strip('"')) for cell in line.split(delimiter))
    )
    start, delimiter = next(headers, (0, ""))
    if not delimiter:
        raise _no_heading(heading)
    reader = csv.reader([*lines[start:], "\n", "\n"], delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(start + reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise InvalidInputError(f"A cell cannot be read ({error}). Look for an unclosed quote.") from error
    if rows[-1][1]:  # it swallowed the empty lines that were put at the end
        line = rows[-2][0] + 1 if len(rows) > 1 else start + 1
        raise InvalidInputError(f"Line {line} opens a quote that is never closed. Close it, or remove it.")
    return [(line, cells) for line, cells in rows if any(cells)]


def _workbook_cell(value: Any) -> Cell:
    """Numbers stay numbers, to the 15 digits that a spreadsheet shows. Dates become ISO text, which sorts."""
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 1e15 else float(f"{value:.15g}")
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return value if isinstance(value, int) else str(getattr(value, "value", value)).strip()  # an error has a `value`


def _worksheet(tab: Any) -> list[list[Cell]]:
    """A cell that is merged down over several rows stands in each of them."""
    rows = [list(map(_workbook_cell, row)) for row in tab.to_python(skip_empty_area=False, preserve_errors=True)]
    for (top, column), (bottom, _) in tab.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows


def _workbook_lines(upload: Upload, heading: str) -> Lines:
    """Of the one visible worksheet that has this heading."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    if upload.size() > MOST_BYTES:
        raise TooLargeError(f"It is over {MOST_BYTES >> 20} MB. Is it the right file?")
    found, wanted = {}, _folded(heading)
    try:
        with upload.open() as file, CalamineWorkbook.from_filelike(file) as book:
            for tab in book.sheets_metadata:
                if (tab.typ, tab.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible):
                    rows = list(enumerate(_worksheet(book.get_sheet_by_name(tab.name, load_merged_cells=True)), 1))
                    if start := next((n for n, row in rows if wanted in map(_folded, row)), 0):
                        found[tab.name] = [(n, row) for n, row in rows[start - 1 :] if set(row) != {""}]
    except CalamineError as error:
        raise InvalidInputError(f"The workbook cannot be read ({error}). Is it cut off? Save it again.") from error
    if len(found) > 1:
        raise InvalidInputError(
            f"The worksheets {' and '.join(map(repr, found))} each have a `{heading}` column. Hide all but one."
        )
    if not found:
        raise _no_heading(heading)
    return next(iter(found.values()))


def _positions(headings: Sequence[str], known: Sequence[str], named: Mapping[str, str]) -> dict[str, int]:
    """Where each known column is."""
    folded, wanted = list(map(_folded, headings)), {name: _folded(named.get(name, name)) for name in known}
    for heading, plain in zip(headings, folded, strict=True):
        if heading and (headings.count(heading) > 1 or (plain in wanted.values() and folded.count(plain) > 1)):
            raise InvalidInputError(f"Two columns are headed {heading!r}. Rename or remove one.")
    for name, heading in named.items():
        if wanted[name] not in folded:
            raise InvalidInputError(f"There is no column {heading!r}. The headings are: {', '.join(headings)[:400]}.")
    taken = {wanted[name] for name in named}
    return {
        name: folded.index(heading)
        for name, heading in wanted.items()
        if heading in folded and (name in named or heading not in taken or name == "label")
    }


def read_sheet(path: Path, known: Sequence[str], **named: str | None) -> Sheet:
    """The rows under the headings. Title rows above them and empty rows are passed over.

    `named` gives the heading of a known column that the user calls otherwise, such as `file="Image Src"`.
    """
    given, upload = {"file": "file"} | {name: heading for name, heading in named.items() if heading}, Upload.of(path)
    text = None if path.suffix.lower() in WORKBOOKS else upload.text(MOST_BYTES)
    with about(path.name):
        lines = _workbook_lines(upload, given["file"]) if text is None else _csv_lines(text, given["file"])
        if not lines:
            raise InvalidInputError("The headings cannot be read. Look for an unclosed quote.")
        headings = [unicodedata.normalize("NFC", str(cell)) for cell in lines[0][1]]
        positions, rows = _positions(headings, known, given), []
        for line, values in lines[1:]:
            filled = {n: cell for n, cell in enumerate(values) if cell != ""}
            if any(n >= len(headings) or not headings[n] for n in filled):
                raise InvalidInputError(
                    f"Line {line} has a value under no heading. "
                    "Add the heading, or put quotes round values that hold the delimiter."
                )
            if values != lines[0][1]:  # headings repeated by pasting two tables together
                cells = {name: str(filled[n]) for name, n in positions.items() if n in filled}
                if "label" in cells:  # a name is often wrapped to fit its cell
                    cells["label"] = re.sub(r"\s*[\t\r\n]\s*", " ", cells["label"])
                if re.fullmatch(r"[|\s]+", cells.get("file", "")):  # a formula joined empty cells
                    del cells["file"]
                extra = {headings[n]: cell for n, cell in filled.items() if n not in positions.values()}
                rows.append(Row(cells, extra, path, line))
    widths = [len(values) for _, values in lines]
    unfinished = text is not None and not text.endswith(("\n", "\r")) and len(widths) > 2
    return Sheet(rows, unfinished and widths[-1] < min(widths[:-1]))


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    """Lines of CSV. A leading `'` keeps a spreadsheet from running text as a formula; `unguarded` takes it off."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC).writerows(
        [f"'{cell}" if isinstance(cell, str) and _is_formula(cell) else cell for cell in row] for row in rows
    )
    return text.getvalue()


def _is_formula(text: str) -> bool:
    """Text that only looks guarded is guarded too, so that the guard can always be taken off."""
    return text.lstrip("'").lstrip().startswith(_FORMULA)


def unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _is_formula(cell) else cell
