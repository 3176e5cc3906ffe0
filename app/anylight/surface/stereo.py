"""Colour photometric stereo that leaves out each pixel's shadowed and highlighted readings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft

from anylight.arrays import Array
from anylight.imaging.colour import to_grey
from anylight.surface.lights import Light, to_xy
from anylight.surface.render import Surface

DARK = 0.06  # a reading under this share of the pixel's typical one is in shadow
TOLERANCE = 0.04  # of the albedo: what noise may leave unexplained
SPURNED = 1e-3  # the weight of a rejected reading, which decides only where too few others are left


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
    step = max(1, round(np.sqrt(grey[0].size / 12000)))
    readings, terms = grey[:, ::step, ::step].reshape(len(grey), -1), _terms(grey.shape[1:], step)
    fields = np.zeros((len(grey), 3))
    fields[:, 0] = np.log(readings.mean(axis=1) / vectors[:, 2] + 1e-9)
    for _ in range(4):
        fields -= fields.mean(axis=0)
        even = (readings * np.exp(-fields @ terms)).astype(np.float32)
        scaled, weights, _ = _solve(even, None, vectors)
        for axis in (0, 1):  # take away the lean that uneven lamps gave the slopes
            slopes = scaled[axis] / scaled[2]
            scaled[axis] -= scaled[2] * (_smooth_fit(terms, np.clip(slopes, -2, 2), slopes**0) @ terms)
        predicted = np.maximum(vectors @ scaled, 1e-6)
        for field, seen, expected, weight in zip(fields, even, predicted, weights, strict=True):
            ratio = np.clip(np.log(seen / expected + 1e-6), -1, 1)
            field += _smooth_fit(terms, ratio, weight * np.minimum(expected / expected.mean(), 1) ** 2)
    return np.asarray(fields - fields.mean(axis=0), np.float32)


def _weighted(readings: Array, weights: Array, vectors: Array) -> Array:
    """Albedo times normal, (3, pixels), by weighted least squares at every pixel."""
    x, y, z = vectors.T
    a, b, c, d, e, f = np.stack([x * x, x * y, x * z, y * y, y * z, z * z]) @ weights
    u, v, w = vectors.T @ (weights * readings)
    i, j, k, m, n, o = (d * f - e * e, c * e - b * f, b * e - c * d, a * f - c * c, b * c - a * e, a * d - b * b)
    scaled = np.stack([i * u + j * v + k * w, j * u + m * v + n * w, k * u + n * v + o * w])
    scaled /= np.maximum(a * i + b * j + c * k, 1e-12)
    scaled[2] = np.maximum(scaled[2], 0.2 * np.hypot(scaled[0], scaled[1]) + 1e-6)
    return scaled


def _culprit(readings: Array, chroma: Array | None, vectors: Array, scaled: Array, error: Array) -> Array:
    """Which of four readings to blame. The one residual cannot say, so darkness and colour do."""
    albedo = np.sqrt((scaled**2).sum(axis=0))
    shade = readings / (albedo * vectors[:, 2:])
    halfway = vectors + Light(0, 0).vector
    halfway /= np.linalg.norm(halfway, axis=1, keepdims=True)
    mirroring = np.maximum(halfway @ scaled / albedo, 0) ** 8
    if chroma is not None:  # a highlight has the lamp's colour, so it is paler than the other readings
        mirroring = mirroring + 3 * np.clip(1 - chroma / (chroma.max(axis=0) + 1e-6), 0, 1) * np.minimum(
            chroma.max(axis=0) * 3, 1
        )
    return np.asarray(np.argmax(np.where(error > 0, mirroring, 1.6 * (1 - shade)), axis=0))


def _solve(readings: Array, chroma: Array | None, vectors: Array) -> tuple[Array, Array, Array]:
    """For (images, pixels) readings: albedo times normal, each reading's weight, and the plain misfit."""
    level = readings / vectors[:, 2:]
    lit = np.where(level > DARK * level.mean(axis=0), np.float32(1), np.float32(SPURNED))
    scaled, weights = _weighted(readings, lit, vectors), lit
    albedo = np.sqrt((scaled**2).sum(axis=0))
    error = (readings - np.maximum(vectors @ scaled, 0)) / albedo
    misfit = np.sqrt((error**2).mean(axis=0))
    if len(vectors) == 4:
        blamed = np.arange(4)[:, None] == _culprit(readings, chroma, vectors, scaled, error)
        # The weight falls smoothly, so noise alone does not make neighbours use different lamps.
        trust = np.maximum(1 / (1 + (4 * misfit / TOLERANCE) ** 2), SPURNED)
        weights = np.where(blamed & (lit.min(axis=0) == 1), trust, lit)
        scaled = _weighted(readings, weights, vectors)
    for _ in range(4 if len(vectors) > 4 else 0):
        error = (readings - vectors @ scaled) / albedo
        weights = np.maximum(lit / (1 + (error / TOLERANCE) ** 2), SPURNED)
        scaled = _weighted(readings, weights, vectors)
    return scaled, weights, np.where((lit == 1).sum(axis=0) >= 3, misfit, -misfit - 1e-9)


def recover(images: Array, lights: Sequence[Light]) -> Recovery:
    """From registered pictures in linear light, (images, rows, columns, 3)."""
    vectors, shape = np.stack([light.vector for light in lights]), images.shape[1:3]
    grey = np.stack([to_grey(image.astype(np.float32, copy=False)) for image in images])
    fields, terms = lamp_fields(grey, vectors), _terms(shape)
    colours, readings = images.reshape(len(images), -1, 3), grey.reshape(len(images), -1)
    normals, albedo = np.empty((2, readings.shape[1], 3), np.float32)
    misfit = np.empty(readings.shape[1], np.float32)
    block = max(1024, 65536 // len(images))  # pixels that stay in the processor's cache
    for start in range(0, readings.shape[1], block):
        part = slice(start, start + block)
        evening = np.exp(-fields @ terms[:, part])
        even, rgb = readings[:, part] * evening, np.moveaxis(colours[:, part], -1, 0) * evening
        red, green, blue = rgb
        chroma = (np.abs(red - green) + np.abs(blue - green)) / (even + 0.1 * even.mean(axis=0) + 1e-6)
        scaled, weights, misfit[part] = _solve(even, chroma, vectors)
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
