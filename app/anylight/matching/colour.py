"""Colour as evidence. Arguments are `imaging.signature`s: one of a query, (8,), and many of views, (views, 8)."""

from typing import NamedTuple

import numpy as np

from anylight.arrays import Array
from anylight.imaging.colour import LUMA, to_linear
from anylight.imaging.signature import CHROMA, LIGHTNESS, OPPONENTS, VARIATION

ALIKE, ANOTHER_COLOUR = 5, 15  # on the scale of `colour_difference`
# The way that chroma moves from a warm lamp to a cold one, and the way across that.
_CAST, _TINT = np.array([[0.98, -0.2], [0.2, 0.98]], np.float32)
# The most that a wrong white balance moves chroma each way: a tungsten bulb, and a cheap fluorescent tube.
_WIDEST_CAST, _WIDEST_TINT = 0.55, 0.3
_BY_WIDEST = np.array([_CAST / _WIDEST_CAST, _TINT / _WIDEST_TINT]).T
_NOISE = 0.0002  # the squared difference of mean chroma that means nothing
_CAST_COST = 1.0  # of assuming a wrong white balance
_TO_XYZ = np.array([[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0178, 0.1095, 0.8728]])  # white at 1, 1, 1
_TO_AB = np.array([[500.0, 0], [-500, 200], [0, -200]])
_FROM_CHROMA = np.linalg.pinv(OPPONENTS)


class ColourWeights(NamedTuple):
    """Fitted by training/evidence.py."""

    mean: float  # how much a difference of mean colour counts
    variation: float  # and one of how colours vary within the picture
    paling: float  # how much paler a colour gets as it gets lighter, through gloss and tone curves


def _chromas(query: Array, views: Array, paling: float) -> tuple[Array, Array]:
    """Both mean chromas as they would be at a lightness halfway between the two."""
    gain = np.exp(paling / 2 * (query[..., LIGHTNESS] - views[:, LIGHTNESS]).clip(-1, 1))[:, None]
    return query[..., CHROMA] * gain, views[:, CHROMA] / gain


def _implausibility(gap: Array) -> Array:
    """The odds against any lamp explaining differences of mean chroma, (views, 2)."""
    return np.asarray(np.vecdot(shares := gap @ _BY_WIDEST, shares) ** 4)


def colour_cost(query: Array, views: Array, weights: ColourWeights) -> Array:
    """The log of the factor by which colour lengthens each distance: 0 for the same colour, NaN if either is grey."""
    a, b = _chromas(query, views, weights.paling)
    gap, own = a - b, (a + b) / 2
    # Gloss and exposure change saturation but not hue, so a difference along the colour itself counts less.
    # They change lightness too: at one lightness, the paler is likelier another dye.
    lighter = (query[..., LIGHTNESS] - views[:, LIGHTNESS]) ** 2
    norm = (np.vecdot(own, own) + 0.015) * (1 + 0.2 / (1 + 100 * lighter))
    paler, own_cast = np.vecdot(gap, own), own @ _CAST
    hue = np.vecdot(gap, gap) - paler**2 / norm + 0.002 * lighter
    balanced = hue - (gap @ _CAST - paler * own_cast / norm) ** 2 / (1.03 - own_cast**2 / norm)
    plain, recast = (np.log1p(np.maximum(each, 0) / _NOISE) for each in (hue, balanced))
    a, b = query[..., VARIATION], views[:, VARIATION]
    variation = ((a - b) ** 2).sum(axis=1) / ((a * a + b * b).sum(axis=1) + 0.0002)
    # The last term is nothing until no lamp could explain the difference, and then lets any plausible class go ahead.
    mean = np.minimum(plain, recast + _CAST_COST) + 3 * np.log1p(_implausibility(gap) / 300)
    return np.asarray(weights.mean * mean + weights.variation * np.log1p(variation / 0.1))


def plausibility(query: Array, views: Array) -> Array:
    """From 1 where a lamp could explain the difference of mean colour, or either is grey, to 0 where none could."""
    a, b = _chromas(query, views, 0.5)
    return np.asarray(1 / (1 + np.fmax(_implausibility(a - b), 0)))


def colour_difference(query: Array, views: Array) -> Array:
    """The distance in CIELAB's a*b* plane between mean colours that are brought to one lightness; NaN if grey."""
    pairs = np.array([np.broadcast_to(query, views.shape), views])
    rgb = np.exp(pairs[..., CHROMA] @ _FROM_CHROMA.T)
    rgb *= (np.exp((query[LIGHTNESS] + views[:, LIGHTNESS]) / 2) / (rgb @ LUMA))[..., None]
    xyz = to_linear(rgb) @ _TO_XYZ.T
    own, others = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 4 / 29) @ _TO_AB
    return np.asarray(np.hypot(*(own - others).T))


def same_colour(query: Array, views: Array) -> Array:
    """Where a shop would not call it another colour. False if either is grey."""
    apart = np.abs(query[LIGHTNESS] - views[:, LIGHTNESS])
    return np.asarray((colour_difference(query, views) < ALIKE / 2) & (apart < 0.25))
