"""Users' text and numbers, checked once for every interface."""

import json
import math
import operator
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias, get_args

from anylight.catalogue.results import Encoding
from anylight.errors import InvalidInputError
from anylight.imaging.box import Box
from anylight.settings import Settings
from anylight.store.filters import Filter

Crop: TypeAlias = str | Sequence[float] | None
Tags: TypeAlias = str | Iterable[str]
Where: TypeAlias = str | Iterable[str]
Metadata: TypeAlias = str | Mapping[str, Any] | None


def label(text: str, settings: Settings, what: str = "label") -> str:
    clean = unicodedata.normalize("NFC", str(text)).replace("\xa0", " ").strip().strip("\ufeff\u200b").strip()
    if not clean:
        raise InvalidInputError(f"The {what} is empty. Give some text.")
    if len(clean) > settings.max_text:
        raise InvalidInputError(f"The {what} is over {settings.max_text} characters. Shorten it.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in clean):
        raise InvalidInputError(f"The {what} {clean!r} holds a control character. Remove it.")
    return clean


def tags(values: Tags, settings: Settings) -> list[str]:
    """Repeated values and comma-separated ones read alike."""
    parts = (
        part for value in ([values] if isinstance(values, str) else values) for part in re.split("[,;]", str(value))
    )
    clean = sorted({label(part, settings, "tag") for part in parts if part.strip()})
    if len(clean) > settings.max_tags:
        raise InvalidInputError(f"There are over {settings.max_tags} tags. Give fewer.")
    return clean


def _depth(value: object, left: int = 32) -> None:
    if not left:
        raise ValueError("it is nested too deeply")
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        _depth(inner, left - 1)


def key(text: str | None, settings: Settings) -> str | None:
    return None if text is None or not str(text).strip() else label(text, settings, "key")


def filter_of(names: Tags, where: Where, settings: Settings) -> Filter:
    return Filter.of(tags(names, settings), where)


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):  # as NumPy's numbers and arrays have
        raise TypeError(f"a {type(value).__name__} cannot be stored")
    return value.tolist()


def metadata(value: Metadata, settings: Settings) -> dict[str, Any]:
    try:
        parsed = json.loads(
            value.strip() or "{}" if isinstance(value, str) else json.dumps(dict(value or {}), default=_plain)
        )
        if not isinstance(parsed, dict):
            raise ValueError("it is not in braces")
        _depth(parsed)
        # Measured in one spelling, so that what was taken once is always taken.
        size = len(json.dumps(parsed, allow_nan=False, ensure_ascii=False, separators=(",", ":")).encode())
    except (ValueError, TypeError, RecursionError) as error:
        raise InvalidInputError(f'The metadata must be a JSON object, such as {{"sku": "P-114"}}: {error}.') from error
    if size > settings.max_metadata_kb << 10:
        raise InvalidInputError(f"The metadata is over {settings.max_metadata_kb} KB. Shorten it.")
    return parsed


def edited_metadata(old: Metadata, new: Metadata, update: Metadata, settings: Settings) -> dict[str, Any]:
    """`new` replaces all fields. `update` sets some, and removes those that it sets to null."""
    fields, changes = metadata(old if new is None else new, settings), metadata(update, settings)
    return metadata({k: v for k, v in (fields | changes).items() if v is not None or k not in changes}, settings)


def crop(value: Crop) -> Box | None:
    text = value if isinstance(value, str) else ",".join(f"{n:f}" for n in (() if value is None else value))
    return Box.parse(text) if text.strip() else None


def number(text: str, what: str) -> float:
    """As people type it: `-22,5°` too."""
    clean = unicodedata.normalize("NFKC", text.strip().rstrip("°º")).strip().replace("−", "-").replace(",", ".")
    if not re.fullmatch(r"[-+]?(\d{1,30}(\.\d{0,30})?|\.\d{1,30})([eE][-+]?\d{1,2})?", clean):
        raise InvalidInputError(f"The {what} {text[:40]!r} is not a number. Give one such as 45 or 0.5.")
    return float(clean)


def numbers(values: Iterable[str], what: str) -> list[float]:
    """From repeated values or lists. In a semicolon-separated list, commas are decimal signs."""
    parts = (re.split(";" if ";" in value else r"[,\s]", value.strip(" []")) for value in values)
    return [number(part, what) for each in parts for part in each if part.strip()]


def tilt(value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise InvalidInputError("The tilt is not a number. Give degrees, such as 45.")
    return None if value is None else float(value) % 360 % 360  # twice: a tiny negative value rounds up to 360


def slant(value: float | None) -> float | None:
    if value is not None and not 0 <= value < 90:
        raise InvalidInputError(
            f"The slant {value:g} is not above the horizon. Give degrees from the camera axis, from 0 to under 90."
        )
    return None if value is None else float(value)


def mm_per_pixel(value: float | None) -> float | None:
    if value is not None and not 1e-9 < value < 1e6:
        raise InvalidInputError(
            "`mm_per_pixel` must be above 0: the width of one pixel on the surface, in millimetres."
        )
    return None if value is None else float(value)


def encoding(value: Encoding | None) -> Encoding | None:
    if value not in (None, *get_args(Encoding)):
        raise InvalidInputError("The encoding must be srgb or linear.")
    return value


def count(value: int, most: int, what: str, least: int = 1) -> int:
    if not least <= value <= most:
        raise InvalidInputError(f"`{what}` must be from {least} to {most}.")
    return operator.index(value)
