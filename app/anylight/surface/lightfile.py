"""`.lp` files: a count line, then `name x y z` for each picture."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import PureWindowsPath

from anylight.errors import InvalidInputError
from anylight.imaging.upload import Upload
from anylight.surface.lights import Light

_NUMBER = r"([-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d{1,2})?)"
# Commas may be decimal signs, so they part the fields only when nothing else does.
_ROWS = [re.compile(rf"(.*[^\s,]){gap}{_NUMBER}{gap}{_NUMBER}{gap}{_NUMBER}") for gap in (r",? ", r" ?, ?")]


def _row(line: str) -> tuple[str, list[float]] | None:
    for pattern in _ROWS:
        if found := pattern.fullmatch(line):
            name, *numbers = found.groups()
            return name, [float(number.rstrip(",").replace(",", ".")) for number in numbers]
    return None


def parse(text: str) -> list[tuple[str, Light]]:
    """Each row's file name and light. The count is not checked: real files often have it wrong."""
    rows: list[tuple[str, Light]] = []
    for number, raw in enumerate(text.splitlines(), 1):
        line = " ".join(re.sub('[;"]', " ", raw[:600]).replace("−", "-").split()).strip(", ")
        if not line or re.match(r"#(?!\S+\.\w{3,4}\b)", line):  # a comment, unlike `#1.jpg`
            continue
        if row := _row(line):
            if not 0 < sum(map(abs, row[1])) < 1e30:
                raise InvalidInputError(f"Line {number} of the light file has no direction. Give x, y and z.")
            rows.append((row[0], Light.towards(*row[1])))
        elif rows or re.search(r"\.\w{3,4}[ ,]+[-+.\d]", line):  # above the rows stand counts and titles
            raise InvalidInputError(f"Line {number} of the light file is not `name x y z`: {line[:80]!r}.")
    if not rows:
        raise InvalidInputError("The light file lists no lights. Each line after the count is `name x y z`.")
    return rows


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(PureWindowsPath(name).stem.split())).casefold()


def lights_for(names: Sequence[str], file: Upload) -> tuple[list[Light], list[str]]:
    """Each picture's light, by base name or, if no name matches, by order; and any warning."""
    rows = parse(file.text(most_bytes=1 << 18, errors="replace"))  # folders in it do not matter
    by_name = {_key(name): light for name, light in rows}
    if any("\ufffd" in name for name in by_name):
        raise InvalidInputError("The names in the light file are not UTF-8 text. Save it as UTF-8.")
    keys = set(map(_key, names))
    missing = [name for name in names if _key(name) not in by_name]
    distinct = len(by_name) == len(rows) and len(keys) == len(names)
    if distinct and not missing:
        unused = [name for name, _ in rows if _key(name) not in keys]
        notes = [f"{len(unused)} of the light file's lines have no image, such as {unused[0]}."] if unused else []
        return [by_name[_key(name)] for name in names], notes
    if distinct and len(missing) < len(names):
        raise InvalidInputError(
            f"The light file names some of the images but not {missing[0]}. Add its line, or leave it out."
        )
    if len(rows) != len(names):
        raise InvalidInputError(
            f"The light file lists {len(rows)} lights for {len(names)} images, and their names do not pair "
            "them. Give one line for each image."
        )
    return [light for _, light in rows], [
        "The light file's names do not pair with the images', so lights were taken in upload order."
    ]
