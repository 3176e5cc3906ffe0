"""Photographs of a surface, with the faults of real lamps, lenses and sensors."""

from pathlib import Path

import numpy as np
import scipy
from numpy.random import Generator
from PIL import Image

from anylight.arrays import Array
from anylight.imaging.colour import through_jpeg, to_image, to_linear, to_srgb
from anylight.imaging.filters import stacked
from anylight.surface.generate import log_uniform
from anylight.surface.lights import Light, to_xy
from anylight.surface.render import Surface, render


def read_surface(folder: Path) -> Surface:
    """A scan: `colour.jpg` (sRGB albedo) and `height.png` (16-bit, 64 steps per pixel of height)."""
    height = np.asarray(Image.open(folder / "height.png"), np.float32) / 64
    albedo = np.asarray(Image.open(folder / "colour.jpg").convert("RGB"), np.float32) / 255
    return Surface.from_height(height, to_linear(albedo))


def random_light(rng: Generator) -> Light:
    return Light(rng.uniform(0, 360), rng.uniform(10, 79))


def studio(surface: Surface, light: Light, rng: Generator, gloss: float = 0.05, gain: float = 1) -> Array:
    """The whole surface as a rig takes it, in sRGB: one exposure for all lights, a little noise."""
    image = render(surface, light, ambient=0.01, gloss=gloss * float(surface.albedo.mean()) / 0.3)
    image *= gain * 0.3 / surface.albedo.mean()
    return np.asarray(np.clip(to_srgb(image) + 0.004 * rng.standard_normal(image.shape, np.float32), 0, 1))


def photograph(
    surface: Surface,
    light: Light,
    rng: Generator,
    size: int = 200,
    *,
    turn: float = 0,
    zoom: float = 1,
    gloss: float = 0,
    shininess: float = 30,
) -> Array:
    """A hand-held sRGB picture of a random patch, turned `turn` degrees anticlockwise.

    `light` is as it appears in the picture. `zoom` is picture pixels per surface pixel.
    """
    squeeze = 1 - 0.38 * rng.random() ** 2.5
    to_surface = _rotation(turn) @ _rotation(axis := rng.uniform(0, 180))
    to_surface = to_surface @ np.diag([squeeze**-0.75, squeeze**0.25]) @ _rotation(-axis) / zoom
    side = min(int(size * np.abs(to_surface).sum(axis=1).max()) + 8, *surface.height.shape)
    top, left = (rng.integers(extent - side + 1) for extent in surface.height.shape)
    right, down = to_surface @ _rotation(-light.tilt)[:, 0]
    x, y = to_xy(down, right)
    image = render(
        surface[top : top + side, left : left + side],
        Light(float(np.degrees(np.arctan2(y, x))), light.slant),
        ambient=log_uniform(rng, 0.004, 0.4),
        gloss=gloss * log_uniform(rng, 0.3, 2),  # the camera, too, moves in and out of the highlight
        shininess=shininess,
    )
    offset = side / 2 - to_surface @ [size / 2, size / 2]
    affine = (*to_surface[0], offset[0], *to_surface[1], offset[1])
    planes = [
        Image.fromarray(plane).transform((size, size), Image.Transform.AFFINE, affine, Image.Resampling.BICUBIC)
        for plane in np.moveaxis(image, -1, 0)
    ]
    return _sensor(np.maximum(stacked(planes), 0) * _unevenness(rng, size), light, rng)


def shaken(image: Array, length: float, angle: float) -> Array:
    """Motion blur over `length` pixels."""
    reach = int(length / 2) + 1
    along, across = np.tensordot(_rotation(angle), np.indices((2 * reach + 1,) * 2) - reach, 1)
    kernel = np.clip(1 - abs(across), 0, 1) * np.clip(length / 2 + 0.5 - abs(along), 0, 1)
    return scipy.ndimage.convolve(image, kernel[..., None] / kernel.sum())


def _rotation(degrees: float) -> Array:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]])


def _unevenness(rng: Generator, size: int) -> Array:
    """A brightness gradient and, now and then, the hot spot of a flash."""
    down, right = np.indices((size, size), np.float32) / size - 0.5
    field = np.exp(rng.normal(0, 0.25) * down + rng.normal(0, 0.25) * right)
    if rng.random() < 0.15:
        away = (down - rng.normal(0, 0.3)) ** 2 + (right - rng.normal(0, 0.3)) ** 2
        field *= 1 + log_uniform(rng, 0.5, 5) / (1 + away / log_uniform(rng, 0.01, 0.15)) ** 2
    return np.asarray(field[..., None], np.float32)


def _sensor(image: Array, light: Light, rng: Generator) -> Array:
    blur = rng.uniform(0.9, 1.8) if rng.random() < 0.1 else rng.uniform(0.2, 0.8)
    image = scipy.ndimage.gaussian_filter(image, (blur, blur, 0))
    if rng.random() < 0.04:
        image = shaken(image, rng.uniform(3, 7), rng.uniform(0, 180))
    exposure = log_uniform(rng, 0.05, 0.5)
    if rng.random() < 0.5:  # a fixed exposure, under which grazing light is dark
        exposure *= float(light.vector[2]) / 0.7
    image *= exposure / (image.mean() + 1e-9) * np.exp(rng.normal(0, 0.025, 3)).astype(np.float32)
    noise = rng.standard_normal(image.shape[:2], np.float32)[..., None]
    image += log_uniform(rng, 0.001, 0.015) * np.sqrt(image + 0.01) * noise
    # Tone curves run from plain gamma to the nearly linear ones of laboratory cameras.
    power = log_uniform(rng, 0.85, 1.7)
    middle = exposure ** (1 / 2.2)
    image = middle * (np.maximum(image, 1e-6) / exposure) ** (power / 2.2) + rng.normal(0, 0.012)
    if rng.random() < 0.3:
        image += rng.uniform(0.3, 1.3) * (image - scipy.ndimage.gaussian_filter(image, (1, 1, 0)))
    jpeg, quality = rng.random() < 0.3, int(rng.integers(20, 96))
    return through_jpeg(image, quality) if jpeg else np.asarray(to_image(image), np.float32) / 255
