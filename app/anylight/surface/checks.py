"""Whether a set's lights can be right."""

from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np
from scipy import ndimage

from anylight.arrays import Array
from anylight.errors import InvalidInputError
from anylight.surface.lights import Light, gradient


def check_lights(lights: Sequence[Light]) -> None:
    for number, light in enumerate(lights, 1):
        if not 0 <= light.slant < 90:
            raise InvalidInputError(
                f"Light {number} has slant {light.slant:g}°, at or below the horizon. "
                "Slant is the angle from the camera axis: from 0 to under 90."
            )
    spread = np.linalg.svd([light.vector for light in lights], compute_uv=False)
    if spread[2] < 0.02 * spread[0]:
        raise InvalidInputError(
            "The lights are coplanar, or nearly so, and cannot show slopes in every direction. "
            "Spread them round the sample, and give angles in degrees."
        )


def repeated(grey: Array, lights: Sequence[Light]) -> tuple[int, int] | None:
    """Two of (images, rows, columns) that are one picture, perhaps saved in two formats."""
    flat = (grey / (grey.mean(axis=(1, 2), keepdims=True) + 1e-9)).reshape(len(grey), -1).astype(float)
    flat -= flat.mean(axis=0)
    gram = flat @ flat.T
    gaps = np.diag(gram)[:, None] + np.diag(gram) - 2 * gram + np.diag(np.full(len(gram), np.inf))
    a, b = divmod(int(np.argmin(gaps)), len(gaps))
    # Two lamps can shade straight ribs alike, but then the lights still explain the pictures.
    steep = np.array([light.vector / light.vector[2] for light in lights])
    unexplained = 1 - np.trace(steep @ np.linalg.pinv(steep) @ gram) / (np.trace(gram) + 1e-12)
    alike = len(grey) <= 8 and gaps[a, b] < 0.015 * np.median(gaps) and unexplained > 0.15
    return (a, b) if alike or gaps[a, b] <= 1e-6 else None


def _alternatives(lights: Sequence[Light]) -> Iterator[list[Light]]:
    if len(lights) <= 5:
        yield from map(list, permutations(lights))
    for axis in (0, 180, 90):
        yield [Light((axis - tilt) % 360, slant) for tilt, slant in lights]
    yield [Light((tilt + 90) % 360, slant) for tilt, slant in lights]


def better_lights(grey: Array, lights: Sequence[Light]) -> tuple[float, list[Light] | None]:
    """The slopes' integrability (1 for a true surface, 0.5 for noise), and lights that clearly raise it.

    `grey` is (images, rows, columns) in linear light. True slopes have no curl. A half turn of all
    lights, or a mirror on a straight weave, has none either and so cannot be seen.
    """
    even = grey / (ndimage.uniform_filter(grey, (1, 41, 41)) + 0.05 * grey.mean(axis=(1, 2), keepdims=True))
    shading = ndimage.gaussian_filter(even / (even.mean(axis=0) + 0.05), (0, 1, 1))
    along_x, along_y = np.stack([gradient(image) for image in shading], axis=1).reshape(2, len(grey), -1)
    # Curl and divergence are linear in the images' derivatives, so one covariance serves every trial.
    derivatives = np.concatenate([along_x, along_y])
    derivatives /= np.sqrt((squares := (derivatives**2).sum(axis=0)) + squares.mean() + 1e-20)
    covariance = derivatives @ derivatives.T

    def curl_share(trial: Sequence[Light]) -> float:
        vectors = np.array([light.vector for light in trial])
        p, q, _ = np.linalg.pinv(vectors) * vectors[:, 2]
        curl, divergence = (v @ covariance @ v for v in (np.r_[-q, p], np.r_[p, q]))
        return float(curl / (curl + divergence + 1e-20))

    given = curl_share(lights)
    trials = [(curl_share(trial), trial) for trial in _alternatives(lights)]
    least = min(share for share, _ in trials)
    if given < 0.15 or least > 0.5 * given:
        return 1 - given, None
    # Of two answers that differ by a half turn, the one that moves fewer lamps is likelier.
    near = [trial for share, trial in trials if share <= 1.15 * least + 0.005]
    return 1 - given, min(near, key=lambda trial: sum(a != b for a, b in zip(trial, lights, strict=True)))
