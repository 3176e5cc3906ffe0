"""Metadata as searches and filters compare it: text without case or accents, and numbers as sheets write them."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

LONGEST = 200  # characters of a field's name or value that filters compare; PostgreSQL cannot index many more
# Not any three capitals, or the codes `LIN-12` and `OAK-12` would be one number.
_CODES = "(?:AED|AUD|BRL|CAD|CHF|CNY|CZK|DKK|EUR|GBP|HKD|HUF|INR|JPY|KRW|MXN|NOK|NZD|PLN|RON|SEK|SGD|TRY|USD|ZAR)"
_CURRENCY = re.compile(rf"^{_CODES}(?=[ \d])|{_CODES}$|[$¢£¥€₹₩₽₺]|(?:kr\.?|zł|Kč|%|[.,]-)$")
_NUMBERS = {
    point: re.compile(
        rf"[-+]?(?:0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}}){{1,4}}(?![eE])|(?=[{point}]\d))"
        rf"(?:[{point}]\d+)?(?:[eE][-+]\d{{1,2}})?",
        re.ASCII,
    )
    for point, group in (".,", ",.")
}


def folded(text: str) -> str:
    """Without case, accents or repeated spaces."""
    letters = unicodedata.normalize("NFKD", " ".join(text.split())).casefold()
    kept = "".join(c for c in letters if c.isprintable() and not "\u0300" <= c <= "\u036f")
    return unicodedata.normalize("NFC", kept).translate(_STROKED)


_STROKED = str.maketrans("øłđı", "oldi")


def readings(text: str) -> list[float]:
    """The numbers that a text may mean: none for `00123` or `red`, one for `1.234,50 €`, and two for `1.234`."""
    clean = _CURRENCY.sub("", unicodedata.normalize("NFKC", text[:60]).strip()).strip().replace("−", "-")
    found = (
        float(re.sub(rf"[^-+\deE{point}]", "", clean).replace(",", "."))
        for point, pattern in _NUMBERS.items()
        if pattern.fullmatch(clean)
    )
    return list(dict.fromkeys(found))


def fields(metadata: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str, list[float]]]:
    """Each value's field name, text and readings. A list has several values; `a.b` is the field `b` inside `a`."""
    for name, value in metadata.items():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict):
                yield from fields(item, f"{prefix}{name}.")
            elif isinstance(item, str):
                yield prefix + name, item, readings(item)
            elif item is not None:
                is_number = type(item) in (int, float) and abs(item) < 1e15
                yield prefix + name, json.dumps(item, ensure_ascii=False), [float(item)] * is_number


def searchable(*texts: str | None, metadata: Mapping[str, Any]) -> str:
    """What a text search looks through."""
    return folded(" ".join([*filter(None, texts), *(text for _, text, _ in fields(metadata))]))
