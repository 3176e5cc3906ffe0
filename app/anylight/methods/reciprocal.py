"""Reciprocal filtering: Drbohlav and Chantler, "Illumination-invariant texture classification using
single training images".

Two pictures of a shallow matt surface become alike when each is differentiated along the other's light.
"""

from functools import cache, lru_cache

import numpy as np

from anylight.arrays import Array, unit
from anylight.methods import spectrum
from anylight.methods.contract import Description, Method
from anylight.methods.views import Kind, View
from anylight.surface.lights import Light, frequencies, gradient, to_xy

SIGMA, FREQUENCY, OCTAVES = 1.4, 0.25, 3  # pixels; cycles per pixel (the paper gives none)
TILTS = np.arange(9) * 20.0


@cache
def kernels() -> list[Array]:
    """Four odd Gabors and a Gaussian on each octave.

    Each octave has twice the gain, as if its derivative were taken on a pyramid's coarser grid.
    """
    bank = []
    for octave in 2 ** np.arange(OCTAVES):
        sigma = SIGMA * octave
        reach = int(np.ceil(3 * sigma))
        x, y = to_xy(*(np.indices((2 * reach + 1,) * 2) - reach))
        gaussian = np.exp(-(x**2 + y**2) / (2 * sigma**2))
        gaussian *= octave / gaussian.sum()
        for angle in np.radians([0, 45, 90, 135]):
            phase = 2 * np.pi * FREQUENCY / octave * (x * np.cos(angle) + y * np.sin(angle))
            bank.append(2 * gaussian * np.sin(phase))  # an odd filter splits its gain between two lobes
        bank.append(gaussian)
    return bank


@lru_cache(12)
def _weights(shape: tuple[int, int]) -> tuple[Array, Array]:
    """Over half a spectrum: each filter's squared gain, and the products of the central differences' gains."""
    x, y = np.broadcast_arrays(*frequencies(shape))
    gains = []
    for kernel in kernels():
        wrapped = np.zeros(shape, np.float32)
        np.add.at(wrapped, tuple(np.indices(kernel.shape) % np.reshape(shape, (2, 1, 1))), kernel)
        gains.append(np.abs(np.fft.rfft2(wrapped)) ** 2 * np.where((x == 0) | (x == 0.5), 1, 2))
    dx, dy = np.sin(2 * np.pi * x), np.sin(2 * np.pi * y)
    products = np.array([dx * dx, 2 * dx * dy, dy * dy], np.float32)
    return np.array(gains, np.float32).reshape(len(gains), -1), products.reshape(3, -1)


def derivative(grey: Array, tilt: float) -> Array:
    """The picture differentiated towards a tilt: the paper's filter, for looking at."""
    x, y = gradient(grey)
    return np.asarray(x * np.cos(np.radians(tilt)) + y * np.sin(np.radians(tilt)), np.float32)


def bank_variances(image: Array) -> Array:
    """The 15 variances with no derivative taken."""
    power = spectrum.power(image)
    return np.asarray(_weights((len(power), len(power)))[0] @ power.ravel())


def variances(grey: Array, tilts: Array, periodic: bool = False) -> Array:
    """The bank's variances after a derivative along each tilt: (tilts, 15).

    A variance is quadratic in the derivative's direction, so three moments of one spectrum give them all.
    """
    power = spectrum.power(grey, periodic)
    gains, products = _weights(grey.shape if periodic else (len(power), len(power)))
    moments = [gains @ (product * power.ravel()) for product in products]
    cos, sin = np.cos(np.radians(tilts)), np.sin(np.radians(tilts))
    return np.asarray(np.stack([cos * cos, cos * sin, sin * sin], axis=1) @ moments, np.float32)


def known_light_distance(a: Array, light_a: Light, b: Array, light_b: Light) -> float:
    """The Euclidean distance of the unnormalised features of two grey pictures in linear light.

    Lamp strength and albedo are unknown, so each picture is scaled to the mean that its slant predicts.
    """
    features = [
        variances(grey * (own.vector[2] / grey.mean()), np.array([other.tilt]))[0]
        * np.sin(np.radians(other.slant)) ** 2
        for grey, own, other in ((a, light_a, light_b), (b, light_b, light_a))
    ]
    return float(np.linalg.norm(features[0] - features[1]))


class Reciprocal(Method):
    name, version, size, most_vectors = "reciprocal", "1", 15, 1024
    vectors_per_view = len(TILTS)
    kinds = frozenset({Kind.PHOTO, Kind.RELIT})

    def describe(self, view: View) -> Description:
        # An exemplar's vector wins when its derivative lies along the query's light.
        return Description(unit(variances(view.grey, TILTS)), TILTS)
