"""Light directions. Vectors are x right, y up, z to the camera; angles are degrees."""

import math
from typing import NamedTuple

import numpy as np

from anylight.arrays import Array


class Light(NamedTuple):
    """`tilt` runs anticlockwise from the picture's right; `slant` is the angle from the camera axis."""

    tilt: float
    slant: float

    @property
    def vector(self) -> Array:
        tilt, slant = math.radians(self.tilt), math.radians(self.slant)
        across = math.sin(slant)
        return np.array([across * math.cos(tilt), across * math.sin(tilt), math.cos(slant)], np.float32)

    @classmethod
    def towards(cls, x: float, y: float, z: float) -> "Light":
        return cls(math.degrees(math.atan2(y, x)) % 360, math.degrees(math.atan2(math.hypot(x, y), z)))


def to_xy(down: Array, right: Array) -> tuple[Array, Array]:
    """Components along array axes as x and y. Rows run down and y runs up: this is the one conversion."""
    return right, -down


def gradient(image: Array) -> tuple[Array, Array]:
    """Central differences along x and y."""
    return to_xy(*np.gradient(image))


def frequencies(shape: tuple[int, ...]) -> tuple[Array, Array]:
    """The x and y frequencies, in cycles per pixel, of an `rfft2` of this shape, ready to broadcast."""
    down, right = np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1])[None]
    return to_xy(down.astype(np.float32), right.astype(np.float32))


def angle_between(a: float, b: float, period: float = 360) -> float:
    return abs((a - b + period / 2) % period - period / 2)
