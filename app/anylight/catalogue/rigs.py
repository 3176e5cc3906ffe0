"""Rigs: a camera and its lamps, calibrated once and then named."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

import sqlalchemy as sa

from anylight.catalogue import inputs
from anylight.catalogue.adding import open_cards
from anylight.catalogue.results import Capture, Encoding, Rig
from anylight.errors import InvalidInputError, NotFoundError
from anylight.imaging.upload import Upload
from anylight.settings import Settings
from anylight.store import rigs
from anylight.store.database import Database
from anylight.surface.checks import check_lights
from anylight.surface.lights import Light


def read(connection: sa.Connection, name: str, settings: Settings) -> Rig:
    if not (found := rigs.read(connection, name := inputs.label(name, settings, "rig's name"))):
        raise NotFoundError(f"There is no rig {name!r}. List the rigs to see, or save one of that name.")
    return Rig(**found[0])


def lights_of(tilts: Sequence[float], slants: Sequence[float], count: int) -> list[Light]:
    """`count` lights from a tilt for each, and one slant for all or one for each."""
    if len(tilts) != count or (count and len(slants) not in (1, count)) or (len(slants) and not count):
        raise InvalidInputError(
            f"There are {len(tilts)} tilts and {len(slants)} slants for {count} lights. "
            "Give a tilt for each, and one slant for all or one for each."
        )
    pairs = zip(tilts, list(slants) * count, strict=False)
    lights = [Light(round(inputs.tilt(tilt) or 0, 3), round(inputs.slant(slant) or 0, 3)) for tilt, slant in pairs]
    if count >= 3:
        check_lights(lights)
    return lights


def checked(
    name: str, lights: Sequence[Light], encoding: Encoding | None, scale: float | None, cards: list[str]
) -> Rig:
    if "/" in name or not name.strip("."):
        raise InvalidInputError("A rig's name is part of its address, so it cannot hold `/` or be only dots.")
    if cards and len(cards) != max(len(lights), 1):
        raise InvalidInputError(f"There are {len(cards)} blank cards for {len(lights)} lights. Give one for each.")
    return Rig(
        name=name,
        tilts=[light.tilt for light in lights],
        slants=[light.slant for light in lights],
        encoding=inputs.encoding(encoding),
        mm_per_pixel=inputs.mm_per_pixel(scale),
        cards=cards,
    )


class Setup(NamedTuple):
    """How some pictures were taken. What a call states outranks its rig."""

    encoding: Encoding | None = None
    mm_per_pixel: float | None = None
    rig: Rig | None = None
    cards: Sequence[Upload] = ()  # one for each picture, or none

    @classmethod
    def of(
        cls,
        database: Database,
        settings: Settings,
        closing: ExitStack,
        pictures: int,
        rig: str | None,
        encoding: Encoding | None,
        mm_per_pixel: float | None,
    ) -> "Setup":
        """Several blank cards apply only to as many pictures: otherwise it is not known which lamp was on."""
        encoding, mm_per_pixel = inputs.encoding(encoding), inputs.mm_per_pixel(mm_per_pixel)
        if not rig:
            return cls(encoding, mm_per_pixel)
        with database.read() as connection:
            found = read(connection, rig, settings)
            digests = found.cards * pictures if len(found.cards) == 1 else found.cards
            cards = open_cards(connection, digests, closing) if len(digests) == pictures else ()
        return cls(encoding or found.encoding, mm_per_pixel or found.mm_per_pixel, found, cards)


def corrected(
    capture: Capture,
    tilts: Sequence[float] | None,
    slants: Sequence[float] | None,
    encoding: Encoding | None,
    mm_per_pixel: float | None,
) -> Capture:
    """A sample's capture with what is given replaced."""
    new = capture.model_copy(deep=True)
    new.encoding = inputs.encoding(encoding) or new.encoding
    new.mm_per_pixel = inputs.mm_per_pixel(mm_per_pixel) or new.mm_per_pixel
    if tilts is not None or slants is not None:
        known = slants is not None or new.images[0].slant is not None  # an exemplar's slant may be unknown
        tilts = [image.tilt for image in new.images if image.tilt is not None] if tilts is None else tilts
        slants = [image.slant or 0 for image in new.images] if slants is None else slants
        for image, light in zip(new.images, lights_of(tilts, slants, len(new.images)), strict=True):
            image.tilt, image.slant = light.tilt, light.slant if known else None
        new.lights_assumed = False
    return new
