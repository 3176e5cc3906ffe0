"""The short list: the samples that an index finds nearest, with their stored views, for ranking in full."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import sqlalchemy as sa

from anylight.matching.calibration import RUNNERS_UP
from anylight.matching.ranking import Candidates, Ranking
from anylight.methods.contract import Method, QueryRegion
from anylight.store import vectors
from anylight.store.filters import EVERYTHING, Filter
from anylight.store.index import Index
from anylight.timing import stage

FIRST = 24  # samples that are ranked
DEEPEST = 384  # past this, only a want of classes lengthens the list
MOST_OF_A_CLASS = 32  # samples, in a long list
HITS = 6  # vectors asked of the index for each sample, since a sample's views lie close together
# The index knows colour only roughly. A sample beyond the list is taken to pay about the log distance for it that the
# right one does; under a filter, where the order must be that of exact search, only half of that.
COLOUR_COST = 0.4
COLOUR_WEIGHT = 0.5  # in the index; more would drop a glossy or wrongly balanced match from the list


def _thinned(connection: sa.Connection, nearest: list[int], count: int) -> list[int]:
    """The nearest `count` samples; in a long list, only a few of each class."""
    if count <= 4 * FIRST:
        return nearest[:count]
    classes, kept, seen = vectors.classes_of(connection, nearest, EVERYTHING), [], Counter[int | None]()
    for sample_id in nearest:
        seen[classes.get(sample_id)] += 1
        kept += [sample_id] * (seen[classes.get(sample_id)] <= MOST_OF_A_CLASS)
    return kept[:count]


def ranked(
    connection: sa.Connection,
    index: Index,
    method: Method,
    regions: Sequence[QueryRegion],
    rank: Callable[[Candidates], Ranking],
    top_k: int = 1,
    wanted: Filter = EVERYTHING,
    colour: bool = True,
) -> Ranking | None:
    """Rank a short list, lengthening it until it has enough classes and no sample beyond it is likely to be among them.

    None if no sample passes the filter.
    """
    queries, colour_share = np.concatenate([region.description.vectors for region in regions]), 0.0
    if method.colour_size:
        # With zeros for its colour, a query is equally far from every colour.
        weight = COLOUR_WEIGHT * (colour and not np.isnan(regions[0].description.colour[0]))
        colour_share = (1 - weight) ** 2 * (queries[0, -method.colour_size :] ** 2).sum()
        queries[:, -method.colour_size :] *= weight
    count = max(FIRST * (2 if wanted else 1), 2 * top_k)
    while True:
        with stage("index"):
            nearest = index.nearest(connection, method, queries, HITS * count, wanted)
        with stage("rank"):
            candidates = vectors.read(connection, _thinned(connection, nearest.samples, count), method)
            best = rank(candidates) if len(candidates.samples) else None
        if nearest.complete and len(nearest.samples) <= count:
            return best
        classes = best.classes.tolist() if best else []
        filled = len(classes) >= max(top_k, 0 if count >= DEEPEST else 1 + RUNNERS_UP)
        if not filled and count > 4 * FIRST:  # a few classes with many samples each
            filled = not vectors.has_other_class(connection, wanted, classes)
        if filled and (not best or count >= DEEPEST):
            return best
        if filled and best:
            # The first class must be safe from samples beyond the list; under a filter, all that are shown.
            reach = max(nearest.distances[:count][-1] - colour_share, 0)
            beyond = np.log(reach + best.calibration.floor) + COLOUR_COST * best.coloured / (2 if wanted else 1)
            # Among unrelated materials, though, the order tells nothing.
            if beyond >= (best.log_distances[:top_k].max() if wanted else min(best.log_distances[0], best.unrelated)):
                return best
        count = min(4 * count, DEEPEST) if count < DEEPEST else 4 * count
