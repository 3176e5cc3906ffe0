"""Seeded, made-up materials for training, the demo and the tests."""

from collections.abc import Callable

import numpy as np
import scipy
from numpy.random import Generator

from anylight.arrays import Array
from anylight.surface.lights import frequencies, gradient
from anylight.surface.render import Surface

# A pattern is a relief and a shade: how much of the second colour each pixel takes.
Pattern = tuple[Array, Array]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def _standard(field: Array) -> Array:
    return np.asarray((field - field.mean()) / (field.std() + 1e-9), np.float32)


def _field(rng: Generator, size: int, wavelength: float, fall: float = 3, stretch: float = 1) -> Array:
    """Gaussian noise, white at wavelengths above `wavelength` and falling as a power below it."""
    x, y = frequencies((size, size))
    if rng.random() < 0.5:
        x, y = y, x
    gain = (1 + ((x * stretch) ** 2 + y**2) * wavelength**2) ** (-fall / 2)
    return _standard(
        scipy.fft.irfft2(scipy.fft.rfft2(rng.standard_normal((size, size), np.float32)) * gain, (size, size))
    )


def _wobbly_grid(rng: Generator, size: int, amount: float) -> tuple[Array, Array]:
    rows, columns = np.indices((size, size), np.float32)
    wavelength = log_uniform(rng, 20, 120)
    return rows + amount * _field(rng, size, wavelength), columns + amount * _field(rng, size, wavelength)


def _noise(rng: Generator, size: int) -> Pattern:
    stretch = log_uniform(rng, 1.5, 12) if rng.random() < 0.3 else 1
    field = _field(rng, size, log_uniform(rng, 4, 60), rng.uniform(1.3, 4.5), stretch)
    level = rng.uniform(-1.3, 1.3)
    shapes = [field, field, np.abs(field), np.tanh(3 * (field - level)), np.maximum(field, abs(level))]
    relief = shapes[rng.integers(len(shapes))]
    return relief * rng.choice([-1, 1]), relief


