"""Whether a set's lights and pictures can be used at all."""

from collections.abc import Sequence

import numpy as np

from anylight.arrays import Array
from anylight.errors import InvalidInputError
from anylight.surface.lights import Light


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
