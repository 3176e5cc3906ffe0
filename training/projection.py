"""The network's 8-bit ranges, and the discriminants that remove the light."""

from argparse import Namespace
from functools import cache, partial
from pathlib import Path

import numpy as np
import onnxruntime
from scipy import linalg, special

from anylight import fitted
from anylight.arrays import Array
from anylight.catalogue.scoring import squared_distances
from anylight.imaging.box import WHOLE
from anylight.imaging.colour import to_grey, to_image
from anylight.imaging.filters import normalise_illumination
from anylight.methods import graph, weights
from anylight.methods.invariant import discriminants, polar_spectrum, spectral_features
from anylight.methods.network import Network, to_levels
from common import Adam, in_parallel, kept, ship
from materials import material

MATERIALS = 3000
SHAPE, SPECTRUM = 320, 96  # discriminants of each block
STEPS, BATCH = 300, 512
SIZES = (128, 144, 160, 176, 192, 208)  # one photograph of each, so that size is a nuisance too


def _shoot(scans: list[Path], number: int) -> list[tuple[Array, tuple[float, float]]]:
    source, rng = material(number, scans), np.random.default_rng([number, 2])
    shots = [source.shoot(rng, size) for size in SIZES]
    return [(np.asarray(to_image(pixels)), (light.tilt, light.slant)) for pixels, light in shots]


def renders(options: Namespace) -> list[tuple[Array, tuple[float, float]]]:
    work = partial(_shoot, options.scans)
    groups = kept(options.work / "renders.pickle", lambda: in_parallel(work, range(MATERIALS), "rendering"))
    return [shot for group in groups for shot in group]


def fit_ranges(options: Namespace) -> None:
    session = onnxruntime.InferenceSession(graph.float_graph(weights.read(options.model)))
    seen: dict[str, list[Array]] = {output.name: [] for output in session.get_outputs()}
    for pixels, _ in renders(options)[:1200:7]:
        levels = to_levels(normalise_illumination(to_grey(pixels / np.float32(255)))).astype(np.float32)
        tensors = session.run(None, {"grey": (levels[None, None] - graph.GREY_ZERO) / 255})
        for values, tensor in zip(seen.values(), tensors, strict=True):
            values.append(tensor.ravel()[::23].copy())
    ship(
        "ranges", {name: np.percentile(np.concatenate(v), [0.01, 99.99]).astype(np.float32) for name, v in seen.items()}
    )


@cache
def network(model: Path | None) -> Network:
    return Network(model, fitted.load("ranges"))


def measure(model: Path | None, pixels: Array) -> tuple[Array, Array]:
    """An 8-bit picture's network features and polar spectrum."""
    flat = normalise_illumination(to_grey(pixels / np.float32(255)))
    return network(model).features(flat, [WHOLE]), polar_spectrum(flat)


def measured(options: Namespace) -> tuple[Array, Array, Array]:
    """Every render's features, polar spectrum, and light."""

    def make() -> tuple[Array, Array, Array]:
        pictures, lights = zip(*renders(options), strict=True)
        features, polar = zip(*in_parallel(partial(measure, options.model), pictures, "measuring"), strict=True)
        return np.concatenate(features), np.concatenate(polar), np.array(lights)

    return kept(options.work / "measured.pickle", make)


def discriminant(values: Array, outputs: int, shrink: float) -> Array:
    """The directions in which materials differ most, measured against how one material's photographs differ."""
    spread = (values.std(axis=0) + values.std(axis=0).mean()) / 2
    groups = ((values - values.mean(axis=0)) / spread).reshape(-1, len(SIZES), values.shape[1]).astype(float)
    means = groups.mean(axis=1)
    within = (groups - means[:, None]).reshape(values.shape)
    noise = within.T @ within / (len(within) - len(means))
    noise += shrink * np.trace(noise) / len(noise) * np.eye(len(noise))
    last = len(noise) - 1
    ratios, axes = linalg.eigh(means.T @ means / len(means), noise, subset_by_index=(last + 1 - outputs, last))
    return (axes * np.sqrt(ratios / (1 + ratios)) / spread[:, None])[:, ::-1]


def refined(values: Array) -> Array:
    """The last step: a mix down to the vector's size, under which a material's photographs are nearest neighbours.

    It starts from the leading discriminants and trains briefly: longer runs suit renders but not photographs.
    """
    rng, groups = np.random.default_rng(0), values.reshape(-1, len(SIZES), values.shape[1]).astype(np.float32)
    mix = np.eye(values.shape[1], dtype=np.float32)[:, np.r_[:192, SHAPE : SHAPE + 64]]
    optimiser = Adam({"mix": mix})
    for step in range(STEPS):
        chosen, first = rng.permutation(len(groups))[:BATCH], rng.integers(len(SIZES), size=BATCH)
        second = (first + rng.integers(1, len(SIZES), size=BATCH)) % len(SIZES)
        a, b = (groups[chosen, k] + 0.015 * rng.standard_normal((BATCH, len(mix)), np.float32) for k in (first, second))
        u, v = a @ mix, b @ mix
        distances = squared_distances(u, v) + 1e-6
        # The gradient of the cross-entropy of picking one's own pair, with odds that fall as a power of distance.
        odds = -8 * np.log(distances)
        pull = (2 * np.eye(BATCH) - special.softmax(odds, axis=0) - special.softmax(odds, axis=1)) / distances
        gradient = a.T @ (pull.sum(axis=1)[:, None] * u - pull @ v) + b.T @ (pull.sum(axis=0)[:, None] * v - pull.T @ u)
        optimiser.step({"mix": gradient}, 3e-4 * min(1, 2 - 2 * step / STEPS))
    return mix


def fit_projection(options: Namespace) -> None:
    features, polar, lights = measured(options)
    spectral = spectral_features(polar)
    fit = {"shape_mean": features.mean(axis=0), "spectrum_mean": spectral.mean(axis=0)}
    spectrum = discriminant(spectral, SPECTRUM, 0.003)
    projected = spectral @ spectrum
    fit["spectrum"] = spectrum * np.sqrt(0.75 / np.median(((projected[100:] - projected[:-100]) ** 2).sum(axis=1)))

    centred, doubled = (features - fit["shape_mean"]).astype(float), np.radians(2 * lights[:, 0])
    gram = centred.T @ centred
    gram += 0.05 * np.trace(gram) / len(gram) * np.eye(len(gram))
    light = np.linalg.solve(gram, centred.T @ np.stack([np.cos(doubled), np.sin(doubled)], axis=1))
    fit["shape"] = np.hstack([discriminant(features, SHAPE, 0.3), light])
    ship("projection", fit | {"mix": refined(discriminants(features, polar, fit)[0])})
