"""Which end of its axis the light is at, for another patch of a surface photographed under known lights.

Bumps and dents differ in the odd moments of their shading along the light, which change sign with the side.
"""

from collections.abc import Sequence

import numpy as np
import scipy

from anylight.arrays import Array
from anylight.imaging.filters import centre, normalise_illumination
from anylight.surface.lights import gradient

TILE, SIDE = 32, 224


def _odd_moments(grey: Array, tilt: float) -> Array:
    """(tiles, moments) of a picture in linear light."""
    image, moments = np.sqrt(normalise_illumination(centre(grey, SIDE), 16)), []
    cos, sin = float(np.cos(np.radians(tilt))), float(np.sin(np.radians(tilt)))
    rows, columns = (extent // TILE for extent in image.shape)
    for step in (1, 2, 4):
        image = scipy.ndimage.gaussian_filter(image, 0.8 if step == 1 else 1.4)[:: min(step, 2), :: min(step, 2)]
        x, y = gradient(image)
        along, across = x * cos + y * sin, y * cos - x * sin
        along, across = (np.tanh(part / (2.5 * part.std() + 1e-9)) for part in (along, across))
        cell = TILE // step
        for product in (along * along * along, along * across * across, along):
            tiles = product[: rows * cell, : columns * cell].reshape(rows, cell, columns, cell)
            moments.append(tiles.mean(axis=(1, 3)).ravel())
    return np.array(moments).T


def _significance(values: Array) -> float:
    return float(values.mean() * np.sqrt(len(values) - 1) / (values.std() + 1e-9))


def side(query: Array, axis: float, photos: Sequence[Array], tilts: Sequence[float]) -> float | None:
    """`axis` or its opposite; None unless the photographs all tell the sides apart, and the query does too."""
    if min(*query.shape, *photos[0].shape) < 3 * TILE:
        return None
    known = [_odd_moments(photo, tilt) for photo, tilt in zip(photos, tilts, strict=True)]
    pooled = np.concatenate(known)
    spread = np.cov(pooled.T)
    telling = np.linalg.solve(spread + 0.3 * np.diag(np.diag(spread) + 1e-12), pooled.mean(axis=0))
    if _significance(pooled @ telling) < 5 or min(_significance(each @ telling) for each in known) < 1:
        return None
    evidence = _odd_moments(query, axis) @ telling
    if abs(_significance(evidence)) < 3 or abs(evidence.mean()) < 0.4 * (pooled @ telling).mean():
        return None
    return axis if evidence.mean() > 0 else (axis + 180) % 360
