"""Propose which classes show one material, for a pile of unlabelled pictures."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import scipy

from anylight.arrays import Array
from anylight.catalogue.searching import Searcher
from anylight.imaging.signature import LIGHTNESS
from anylight.matching.clusters import clusters
from anylight.matching.colour import ANOTHER_COLOUR, colour_difference
from anylight.store import records, vectors

NEIGHBOURS = 12  # classes that each sample is linked to, at least
COPY = 0.05  # the distance under which two pictures are one, perhaps resized or saved again
# At strictness 0, 0.5 and 1: the longest mean link in a group, the gap from which a group is preferred to its tighter
# parts, and the widest difference of colour: from one member to the next, and between any two.
LEVELS = (-0.35, -0.5, -0.9), (0, 0.2, 1), (ANOTHER_COLOUR, 3.5, 2.5), (ANOTHER_COLOUR, ANOTHER_COLOUR, 2.5)
LIGHTNESS_STEP = 1.2  # as a logarithm: more than exposure usually explains


class Links(NamedTuple):
    """From one sample's class to its nearest others."""

    class_id: int
    colour: Array  # the sample's signature
    others: Array  # class ids
    lengths: Array  # log distances, measured from that of unrelated materials


def links_of(searcher: Searcher, sample_id: int, duplicates: bool) -> Links | None:
    """None if the sample is deleted or not yet indexed. With `duplicates`, only copies are near."""
    own = vectors.read(searcher.connection, [sample_id], searcher.method)
    region = own.entry(sample_id).as_query() if len(own.samples) else None
    if not region or not (ranking := searcher.ranked([region], NEIGHBOURS)):
        return None
    lengths = np.where(ranking.distances < COPY, -2, 0) if duplicates else ranking.log_distances - ranking.unrelated
    rest = ranking.classes != own.classes[0]
    return Links(int(own.classes[0]), region.description.colour, ranking.classes[rest], lengths[rest])


def groups(links: Sequence[Links], rows: Mapping[int, records.Row], strictness: float) -> list[list[int]]:
    """Class ids, largest group first. No group has two keys, or colours that differ plainly.

    `rows` are the classes that still exist, since some may have been merged while the links were found.
    """
    colours = {each.class_id: each.colour for each in reversed(links)}
    ids = [n for n in sorted(colours) if n in rows and not rows[n].discontinued]
    numbers, signatures = {class_id: n for n, class_id in enumerate(ids)}, np.array([colours[n] for n in ids])
    found = [
        (numbers[each.class_id], numbers[other], length)
        for each in links
        for other, length in zip(each.others.tolist(), each.lengths.tolist(), strict=True)
        if each.class_id in numbers and other in numbers
    ]
    if not found:
        return []
    ceiling, clear, step, widest = (float(np.interp(strictness, (0, 0.5, 1), each)) for each in LEVELS)

    def allowed(members: Array) -> bool:
        """Light moves a material's colour by degrees, whereas two dyes leave a gap between them."""
        if sum(bool(rows[ids[n]].key) for n in members) > 1:
            return False
        own = signatures[members]
        if len(own := own[~np.isnan(own[:, 0])]) < 2:  # a grey picture fits any dye, and so must not join two
            return True
        apart = np.array([colour_difference(each, own) for each in own])
        steps = (apart <= step) & (np.abs(own[:, LIGHTNESS, None] - own[:, LIGHTNESS]) <= LIGHTNESS_STEP)
        return bool(apart.max() <= widest and scipy.sparse.csgraph.connected_components(steps)[0] == 1)

    table = np.array(found)
    gathered = clusters(table[:, :2].astype(int), table[:, 2], ceiling, clear, allowed)
    return sorted(([ids[n] for n in group] for group in gathered), key=lambda group: (-len(group), group))
