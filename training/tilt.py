"""The small network that scores the light's axes."""

from argparse import Namespace
from functools import partial
from pathlib import Path

import numpy as np

from anylight import fitted
from anylight.arrays import Array
from anylight.matching import blind
from anylight.methods.spectrum import DIRECTIONS, RINGS
from anylight.surface.camera import photograph
from anylight.surface.lights import Light, angle_between
from anylight.surface.render import Surface
from common import Adam, in_parallel, kept, ship
from materials import material
from projection import measure, measured

PAINTED = 2000
EPOCHS, BATCH, HIDDEN, HELD_OUT = 14, 64, (96, 48), 900


def _painted(scans: list[Path], model: Path | None, number: int) -> tuple[Array, Array, Array]:
    """Photographs in which paint may outweigh relief, so that grain and print are not taken for light.

    Every fifth surface is a flat print, and lights reach the camera's axis: there the answer must be unsure.
    """
    rng = np.random.default_rng([number, 5])
    paint = material(3 * number, scans).surface
    relief = paint if number % 2 else material(3 * number + rng.integers(1, 6), scans).surface
    side = min(len(paint.height), len(relief.height))
    albedo = np.minimum(paint.albedo * (paint.albedo / paint.albedo.mean(axis=(0, 1))) ** rng.uniform(0, 1), 1)
    surface = Surface.from_height(
        relief.height[:side, :side] * (rng.uniform(0.3, 1) if number % 5 else 0), albedo[:side, :side]
    )
    rows = []
    for size in (128, 144, 144, 176):
        light = Light(rng.uniform(0, 360), rng.uniform(0, 79))
        turn = rng.uniform(0, 360) if rng.random() < 0.5 else 90 * rng.integers(4)
        pixels = photograph(surface, light, rng, size, turn=turn, zoom=rng.uniform(0.8, 1.2))
        rows.append((*measure(model, pixels * 255), np.array([light])))
    return tuple(np.concatenate(part) for part in zip(*rows, strict=True))


def _mirrored(cues: Array) -> Array:
    polar = cues[:, :-2].reshape(-1, RINGS, DIRECTIONS)[..., -np.arange(DIRECTIONS)]
    return np.hstack([polar.reshape(len(cues), -1), cues[:, -2:] * np.float32([1, -1])])


def _gradients(weights: dict[str, Array], cues: Array, tilts: Array) -> dict[str, Array]:
    """Of the cross-entropy with a narrow bell round the true axis."""
    values = blind.inputs(cues)
    first, second, chances = blind.layers(values, weights)
    target = np.exp(-(((blind.AXES - tilts[:, None] + 90) % 180 - 90) ** 2) / (2 * 4.5**2))
    error = ((chances - target / target.sum(axis=1, keepdims=True)).ravel() / len(cues)).astype(np.float32)
    at_second = np.outer(error, weights["w3"]) * (second > 0)
    at_first = at_second @ weights["w2"].T * (first > 0)
    return {
        "w1": values.reshape(len(first), -1).T @ at_first,
        "b1": at_first.sum(axis=0),
        "w2": first.T @ at_second,
        "b2": at_second.sum(axis=0),
        "w3": error @ second,
    }


def fit_tilt(options: Namespace) -> None:
    work = partial(_painted, options.scans, options.model)
    painted = kept(options.work / "painted.pickle", lambda: in_parallel(work, range(PAINTED), "painting"))
    features, polar, lights = (np.concatenate(parts) for parts in zip(measured(options), *painted, strict=True))
    projection, rng = fitted.load("projection"), np.random.default_rng(0)
    guess = (features - projection["shape_mean"]) @ projection["shape"][:, -2:]
    measured_cues = np.hstack([np.log(polar).reshape(len(polar), -1), guess])
    cues = np.vstack([measured_cues[HELD_OUT:], _mirrored(measured_cues[HELD_OUT:])])
    tilts = np.concatenate([lights[HELD_OUT:, 0], -lights[HELD_OUT:, 0]])

    shapes = {"w1": (blind.inputs(cues[:1]).shape[2], HIDDEN[0]), "w2": HIDDEN, "w3": HIDDEN[1:]}
    weights = {name: rng.standard_normal(shape, np.float32) / shape[0] ** 0.5 for name, shape in shapes.items()}
    weights |= {"b1": np.zeros(HIDDEN[0], np.float32), "b2": np.zeros(HIDDEN[1], np.float32)}
    optimiser, steps = Adam(weights), EPOCHS * len(cues) // BATCH
    for step in range(steps):
        batch = rng.integers(len(cues), size=BATCH)
        optimiser.step(_gradients(weights, cues[batch], tilts[batch]), 2e-3 * min(step / 200, 1 - step / steps), 0.15)
    ship("tilt", weights)

    found = [blind.estimate(cue).tilt for cue in measured_cues[:HELD_OUT]]
    errors = [90 if t is None else angle_between(t, true, 180) for t, true in zip(found, lights[:, 0], strict=False)]
    print(f"tilt: median error {np.median(errors):.1f}° on held-out renders")