def _cells(rng: Generator, size: int) -> Pattern:
    pitch = log_uniform(rng, 5, 36)
    seeds = rng.random((size, size)) < pitch**-2
    seeds[size // 2, size // 2] = True
    away, (rows, columns) = scipy.ndimage.distance_transform_edt(~seeds, return_indices=True)
    own = rng.standard_normal((3, size, size), np.float32)[:, rows, columns]
    style = rng.integers(3)
    if style == 0:  # domes
        relief = -((away / pitch) ** 2) * 3 + rng.uniform(0, 0.5) * own[0]
    elif style == 1:  # cracked plates
        cracks = scipy.ndimage.morphological_gradient(own[0], (2, 2)) > 0
        relief = -scipy.ndimage.gaussian_filter(cracks.astype(np.float32), rng.uniform(0.6, pitch / 5))
    else:  # facets
        down, right = np.indices((size, size)) - np.array([rows, columns])
        relief = (own[0] * down + own[2] * right) / pitch
    return relief * rng.choice([-1, 1, 1]), own[1]


def _weave(rng: Generator, size: int) -> Pattern:
    pitch = log_uniform(rng, 3, 26)
    rows, columns = _wobbly_grid(rng, size, pitch * rng.uniform(0.02, 0.25))
    v, u = rows / (pitch * log_uniform(rng, 0.7, 1.5)), columns / pitch
    i, j = np.floor(v).astype(int), np.floor(u).astype(int)
    repeat = int(rng.choice([2, 2, 2, 3, 4, 5]))
    over = ((i + j * rng.integers(1, repeat)) % repeat < rng.integers(1, repeat)).astype(np.float32)
    lift = scipy.ndimage.gaussian_filter(over, pitch / 3)
    thick = 1 + rng.uniform(0, 0.25) * rng.standard_normal((2, size))
    power = rng.uniform(0.5, 1.5)
    warp = np.abs(np.sin(np.pi * u)) ** power * thick[0, j % size] + lift
    weft = np.abs(np.sin(np.pi * v)) ** power * thick[1, i % size] + 1 - lift
    return np.maximum(warp, weft), np.where(warp > weft, thick[0, j % size], thick[1, i % size] - rng.random())


def _ribs(rng: Generator, size: int) -> Pattern:
    pitch = log_uniform(rng, 4, 36)
    rows, columns = _wobbly_grid(rng, size, pitch * log_uniform(rng, 0.01, 0.5))
    if rng.random() < 0.5:
        rows, columns = columns, rows
    relief = np.abs(np.sin(np.pi * rows / pitch)) ** rng.uniform(0.4, 3)
    if rng.random() < 0.5:  # knitted or studded
        across = pitch * log_uniform(rng, 0.4, 2)
        relief *= 1 + rng.uniform(0.2, 1) * np.cos(2 * np.pi * columns / across + 3 * relief * rng.integers(2))
    return relief, relief


def _scatter(rng: Generator, size: int, radius: float, length: float, cover: float) -> Pattern:
    """Ellipsoids dropped on a plane, `length` times as long as they are wide."""
    relief, shade = np.zeros((2, size, size), np.float32)
    variety, grain, disorder = rng.uniform(0.05, 0.5), rng.integers(2) * np.pi / 2, log_uniform(rng, 0.1, 6)
    for _ in range(int(np.clip(cover * size**2 / (np.pi * radius**2 * length), 12, 3000))):
        r = radius * np.exp(variety * rng.standard_normal())
        angle = grain + disorder * rng.standard_normal()
        cos, sin = np.cos(angle), np.sin(angle)
        row, column = rng.uniform(0, size, 2)
        tall, wide = r * (1 + length * abs(sin)), r * (1 + length * abs(cos))
        part = np.s_[
            max(0, int(row - tall)) : min(size, int(row + tall) + 1),
            max(0, int(column - wide)) : min(size, int(column + wide) + 1),
        ]
        down = np.arange(part[0].start, part[0].stop)[:, None] - row
        right = np.arange(part[1].start, part[1].stop) - column
        inside = r * r - ((right * cos + down * sin) / length) ** 2 - (down * cos - right * sin) ** 2
        top = np.sqrt(np.maximum(inside, 0)) + (inside > 0) * (radius * min(cover, 2) * rng.random())
        shade[part][top > relief[part]] = rng.normal(1, 0.7)
        np.maximum(relief[part], top, out=relief[part])
    return relief, shade


def _grains(rng: Generator, size: int) -> Pattern:
    relief, shade = _scatter(rng, size, log_uniform(rng, 2, 14), rng.uniform(1, 2), log_uniform(rng, 0.05, 3))
    return relief * rng.choice([-1, 1]), shade


def _fibres(rng: Generator, size: int) -> Pattern:
    return _scatter(rng, size, log_uniform(rng, 1, 4), log_uniform(rng, 5, 25), log_uniform(rng, 0.4, 3))


KINDS: dict[str, Callable[[Generator, int], Pattern]] = {
    "plaster": _noise,
    "cells": _cells,
    "weave": _weave,
    "ribs": _ribs,
    "grains": _grains,
    "fibres": _fibres,
}


def _slope(height: Array) -> float:
    return float(np.sqrt(np.mean(np.square(gradient(height))) * 2)) + 1e-9


def generate(seed: int, size: int = 384, kind: str | None = None) -> Surface:
    """A material of one of `KINDS` or, by default, of any kind or a mix of two."""
    rng = np.random.default_rng(seed)
    pool = [kind] if kind else ["plaster", "plaster", "grains", *KINDS]
    height, shade = KINDS[pool[rng.integers(len(pool))]](rng, size)
    height = scipy.ndimage.gaussian_filter(height.astype(np.float32), rng.uniform(0.4, 1.1))
    height /= _slope(height)
    if not kind and rng.random() < 0.35:
        second = KINDS[pool[rng.integers(len(pool))]](rng, size)[0].astype(np.float32)
        height += rng.uniform(0.3, 1) * second / _slope(second)
    roughness = _field(rng, size, log_uniform(rng, 3, 20), rng.uniform(1.5, 3))
    height += log_uniform(rng, 0.1, 0.9) * roughness / _slope(roughness)
    height *= log_uniform(rng, 0.12, 1.1) / _slope(height)

    stains = _field(rng, size, log_uniform(rng, 2, 80), rng.uniform(1, 2.5))
    paint = log_uniform(rng, 0.03, 0.6) * _standard(shade) * (rng.random() < 0.6)
    paint = np.clip(paint + log_uniform(rng, 0.01, 0.25) * stains, -2, 1)
    base = log_uniform(rng, 0.08, 0.5) * np.exp(
        rng.normal(0, log_uniform(rng, 0.1, 0.8), 3) + np.array([0.15, 0, -0.15])
    )
    albedo = base * np.exp(paint[..., None] * rng.normal(1, 0.2, 3))
    return Surface.from_height(height.astype(np.float32), np.clip(albedo, 0.003, 0.95).astype(np.float32))
