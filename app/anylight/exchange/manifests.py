"""What a manifest's rows say: which pictures make which samples, and of which class."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from anylight.catalogue import inputs
from anylight.errors import InvalidInputError
from anylight.exchange.sheets import Row, Sheet, read_sheet
from anylight.imaging.upload import Upload
from anylight.settings import Settings
from anylight.store.records import Details
from anylight.store.values import folded

COLUMNS = ("file", "key", "label", "role", "tags", "tilt", "slant", "crop")
ROLES = ("exemplar", "set", "query")
_SPOILT = re.compile(r"#[A-Z/0]+[!?]|#N/A|\d[.,]\d+[eE]\+\d\d")  # a failed formula, or a rounded bar code


class Shots(NamedTuple):
    """The pictures of one sample, with what is known of them."""

    uploads: Sequence[Upload]
    is_set: bool = False
    tilts: Sequence[float] = ()  # one for each picture, or none
    slants: Sequence[float] = ()
    crop: inputs.Crop = None


def role(row: Row) -> str:
    return row.cells.get("role", "exemplar").lower()


def key(row: Row) -> str | None:
    if _SPOILT.fullmatch(text := row.cells.get("key", "")):
        raise InvalidInputError(f"The spreadsheet has spoilt the key {text}. Format its column as text, and retype it.")
    return text or None


def owner(row: Row) -> tuple[str, str | None]:
    """The same for rows that name the same class."""
    column = "key" if "key" in row.cells else "label"
    return column, row.cells.get(column)


def _continued(rows: Iterable[Row]) -> list[Row]:
    """Shopify gives each further picture a row with the product's handle, in the first column, but no title or SKU."""
    found: list[Row] = []
    for row in rows:
        if found and row.extra and "file" in row.cells and not row.cells.keys() & {"key", "label"}:
            last = found[-1]
            if last.cells.keys() >= {"key", "label"} and [*last.extra.items()][:1] == [*row.extra.items()][:1]:
                row = replace(row, cells=row.cells | {name: last.cells[name] for name in ("key", "label")})
        found.append(row)
    return found


def clashes(rows: Iterable[Row]) -> list[str]:
    """A message for each key that is on rows with different labels. Case, accents and punctuation do not count."""
    first: dict[str, str] = {}
    found: dict[str, str] = {}
    for row in rows:
        if (own := row.cells.get("key")) and (label := row.cells.get("label")):
            pair = first.setdefault(own, label), label
            if len({re.sub(r"\W", "", folded(each)) for each in pair}) > 1:
                found[own] = f"{row.where}: The key {own!r} is on both {pair[0]!r} and {label!r}. Give each its own."
    return list(found.values())


def read(path: Path, key: str | None, file: str | None, label: str | None) -> tuple[Sheet, list[str]]:
    """A manifest's rows of samples, and notes on what was passed over. The arguments are headings, where they differ.

    A column that is merely headed `role` or `key` may be the user's own. It is metadata if it holds none of our roles,
    or if its values do not tell products apart.
    """
    sheet, notes = read_sheet(path, COLUMNS, key=key, file=file, label=label), []
    roles = {role(row) for row in sheet.rows if "role" in row.cells}
    theirs = {"role"} if roles and not roles.intersection(ROLES) else set()
    if not key and 2 * len(clashes(sheet.rows)) > len({row.cells["key"] for row in sheet.rows if "key" in row.cells}):
        theirs.add("key")
        notes.append("The column `key` is read as metadata, as most of its values are on several labels.")
    if theirs:
        sheet = read_sheet(path, [name for name in COLUMNS if name not in theirs], key=key, file=file, label=label)
    if queries := [row for row in sheet.rows if role(row) == "query"]:
        notes.append(f"skipped rows whose role is query: {len(queries)}, such as {queries[0].where}")
    return sheet._replace(rows=_continued(row for row in sheet.rows if role(row) != "query")), notes


def metadata(rows: Sequence[Row]) -> dict[str, Any]:
    """Where a product's rows differ, as those of its variants do, the field is a list of their values."""
    names = dict.fromkeys(name for row in rows for name in row.extra)
    values = {name: list(dict.fromkeys(row.extra[name] for row in rows if name in row.extra)) for name in names}
    return {name: each if len(each) > 1 else each[0] for name, each in values.items()}


def agreed(rows: Sequence[Row], settings: Settings) -> Details:
    """The tags and fields on which some rows do not differ."""
    tags = [set(inputs.tags(row.cells["tags"], settings)) for row in rows if "tags" in row.cells]
    fields = {name: value for name, value in metadata(rows).items() if not isinstance(value, list)}
    return Details(sorted(set.intersection(*tags)) if tags else [], inputs.metadata(fields, settings))


def by_sample(rows: Iterable[Row]) -> list[list[Row]]:
    """The `set` rows of one key, or without keys of one label, belong together. Any other row stands alone."""
    groups: dict[object, list[Row]] = {}
    for row in rows:
        groups.setdefault(owner(row) if role(row) == "set" else row.line, []).append(row)
    return list(groups.values())


def shots(rows: Sequence[Row]) -> list[Shots]:
    """From a group of `by_sample`: one set, or an exemplar for each file in the row's cell."""
    if role(rows[0]) not in ROLES:
        raise InvalidInputError(f"The role {role(rows[0])[:40]!r} is not exemplar, set or query. Choose one of those.")
    uploads = [Upload.of(path) for row in rows for path in row.files]
    tilts, slants = ([n for row in rows if (n := row.number(name)) is not None] for name in ("tilt", "slant"))
    crop = next((row.cells["crop"] for row in rows if "crop" in row.cells), None)
    if role(rows[0]) == "set":
        return [Shots(uploads, True, tilts, slants, crop)]
    return [Shots([upload], False, tilts, slants, crop) for upload in uploads]
