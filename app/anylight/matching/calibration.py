"""From distances to chances and a verdict. Every threshold on a score is here."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

import numpy as np

from anylight import fitted
from anylight.arrays import Array
from anylight.matching.colour import ColourWeights

Verdict = Literal["match", "ambiguous", "no_match"]
MATCH = 0.75  # the score from which the best class is a `match`
POSSIBLE = 0.25  # and from which it is `ambiguous`; under it, `no_match`
TWINS = 0.6  # a class with this chance on its own is `ambiguous` too, though look-alikes share out its score
OTHER = 0.3  # the score from which another part's best class is listed in `others`
SAME_TEXTURE = 0.15  # the texture score from which a class counts as the same weave in another colour
RUNNERS_UP = 5  # classes after the best that the score reads


def chance(log_odds: Array | float) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(np.divide(log_odds, 2)))


def verdict(score: float, on_its_own: float) -> Verdict:
    """From a class's score, and the score that it would have in a catalogue of its own."""
    if score >= MATCH:
        return "match"
    return "ambiguous" if score >= POSSIBLE or on_its_own >= TWINS else "no_match"


def squared_distances(a: Array, b: Array, b_squared: Array | None = None) -> Array:
    """Between the rows of two matrices: (len(a), len(b))."""
    b_squared = np.vecdot(b, b) if b_squared is None else b_squared
    return np.asarray(np.maximum(np.vecdot(a, a)[:, None] + b_squared - 2 * (a @ b.T), 0))


def evidence(best: Array, runners_up: Array, cohort: Array, coloured: Array | bool) -> Array:
    """What the log odds that the query's material is catalogued are linear in: (len(best), 6).

    All are log distances, the lists sorted along their last axis. The runners-up say what counts as near among such
    materials, and the cohort stands in for them in a small catalogue. The first is weighed apart, as it may be a twin.
    """
    rivals = np.sort(np.concatenate([runners_up, cohort], axis=-1))[..., :RUNNERS_UP]
    rows = np.ones((len(best), 6))
    for column, values in enumerate((best, rivals[..., 0], rivals[..., 1:].mean(-1), cohort.mean(-1), coloured)):
        rows[:, column] = values
    return rows


@dataclass(frozen=True)
class Calibration:
    """One method's fitted numbers, and its cohort: rendered materials that are in no catalogue."""

    fit: Mapping[str, Array]

    @cached_property
    def floor(self) -> float:
        """Added to squared distances before their logarithm: differences well under it are noise."""
        return float(self.fit["floor"])

    @cached_property
    def sharpness(self) -> float:
        """The log odds between two classes for each unit of log distance between them."""
        return float(self.fit["sharpness"])

    @cached_property
    def colour(self) -> ColourWeights | None:
        return ColourWeights(*self.fit["colour"].tolist()) if "colour" in self.fit else None

    @cached_property
    def _squared(self) -> Array:
        return np.asarray((self.fit["vectors"] ** 2).sum(axis=1))

    def view_count_penalty(self, counts: Array) -> Array:
        """A factor on distances, since a sample with many views is near to more queries by chance alone."""
        return np.asarray((counts / self.fit["usual_views"]) ** self.fit["view_power"], np.float32)

    def cohort(self, vectors: Array) -> Array:
        """Sorted log distances from a query's texture vectors to the cohort's ten nearest materials."""
        near = squared_distances(vectors, self.fit["vectors"], self._squared).min(axis=0)
        near = np.minimum.reduceat(near, self.fit["starts"]) if "starts" in self.fit else near
        return np.asarray(np.log(np.sort(near)[:10] + self.floor))

    def chance_known(self, best: Array, runners_up: Array, cohort: Array, coloured: bool) -> Array:
        """For each of the log distances `best`, the chance that the query's material is catalogued."""
        cohort = cohort + self.fit["cohort_shifts"][int(coloured)]
        return chance(evidence(best, runners_up, cohort, coloured) @ self.fit["weights"])


@cache
def calibration_of(method: str) -> Calibration:
    return Calibration(fitted.load(f"score-{method}"))
