"""Areal roughness parameters, as ISO 25178-2 defines them."""

import math
from typing import NamedTuple

import numpy as np
import scipy

from anylight.arrays import Array
from anylight.errors import InvalidInputError
from anylight.surface.heights import without_form


class Roughness(NamedTuple):
    sa: float  # mean absolute height
    sq: float  # root mean square height
    ssk: float  # skewness: positive for peaks on a plain, negative for pits in one
    sku: float  # kurtosis: 3 for Gaussian heights
    cutoff: float  # the wavelength that the filter halves; longer ones count as waviness


def roughness(height: Array, pixel_size: float = 1.0, cutoff: float | None = None) -> Roughness:
    """Measure a height map, after levelling it and removing its waviness with the Gaussian filter of ISO 16610-61.

    `height` is (rows, columns), in pixels. `cutoff` and the lengths returned are in the unit of `pixel_size`, which
    is the width of one pixel of the map. The default cut-off is the map's short side.
    """
    cutoff = pixel_size * min(height.shape) if cutoff is None else cutoff
    if not 2 * pixel_size <= cutoff < math.inf:
        raise InvalidInputError(f"The cut-off must be two pixels of the map or more: at least {2 * pixel_size:g}.")
    # A cosine transform mirrors the map at its edges.
    spectrum = scipy.fft.dctn(without_form(height, degree=1), overwrite_x=True)
    down, right = (
        np.exp2(-((np.arange(n) / (2 * n) * cutoff / pixel_size) ** 2)).astype(np.float32) for n in height.shape
    )
    spectrum *= 1 - down[:, None] * right
    rough = scipy.fft.idctn(spectrum, overwrite_x=True)
    sa, squares = float(np.abs(rough).mean(dtype=float)), rough * rough
    if not (sq := math.sqrt(squares.mean(dtype=float))):
        return Roughness(0, 0, 0, 0, cutoff)
    ssk, sku = (float((squares * factor).mean(dtype=float)) / sq**n for n, factor in ((3, rough), (4, squares)))
    return Roughness(sa * pixel_size, sq * pixel_size, ssk, sku, cutoff)
