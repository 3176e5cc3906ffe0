"""The perceptron that scores the light's axes, fitted on the network's kind of renders and on the `train` scans."""

from argparse import Namespace
from functools import partial
from pathlib import Path

import numpy as np

from anylight.arrays import Array
from anylight.imaging.colour import to_grey
from anylight.matching import axis
from anylight.methods.spectrum import DIRECTIONS, log_polar
from anylight.surface.camera import photograph, studio
from anylight.surface.lights import Light
from anylight.surface.render import Surface
from common import in_parallel, kept, ship
from materials import material
from projection import renders

SCANNED = 1400  # variations of the scans, with four pictures of each
EPOCHS, BATCH, HIDDEN = 10, 64, (96, 48)


def _of_render(levels: Array) -> Array:
    return log_polar(levels / np.float32(255))


def _of_scan(scans: list[Path], number: int) -> list[tuple[Array, float]]:
    """Photographs in which paint may outweigh relief, so that grain and print are not taken for light.

    Every eighth surface is a flat print, and lights reach the camera's axis: there the answer must be unsure.
    """
    rng, scan, found = np.random.default_rng([number, 5]), material(3 * number, scans).surface, []
    albedo = np.minimum(scan.albedo * (scan.albedo / scan.albedo.mean(axis=(0, 1))) ** rng.uniform(0, 1), 1)
    surface = Surface.from_height(scan.height * (rng.uniform(0.4, 1) if number % 8 else 0), albedo)
    for size in (128, 160, 176, 192):
        light, turn = Light(rng.uniform(0, 360), 79 * rng.random() ** 0.7), rng.uniform(0, 360) * rng.integers(2)
        pixels = (
            studio(surface[:size, :size], light, rng)
            if size == 192
            else photograph(surface, light, rng, size, turn=turn)
        )
        found.append((log_polar(to_grey(pixels.astype(np.float32))), light.tilt))
    return found


def fit_tilt(options: Namespace) -> None:
    import torch

    def measure() -> tuple[Array, Array]:
        pictures, tilts = renders(options)
        scanned = [
            each for some in in_parallel(partial(_of_scan, options.scans), range(SCANNED), "scans") for each in some
        ]
        features = [*in_parallel(_of_render, pictures, "renders"), *(each[0] for each in scanned)]
        return np.array(features), np.r_[tilts, [each[1] for each in scanned]]

    features, tilts = kept(options.work / "tilt.pickle", measure)
    features, tilts = np.r_[features, features[..., -np.arange(DIRECTIONS)]], np.r_[tilts, -tilts]  # and mirrored
    bells = np.exp(-(((axis.AXES - tilts[:, None] + 90) % 180 - 90) ** 2) / (2 * 4**2))
    targets, rng = torch.tensor(bells / bells.sum(axis=1, keepdims=True)).float(), np.random.default_rng(0)
    torch.manual_seed(0)
    shapes = {"w1": (axis.inputs(features[:1]).shape[2], HIDDEN[0]), "w2": HIDDEN, "w3": HIDDEN[1:]}
    weights = {name: torch.randn(shape) / shape[0] ** 0.5 for name, shape in shapes.items()}
    weights |= {"b1": torch.zeros(HIDDEN[0]), "b2": torch.zeros(HIDDEN[1])}
    optimiser = torch.optim.AdamW([each.requires_grad_() for each in weights.values()], weight_decay=0.15)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 2e-3, steps := EPOCHS * len(tilts) // BATCH, pct_start=0.05
    )
    for batch in rng.integers(len(tilts), size=(steps, BATCH)):
        optimiser.zero_grad()
        odds = axis.log_odds(torch.from_numpy(axis.inputs(features[batch])), weights)
        torch.nn.functional.cross_entropy(odds, targets[batch]).backward()
        optimiser.step()
        schedule.step()
    ship("tilt", {name: each.detach().numpy() for name, each in weights.items()})
