"""The light's axis from one picture alone.

Shading is a derivative along the light, so the spectrum has a notch across it. A small network scores each
of 24 axes from the spectrum turned to that axis; turning the picture thus turns the answer exactly.
"""

from collections.abc import Mapping

import numpy as np

from anylight import fitted
from anylight.arrays import Array
from anylight.matching.estimate import Estimate
from anylight.methods.spectrum import DIRECTIONS, RINGS

AXES = np.arange(DIRECTIONS) * 180 / DIRECTIONS
_TURNED = (np.arange(DIRECTIONS)[:, None] + np.arange(DIRECTIONS)) % DIRECTIONS
_PHASES = np.exp(2j * np.radians(AXES))


def inputs(cues: Array) -> Array:
    """From the `invariant` method's cues to the network's inputs: (pictures, axes, inputs)."""
    polar = cues[:, :-2].reshape(len(cues), RINGS, DIRECTIONS)
    level = polar.mean(axis=2, keepdims=True)
    turned = (polar - level)[:, :, _TURNED].transpose(0, 2, 1, 3).reshape(len(cues), DIRECTIONS, -1)
    guess = (cues[:, -2] + 1j * cues[:, -1])[:, None] / _PHASES
    levels = np.broadcast_to(level.transpose(0, 2, 1) / 3, (len(cues), DIRECTIONS, RINGS))
    return np.concatenate([turned, levels, 3 * guess.real[..., None], 3 * guess.imag[..., None]], 2, dtype=np.float32)


def layers(values: Array, weights: Mapping[str, Array]) -> tuple[Array, Array, Array]:
    """Both hidden layers, and each axis's probability."""
    first = np.maximum(values.reshape(-1, values.shape[-1]) @ weights["w1"] + weights["b1"], 0)
    second = np.maximum(first @ weights["w2"] + weights["b2"], 0)
    scores = (second @ weights["w3"]).reshape(-1, DIRECTIONS)
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return first, second, odds / odds.sum(axis=1, keepdims=True)


def from_chances(chances: Array) -> Estimate:
    """The axis, and as confidence the chance that it is right to 15°, scaled so that a blind guess has 0."""
    tilt = AXES[np.argmax(np.roll(chances, 1) + chances + np.roll(chances, -1))]
    for reach in (30, 30, 15):
        near = np.clip((reach - np.abs((AXES - tilt + 90) % 180 - 90)) / 7.5 + 0.5, 0, 1) * chances
        tilt = np.degrees(np.angle(near @ _PHASES)) / 2 % 180 if reach == 30 else tilt
    confidence = max(0.0, (float(near.sum()) - 1 / 6) * 6 / 5)
    return Estimate(float(tilt) if confidence > 0.08 else None, confidence)


def estimate(cues: Array) -> Estimate:
    return from_chances(layers(inputs(cues[None]), fitted.load("tilt"))[2][0])
