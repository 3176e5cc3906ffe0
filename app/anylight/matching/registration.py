"""Find where in a captured patch a query lies, whatever its light."""

from typing import NamedTuple

import numpy as np
import scipy

from anylight.arrays import Array
from anylight.imaging.filters import local_mean

CLEAR_PEAK = 2.0  # unrelated pictures stay under 1.5
CHANCE_AGREEMENT = 0.1
TILE = 12  # pixels


class Place(NamedTuple):
    top: int
    left: int
    peak_ratio: float  # the best place's fit over the best fit elsewhere
    light_peak_ratio: float  # the same, not counting places that would give the same light, as a pattern's repeats do
    agreement: float = 0  # the correlation with the fitted mix that most tiles reach; a few shared specks leave it at 0

    @property
    def log_odds(self) -> float:
        """That the query lies here, from 0 to 10: the place must stand out, and fit all over the query."""
        peak, spread = (self.peak_ratio - CLEAR_PEAK) / 1.5, (self.agreement - CHANCE_AGREEMENT) / 0.15
        return 10 * max(0.0, min(peak, spread, 1.0))


def _agreement(a: Array, b: Array) -> float:
    rows, columns = (extent // TILE for extent in a.shape)
    ab, aa, bb = (
        product[: rows * TILE, : columns * TILE].reshape(rows, TILE, columns, TILE).sum(axis=(1, 3))
        for product in (a * b, a * a, b * b)
    )
    return float(np.quantile(ab / np.sqrt(aa * bb + 1e-20), 0.4))


def detail(planes: Array) -> Array:
    """(planes, rows, columns) without slow changes, and at one strength everywhere, so no edge outvotes the rest."""
    fine = np.stack([scipy.ndimage.gaussian_filter(plane, 0.6) - local_mean(plane, 3) for plane in planes])
    energy = local_mean((fine**2).sum(axis=0), 6)
    return np.asarray(fine / np.sqrt(energy + 0.1 * energy.mean() + 1e-20))


class Finder:
    """Searches `basis`, (planes, rows, columns), for the shift at which a mix of its planes is the query."""

    def __init__(self, basis: Array) -> None:
        self.shape = basis.shape[1:]
        self.padded = tuple(scipy.fft.next_fast_len(extent, True) for extent in self.shape)
        fine = detail(basis).reshape(len(basis), -1)
        # With uncorrelated planes, a least-squares fit's worth is the sum of the squared correlations.
        strengths, axes = np.linalg.eigh(fine @ fine.T)
        axes = (axes / np.sqrt(strengths + 0.02 * strengths.sum() + 1e-20))[:, -3:]  # paint and two slopes
        self.planes = (axes.T @ fine).reshape(-1, *self.shape)
        self.spectra = scipy.fft.rfft2(self.planes, self.padded)

    def find(self, query: Array) -> Place:
        room = [extent - own + 1 for extent, own in zip(self.shape, query.shape, strict=True)]
        if min(room) < 1 or min(query.shape) < 24:
            return Place(0, 0, 0, 0)
        fine = detail(query[None])[0]
        spectrum = np.conj(scipy.fft.rfft2(fine, self.padded))
        mixes = scipy.fft.irfft2(self.spectra * spectrum, self.padded)
        fit = (mixes**2).sum(axis=0)
        top, left = map(int, np.unravel_index(np.argmax(fit[: room[0], : room[1]]), room))
        best = fit[top, left]
        # Shifts that wrap round are no answers, but they show what chance gives.
        fit[np.ix_(*((at + np.arange(-6, 7)) % n for at, n in zip((top, left), fit.shape, strict=True)))] = 0
        unlike = np.tensordot(mixes[:, top, left], mixes, 1) < 0.95 * np.sqrt(best * fit)
        peak, light_peak = (float(best / (rivals.max() + 1e-20)) for rivals in (fit, fit * unlike))
        if light_peak < CLEAR_PEAK:
            return Place(top, left, peak, light_peak)
        there = self.planes[:, top : top + fine.shape[0], left : left + fine.shape[1]]
        return Place(top, left, peak, light_peak, _agreement(fine, np.tensordot(mixes[:, top, left], there, 1)))
