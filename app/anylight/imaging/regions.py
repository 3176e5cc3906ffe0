"""Which part of a picture shows the material."""

import numpy as np

from anylight.arrays import Array
from anylight.imaging.box import MIN_SIDE, WHOLE, Box


def largest_box(mask: Array) -> Box:
    """The largest rectangle of true cells, in fractions of the mask."""
    best, runs = Box(0, 0, 0, 0), np.zeros(mask.shape[1], int)
    widths = np.arange(mask.shape[1]) - np.arange(mask.shape[1])[:, None] + 1
    for bottom, row in enumerate(mask, 1):
        runs = (runs + 1) * row
        heights = np.minimum.accumulate(np.where(widths > 0, runs, len(mask)), axis=1)
        left, right = np.unravel_index(np.argmax(heights * widths), widths.shape)
        width, height = int(widths[left, right]), int(heights[left, right])
        if width * height > best.width * best.height:
            best = Box(int(left), bottom - height, width, height)
    return best.scaled(1 / mask.shape[1], 1 / mask.shape[0])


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
