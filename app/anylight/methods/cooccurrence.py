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
UNSIGNED = 3 * len(OFFSETS)  # the paper's features
_STEP = np.subtract.outer(np.arange(LEVELS), np.arange(LEVELS)).ravel().astype(float)
_GAP = _STEP**2


def quantise(grey: Array, reliable: Array | None = None) -> Array:
    """Grey levels with the mean at 14, whatever the exposure. Unreliable pixels get the level `LEVELS`."""
    levels = np.clip(grey * (14.5 / (grey.mean() + 1e-9)), 0, LEVELS - 1).astype(np.uint16)
    return levels if reliable is None else np.where(reliable, levels, LEVELS)


def features(levels: Array, offsets: Iterable[int] = range(len(OFFSETS)), signed: bool = False) -> Array:
    """Contrast, homogeneity and energy of the symmetric matrix at each offset: 240 numbers.

    They are ordered by distance, then direction, then property; offsets not asked for are left zero.
    None of them changes when the picture is turned upside down, so they cannot tell a light from its opposite.
    `signed` adds 80 that do: at each offset, the contrast of the falling pairs less the rising ones', as a share.
    """
    offsets, result, (rows, columns) = list(offsets), np.zeros((len(OFFSETS), 4)), levels.shape
    first, counts = levels * np.uint16(LEVELS + 1), np.zeros((len(offsets), (LEVELS + 1) ** 2), np.intp)
    for own, (up, right) in zip(counts, map(OFFSETS.__getitem__, offsets), strict=True):
        if up < rows and abs(right) < columns:
            here = first[up:, max(0, -right) : columns - max(0, right)]
            there = levels[: rows - up, max(0, right) : columns - max(0, -right)]
            np.add.at(own, (here + there).ravel().astype(np.intp), 1)  # quicker than `bincount`, which reads twice
    pairs = counts.reshape(-1, LEVELS + 1, LEVELS + 1)[:, :LEVELS, :LEVELS]
    pairs = pairs / np.maximum(pairs.sum(axis=(1, 2), keepdims=True), 1)
    shares = (pairs + pairs.transpose(0, 2, 1)).reshape(len(pairs), LEVELS**2) / 2
    contrast, falling = shares @ _GAP, pairs.reshape(shares.shape) @ (_STEP * abs(_STEP))
    energy = np.sqrt(np.vecdot(shares, shares))
    result[offsets] = np.transpose([contrast, shares @ (1 / (1 + _GAP)), energy, falling / (contrast + 0.02)])
    return np.concatenate([result[:, :3].ravel(), result[:, 3]]) if signed else result[:, :3].ravel()


def _compressed(values: Array) -> Array:
    """Contrast spans decades between materials; in logarithms no one material sets its scale."""
    return np.concatenate([np.log(values[..., :UNSIGNED] + 0.02), values[..., UNSIGNED:]], axis=-1, dtype=np.float32)


def select(
    references: Array, reference_keys: Array, queries: Array, query_keys: Array, most: int = 16
) -> dict[str, Array]:
    """Sequential forward selection, scored by the nearest-neighbour rate on the queries.

    Keys are (pictures, columns) of integers, such as class and tilt: a query scores for each leading
    column on which its nearest reference agrees. Gives the `chosen` features, and their `whitening`: the matrix
    that makes the differences between queries and their own references uncorrelated and of unit size. Without it,
    a patch of more or less contrast moves all the features together, and that outweighs what the light does.
    """
    gain = np.cumprod(query_keys[:, None] == reference_keys, axis=2).sum(axis=2)
    values, own = _compressed(np.concatenate([references, queries])).T.copy(), gain.argmax(axis=1)
    known, asked = values[:, : len(references)], values[:, len(references) :]  # views: they follow `values`
    recipes, floor = np.eye(len(values)), 0.02 * (asked - known[:, own]).std(axis=1) + 1e-4
    chosen: list[int] = []
    rates, whitening, total, each = [], [], np.zeros(gain.shape, np.float32), np.arange(len(gain))
    for _ in range(most):
        errors = asked - known[:, own]
        scales = 1 / np.maximum(np.sqrt((errors**2).mean(axis=1)), floor)
        trials = [
            -1 if k in chosen else gain[each, (total + ((q * s)[:, None] - r * s) ** 2).argmin(axis=1)].mean()
            for k, (q, r, s) in enumerate(zip(asked, known, scales, strict=True))
        ]
        chosen.append(best := int(np.argmax(trials)))
        rates.append(trials[best])
        whitening.append(recipes[best] * scales[best])
        total += ((asked[best][:, None] - known[best]) * scales[best]) ** 2
        # Gram-Schmidt: each feature keeps only what the chosen one does not tell.
        shared = (errors @ errors[best] / len(gain) * scales[best] ** 2)[:, None]
        values -= shared * values[best]
        recipes -= shared * recipes[best]
    chosen = chosen[: int(np.argmax(rates)) + 1]
    return {"chosen": np.array(chosen), "whitening": np.array(whitening[: len(chosen)], np.float32)[:, chosen].T}


def selected(values: Array, selection: Mapping[str, Array]) -> Array:
    return np.asarray(_compressed(values)[..., selection["chosen"]] @ selection["whitening"], np.float32)


class Cooccurrence(Method):
    name, size = "cooccurrence", 16
    kinds = frozenset({Kind.PHOTO, Kind.RELIT})

    def __init__(self, selection: Mapping[str, Array] | None = None) -> None:
        self.selection = selection or fitted.load("cooccurrence")
        self.version = f"2-{zlib.crc32(self.selection['whitening'].tobytes()):08x}"

    def describe(self, view: View) -> Description:
        chosen = self.selection["chosen"]
        vector = np.zeros((1, self.size), np.float32)
        offsets = set(np.where(chosen < UNSIGNED, chosen // 3, chosen - UNSIGNED))
        values = features(quantise(view.grey, view.reliable), offsets, signed=True)
        vector[0, : len(chosen)] = selected(values, self.selection) / np.sqrt(len(chosen))
        return Description(vector, view.tilts)
