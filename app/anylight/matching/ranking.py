"""Rank classes for a query: a pure function of arrays."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from anylight.arrays import Array
from anylight.matching.calibration import POSSIBLE, RUNNERS_UP, Calibration, Verdict, squared_distances, verdict
from anylight.matching.colour import colour_cost, colour_difference, plausibility
from anylight.methods.contract import QueryRegion
from anylight.methods.metadata import Entry

SPREAD_POWER = 0.25  # a view that the network is unsure of is allowed to lie a little farther
SCALE_SLACK, SCALE_COST = 0.25, 1.0  # octaves of true scale that are free, and log distance for each one beyond
OTHER_SCALE_COST = 0.04  # log distance, for a query's vectors beside those at its working size
GREY_COST = 0.38  # what a grey sample pays for colour: about what the right one does, so that it gains nothing


class Candidates(NamedTuple):
    """Samples' stored views as one table, a row a vector, sample after sample."""

    vectors: Array  # (rows, size)
    metadata: Array  # (rows,) of `VIEW_METADATA`
    samples: Array  # (rows,) ids
    classes: Array  # (rows,) ids
    view_counts: Array  # (rows,): how many rows the row's sample has

    @classmethod
    def of(cls, entry: Entry, samples: Sequence[int], classes: Sequence[int], counts: Sequence[int]) -> "Candidates":
        """From samples' entries joined end to end, and each sample's id, class and number of rows."""
        columns = np.array([samples, classes, counts], np.int64)
        return cls(*entry, *columns.repeat(columns[2], axis=1))

    @classmethod
    def each_a_class(cls, entries: Sequence[Entry]) -> "Candidates":
        """Samples and classes are numbered from 0."""
        joined, numbers = Entry(*map(np.concatenate, zip(*entries, strict=True))), range(len(entries))
        return cls.of(joined, numbers, numbers, [len(entry.vectors) for entry in entries])

    def joined(self, other: "Candidates") -> "Candidates":
        return Candidates(*map(np.concatenate, zip(self, other, strict=True)))

    def where(self, rows: Array) -> "Candidates":
        return Candidates(*(column[rows] for column in self))

    def entry(self, sample_id: int) -> Entry:
        rows = self.samples == sample_id
        return Entry(self.vectors[rows], self.metadata[rows])


@dataclass(frozen=True)
class Ranking:
    """Classes, best first. Arrays have an item for each class."""

    regions: Sequence[QueryRegion]
    candidates: Candidates
    calibration: Calibration
    rows: Array  # its nearest row of `candidates`
    query_rows: Array  # which vector of the first region met that row
    log_distances: Array  # by texture and colour
    texture: Array  # the log distance by texture alone
    cohort: Array  # the cohort's sorted log distances by texture
    coloured: bool  # colour was weighed
    plausible: float  # that a lamp explains the best class's difference of colour
    unfiltered: "Ranking | None" = None  # if this one is filtered: the ranking whose scores it keeps

    def sample(self, position: int) -> int:
        return int(self.candidates.samples[self.rows[position]])

    @property
    def classes(self) -> Array:
        return np.asarray(self.candidates.classes[self.rows])

    @cached_property
    def distances(self) -> Array:
        return np.asarray(np.maximum(np.exp(self.log_distances) - self.calibration.floor, 0))

    @cached_property
    def unrelated(self) -> float:
        """The log distance at which the nearest of many unrelated materials lie."""
        return float(self.cohort.mean() + self.calibration.fit["cohort_shifts"][int(self.coloured)])

    @property
    def likeness(self) -> Array:
        """From 1 at no distance to 0 at that of unrelated materials."""
        return np.asarray(1 - self.distances / (math.exp(self.unrelated) - self.calibration.floor)).clip(0, 1)

    @cached_property
    def colours(self) -> tuple[Array, Array]:
        """The signatures of the query and of each class's nearest view."""
        return self.regions[0].description.colour, self.candidates.metadata["colour"][self.rows].astype(np.float32)

    @cached_property
    def _best_score(self) -> float:
        """The chance that the material is catalogued at all, times the best class's share of that."""
        nearest = self.log_distances[: 1 + RUNNERS_UP]
        known = self.calibration.chance_known(nearest[:1], nearest[1:], self.cohort, self.coloured)[0]
        return float(known * self.plausible / np.exp(self.calibration.sharpness * (nearest[0] - nearest)).sum())

    @cached_property
    def scores(self) -> Array:
        """The chance of each."""
        whole = self.unfiltered or self
        behind = np.maximum(self.log_distances - whole.log_distances[0], 0)
        return np.asarray(whole._best_score * np.exp(-self.calibration.sharpness * behind))

    @cached_property
    def texture_scores(self) -> Array:
        """The chance that each has the query's texture, judged without colour and without the other classes."""
        return self.calibration.chance_known(self.texture, np.empty(0), self.cohort, False)

    @property
    def colour_differences(self) -> Array:
        return colour_difference(*self.colours)

    @cached_property
    def verdict(self) -> Verdict:
        on_its_own = 0.0
        if self.scores[0] < POSSIBLE and self.classes[0] == (self.unfiltered or self).classes[0]:
            on_its_own = self.calibration.chance_known(self.log_distances[:1], np.empty(0), self.cohort, self.coloured)[
                0
            ]
        return verdict(float(self.scores[0]), on_its_own * self.plausible)


