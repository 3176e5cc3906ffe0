"""Height maps, (rows, columns) in pixels: from normals, and without their overall shape."""

import numpy as np
import scipy

from anylight.arrays import Array


def integrate(normals: Array, level: bool = False) -> Array:
    """The heights whose slopes are nearest those of `normals`, (rows, columns, 3): Poisson's equation by DCT.

    With `level`, the sample is taken to be flat as a whole, and any lean or bowl for the lamps' doing: an error of
    a thousandth in a lamp's strength is a slope that adds up to a dome over thousands of pixels.
    """
    divergence = np.zeros(normals.shape[:2], np.float32)
    # Rows run down and y runs up, so the height rises down the rows where the normal leans up.
    for total, turned, axis, sign in ((divergence, normals, 1, 1), (divergence.T, normals.swapaxes(0, 1), 0, -1)):
        slopes = turned[..., axis] / turned[..., 2]
        slopes = without_form(slopes, degree=1) if level else slopes
        slopes *= sign / 2
        for half in (slopes[1:], slopes[:-1]):  # the step between two pixels is the mean of their slopes
            total[:-1] += half
            total[1:] -= half
    spectrum = scipy.fft.dctn(divergence, overwrite_x=True)
    rows, columns = ((2 * np.cos(np.pi * np.arange(n) / n) - 2).astype(np.float32) for n in normals.shape[:2])
    eigenvalues = rows[:, None] + columns
    eigenvalues[0, 0] = np.inf
    spectrum /= eigenvalues
    height = np.asarray(scipy.fft.idctn(spectrum, overwrite_x=True))
    return without_form(height, degree=2) if level else height


def without_form(height: Array, degree: int) -> Array:
    """The heights less their least-squares polynomial: a plane for `degree` 1, a bowl or saddle too for 2."""
    height = np.asarray(height, np.float32)
    down, right = (
        np.linalg.qr(np.vander(np.linspace(-1, 1, n), degree + 1, increasing=True))[0].astype(np.float32)
        for n in height.shape
    )
    # Products of polynomials that are orthonormal along each axis are orthonormal over the map.
    weights = down.T @ height @ right
    weights[np.indices(weights.shape).sum(axis=0) > degree] = 0
    form = down @ weights @ right.T
    return np.asarray(np.subtract(height, form, out=form))
