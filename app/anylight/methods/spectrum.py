"""The power spectrum, and its rings by directions."""

from functools import cache, lru_cache

import numpy as np

from anylight.arrays import Array
from anylight.imaging.filters import normalise_illumination
from anylight.surface.lights import frequencies

RINGS, DIRECTIONS = 12, 24
LOWEST, HIGHEST = 0.02, 0.47  # cycles per pixel, at the centres of the first and last rings
STEP = 32  # pixels: pictures are padded to a multiple
_FLOOR = 1e-5  # of power density: about what rounding to 8 bits adds
_HARMONICS = np.exp(-2j * np.pi * np.outer(np.arange(DIRECTIONS), [1, 2, 3, 4, 6]) / DIRECTIONS) / DIRECTIONS


@lru_cache(512)
def taper(length: int) -> Array:
    """A window that is flat but for a cosine ramp over the outer fifth at each end."""
    inward = np.minimum(np.arange(length), np.arange(length)[::-1]) + 0.5
    return np.asarray(np.sin(np.minimum(inward / (0.2 * length), 1) * np.pi / 2) ** 2, np.float32)


def power(grey: Array, periodic: bool = False) -> Array:
    """Half the power spectrum, as `rfft2` lays it out, scaled so that the whole sums to the variance.

    Real pictures are windowed, then padded to one of a few square sizes so that weights can be kept.
    """
    if periodic:
        return np.asarray(np.abs(np.fft.rfft2(grey - grey.mean(), norm="forward")) ** 2)
    rows, columns = taper(grey.shape[0]), taper(grey.shape[1])
    mean = rows @ grey @ columns / (rows.sum() * columns.sum())
    side = -(-max(grey.shape) // STEP) * STEP
    padded = np.zeros((side, side), grey.dtype)
    windowed = padded[: len(rows), : len(columns)]
    np.multiply(grey - mean, (rows / np.sqrt((rows @ rows) * (columns @ columns)))[:, None], out=windowed)
    windowed *= columns
    # With a norm, NumPy keeps to float32 and is as quick as SciPy, whose import would slow every command.
    return np.asarray(np.abs(np.fft.fft(np.fft.rfft(padded, norm="ortho"), axis=0, norm="ortho")) ** 2)


@cache
def _bins(side: int) -> tuple[Array, Array, Array, Array]:
    """Weights that average a spectrum into rings by directions, linearly in log radius and in angle.

    A point of the spectrum counts for the four bins round it, and points come in runs that have the same four.
    Gives the points' cells, (points,), their weights, (4, points), the runs' starts, and their bins, (4 × runs,).
    """
    x, y = (axis.ravel() for axis in np.broadcast_arrays(*frequencies((side, side))))
    # Near the origin a cell spans several bins, so each there is spread over nine points.
    cells, near = np.arange(len(x)), np.hypot(x, y) < 24 / side
    nudges = np.array([(a, b) for a in (-1, 0, 1) for b in (-1, 0, 1)]).T[:, :, None] / (3 * side)
    shares = np.where(x == 0, 0.5, 1) * (np.hypot(x, y) <= 0.5) / np.where(near, 9, 1)
    x, y = (np.r_[axis[~near], (axis[near] + nudge).ravel()] for axis, nudge in zip((x, y), nudges, strict=True))
    cells = np.r_[cells[~near], np.tile(cells[near], 9)]
    ring = np.log(np.hypot(x, y) / LOWEST + 1e-9) / np.log(HIGHEST / LOWEST) * (RINGS - 1)
    direction = np.arctan2(y, x) / np.pi * DIRECTIONS
    used = np.flatnonzero((ring > -1) & (ring < RINGS) & (shares[cells] > 0))
    runs = (np.floor(ring[used]) * DIRECTIONS + np.floor(direction[used]) % DIRECTIONS).astype(np.int16)
    order = np.argsort(runs, kind="stable")
    cells, ring, direction = (each[used[order]] for each in (cells, ring, direction))
    starts = np.flatnonzero(np.diff(runs[order], prepend=runs.min() - 1))
    r, d = np.floor(ring) + np.array([[0], [0], [1], [1]]), np.floor(direction) + np.array([[0], [1], [0], [1]])
    weights = (1 - abs(ring - r)) * (1 - abs(direction - d)) * shares[cells] * (r >= 0) * (r < RINGS)
    bins = (r % RINGS * DIRECTIONS + d % DIRECTIONS).astype(np.intp)
    weights *= side**2 / (np.bincount(bins.ravel(), weights.ravel())[bins] + 1e-30)
    return cells, weights.astype(np.float32), starts, bins[:, starts].ravel()


def load(longest: int) -> None:
    """Work out now, rather than in the first calls, the weights for pictures of up to this side."""
    for side in range(STEP, longest + 1, STEP):
        _bins(side)


def polar(spectrum: Array) -> Array:
    """Power density in (`RINGS`, `DIRECTIONS`); directions run anticlockwise from x over half a turn."""
    cells, weights, starts, bins = _bins(len(spectrum))
    sums = np.add.reduceat(spectrum.take(cells, mode="clip") * weights, starts, axis=1)
    return np.bincount(bins, sums.ravel(), RINGS * DIRECTIONS).astype(np.float32).reshape(RINGS, DIRECTIONS)


def log_polar(grey: Array) -> Array:
    """The log of `polar`, for an sRGB picture under any illumination."""
    return np.asarray(np.log(polar(power(normalise_illumination(grey))) + _FLOOR))


def invariants(logs: Array) -> Array:
    """142 statistics of a `log_polar` spectrum that do not change when its picture is turned."""
    harmonics, ordered = logs @ _HARMONICS, np.sort(logs, axis=1)
    return np.concatenate(
        [
            logs.mean(axis=1),
            np.log(np.exp(logs).mean(axis=1)),
            ordered[:, [0, DIRECTIONS // 2, -1]].ravel(),
            np.sqrt(np.abs(harmonics)).ravel(),
            2 * (harmonics[1:, :2] * harmonics[:-1, :2].conj()).real.ravel(),  # whether neighbouring rings line up
        ]
    )
