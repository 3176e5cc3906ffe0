"""What the default method adds to the network, fitted on the network's own kind of renders.

That is discriminants of the spectrum and of single cells, the main axes of the network's vectors, and the cohort.
"""

from argparse import Namespace

import numpy as np
from scipy import linalg

from anylight.arrays import Array
from anylight.methods import spectrum
from anylight.methods.invariant import Invariant, texture_vectors
from anylight.methods.network import Network
from common import amend, kept, ship

MATERIALS, PATTERNS, COHORT = 3200, 400, 1500
SPECTRUM_AXES, CELL_AXES = 40, 16
CELL_FEATURES = 256  # those of the early layers, which see little beyond their cell
FLOOR = 0.3  # see `Calibration.floor`


def renders(options: Namespace) -> tuple[Array, Array]:
    """Two photographs of each material in turn, uint8 (2 * MATERIALS, rows, columns), and their tilts in degrees."""

    def render() -> tuple[Array, Array]:
        import torch

        from network import patterns, scans
        from network.photographs import Photographer

        torch.manual_seed(0)
        photographer = Photographer(patterns.generate(PATTERNS), scans.read(options.surfaces), 0.25)
        pairs = [photographer.pairs(16) for _ in range(MATERIALS // 16)]
        grey, tilts = (torch.cat([getattr(each, name) for each in pairs]).flatten(0, 1) for name in ("grey", "tilt"))
        return grey.numpy(), tilts.rad2deg().numpy()

    return kept(options.work / "renders.pickle", render)


def discriminants(values: Array, noise: Array, outputs: int, shrink: float) -> Array:
    """The directions in which `values` vary most against `noise`, which then has unit variance: (features, outputs)."""
    spread = (values.std(axis=0) + values.std(axis=0).mean()) / 2
    total, within = (np.cov((each / spread).T) for each in (values, noise))
    within += shrink * np.trace(within) / len(within) * np.eye(len(within))
    ratios, axes = linalg.eigh(total, within)
    return (axes * np.sqrt(ratios / (1 + ratios)) / spread[:, None])[:, ::-1][:, :outputs]


def fit_projection(options: Namespace) -> None:
    network, rng = Network(), np.random.default_rng(0)
    means, statistics, cells = [], [], []
    for levels in renders(options)[0]:
        found = network.begin(grey := levels / np.float32(255))()
        means.append(found.means(np.ones((1, *found.weights.shape)))[0])
        statistics.append(spectrum.invariants(spectrum.log_polar(grey)))
        cells.append(rng.choice(found.features.reshape(found.weights.size, -1), 4, replace=False)[:, :CELL_FEATURES])
    vectors = network.head(np.array(means), np.full(len(means), found.weights.size)).vectors
    spectral, local = np.array(statistics), np.sqrt(np.array(cells) + 1e-3)
    within_picture = (local[:, ::2] - local[:, 1::2]).reshape(-1, CELL_FEATURES) / np.sqrt(2)
    projection = {
        "network": linalg.eigh(vectors.T @ vectors)[1][:, ::-1][
            :, : Invariant.size - Invariant.colour_size - SPECTRUM_AXES
        ],
        "spectrum_mean": spectral.mean(axis=0),
        "spectrum": discriminants(spectral, (spectral[::2] - spectral[1::2]) / np.sqrt(2), SPECTRUM_AXES, 0.1),
        "cells": discriminants(local.reshape(-1, CELL_FEATURES), within_picture, CELL_AXES, 0.1),
    }
    ship("projection", projection)
    cohort = texture_vectors(vectors, spectral, projection)[: 2 * COHORT : 2]
    amend("score-invariant", {"vectors": cohort, "floor": np.array(FLOOR)})
