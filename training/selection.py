"""The co-occurrence features that the service uses, chosen as the paper chooses them."""

from argparse import Namespace
from functools import partial
from pathlib import Path

import numpy as np

from anylight.arrays import Array
from anylight.evaluation.selection import QUERY_LIGHTS, RIG, crop_features, select, virtual_features
from anylight.imaging.colour import to_linear
from anylight.surface.camera import studio
from anylight.surface.stereo import recover
from common import in_parallel, ship
from materials import material

MATERIALS = 60


def _features(scans: list[Path], number: int) -> tuple[Array, Array]:
    surface, rng = material(number, scans).surface, np.random.default_rng([number, 3])
    recovery = recover(np.stack([to_linear(studio(surface, light, rng)) for light in RIG]), RIG)
    pictures = [studio(surface, light, rng) for light in QUERY_LIGHTS]
    return virtual_features(recovery.surface, recovery.reliable), crop_features(pictures)


def fit_selection(options: Namespace) -> None:
    ship("cooccurrence", select(in_parallel(partial(_features, options.scans), range(MATERIALS), "selecting")))
