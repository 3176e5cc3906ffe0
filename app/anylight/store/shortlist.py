"""The short list: the samples that an index finds nearest, with their stored views, for ranking in full."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from anylight.arrays import Array
from anylight.matching.calibration import RUNNERS_UP, calibration_of
from anylight.matching.ranking import Candidates, Ranking, colour_costs
from anylight.methods.contract import Method, QueryRegion
from anylight.store import vectors
from anylight.store.filters import EVERYTHING, Filter
from anylight.store.index import Index
from anylight.timing import stage

FIRST = 16  # samples that are ranked; three times as many under a filter
DEEPEST = 384  # past this, only a want of classes lengthens the list
MOST_OF_A_CLASS = 32  # samples, in a long list
FEW_HITS, MANY_HITS = 384, 1536  # vectors that are asked of the index: a sample's views lie close together
COLOUR_WEIGHT = 0.5  # in the index; more would drop a glossy or wrongly balanced match from the list
NEAREST = 6  # samples that are ranked whatever their colour, which a close view need not share with its photograph
# Log distances: the least that colour is taken to add where it is not known, and how far off an estimate may be.
COLOUR_COST, SLACK = 0.3, 0.05


def _thinned(connection: sa.Connection, sample_ids: list[int]) -> list[int]:
    """Only the first few of each class."""
    classes, kept, seen = vectors.classes_of(connection, sample_ids, EVERYTHING), [], Counter[int | None]()
    for sample_id in sample_ids:
        seen[classes.get(sample_id)] += 1
        kept += [sample_id] * (seen[classes.get(sample_id)] <= MOST_OF_A_CLASS)
    return kept


class _Hits(NamedTuple):
    """Samples in the order of their estimated log distances."""

    samples: list[int]
    least: Array  # (samples + 1,): the least log distance to expect of each one and those after it
    beyond: float  # and of any sample that is not among them


def _hits(
    connection: sa.Connection,
    index: Index,
    method: Method,
    regions: Sequence[QueryRegion],
    count: int,
    wanted: Filter,
    colour: bool,
) -> _Hits:
    """The index knows colour only roughly, so its order is corrected where it keeps the samples' signatures."""
    queries, calibration = np.concatenate([r.description.vectors for r in regions]), calibration_of(method.name)
    coloured, share = colour and not np.isnan(regions[0].description.colour[0]), 0.0
    if method.colour_size:
        weight = COLOUR_WEIGHT * coloured  # with zeros for its colour, a query is equally far from every colour
        share = (1 - weight) ** 2 * (queries[0, -method.colour_size :] ** 2).sum()
        queries[:, -method.colour_size :] *= weight
    with stage("index"):
        nearest = index.nearest(connection, method, queries, count, wanted)
    texture = np.log(np.maximum(nearest.distances - share, 0) + calibration.floor)
    estimates = rough = texture + COLOUR_COST * coloured
    if coloured and nearest.colours is not None:
        estimates = texture + colour_costs(regions[0], nearest.colours, calibration)
    beyond = np.inf if nearest.complete else rough.max(initial=-np.inf)
    estimates[:NEAREST] = -np.inf
    order = np.argsort(estimates, kind="stable")
    return _Hits(np.array(nearest.samples)[order].tolist(), np.append(estimates[order] - SLACK, np.inf), beyond)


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
    count, read = max(FIRST * (3 if wanted else 1), 2 * top_k), set[int]()
    depth, asked, crowded = max(MANY_HITS if wanted else FEW_HITS, 6 * count), 0, False
    best: Ranking | None = None
    while True:
        if depth > asked:
            hits = _hits(connection, index, method, regions, asked := depth, wanted, colour)
        with stage("rank"):
            listed = (_thinned(connection, hits.samples) if crowded else hits.samples)[:count]
            if new := [n for n in listed if n not in read]:
                read.update(new)
                candidates = vectors.read(connection, new, method)
                candidates = best.candidates.joined(candidates) if best else candidates
                best = rank(candidates) if len(candidates.samples) else None
        if hits.beyond == np.inf and len(hits.samples) <= count:
            return best
        classes = best.classes.tolist() if best else []
        filled = len(classes) >= max(top_k, 0 if count >= DEEPEST else 1 + RUNNERS_UP)
        if not filled and crowded:  # a few classes with many samples each
            filled = not vectors.has_other_class(connection, wanted, classes)
        if filled and (not best or count >= DEEPEST):
            return best
        if not (filled and best):
            count, crowded = 4 * count, 4 * count > 3 * MOST_OF_A_CLASS
            depth = max(depth, 6 * count)
            continue
        # The first class must be safe from the samples that were not read; under a filter, all that are shown.
        # Among unrelated materials, though, the order tells nothing.
        bar = best.log_distances[:top_k].max() if wanted else min(best.log_distances[0], best.unrelated)
        if hits.beyond < bar and depth < MANY_HITS:
            depth = min(4 * depth, MANY_HITS)
        elif (doubtful := int(np.searchsorted(hits.least, bar))) > count:
            count = min(max(doubtful, 2 * count), DEEPEST)
        else:
            return best
