"""Whether a set's files hold sRGB or linear values: the wrong curve bends the shading, and so fits worse."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import scipy

from anylight.arrays import Array
from anylight.imaging.colour import to_linear
from anylight.surface.lights import Light
from anylight.surface.stereo import relative_misfit

Finding = Literal["srgb", "linear", "probably linear", "unknown"]
MOST_IMAGES = 8


def encoding_of(stored: Array, lights: Sequence[Light]) -> Finding:
    """Judge the curve of `stored`: (images, rows, columns), grey, from 0 to 1, as the files hold them.

    Gloss bends shading just as linear values do when they are read as sRGB. So a better fit alone is only a hint:
    to be sure, the fit must be far better, or close and better than that of a flatter curve too.
    """
    # Grazing lamps show mostly shadows.
    usable = np.argsort([light.slant for light in lights])[: max(MOST_IMAGES, len(lights) * 2 // 3)]
    chosen = usable[:: -(-len(usable) // MOST_IMAGES)]
    if len(chosen) < 4:  # any curve fits three
        return "unknown"
    stored, lights = stored[chosen], [lights[n] for n in chosen]

    def misfit(grey: Array, glossy: bool = False) -> float:
        return relative_misfit(scipy.ndimage.gaussian_filter(grey, (0, 0.7, 0.7)), lights, glossy)

    linear, srgb = misfit(stored), misfit(to_linear(stored))
    if linear > 2 * srgb:
        return "srgb"
    if linear > 0.9 * srgb or linear > 0.15 or (ratio := linear / min(srgb, misfit(to_linear(stored), True))) > 0.9:
        return "unknown"
    flatter = linear / misfit(stored**0.6)
    if ratio < 0.35 or (ratio < 0.75 and flatter < 0.9 and linear < 0.05):
        return "linear"
    return "probably linear" if ratio < 0.75 or flatter < 1 else "unknown"
