"""The light of a query that shows a captured patch.

Shading is linear in the light: if the query is a mix of the set's photographs, its light is that mix of theirs.
"""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from anylight.arrays import Array
from anylight.imaging.filters import local_mean
from anylight.matching.estimate import Estimate
from anylight.surface.lights import Light


def _robust_fit(target: Array, planes: Array) -> tuple[Array, float]:
    """The mix of planes, paying little heed to shadows and highlights, and the mean misfit."""
    step = max(1, round(np.sqrt(target.size / 20_000)))
    target, design = target[::step, ::step].ravel(), planes[:, ::step, ::step].reshape(len(planes), -1)
    weights = np.ones_like(target)
    for _ in range(4):
        gram = ((design * weights) @ design.T).astype(float)
        gram += 1e-5 * (np.trace(gram) + 1e-12) * np.eye(len(gram))
        mix = np.linalg.solve(gram, (design * weights) @ target).astype(np.float32)
        misfit = np.abs(target - mix @ design)
        weights = 1 / (1 + (misfit / (2 * np.median(misfit[::5]) + 1e-9)) ** 2)
    return mix, float(misfit.mean()) + 1e-9


def solve_light(query: Array, photos: Array, lights: Sequence[Light]) -> Estimate:
    """From registered grey pictures in linear light."""
    stack = np.concatenate([query[None], photos])
    stack = np.log(stack / (stack.mean(axis=(1, 2), keepdims=True) + 1e-9) + 0.1)
    broad = np.stack([local_mean(plane, 8) for plane in stack])
    fine = ndimage.gaussian_filter(stack, (0, 0.7, 0.7)) - broad
    broad -= broad.mean(axis=(1, 2), keepdims=True)
    # What all lights show is paint. Its gradient soaks up a shift of part of a pixel, which looks like shading.
    paint = fine[1:].mean(axis=0)
    shift = np.array(np.gradient(paint))
    mix, misfit = _robust_fit(fine[0], np.concatenate([fine[1:], shift]))
    unlit_misfit = _robust_fit(fine[0], np.concatenate([paint[None], shift]))[1]

    vectors = np.array([light.vector for light in lights])
    across, steep = vectors[:, :2], vectors[:, :2] / vectors[:, 2:]
    shares = mix[: len(photos)] - mix[: len(photos)].mean() + 1 / len(photos)
    # A picture over its mean is linear in the slant's tangent, but shadows level that off towards its sine.
    direction = shares @ (across + steep) / 2 + 0.2 * _robust_fit(broad[0], broad[1:])[0] @ across
    length = float(np.hypot(*shares @ steep))
    gain = max(0.0, unlit_misfit / misfit - 1)
    return Estimate(
        tilt=float(np.degrees(np.arctan2(direction[1], direction[0])) % 360),
        confidence=(gain / (gain + 0.03) * min(1, length / 0.3)) ** 0.7,
        period=360,
        slant=float(np.degrees(np.arctan(length))),
    )
