"""`.lp` files: a count line, then `name x y z` for each picture, or `x y z` alone."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import PureWindowsPath

from anylight.errors import InvalidInputError
from anylight.imaging.upload import Upload
from anylight.surface.lights import Light

Row = tuple[str, Light]  # the name is empty in a file that has none
_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d{1,2})?")


def _fields(line: str) -> tuple[str, list[float]] | None:
    # Commas may be decimal signs, so they separate the fields only when nothing else does.
    for separator in " ,":
        fields = [field.strip().rstrip(",") for field in line.rsplit(separator, 3)]
        if len(fields) >= 3 and all(map(_NUMBER.fullmatch, fields[-3:])):
            return "".join(fields[:-3]), [float(number.replace(",", ".")) for number in fields[-3:]]
    return None


def parse(text: str) -> list[Row]:
    """Each row's file name and light. The count is not checked: real files often have it wrong."""
    lines = [" ".join(re.sub('[;"]', " ", raw).replace("−", "-").split()).strip(", ") for raw in text.splitlines()]
    lines = ["" if re.match(r"#(?!\S+\.\w{3,4}\b)", line) else line for line in lines]  # a comment, unlike `#1.jpg`
    parsed = [_fields(line) for line in lines]
    named = any(fields and fields[0] for fields in parsed)
    rows: list[Row] = []
    for number, (line, fields) in enumerate(zip(lines, parsed, strict=True), 1):
        if fields and bool(fields[0]) == named:
            if not 0 < sum(map(abs, fields[1])) < 1e30:
                raise InvalidInputError(f"Line {number} of the light file has no direction. Give x, y and z.")
            rows.append((fields[0], Light.towards(*fields[1])))
        elif line and (rows or re.search(r"\.[^\W\d]\w{2,3}[ ,]+[-+.\d]", line)):  # counts and titles come first
            raise InvalidInputError(f"Line {number} of the light file is not `name x y z`: {line[:80]!r}.")
    if not rows:
        raise InvalidInputError("The light file lists no lights. Each line after the count is `name x y z`.")
    return rows


def read(file: Upload) -> list[Row]:
    rows = parse(file.text(most_bytes=1 << 18, errors="replace"))  # folders in it do not matter
    if any("\ufffd" in _key(name) for name, _ in rows):
        raise InvalidInputError("The names in the light file are not UTF-8 text. Save it as UTF-8.")
    return rows


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(PureWindowsPath(name).stem.split())).casefold()


def by_name(names: Sequence[str], rows: Sequence[Row]) -> tuple[list[Light | None], list[str]] | None:
    """Each picture's light by base name, None for one that has no line, and any warning.

    Gives None if the names do not pair the pictures with the lines, so that only their order can.
    """
    lights, keys = {_key(name): light for name, light in rows}, set(map(_key, names))
    missing = [name for name in names if _key(name) not in lights]
    unused = [name for name, _ in rows if _key(name) not in keys]
    if len(lights) < len(rows) or len(keys) < len(names) or len(missing) == len(names):
        return None
    # With a line to spare for each such picture, the files were probably renamed or numbered from another start.
    if len(missing) == len(unused) > 0 and all(map(_numbered, [*missing, *unused])):
        raise InvalidInputError(
            f"The light file names some of the images but not {missing[0]}, and has a line for {unused[0][:80]}, "
            "which is not among them. Correct the names."
        )
    notes = [f"{len(unused)} of the light file's lines have no image, such as {unused[0][:80]}."] if unused else []
    return [lights.get(_key(name)) for name in names], notes


def _numbered(name: str) -> bool:
    return any(map(str.isdigit, _key(name)))
