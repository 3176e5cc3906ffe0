"""Colour photometric stereo for unequal lamps, shadows and gloss."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft

from anylight.arrays import Array
from anylight.imaging.colour import to_grey
from anylight.surface.lights import Light, to_xy
from anylight.surface.readings import lobes, solve
from anylight.surface.render import Surface

SAMPLED = 12_000  # pixels from which what holds for the whole frame is fitted


@dataclass(frozen=True)
class Recovery:
    surface: Surface
    reliable: Array  # pixels with three good readings
    residual: float | None  # median misfit as a share of the albedo; three images leave none


def _terms(shape: tuple[int, ...], step: int = 1) -> Array:
    """A plane's terms at every `step`-th pixel, (3, pixels)."""
    down, right = np.meshgrid(*(np.linspace(-1, 1, n, dtype=np.float32)[::step] for n in shape), indexing="ij")
    return np.stack([down**0, down, right]).reshape(3, -1)


def _smooth_fit(terms: Array, values: Array, weights: Array) -> Array:
    return np.linalg.solve((terms * weights) @ terms.T + 1e-6 * np.eye(3), (terms * weights) @ values)


def lamp_fields(grey: Array, vectors: Array) -> Array:
    """Each lamp's strength across the frame, (images, 3), as a plane in the logarithm.

    It rests on the sample being flat as a whole: a tilted sample and a stronger lamp look alike.
    """
    step = max(1, round(np.sqrt(grey[0].size / SAMPLED)))
    readings, terms = grey[:, ::step, ::step].reshape(len(grey), -1), _terms(grey.shape[1:], step)
    fields = np.zeros((len(grey), 3))
    fields[:, 0] = np.log(readings.mean(axis=1) / vectors[:, 2] + 1e-9)
    for _ in range(4):
        fields -= fields.mean(axis=0)
        even = (readings * np.exp(-fields @ terms)).astype(np.float32)
        scaled, weights, _ = solve(even, None, vectors)
        for axis in (0, 1):  # take away the lean that uneven lamps gave the slopes
            slopes = scaled[axis] / scaled[2]
            scaled[axis] -= scaled[2] * (_smooth_fit(terms, np.clip(slopes, -2, 2), slopes**0) @ terms)
        predicted = np.maximum(vectors @ scaled, 1e-6)
        for field, seen, expected, weight in zip(fields, even, predicted, weights, strict=True):
            ratio = np.clip(np.log(seen / expected + 1e-6), -1, 1)
            field += _smooth_fit(terms, ratio, weight * np.minimum(expected / expected.mean(), 1) ** 2)
    return np.asarray(fields - fields.mean(axis=0), np.float32)


def _sheen(even: Array, vectors: Array) -> Array:
    """The strength of each of `lobes`, from what no matt surface could give. Three lamps leave nothing to go by.

    A sheen touches several readings of a pixel at once, so leaving one out would not do.
    """
    from scipy.optimize import nnls  # slow to import

    level = even / vectors[:, 2:]
    lit = even[:, level.min(axis=0) > 0.3 * level.mean(axis=0)]
    if len(vectors) == 3 or lit.shape[1] < 200:
        return np.zeros(3, np.float32)
    unexplained = np.eye(len(vectors)) - vectors @ np.linalg.pinv(vectors)
    shapes = unexplained @ lobes(solve(lit, None, vectors)[0], vectors)
    return np.asarray(nnls(shapes.reshape(3, -1).T, (unexplained @ lit).ravel())[0], np.float32)


def recover(images: Array, lights: Sequence[Light]) -> Recovery:
    """From registered pictures in linear light, (images, rows, columns, 3)."""
    vectors, shape = np.stack([light.vector for light in lights]), images.shape[1:3]
    grey = np.stack([to_grey(image.astype(np.float32, copy=False)) for image in images])
    fields, terms = lamp_fields(grey, vectors), _terms(shape)
    colours, readings = images.reshape(len(images), -1, 3), grey.reshape(len(images), -1)
    normals, albedo = np.empty((2, readings.shape[1], 3), np.float32)
    misfit = np.empty(readings.shape[1], np.float32)
    step = max(1, readings.shape[1] // SAMPLED) | 1
    sheen = _sheen(readings[:, ::step] * np.exp(-fields @ terms[:, ::step]), vectors)
    block = max(1024, 65536 // len(images))  # pixels that stay in the processor's cache
    for start in range(0, readings.shape[1], block):
        part = slice(start, start + block)
        evening = np.exp(-fields @ terms[:, part])
        even, rgb = readings[:, part] * evening, np.moveaxis(colours[:, part], -1, 0) * evening
        red, green, blue = rgb
        chroma = (np.abs(red - green) + np.abs(blue - green)) / (even + 0.1 * even.mean(axis=0) + 1e-6)
        scaled, weights, misfit[part] = solve(even, chroma, vectors)
        if sheen.any():
            gleam = np.minimum(np.tensordot(sheen, lobes(scaled, vectors), 1), 0.5 * even)
            even, rgb = even - gleam, np.maximum(rgb - gleam, 0)
            scaled, weights, misfit[part] = solve(even, chroma, vectors)
        length = np.sqrt((scaled**2).sum(axis=0))
        normals[part] = (scaled / length).T
        tint = np.stack([(channel * weights).sum(axis=0) for channel in rgb])
        albedo[part] = (tint * (length / ((even * weights).sum(axis=0) + 1e-9))).T
    normals = normals.reshape(*shape, 3)
    return Recovery(
        Surface(integrate(normals), albedo.reshape(*shape, 3), normals),
        (misfit >= 0).reshape(shape),
        float(np.median(np.abs(misfit[::7]))) if len(images) > 3 else None,
    )


def integrate(normals: Array) -> Array:
    """The height, in pixels, whose slopes are nearest those of the normals: Poisson's equation by DCT."""
    p, q = (-normals[..., axis] / normals[..., 2] for axis in (0, 1))
    right, down = to_xy(q, p)  # the conversion is its own inverse
    flow_down = np.pad((down[1:] + down[:-1]) / 2, ((1, 1), (0, 0)))
    flow_right = np.pad((right[:, 1:] + right[:, :-1]) / 2, ((0, 0), (1, 1)))
    rows, columns = (2 * np.cos(np.pi * np.arange(n) / n) - 2 for n in p.shape)
    eigenvalues = (rows[:, None] + columns).astype(np.float32)
    eigenvalues[0, 0] = np.inf
    divergence = np.diff(flow_down, axis=0) + np.diff(flow_right, axis=1)
    return np.asarray(fft.idctn(fft.dctn(divergence) / eigenvalues), np.float32)
