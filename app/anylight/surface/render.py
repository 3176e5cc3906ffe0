"""Shade a surface under a distant lamp. Everything here is in linear light."""

from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from anylight.arrays import Array
from anylight.imaging.filters import stacked
from anylight.surface.lights import Light, gradient
from anylight.surface.readings import lobes


@dataclass(frozen=True)
class Surface:
    """`height` (rows, columns) in pixels; linear `albedo` and unit `normals`, each (rows, columns, 3)."""

    height: Array
    albedo: Array
    normals: Array
    sheen: tuple[float, ...] = field(default=(), kw_only=True)  # if recovered: the strengths of `readings.lobes`

    @classmethod
    def from_height(cls, height: Array, albedo: Array) -> "Surface":
        p, q = gradient(height)
        z = 1 / np.sqrt(1 + p * p + q * q)
        return cls(height, albedo, np.stack([-p * z, -q * z, z], axis=-1))

    def __getitem__(self, part: tuple[slice, slice]) -> "Surface":
        return Surface(self.height[part], self.albedo[part], self.normals[part], sheen=self.sheen)


def visibility(height: Array, light: Light) -> Array:
    """1 where the lamp is seen and 0 in cast shadow, with a narrow soft edge."""
    # Turn the map until the light comes from near its top, then sweep the shadow's roof down the rows.
    turns = round((90 - light.tilt) / 90)
    x, y, z = Light(light.tilt + 90 * turns, light.slant).vector.tolist()
    if y < 0.05:
        return np.ones_like(height)
    turned = np.ascontiguousarray(np.rot90(height, turns))
    share, drop = abs(x / y), z / y
    beside = np.clip(np.arange(turned.shape[1]) + (1 if x > 0 else -1), 0, turned.shape[1] - 1)
    roof = turned.copy()
    for row in range(1, len(roof)):
        above = roof[row - 1]
        np.maximum(roof[row], above + share * (above[beside] - above) - drop, out=roof[row])
    return np.asarray(np.rot90(np.clip(1 - 2 * (roof - turned), 0, 1), -turns))


def render(surface: Surface, light: Light, *, ambient: float = 0, gloss: float = 0, shininess: float = 30) -> Array:
    """Lambert shading with cast shadows, an even `ambient` light, the surface's own sheen and a highlight."""
    normals = surface.normals.reshape(-1, 3)
    lit = visibility(surface.height, light).ravel()
    diffuse = np.maximum(normals @ light.vector, 0) * lit + ambient * (1 + normals[:, 2]) / 2
    image = surface.albedo * diffuse.reshape(*surface.height.shape, 1)
    if any(surface.sheen):  # put back what photometric stereo took out, which was never more than the matt part
        gleam = np.tensordot(np.array(surface.sheen, np.float32), lobes(normals.T, light.vector[None]), 1)[0] * lit
        image += np.minimum(gleam.reshape(surface.height.shape), image.mean(axis=2))[..., None]
    if gloss:
        halfway = Light(light.tilt, light.slant / 2).vector
        # The floor keeps the power out of the slow subnormal range.
        highlight = np.exp(np.maximum(shininess * np.log(np.maximum(normals @ halfway, 1e-3)), -30))
        image += (gloss * lit * highlight).reshape(*surface.height.shape, 1)
    return np.asarray(image, np.float32)


def from_distance(image: Array, distance: float) -> Array:
    """What a camera `distance` times as far away sees: each pixel is the mean of its shaded facets."""
    if distance == 1:
        return image
    size = (max(1, round(image.shape[1] / distance)), max(1, round(image.shape[0] / distance)))
    # A box is exact for whole factors but beats against the pixel grid at others.
    kernel = Image.Resampling.BOX if distance == int(distance) else Image.Resampling.HAMMING
    planes = [Image.fromarray(plane).resize(size, kernel) for plane in np.moveaxis(image, -1, 0)]
    return stacked(planes)
