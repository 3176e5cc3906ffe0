"""The light of a query that shows a captured patch.

Shading is linear in the light: if the query is a mix of the set's photographs, its light is that mix of theirs.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy
from PIL import Image

from anylight.arrays import Array
from anylight.imaging.colour import to_srgb
from anylight.imaging.filters import local_mean
from anylight.matching.estimate import Estimate
from anylight.surface.lights import Light

CELLS = (3, 10, 40)  # pixels: where one band of detail ends and the next begins
MATT = (0.85, 0.97)  # the share of the shading explained, over which the fit goes from a rough guide to exact
MOST_PIXELS = 300 * 300  # larger pictures are halved, for speed
SAMPLED = 5000  # pixels in a fit


class _Mix(NamedTuple):
    shares: Array  # of each photograph; they sum to 1
    explained: float  # the share of the query's shading that they explain


def _sampled(planes: Array, shifts: bool = False) -> Array:
    """(planes, pixels). `shifts` adds the changes that a shift or a blur would make to the photographs' mean."""
    step = max(1, round(np.sqrt(planes[0].size / SAMPLED)))
    sample = planes[:, ::step, ::step]
    if shifts:
        paint = planes[1:].mean(axis=0)
        changes = [change[::step, ::step] for change in (*np.gradient(paint), scipy.ndimage.laplace(paint))]
        sample = np.concatenate([sample, changes])
    return sample.reshape(len(sample), -1).astype(float)


def _fit(target: Array, design: Array, rounds: int = 1) -> tuple[Array, Array]:
    """Least squares; further rounds pay less heed to shadows and highlights. Gives the factors and the weights."""
    weights = np.ones_like(target)
    for last in reversed(range(rounds)):
        gram = (weighted := design * weights) @ design.T
        factors = np.linalg.solve(gram + np.diag(1e-5 * np.diag(gram) + 1e-12), weighted @ target)
        if last:
            misfit = np.abs(target - factors @ design)
            weights = 1 / (1 + (misfit / (2 * np.median(misfit) + 1e-9)) ** 2)
    return factors, weights


def _mix(band: Array, count: int, rounds: int = 1) -> _Mix:
    """Fit a sampled band's first row, the query, by the next `count`. What they all show is paint, not shading."""
    query, photos, paint = band[0], band[1 : count + 1], band[1 : count + 1].mean(axis=0)
    design = np.concatenate([photos - paint, paint[None], band[count + 1 :]])
    factors, weights = _fit(query, design, rounds)
    root = np.sqrt(weights)
    unlit = design[count:] * root
    shading = query * root - _fit(query * root, unlit)[0] @ unlit
    explained = 1 - weights @ (query - factors @ design) ** 2 / (shading @ shading + 1e-20)
    return _Mix(factors[:count] - factors[:count].mean() + 1 / count, float(explained))


def _bands(stack: Array) -> Iterator[Array]:
    """The pictures' logarithms, from the finest detail to the broadest, each band sampled."""
    logs = np.log(stack / (stack.mean(axis=(1, 2), keepdims=True) + 1e-9) + 0.1)
    levels = [scipy.ndimage.gaussian_filter(logs, (0, 0.7, 0.7), radius=2)]
    levels += [np.stack([local_mean(plane, cell) for plane in logs]) for cell in CELLS]
    for n, (finer, coarser) in enumerate(pairwise([*levels, levels[-1].mean(axis=(1, 2), keepdims=True)])):
        yield _sampled(finer - coarser, shifts=n < 2)


def _in_linear_light(query: Array, photos: Array) -> Array:
    """The query, or its values as stored if those are the better mix: a linear file was read as sRGB."""
    stored = to_srgb(query)
    pictures = np.concatenate([stored[None], query[None], photos])
    ratios = (
        scipy.ndimage.gaussian_filter(pictures, (0, 1, 1), radius=2) / [local_mean(p, 24) + 1e-6 for p in pictures] - 1
    )
    sample, count = _sampled(ratios[1:], shifts=True), len(photos)
    paint = sample[1 : count + 1].mean(axis=0)
    design, misfits = np.concatenate([sample[1 : count + 1] - paint, sample[count + 1 :]]), []
    for target in _sampled(ratios[:2]):
        factors, _ = _fit(target - paint, design, rounds=2)
        misfits.append(np.abs(target - paint - factors @ design).mean() / (np.abs(target).mean() + 1e-12))
    return stored if misfits[0] < misfits[1] else query


def solve_light(query: Array, photos: Array, lights: Sequence[Light], encoding_stated: bool = False) -> Estimate:
    """Estimate the query's light by fitting it as a mix of the set's photographs.

    `query` is (rows, columns) and `photos` is (lights, rows, columns): grey, linear and registered to each other.
    Unless `encoding_stated`, the query was read as sRGB and may be from a linear camera, so both are tried.
    """
    stack = np.concatenate([query[None], photos])
    if query.size > MOST_PIXELS:
        stack = np.stack([np.asarray(Image.fromarray(plane).reduce(2)) for plane in stack])
    if not encoding_stated:
        stack[0] = _in_linear_light(stack[0], stack[1:])
    query, photos = stack[0], stack[1:]
    bands, vectors = list(_bands(stack)), np.array([light.vector for light in lights])
    across, steep = vectors[:, :2], vectors[:, :2] / vectors[:, 2:]

    # On a matt surface one band is exact. A picture over its mean is linear in the slant's tangent, but shadows
    # level that off towards its sine.
    matt = _mix(bands[1], len(photos), rounds=3)
    trust, length = float(np.interp(matt.explained, MATT, (0, 1))), float(np.hypot(*matt.shares @ steep))
    # With gloss or little relief each band errs in its own way, so they vote on the tilt.
    mixes = [_mix(band, len(photos)) for band in bands]
    votes = np.array([matt.shares @ (across + steep), *(mix.shares @ across for mix in mixes)])
    votes /= np.linalg.norm(votes, axis=1, keepdims=True) + 1e-9
    x, y = trust * votes[0] + (1 - trust) * votes[1:].mean(axis=0)
    # There, shading hardly grows with the slant, but brightness still falls with it. The exposure may have changed
    # too, so half of the change is believed, unless the shading bears out more.
    brighter = query.mean() / (photos.mean(axis=(1, 2)) + 1e-9)
    guesses = [np.arccos(np.clip(np.median(vectors[:, 2] * brighter**part), 0.3, 0.95)) for part in (0.5, 1)]
    slant = trust * np.arctan(length) + (1 - trust) * np.median([np.arctan(length), *guesses])

    explained = max(0.0, matt.explained, mixes[0].explained)
    confidence = explained / (explained + 0.05 * (1 - explained)) * min(1, length / 0.3) * np.hypot(x, y) ** 4
    return Estimate(float(np.degrees(np.arctan2(y, x)) % 360), float(confidence**0.7), 360, float(np.degrees(slant)))
