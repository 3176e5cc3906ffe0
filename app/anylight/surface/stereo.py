"""Colour photometric stereo for unequal lamps, shadows and gloss."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from anylight.arrays import Array
from anylight.imaging.colour import to_grey
from anylight.surface.heights import integrate
from anylight.surface.lights import Light
from anylight.surface.readings import lobes, solve
from anylight.surface.render import Surface

SAMPLED = 12_000  # pixels from which what holds for the whole frame is fitted


@dataclass(frozen=True)
class Recovery:
    surface: Surface
    reliable: Array  # pixels with three good readings
    residual: float | None  # median misfit as a share of the albedo; three images leave none


def _terms(shape: tuple[int, ...], part: tuple[slice, slice]) -> Array:
    """A plane's terms at the pixels of one part of the frame, (3, pixels)."""
    axes = (np.linspace(-1, 1, n, dtype=np.float32)[some] for n, some in zip(shape, part, strict=True))
    down, right = np.meshgrid(*axes, indexing="ij")
    return np.stack([np.ones_like(down), down, right]).reshape(3, -1)


def _smooth_fit(terms: Array, values: Array, weights: Array) -> Array:
    return np.linalg.solve((terms * weights) @ terms.T + 1e-6 * np.eye(3), (terms * weights) @ values)


def _lamp_fields(readings: Array, terms: Array, vectors: Array) -> Array:
    """Each lamp's strength across the frame, (images, 3), as a plane in the logarithm, from (images, pixels).

    It rests on the sample being flat as a whole: a tilted sample and a stronger lamp look alike.
    """
    fields = np.zeros((len(readings), 3))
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
    level = even / vectors[:, 2:]
    lit = even[:, level.min(axis=0) > 0.3 * level.mean(axis=0)]
    if len(vectors) == 3 or lit.shape[1] < 200:
        return np.zeros(3, np.float32)
    unexplained = np.eye(len(vectors)) - vectors @ np.linalg.pinv(vectors)
    shapes = unexplained @ lobes(solve(lit, None, vectors)[0], vectors)
    return np.asarray(scipy.optimize.nnls(shapes.reshape(3, -1).T, (unexplained @ lit).ravel())[0], np.float32)


def _gleam(even: Array, scaled: Array, sheen: Array, vectors: Array) -> Array:
    return np.asarray(np.minimum(np.tensordot(sheen, lobes(scaled, vectors), 1), 0.5 * even))


def relative_misfit(grey: Array, lights: Sequence[Light], glossy: bool = False) -> float:
    """What a matt or `glossy` surface leaves unexplained of `grey`, (lights, rows, columns), over what it explains."""
    vectors, step = np.stack([light.vector for light in lights]), max(1, round(np.sqrt(grey[0].size / 7000)))
    readings, terms = grey[:, ::step, ::step].reshape(len(grey), -1), _terms(grey.shape[1:], np.s_[::step, ::step])
    even = readings * np.exp(-_lamp_fields(readings, terms, vectors) @ terms)
    scaled, _, misfit = solve(even, None, vectors)
    if glossy:
        scaled, _, misfit = solve(even - _gleam(even, scaled, _sheen(even, vectors), vectors), None, vectors)
    slopes = np.hypot(scaled[0], scaled[1]) / np.linalg.norm(scaled, axis=0)
    return float(np.median(np.abs(misfit)) / (np.median(slopes) + 1e-6)) + 1e-6


def recover(images: Array, lights: Sequence[Light]) -> Recovery:
    """The surface that registered pictures show. `images` is (lights, rows, columns, 3), floats in linear light."""
    vectors, shape = np.stack([light.vector for light in lights]), images.shape[1:3]

    def pixels(part: tuple[slice, slice]) -> Array:
        return images[:, part[0], part[1]].astype(np.float32).reshape(len(images), -1, 3)

    step = max(1, round(np.sqrt(shape[0] * shape[1] / SAMPLED))) | 1
    sample, terms = to_grey(pixels(np.s_[::step, ::step])), _terms(shape, np.s_[::step, ::step])
    fields = _lamp_fields(sample, terms, vectors)
    sheen = _sheen(sample * np.exp(-fields @ terms), vectors)
    normals, albedo = np.empty((2, *shape, 3), np.float32)
    reliable, misfits = np.empty(shape, bool), []
    rows = max(1, 65536 // len(images) // shape[1])  # that stay in the processor's cache
    for top in range(0, shape[0], rows):
        part = np.s_[top : top + rows, :]
        colours, evening = pixels(part), np.exp(-fields @ _terms(shape, part))
        even, rgb = to_grey(colours) * evening, np.moveaxis(colours, -1, 0) * evening
        red, green, blue = rgb
        chroma = (np.abs(red - green) + np.abs(blue - green)) / (even + 0.1 * even.mean(axis=0) + 1e-6)
        scaled, weights, misfit = solve(even, chroma, vectors)
        if sheen.any():
            gleam = _gleam(even, scaled, sheen, vectors)
            even, rgb = even - gleam, np.maximum(rgb - gleam, 0)
            scaled, weights, misfit = solve(even, chroma, vectors)
        length = np.sqrt((scaled**2).sum(axis=0))
        tint = np.stack([(channel * weights).sum(axis=0) for channel in rgb])
        normals[part] = (scaled / length).T.reshape(-1, shape[1], 3)
        albedo[part] = (tint * (length / ((even * weights).sum(axis=0) + 1e-9))).T.reshape(-1, shape[1], 3)
        reliable[part] = (misfit >= 0).reshape(-1, shape[1])
        misfits.append(np.abs(misfit[::7]))
    residual = float(np.median(np.concatenate(misfits))) if len(images) > 3 else None
    return Recovery(
        Surface(integrate(normals, level=True), albedo, normals, sheen=tuple(sheen.tolist())), reliable, residual
    )
