"""The power spectrum, and its rings by directions."""

from functools import cache, lru_cache
from typing import Any

import numpy as np
from scipy import fft, sparse

from anylight.arrays import Array
from anylight.imaging.filters import normalise_illumination
from anylight.surface.lights import frequencies

RINGS, DIRECTIONS = 12, 24
LOWEST, HIGHEST = 0.02, 0.47  # cycles per pixel, at the centres of the first and last rings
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
        return np.asarray(np.abs(fft.rfft2(grey - grey.mean())) ** 2 / grey.size**2)
    rows, columns = taper(grey.shape[0]), taper(grey.shape[1])
    mean = rows @ grey @ columns / (rows.sum() * columns.sum())
    side = -(-max(grey.shape) // 32) * 32
    spectrum = fft.rfft2((grey - mean) * rows[:, None] * columns, (side, side))
    return np.asarray((spectrum.real**2 + spectrum.imag**2) / (side**2 * (rows @ rows) * (columns @ columns)))


@cache
def _bins(side: int) -> Any:
    """Weights that average a spectrum into rings by directions, linearly in log radius and in angle."""
    x, y = (axis.ravel() for axis in np.broadcast_arrays(*frequencies((side, side))))
    # Near the origin a cell spans several bins, so each is spread over nine points.
    nudges = np.array([(a, b) for a in (-1, 0, 1) for b in (-1, 0, 1)]).T[:, :, None] / (3 * side)
    ring = np.log(np.hypot(x + nudges[0], y + nudges[1]) / LOWEST + 1e-9) / np.log(HIGHEST / LOWEST) * (RINGS - 1)
    direction = np.arctan2(y + nudges[1], x + nudges[0]) / np.pi * DIRECTIONS
    cells = np.broadcast_to(np.arange(len(x)), ring.shape)
    total: Any = sparse.csr_array((RINGS * DIRECTIONS, len(x)))
    for r in (np.floor(ring), np.floor(ring) + 1):
        for d in (np.floor(direction), np.floor(direction) + 1):
            weight = (1 - abs(ring - r)) * (1 - abs(direction - d)) * np.where(x == 0, 0.5, 1)
            used = (r >= 0) & (r < RINGS) & (np.hypot(x, y) <= 0.5)
            bins = (r * DIRECTIONS + d % DIRECTIONS).astype(int)
            total += sparse.csr_array((weight[used], (bins[used], cells[used])), total.shape)
    return sparse.csr_array(total * (side**2 / (total.sum(axis=1)[:, None] + 1e-9)), dtype=np.float32)


def polar(spectrum: Array) -> Array:
    """Power density in (`RINGS`, `DIRECTIONS`); directions run anticlockwise from x over half a turn."""
    return np.asarray(_bins(len(spectrum)) @ spectrum.ravel()).reshape(RINGS, DIRECTIONS)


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
