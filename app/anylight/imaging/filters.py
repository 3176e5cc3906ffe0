"""Small, quick operations on grey float pictures."""

from collections.abc import Iterable

import numpy as np
from PIL import Image

from anylight.arrays import Array
from anylight.imaging.box import Box


def stacked(planes: Iterable[Image.Image | Array]) -> Array:
    """(rows, columns, channels)."""
    return np.dstack([np.asarray(plane) for plane in planes])


def resized(plane: Array, rows: int, columns: int) -> Array:
    return np.asarray(Image.fromarray(plane).resize((columns, rows), Image.Resampling.BICUBIC))


def local_mean(plane: Array, cell: float) -> Array:
    """A smooth mean over about twice `cell` pixels, at a cost that does not grow with it."""
    image = Image.fromarray(np.ascontiguousarray(plane, np.float32))
    grid = (max(2, round(image.width / cell)), max(2, round(image.height / cell)))
    return np.asarray(image.resize(grid, Image.Resampling.BILINEAR).resize(image.size, Image.Resampling.BILINEAR))


def normalise_illumination(grey: Array, cell: float = 32) -> Array:
    """The picture over its local mean: about 1 everywhere, whatever the exposure, falloff or hot spot."""
    return np.asarray(grey / (local_mean(grey, cell) + 0.02 * grey.mean() + 1e-9))


def cut(picture: Array, part: Box) -> Array:
    """A part given in fractions; at least one pixel."""
    left, top, width, height = part.scaled(picture.shape[1], picture.shape[0]).whole()
    return picture[top : top + max(1, height), left : left + max(1, width)]


def centre(picture: Array, side: int) -> Array:
    top, left = (max(0, (extent - side) // 2) for extent in picture.shape[:2])
    return picture[top : top + side, left : left + side]


def box_blurred(picture: Array, down: int, across: int) -> Array:
    """The mean of (rows, columns, channels) over a box of odd sides."""
    padded, (rows, columns, _) = (
        np.pad(picture, [(down // 2,) * 2, (across // 2,) * 2, (0, 0)], "reflect"),
        picture.shape,
    )
    padded = np.asarray(sum(padded[n : n + rows] for n in range(down)))
    return np.asarray(sum(padded[:, n : n + columns] for n in range(across)) / np.float32(down * across))


def stretched(plane: Array) -> Array:
    """From 0 to 1, for looking at, clipping half a percent at each end."""
    step = max(1, min(plane.shape) // 512)
    low, high = np.percentile(plane[::step, ::step], [0.5, 99.5]).astype(np.float32)
    return np.asarray((plane - low) / (high - low + 1e-9))
