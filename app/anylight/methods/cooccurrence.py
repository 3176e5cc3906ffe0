"""The co-occurrence classifier of the virtual-database paper: see docs/methods.md."""

import zlib
from collections.abc import Iterable, Mapping

import numpy as np

from anylight import fitted
from anylight.arrays import Array
from anylight.methods.contract import Description, Method
from anylight.methods.views import Kind, View

LEVELS = 32
DISTANCES = range(1, 59, 3)  # the paper's "1 to 55 in steps of 3" is 19 distances; 58 makes its 20
DIRECTIONS = (0, 45, 90, 135)
OFFSETS = [  # (up, right), rounded to whole pixels
    (round(distance * np.sin(angle)), round(distance * np.cos(angle)))
    for distance in DISTANCES
    for angle in np.radians(DIRECTIONS)
]
_GAP = np.subtract.outer(np.arange(LEVELS), np.arange(LEVELS)).ravel() ** 2


def quantise(grey: Array, reliable: Array | None = None) -> Array:
    """Grey levels with the mean at 14, whatever the exposure. Unreliable pixels get the level `LEVELS`."""
    levels = np.clip(grey * (14.5 / (grey.mean() + 1e-9)), 0, LEVELS - 1).astype(np.uint16)
    return levels if reliable is None else np.where(reliable, levels, LEVELS)


def features(levels: Array, offsets: Iterable[int] = range(len(OFFSETS))) -> Array:
    """Contrast, homogeneity and energy of the symmetric matrix at each offset: 240 numbers.

    They are ordered by distance, then direction, then property; offsets not asked for are left zero.
    """
    result = np.zeros((len(OFFSETS), 3))
    first, (rows, columns) = levels * np.uint16(LEVELS + 1), levels.shape
    for index in offsets:
        up, right = OFFSETS[index]
        if up >= rows or abs(right) >= columns:
            continue
        here = first[up:, max(0, -right) : columns - max(0, right)]
        there = levels[: rows - up, max(0, right) : columns - max(0, -right)]
        counts = np.bincount((here + there).ravel(), minlength=(LEVELS + 1) ** 2).reshape(LEVELS + 1, -1)
        matrix = (counts + counts.T)[:LEVELS, :LEVELS].ravel()
        shares = matrix / max(matrix.sum(), 1)
        result[index] = shares @ _GAP, shares @ (1 / (1 + _GAP)), np.sqrt(shares @ shares)
    return result.ravel()


def _compressed(values: Array) -> Array:
    """Contrast spans decades between materials; in logarithms no one material sets its scale."""
    return np.asarray(np.log(values + 0.02), np.float32)


def select(
    references: Array, reference_keys: Array, queries: Array, query_keys: Array, most: int = 16
) -> dict[str, Array]:
    """Sequential forward selection, scored by the nearest-neighbour rate on the queries.

    Keys are (pictures, columns) of integers, such as class and tilt: a query scores for each leading
    column on which its nearest reference agrees.
    """
    references, queries = _compressed(references), _compressed(queries)
    scale = 1 / (references.std(axis=0) + 1e-6)
    references, queries = (references * scale).T, (queries * scale).T
    gain = np.cumprod(query_keys[:, None] == reference_keys, axis=2).sum(axis=2)
    chosen: list[int] = []
    rates, total, each = [], np.zeros(gain.shape, np.float32), np.arange(len(gain))
    for _ in range(most):
        trials = [
            -1 if k in chosen else gain[each, (total + (q[:, None] - r) ** 2).argmin(axis=1)].mean()
            for k, (q, r) in enumerate(zip(queries, references, strict=True))
        ]
        chosen.append(best := int(np.argmax(trials)))
        total += (queries[best][:, None] - references[best]) ** 2
        rates.append(trials[best])
    chosen = chosen[: int(np.argmax(rates)) + 1]
    return {"chosen": np.array(chosen), "scale": scale[chosen]}


def selected(values: Array, selection: Mapping[str, Array]) -> Array:
    return np.asarray(_compressed(values[..., selection["chosen"]]) * selection["scale"], np.float32)


class Cooccurrence(Method):
    name, size = "cooccurrence", 16
    kinds = frozenset({Kind.PHOTO, Kind.RELIT})

    def __init__(self, selection: Mapping[str, Array] | None = None) -> None:
        self.selection = selection or fitted.load("cooccurrence")
        self.version = f"1-{zlib.crc32(self.selection['scale'].tobytes()):08x}"

    def describe(self, view: View) -> Description:
        chosen = self.selection["chosen"]
        vector = np.zeros((1, self.size), np.float32)
        values = features(quantise(view.grey, view.reliable), set(chosen // 3))
        vector[0, : len(chosen)] = selected(values, self.selection) / np.sqrt(len(chosen))
        return Description(vector, view.tilts)
