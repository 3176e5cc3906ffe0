"""Choose co-occurrence features as the second paper does: on crops under twelve tilts."""

from collections.abc import Iterable, Sequence

import numpy as np

from anylight.arrays import Array
from anylight.catalogue.catalogue import Catalogue
from anylight.errors import InvalidInputError
from anylight.imaging.colour import to_grey, to_srgb
from anylight.methods import cooccurrence
from anylight.methods.views import VIRTUAL
from anylight.surface.lights import Light, angle_between
from anylight.surface.render import Surface, from_distance, render

CROP = 133
RIG = [Light(tilt, 55) for tilt in (0, 90, 180, 270)]
QUERY_LIGHTS = [Light(tilt, 55) for tilt in range(0, 360, 30)]


def four_way(tilt: float) -> int:
    """Which of the virtual database's four tilts is nearest."""
    return int(np.argmin([angle_between(tilt, light.tilt) for light in VIRTUAL]))


def crops(picture: Array) -> list[Array]:
    """Nine, in reading order."""
    tops, lefts = (np.linspace(0, max(0, extent - CROP), 3).astype(int) for extent in picture.shape[:2])
    return [picture[top : top + CROP, left : left + CROP] for top in tops for left in lefts]


def texture_features(pixels: Array, reliable: Array | None = None) -> Array:
    return cooccurrence.features(cooccurrence.quantise(to_grey(pixels), reliable), signed=True)


def virtual_features(surface: Surface, reliable: Array | None = None, distance: float = 1) -> Array:
    """The virtual database of one surface: (4, 320)."""
    views = [to_srgb(from_distance(render(surface, light, ambient=0.03), distance)) for light in VIRTUAL]
    return np.array([texture_features(view, reliable if distance == 1 else None) for view in views])


def crop_features(pictures: Iterable[Array]) -> Array:
    """Three crops along the diagonal of each picture, which were taken under `QUERY_LIGHTS`: (36, 320)."""
    return np.array([texture_features(crop) for picture in pictures for crop in crops(picture)[::4]])


def select(materials: Sequence[tuple[Array, Array]]) -> dict[str, Array]:
    """From each material's reference and crop features. The class counts first, and then the tilt."""
    views, queries = (np.concatenate(part) for part in zip(*materials, strict=True))
    numbers, ways = range(len(materials)), [four_way(light.tilt) for light in QUERY_LIGHTS for _ in range(3)]
    view_keys = np.array([(n, way) for n in numbers for way in range(len(materials[n][0]))])
    return cooccurrence.select(views, view_keys, queries, np.array([(n, way) for n in numbers for way in ways]))


def select_on(catalogue: Catalogue) -> dict[str, Array]:
    """On a catalogue's own sets. The crops are relit too, so that no query of a suite is seen."""
    materials = []
    for number in catalogue.sample_ids():
        if catalogue.sample(number).kind == "set":
            pictures = (catalogue.relight(number, *light, size=512) for light in QUERY_LIGHTS)
            materials.append((virtual_features(catalogue.surface(number, 512).in_pixels()), crop_features(pictures)))
    if len(materials) < 2:
        raise InvalidInputError("Selecting features takes two or more photometric sets. Add `set` rows to the suite.")
    return select(materials)
