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
from anylight.methods.invariant import colour_vectors
from anylight.store import vectors
from anylight.store.filters import EVERYTHING, Filter
from anylight.store.index import Index
from anylight.timing import stage

# Samples that are read and ranked.
FIRST = 16  # three times as many under a filter
NEAREST = 6  # whatever their colour, which a close view need not share with its photograph
LONGEST = 384  # past this, only a want of classes lengthens the list
MOST_OF_A_CLASS = 32  # in a list that wants classes
HITS_EACH = 4  # vectors that are asked of the index for each, as a sample's views lie close together
COLOUR_WEIGHT = 0.5  # in the index; more would drop a glossy or wrongly balanced match from the list
# Log distances.
COLOUR_COST = 0.3  # what colour adds for the right sample, unless a nearer colour has been seen
SLACK = 0.05  # how far off an estimate may be
RELATED = 0.5  # how much nearer than unrelated materials the best must be for the deepest search to be worth its time


class _Hits(NamedTuple):
    """Samples in the order of their estimated log distances."""

    samples: list[int]
    least: Array  # (samples,): the least log distance to expect of each
    beyond: float  # and of any other sample; infinite if there is none


def _hits(
    connection: sa.Connection,
    index: Index,
    method: Method,
    regions: Sequence[QueryRegion],
    count: int,
    wanted: Filter,
    colour: bool,
) -> _Hits:
    """The vectors hold colour only roughly, so their order is corrected by the samples' signatures."""
    queries, calibration = np.concatenate([r.description.vectors for r in regions]), calibration_of(method.name)
    coloured = bool(colour and method.colour_size and not np.isnan(regions[0].description.colour[0]))
    own, weight = queries[:, method.size - method.colour_size :], COLOUR_WEIGHT * coloured
    least_part = (1 - weight) ** 2 * (own[0] @ own[0])  # of a squared distance, for the very same colour
    own *= weight  # with zeros for its colour, a query is equally far from every colour
    with stage("index"):
        nearest = index.nearest(connection, method, queries, count, wanted)

    def by_texture(distances: Array) -> Array:
        return np.asarray(np.log(np.maximum(distances, 0) + calibration.floor))

    beyond = np.inf if nearest.complete else by_texture(nearest.distances.max(initial=0) - least_part).item()
    if coloured and nearest.colours is not None:
        costs, gaps = colour_costs(regions[0], nearest.colours, calibration), colour_vectors(nearest.colours) - own[0]
        estimates = by_texture(nearest.distances - np.vecdot(gaps, gaps)) + costs
        beyond += costs.min(initial=COLOUR_COST)  # the more samples there are, the nearer the nearest colour
    else:
        estimates = by_texture(nearest.distances - least_part)
    estimates[:NEAREST] = -np.inf
    order = np.argsort(estimates, kind="stable")
    return _Hits(nearest.samples[order].tolist(), estimates[order] - SLACK, beyond)


def _thinned(connection: sa.Connection, sample_ids: list[int]) -> list[int]:
    """Only the first few of each class."""
    classes, kept, seen = vectors.classes_of(connection, sample_ids, EVERYTHING), [], Counter[int | None]()
    for sample_id in sample_ids:
        seen[classes.get(sample_id)] += 1
        kept += [sample_id] * (seen[classes.get(sample_id)] <= MOST_OF_A_CLASS)
    return kept


def _widened(
    index: Index, best: Ranking, hits: _Hits, depth: int, count: int, top_k: int, wanted: Filter
) -> tuple[int, int] | None:
    """How many vectors to ask for and how many samples to rank next: None if the ranking is safe.

    The first class must be safe. Under a filter so must all that are shown, among the nearest `LONGEST` samples.
    Among unrelated materials, though, the order is noise.
    """
    first, most = min(best.log_distances[0], best.unrelated), index.many * (2 if wanted else 1)
    last = best.log_distances[:top_k].max() if wanted else first
    if first < best.unrelated - RELATED:
        most = min(index.most, 4 * index.many) if wanted else index.most
    if hits.beyond < (last if len(hits.samples) < LONGEST else first) and depth < most:
        return min(4 * depth, most), count
    doubtful = int(np.searchsorted(hits.least, last))
    return (depth, min(max(doubtful, 2 * count), LONGEST)) if doubtful > count else None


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
    depth, asked, crowded = max(index.many if wanted else index.few, HITS_EACH * count), 0, False
    best: Ranking | None = None
    while True:
        if depth > asked:
            hits, asked = _hits(connection, index, method, regions, depth, wanted, colour), depth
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
        filled = len(classes) >= max(top_k, 0 if count >= LONGEST else 1 + RUNNERS_UP)
        if not filled and (not crowded or vectors.has_other_class(connection, wanted, classes)):
            count *= 4
            depth, crowded = max(depth, HITS_EACH * count), count > 3 * MOST_OF_A_CLASS
        elif best and count < LONGEST and (wider := _widened(index, best, hits, depth, count, top_k, wanted)):
            depth, count = wider
        else:
            return best
