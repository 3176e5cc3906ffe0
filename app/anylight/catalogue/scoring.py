"""From distances to a ranking, calibrated scores and a verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from anylight.arrays import Array
from anylight.catalogue.entries import COLOUR, Entries
from anylight.catalogue.results import Verdict
from anylight.imaging.colour import colour_cost
from anylight.methods.contract import QueryRegion

COLOUR_WEIGHT = 1.15  # colour can multiply a distance by at most e to this power
RIVALS = 4
MATCH = 0.7  # the score that is called a match, and that ends a search's looks


@dataclass(frozen=True)
class Ranking:
    """One look's nearest vector of each class, best first."""

    look: QueryRegion
    entries: Entries
    rows: Array
    distances: Array
    scores: Array
    own_row: int  # which of the look's vectors met the best row
    known: float  # log odds that the material is in the catalogue at all
    alone: float  # the same, were the best class the only one

    def sample(self, position: int) -> int:
        return int(self.entries.samples[self.rows[position]])

    def certain_of(self, position: int) -> "Ranking":
        """The same, with that class first and all but sure."""
        order = [position, *(n for n in range(len(self.rows)) if n != position)]
        scores = 0.01 * self.scores[order] + 0.99 * (np.arange(len(order)) == 0)
        return replace(self, rows=self.rows[order], distances=self.distances[order], scores=scores)

    @property
    def verdict(self) -> Verdict:
        if self.scores[0] >= MATCH:
            return "match"
        # Among near-identical classes none stands out, but each on its own would be likely.
        return "ambiguous" if self.known >= 0 or chance(self.alone) >= 0.6 else "no_match"

    @property
    def merit(self) -> float:
        """Which of a query's looks to believe: one that stands out, and is near as well."""
        return self.known - self.look.doubt - 5 * float(np.log(self.distances[0] + 1e-5))


def chance(log_odds: float) -> float:
    return float(0.5 + 0.5 * np.tanh(log_odds / 2))


def squared_distances(a: Array, b: Array, b_squared: Array | None = None) -> Array:
    b_squared = np.einsum("ij,ij->i", b, b) if b_squared is None else b_squared
    return np.asarray(np.maximum(np.einsum("ij,ij->i", a, a)[:, None] + b_squared - 2 * (a @ b.T), 0))


def evidence(distances: Array, background: Array, coloured: bool) -> Array:
    """What the chance of a known material is read from. Both lists hold classes' distances, sorted.

    The catalogue's other classes say what counts as near among such materials, and the background stands in
    for them in a small catalogue. The nearest rival is weighed apart, as it may be a twin.
    """
    rivals = np.sort(np.concatenate([distances[1 : 2 + RIVALS], background[: 1 + RIVALS]]))
    return np.array([*np.log(np.array([distances[0], rivals[0], rivals[1 : 1 + RIVALS].mean()]) + 1e-5), coloured, 1])


@dataclass(frozen=True)
class Calibration:
    """One method's fitted numbers, and its background: generated materials that are in no catalogue."""

    fit: Mapping[str, Array]

    @cached_property
    def _squared(self) -> Array:
        return np.asarray((self.fit["vectors"] ** 2).sum(axis=1))

    def handicap(self, siblings: Array) -> Array:
        """A sample with many views is near to more queries by chance alone."""
        return np.asarray((siblings / self.fit["usual_views"]) ** self.fit["view_power"], np.float32)

    def background(self, look: QueryRegion, colour: bool) -> Array:
        near = squared_distances(look.description.vectors, self.fit["vectors"], self._squared).min(axis=0)
        near = np.minimum.reduceat(near, self.fit["starts"])
        if colour:
            near *= np.exp(COLOUR_WEIGHT * colour_cost(look.description.colour, self.fit["colours"]))
        return np.sort(near)

    def nearest(self, look: QueryRegion, entries: Entries, colour: bool) -> tuple[Array, Array, int]:
        """Each class's nearest row and its distance, best first; and the look's vector that met the best."""
        pairs = squared_distances(look.description.vectors, entries.vectors)
        near = pairs.min(axis=0) * self.handicap(entries.siblings)
        if colour:
            cost = colour_cost(look.description.colour, entries.notes[:, COLOUR])
            grey = np.isnan(entries.notes[:, COLOUR.start])
            # A grey sample has no colour to be wrong in, which must not put it ahead of the right one.
            near *= np.exp(COLOUR_WEIGHT * np.where(grey, 0 if grey.all() else min(cost[~grey].min(), 0.5), cost))
        order = np.argsort(near, kind="stable")
        rows = order[np.sort(np.unique(entries.classes[order], return_index=True)[1])]
        return rows, near[rows], int(pairs[:, rows[0]].argmin())

    def rank(self, look: QueryRegion, entries: Entries, colour: bool) -> Ranking:
        colour = colour and not np.isnan(look.description.colour[0])
        rows, distances, own_row = self.nearest(look, entries, colour)
        colour = colour and not np.isnan(entries.notes[rows[0], COLOUR.start])
        background = self.background(look, colour)
        known, alone = (
            float(evidence(near, background, colour) @ self.fit["weights"]) for near in (distances, distances[:1])
        )
        shares = ((distances[0] + 1e-5) / (distances + 1e-5)) ** self.fit["sharpness"]
        scores = chance(known) * shares / shares.sum()
        return Ranking(look, entries, rows, distances, scores, own_row, known, alone)
