"""Which part of a picture shows the material."""

import numpy as np

from anylight.arrays import Array
from anylight.imaging.box import MIN_SIDE, WHOLE, Box


def largest_box(mask: Array) -> Box:
    """The largest rectangle of true cells, in fractions of the mask, whose sides are at most 128."""
    rows, columns = (np.arange(1, extent + 1, dtype=np.int16) for extent in mask.shape)
    runs = rows[:, None] - np.maximum.accumulate(rows[:, None] * ~mask)  # of true cells, up from each
    widths = np.maximum(columns - columns[:, None] + 1, 0)  # (left, right)
    heights = np.minimum.accumulate(np.where(widths, runs[:, None], len(mask)), axis=2)  # (bottom, left, right)
    bottom, left, right = best = tuple(map(int, np.unravel_index(np.argmax(heights * widths), heights.shape)))
    box = Box(left, bottom + 1 - int(heights[best]), right + 1 - left, int(heights[best]))
    return box.scaled(1 / len(columns), 1 / len(rows))


def _busy_span(steps: Array) -> tuple[int, int]:
    """The first and last rows that are no flat margin, from the differences along each row."""
    activity = np.minimum(steps, 4 * steps.mean()).mean(axis=1)  # a frame's one sharp edge is no texture
    usual, high = np.sort(activity)[[len(activity) * 3 // 4, len(activity) * 9 // 10]]  # margins may be most of it
    busy = np.flatnonzero(activity >= 0.15 * max(usual, high / 4))
    first, last = int(busy[0]), int(busy[-1]) + 1
    # The row where a margin ends is a mix of both, and resampling rings beside it.
    return (first + 2 if first else 0), (last - 2 if last < len(activity) else last)


def without_margins(grey: Array) -> Box:
    """What is left of a picture, in fractions of it, when flat borders or a plain desk are cut away."""
    top, bottom = _busy_span(np.abs(grey[:, 1::3] - grey[:, :-1:3]))
    left, right = _busy_span(np.abs(grey[1::3] - grey[:-1:3]).T)
    if min(bottom - top, right - left) < MIN_SIDE:
        return WHOLE
    return Box(left, top, right - left, bottom - top).scaled(1 / grey.shape[1], 1 / grey.shape[0])