def colour_costs(region: QueryRegion, signatures: Array, calibration: Calibration) -> Array:
    """The log distance that colour adds to each of some views: nothing, if the region or the method is blind to it."""
    if not calibration.colour or np.isnan(region.description.colour[0]):
        return np.zeros(len(signatures))
    cost = colour_cost(region.description.colour, signatures.astype(np.float32, order="F"), calibration.colour)
    return np.where(np.isnan(cost), GREY_COST, cost)


def _log_distances(
    region: QueryRegion, candidates: Candidates, calibration: Calibration, colour: bool
) -> tuple[Array, Array, Array]:
    """For each row: its log distance by texture, the same with colour, and which of the region's vectors is nearest."""
    size, metadata = calibration.fit["vectors"].shape[1], candidates.metadata
    pairs = squared_distances(region.description.vectors[:, :size], candidates.vectors[:, :size])
    pairs *= (
        calibration.view_count_penalty(candidates.view_counts) / metadata["spread"].astype(np.float32) ** SPREAD_POWER
    )
    pairs = np.log(pairs + calibration.floor) + OTHER_SCALE_COST * (region.scales != region.scales[0])[:, None]
    if not np.isnan(region.mm_per_pixel):
        octaves = np.abs(np.log2(region.mm_per_pixel / region.scales[:, None] / metadata["mm_per_pixel"]))
        pairs += SCALE_COST * np.fmax(octaves - SCALE_SLACK, 0)
    texture = pairs.min(axis=0)
    cost = colour_costs(region, metadata["colour"], calibration) if colour else 0
    return texture, texture + cost, pairs.argmin(axis=0)


def rank(
    regions: Sequence[QueryRegion],
    candidates: Candidates,
    calibration: Calibration,
    colour: bool = True,
    log_odds: Mapping[int, float] | None = None,
    unfiltered: Ranking | None = None,
) -> Ranking:
    """Rank the candidates' classes for regions that all show one material. There must be a candidate.

    A class is as near to a region as its nearest view, and its log distances to the regions are averaged. `log_odds`
    is other evidence for samples, by id. Candidates that passed a filter keep the scores of the `unfiltered` ranking.
    """
    boost = np.zeros(len(candidates.samples))
    for sample_id, odds in (log_odds or {}).items():
        boost[candidates.samples == sample_id] = odds / calibration.sharpness
    found, size = [], calibration.fit["vectors"].shape[1]
    classes = np.sort(candidates.classes)
    starts = np.flatnonzero(np.concatenate([[True], classes[1:] != classes[:-1]]))
    for region in regions:
        texture, total, query_rows = _log_distances(region, candidates, calibration, colour)
        by_class = np.lexsort((total := total - boost, candidates.classes))
        rows, cohort = by_class[starts], calibration.cohort(region.description.vectors[:, :size])
        found.append((np.minimum.reduceat((texture - boost)[by_class], starts), total[rows], cohort))
        if region is regions[0]:
            first_rows, first_query_rows = rows, query_rows[rows]
    weights = np.array([region.weight for region in regions]) / sum(region.weight for region in regions)
    texture, total, cohort = (weights @ each for each in zip(*found, strict=True))
    order = np.argsort(total, kind="stable")
    signatures = np.array([region.description.colour for region in regions])
    coloured = bool(colour and calibration.colour and not np.isnan(signatures[:, 0]).all())
    best_colour = candidates.metadata["colour"][first_rows[order[0]]].astype(np.float32)
    return Ranking(
        regions,
        candidates,
        calibration,
        rows=first_rows[order],
        query_rows=first_query_rows[order],
        log_distances=total[order],
        texture=texture[order],
        cohort=cohort,
        coloured=coloured,
        plausible=float(plausibility(best_colour, signatures).min()) if coloured else 1,
        unfiltered=unfiltered,
    )
