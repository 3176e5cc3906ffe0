"""Small, quick operations on grey float pictures."""

import math
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from PIL import Image

from anylight.arrays import Array
from anylight.imaging.box import Box


def stacked(planes: Iterable[Image.Image | Array]) -> Array:
    """(rows, columns, channels)."""
    arrays = [np.atleast_3d(np.asarray(plane)) for plane in planes]
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays, axis=2)


SMALL = 512  # pixels a side up to which a product with cached matrices is quicker than Pillow's resampling


@lru_cache(128)
def _resampling(old: int, new: int, kernel: Image.Resampling) -> Array:
    """Pillow's resampling along one axis as a matrix, (new, old)."""
    return np.asarray(Image.fromarray(np.eye(old, dtype=np.float32)).resize((old, new), kernel))


def resized(plane: Array, rows: int, columns: int, kernel: Image.Resampling = Image.Resampling.BICUBIC) -> Array:
    plane = np.ascontiguousarray(plane, np.float32)
    if max(*plane.shape, rows, columns) <= SMALL and min(*plane.shape, rows, columns) <= 48:
        return np.asarray(
            _resampling(len(plane), rows, kernel) @ plane @ _resampling(plane.shape[1], columns, kernel).T
        )
    return np.asarray(Image.fromarray(plane).resize((columns, rows), kernel))


def local_mean(plane: Array, cell: float) -> Array:
    """A smooth mean over about twice `cell` pixels, at a cost that does not grow with it."""
    rows, columns = (max(2, round(extent / cell)) for extent in plane.shape)
    return resized(
        resized(plane, rows, columns, Image.Resampling.BILINEAR), len(plane), plane.shape[1], Image.Resampling.BILINEAR
    )


def normalise_illumination(grey: Array, cell: float = 32) -> Array:
    """The picture over its local mean: about 1 everywhere, whatever the exposure, falloff or hot spot."""
    mean = local_mean(grey, cell)
    return np.asarray(grey / (mean + (0.02 * mean[::4, ::4].mean() + 1e-9)))


def cut(picture: Array, part: Box) -> Array:
    """A part given in fractions; at least one pixel."""
    left, top, width, height = part.scaled(picture.shape[1], picture.shape[0]).whole()
    return picture[top : top + max(1, height), left : left + max(1, width)]


def centre(picture: Array, side: int) -> Array:
    top, left = (max(0, (extent - side) // 2) for extent in picture.shape[:2])
    return picture[top : top + side, left : left + side]


def turned(picture: Array, degrees: float, side: int) -> Array:
    """A square from the middle of (rows, columns, channels), after a turn anticlockwise."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    x, y = (picture.shape[1] - side * (cos - sin)) / 2, (len(picture) - side * (cos + sin)) / 2
    how = Image.Transform.AFFINE, (cos, -sin, x, sin, cos, y), Image.Resampling.BICUBIC
    planes = (Image.fromarray(plane).transform((side, side), *how) for plane in np.moveaxis(picture, -1, 0))
    return np.clip(stacked(planes), 0, 1)


def box_blurred(picture: Array, down: int, across: int) -> Array:
    """The mean of (rows, columns, channels) over a box of odd sides."""
    rows, columns, _ = picture.shape
    padded = np.pad(picture, [(down // 2,) * 2, (across // 2,) * 2, (0, 0)], "reflect")
    padded = np.asarray(sum(padded[n : n + rows] for n in range(down)))
    return np.asarray(sum(padded[:, n : n + columns] for n in range(across)) / np.float32(down * across))


def stretched(plane: Array) -> Array:
    """From 0 to 1, for looking at, clipping half a percent at each end."""
    step = max(1, min(plane.shape) // 512)
    low, high = np.percentile(plane[::step, ::step], [0.5, 99.5]).astype(np.float32)
    return np.asarray((plane - low) / (high - low + 1e-9))
