"""Propose which classes show one material, for a pile of unlabelled pictures."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from anylight.arrays import Array
from anylight.catalogue.searching import Searcher
from anylight.matching.colour import plainly_different
from anylight.store import vectors

NEIGHBOURS = 12  # classes that are weighed for each sample
COPY = 0.05  # the distance under which two pictures are one, perhaps resized or saved again
LOOSEST, STRICTEST = 0.62, 0.42  # how near a link is, as a share of the distance to unrelated materials


class Link(NamedTuple):
    distance: float
    a: int  # class ids
    b: int


def links_of(
    searcher: Searcher, sample_id: int, strictness: float, duplicates: bool
) -> tuple[list[Link], dict[int, Array]]:
    """The classes that are very near a sample, and its own class's colour signature."""
    own = vectors.read(searcher.connection, [sample_id], searcher.method)
    region = own.entry(sample_id).as_query() if len(own.samples) else None
    if not region or not (ranking := searcher.ranked([region], NEIGHBOURS)) or own.classes[0] not in ranking.classes:
        return [], {}  # deleted, discontinued or not yet indexed
    near = ranking.distances < COPY
    if not duplicates:
        # The nearest classes may be the material itself, so "unrelated" is read farther down the list.
        cohort = ranking.cohort.mean() + ranking.calibration.fit["cohort_shifts"][int(ranking.coloured)]
        farther = np.pad(ranking.log_distances, (0, 24), constant_values=cohort)[NEIGHBOURS:24].clip(max=cohort).mean()
        near |= ranking.log_distances - (cohort + farther) / 2 < np.log(LOOSEST + strictness * (STRICTEST - LOOSEST))
    mine = int(own.classes[0])
    pairs = zip(ranking.distances[near].tolist(), ranking.classes[near].tolist(), strict=True)
    return [Link(distance, mine, other) for distance, other in pairs if other != mine], {
        mine: region.description.colour
    }


def cluster(links: Iterable[Link], colours: Mapping[int, Array], keyed: set[int]) -> list[list[int]]:
    """Join classes along links, nearest first, but never two keys or two plainly different colours.

    Links chain, since a steep light resembles a middling one, and that a grazing one. Gives groups of two or more.
    """
    groups: dict[int, list[int]] = {}
    for link in sorted(links):
        if link.a not in colours or link.b not in colours:
            continue
        a, b = (groups.setdefault(number, [number]) for number in (link.a, link.b))
        if a is b or (keyed.intersection(a) and keyed.intersection(b)):
            continue
        a, b = sorted((a, b), key=len)
        others = np.array([colours[number] for number in b])
        if not any(plainly_different(colours[number], others).any() for number in a):
            b += a
            groups |= dict.fromkeys(a, b)
    distinct = {id(group): sorted(group) for group in groups.values() if len(group) > 1}
    return sorted(distinct.values(), key=lambda group: (-len(group), group))
