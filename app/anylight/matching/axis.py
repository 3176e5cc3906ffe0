"""The light's axis from one picture alone.

Shading is a derivative along the light, so the spectrum has a notch across it. A small perceptron scores each of 24
axes from the spectrum turned to that axis, and the network's own guess is added. The side is not claimed: the
network's guess at it is hardly better than a coin.
"""

import cmath
import math
from collections.abc import Mapping

import numpy as np

from anylight import fitted
from anylight.arrays import Array
from anylight.matching.estimate import Estimate
from anylight.methods.spectrum import DIRECTIONS

AXES = np.arange(DIRECTIONS) * 180 / DIRECTIONS
NETWORK_WEIGHT = 0.6  # under 1, since both read the same picture
_TURNED = (np.arange(DIRECTIONS)[:, None] + np.arange(DIRECTIONS)) % DIRECTIONS
_BESIDE = _TURNED[:, [-1, 0, 1]]  # each axis and its two neighbours
_PHASES = np.exp(2j * np.radians(AXES))


def inputs(features: Array) -> Array:
    """From log-polar spectra, (pictures, rings, DIRECTIONS), to the perceptron's inputs, (pictures, axes, inputs)."""
    level = features.sum(axis=2, keepdims=True) / DIRECTIONS
    turned = (features - level).take(_TURNED, axis=2).transpose(0, 2, 1, 3).reshape(len(features), DIRECTIONS, -1)
    levels = (level.transpose(0, 2, 1) / 3).repeat(DIRECTIONS, axis=1)
    return np.concatenate([turned, levels], 2, dtype=np.float32)


def log_odds(values: Array, weights: Mapping[str, Array]) -> Array:
    """Of each axis, from `inputs`. It works on torch's tensors too, for training."""
    first = (values @ weights["w1"] + weights["b1"]).clip(min=0)
    odds: Array = (first @ weights["w2"] + weights["b2"]).clip(min=0) @ weights["w3"]
    return odds


def estimate(features: Array) -> Estimate:
    """The axis, and as confidence the chance that it is right to 15°, scaled so that a blind guess has 0."""
    odds = log_odds(inputs(features[None, :-1])[0], fitted.load("tilt")) + NETWORK_WEIGHT * features[-1]
    chances = np.exp(odds - odds.max())
    chances /= chances.sum()

    def near(tilt: float, reach: float) -> Array:
        return np.asarray(
            np.interp(abs((AXES - (tilt - 90)) % 180 - 90), (reach - 3.75, reach + 3.75), (1, 0)) * chances
        )

    tilt = AXES[chances[_BESIDE].sum(axis=1).argmax()]
    for _ in range(2):
        tilt = math.degrees(cmath.phase(near(tilt, 30) @ _PHASES)) / 2 % 180
    confidence = max(0.0, (float(near(tilt, 15).sum()) - 1 / 6) * 6 / 5)
    return Estimate(float(tilt) if confidence > 0.05 else None, confidence)
