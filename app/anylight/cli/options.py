"""From the flags that several commands share to the catalogue's arguments."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from anylight.catalogue import inputs
from anylight.catalogue.catalogue import Catalogue
from anylight.cli.output import note
from anylight.errors import InvalidInputError
from anylight.exchange import folders
from anylight.exchange.products import get_product


def chosen(options: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(options, name) for name in names}


def camera(options: Namespace) -> dict[str, Any]:
    scale = inputs.number(options.mm_per_pixel, "scale") if options.mm_per_pixel else None
    found = {"encoding": options.encoding, "mm_per_pixel": inputs.mm_per_pixel(scale)}
    return found | chosen(options, "rig") if "rig" in options else found


def angles(options: Namespace) -> dict[str, Any]:
    return {"tilts": inputs.numbers([options.tilts], "tilt"), "slants": inputs.numbers([options.slants], "slant")}


def class_id(options: Namespace, catalogue: Catalogue) -> int | None:
    return options.class_id if options.key is None else get_product(catalogue, options.key).id


def pictures(paths: Sequence[Path]) -> tuple[list[Path], int]:
    """The pictures among some files and folders, and how many folders could not be read."""
    found = folders.walk(*paths)
    for line in found.notes():
        note(line)
    if not found.pictures:
        raise InvalidInputError("No pictures were found there. Name picture files, or folders of them.")
    return found.pictures, len(found.unreadable)
