"""Users' text and numbers, checked once for every interface."""

import json
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from anylight.errors import InvalidInputError
from anylight.imaging.box import Box
from anylight.settings import Settings

Crop: TypeAlias = str | Sequence[float] | None
Tags: TypeAlias = str | Iterable[str]


def folded(text: str) -> str:
    """As text searches compare it."""
    return "".join(c for c in unicodedata.normalize("NFKC", text).casefold() if c.isprintable())


def label(text: str, settings: Settings, what: str = "label") -> str:
    clean = unicodedata.normalize("NFC", text).replace("\xa0", " ").strip().strip("\ufeff\u200b").strip()
    if not clean:
        raise InvalidInputError(f"The {what} is empty. Give some text.")
    if len(clean) > settings.max_text:
        raise InvalidInputError(f"The {what} is over {settings.max_text} characters. Shorten it.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in clean):
        raise InvalidInputError(f"The {what} {clean!r} holds a control character. Remove it.")
    return clean


def tags(values: Tags, settings: Settings) -> list[str]:
    """Repeated values and comma-separated ones read alike."""
    parts = (part for value in ([values] if isinstance(values, str) else values) for part in re.split("[,;]", value))
    clean = sorted({label(part, settings, "tag") for part in parts if part.strip()})
    if len(clean) > settings.max_tags:
        raise InvalidInputError(f"There are over {settings.max_tags} tags. Give fewer.")
    return clean


def _depth(value: object, left: int = 32) -> None:
    if not left:
        raise ValueError("it is nested too deeply")
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        _depth(inner, left - 1)


def metadata(value: str | Mapping[str, Any] | None, settings: Settings) -> dict[str, Any]:
    try:
        text = value if isinstance(value, str) else json.dumps(dict(value or {}), ensure_ascii=False)
        if len(text.encode()) > settings.max_metadata_kb << 10:
            raise InvalidInputError(f"The metadata is over {settings.max_metadata_kb} KB. Shorten it.")
        parsed = json.loads(text.strip() or "{}")
        if not isinstance(parsed, dict):
            raise ValueError("it is not in braces")
        _depth(parsed)
        json.dumps(parsed, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, TypeError, RecursionError) as error:
        raise InvalidInputError(f'The metadata must be a JSON object, such as {{"sku": "P-114"}}: {error}.') from error
    return parsed


def crop(value: Crop) -> Box | None:
    text = value if isinstance(value, str) else ",".join(f"{n:f}" for n in (() if value is None else value))
    return Box.parse(text) if text.strip() else None


def number(text: str, what: str) -> float:
    """Degrees as people type them: `-22,5°` too."""
    clean = text.strip().rstrip("°").strip().replace("−", "-").replace(",", ".")
    if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?", clean):
        raise InvalidInputError(f"The {what} {text[:40]!r} is not a number. Give degrees, such as 45.")
    return float(clean)


def numbers(values: Iterable[str], what: str) -> list[float]:
    """From repeated values or lists. In a list parted by semicolons, commas are decimal signs."""
    parts = (re.split(";" if ";" in value else r"[,\s]", value.strip(" []")) for value in values)
    return [number(part, what) for each in parts for part in each if part.strip()]


def tilt(value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise InvalidInputError("The tilt is not a number. Give degrees, such as 45.")
    return None if value is None else value % 360 % 360  # twice: a tiny negative value rounds up to 360


def slant(value: float | None) -> float | None:
    if value is not None and not 0 <= value < 90:
        raise InvalidInputError(
            f"The slant {value:g} is not above the horizon. Give degrees from the camera axis, from 0 to under 90."
        )
    return value


def count(value: int, most: int, what: str, least: int = 1) -> int:
    if not least <= value <= most:
        raise InvalidInputError(f"`{what}` must be from {least} to {most}.")
    return value
