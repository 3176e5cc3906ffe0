"""Split a grid of cells where a part differs from the rest. Masks are boolean, (rows, columns)."""

from functools import cache

import numpy as np

from anylight.arrays import Array

SMALLEST = 3  # cells along a part's side
# The share of the cells' variance that a first split must explain, and a later one.
STANDS_OUT, STANDS_OUT_AGAIN = 0.18, 0.4
COARSE = 0.6  # the least of that which a rectangle keeps when its edges move to every other cell


@cache
def _intervals(length: int, step: int) -> Array:
    """Every run of `SMALLEST` cells or more that ends on multiples of `step`, as rows of ones and zeros."""
    edges, cells = np.r_[0:length:step, length], np.arange(length)
    starts, ends = (edges[each] for each in np.nonzero(edges - edges[:, None] >= SMALLEST))
    return np.asarray((cells >= starts[:, None]) & (cells < ends[:, None]), np.float32)


def _best_rectangle(centred: Array, mask: Array, step: int = 1) -> tuple[Array, float]:
    """The rectangle whose mean differs most from the rest of the mask, and the variance that this explains."""
    down, across = (_intervals(length, step) for length in mask.shape)
    sums = down @ centred.transpose(2, 0, 1).copy() @ across.T
    inside, total = down @ mask.astype(np.float32) @ across.T, int(mask.sum())
    large = np.minimum(inside, total - inside) >= max(SMALLEST**2, 0.06 * mask.size)
    gain = np.einsum("kij,kij->ij", sums, sums) * large / np.maximum(inside * (1 - inside / total), 1)
    row, column = divmod(int(gain.argmax()), len(across))
    return (np.outer(down[row], across[column]) > 0) & mask, float(gain[row, column])


@cache
def _nearby(length: int) -> Array:
    """The mean of each cell and its two neighbours, as a matrix. A cell at an end counts twice."""
    padded = np.pad(np.eye(length, dtype=np.float32), [(1, 1), (0, 0)], "edge")
    return (padded[:-2] + padded[1:-1] + padded[2:]) / 3


def _neighbourhood(values: Array) -> Array:
    """The mean over 3 by 3 cells."""
    return np.asarray(_nearby(len(values)) @ values @ _nearby(values.shape[1]).T)


def _outline(values: Array, part: Array, mask: Array) -> Array:
    """Let a rectangle take the shape of a swatch that is turned or folded, by two rounds of 2-means."""
    for _ in range(2):
        inner, outer = values[part].mean(axis=0), values[mask & ~part].mean(axis=0)
        leaning = np.tanh(4 * (values - (inner + outer) / 2) @ (inner - outer) / ((inner - outer) ** 2).sum())
        nearby = _neighbourhood(part)
        grown = (leaning + _neighbourhood(leaning) + (nearby - 0.5) > 0) & (nearby > 0) & mask
        if min(grown.sum(), (mask & ~grown).sum()) < SMALLEST**2:
            break
        part = grown
    return part


def split(values: Array, mask: Array) -> Array | None:
    """The part of `mask` that stands out in `values`, (rows, columns, features); None if none does."""
    # Cells beside an earlier split see both of its sides, and would stand out as a halo.
    core = mask if mask.all() else _neighbourhood(_neighbourhood(mask)) > 0.99
    if min(mask.shape) < 2 * SMALLEST or core.sum() < 4 * SMALLEST**2:
        return None
    centred = (values - values[core].mean(axis=0)) * core[..., None]
    needed = (STANDS_OUT if core is mask else STANDS_OUT_AGAIN) * np.vdot(centred, centred)
    if _best_rectangle(centred, core, 2)[1] <= COARSE * needed:  # most pictures end here, in a third of the time
        return None
    part, explained = _best_rectangle(centred, core)
    if explained <= needed:
        return None
    part = _outline(values, part, core)
    inside, outside = (_neighbourhood(_neighbourhood(each)) for each in (part, core & ~part))
    return np.asarray(part | (mask & ~core & (inside > outside)))


def interior(mask: Array) -> Array:
    """Without the cells at its boundary, which see both sides, unless too few would be left."""
    inner = _neighbourhood(mask) > 0.99
    return inner if inner.sum() >= max(SMALLEST**2, mask.sum() / 4) else mask


def is_label(grey: Array) -> bool:
    """Whether a picture is mostly flat with a few sharp edges, as a label or a ruler is and a texture is not."""
    steps = np.abs(np.diff(grey[::2]))
    return bool(np.count_nonzero(steps < 0.2 * steps.mean()) > steps.size / 2)


def prominence(mask: Array) -> float:
    """How likely a part is to be the subject, from 0 to 1: that is not small, and does not run across the frame."""
    spans = sum(bool(side[0].any() and side[-1].any()) for side in (mask, mask.T))
    down, across = (1 - np.abs(np.linspace(-1, 1, length)) for length in mask.shape)
    central = down @ mask @ across / (down.sum() * across.sum())
    return float(min(mask.mean() / 0.18, 1) ** 2 * (0.8, 0.35, 0.1)[spans] + 0.2 * central)
