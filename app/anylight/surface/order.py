"""Whether a set's lights are in the right order. True slopes have no curl, and wrongly lit ones do."""

from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np
import scipy

from anylight.arrays import Array
from anylight.imaging.filters import local_mean
from anylight.surface.lights import Light, gradient

TILES = 5  # each way: other lights must fit better all over the frame
BLUR = 1.5  # pixels


def _shadings(grey: Array) -> Iterator[Array]:
    """What differs between the lights; then the same without what follows the paint, as gloss and a nudge do."""
    logs = np.log(grey / (grey.mean(axis=(1, 2), keepdims=True) + 1e-9) + 0.05)
    logs = np.stack([scipy.ndimage.gaussian_filter(plane, BLUR) - local_mean(plane, 16) for plane in logs])
    paint = logs.mean(axis=0)
    yield (shading := logs - paint)
    leaks = np.stack([paint, *gradient(paint)]).reshape(3, -1)
    shares = np.linalg.lstsq(leaks.T, shading.reshape(len(grey), -1).T, rcond=None)[0]
    yield shading - (shares.T @ leaks).reshape(shading.shape)


def _moments(shading: Array) -> Array:
    """Each tile's products of the images' x and then y derivatives: (tiles, 2 * images, 2 * images).

    Curl and divergence are linear in those derivatives, so these serve every trial.
    """
    derivatives = np.concatenate(np.stack([gradient(image) for image in shading], axis=1))[:, ::2, ::2]
    derivatives /= np.sqrt((squares := (derivatives**2).sum(axis=0)) + 4 * squares.mean() + 1e-20)
    tiles = (tile for band in np.array_split(derivatives, TILES, 1) for tile in np.array_split(band, TILES, 2))
    return np.stack([np.tensordot(tile, tile, ((1, 2), (1, 2))) for tile in tiles])


def _curl(moments: Array, lights: Sequence[Light]) -> Array:
    """Each tile's part in the curl's share of the slopes' derivatives, which is 0.5 for noise."""
    vectors = np.array([light.vector for light in lights])
    p, q, _ = np.linalg.pinv(vectors) * vectors[:, 2]
    curl, divergence = (moments @ v @ v for v in (np.r_[-q, p], np.r_[p, q]))
    return np.asarray(curl / ((curl + divergence).sum() + 1e-20))


def _slips(lights: list[Light]) -> Iterator[list[Light]]:
    """The usual mistakes: a few files in any order, a list reversed or started elsewhere, and other axes."""
    if len(lights) <= 5:
        yield from map(list, permutations(lights))
    else:
        yield from (order[n:] + order[:n] for order in (lights, lights[::-1]) for n in range(len(lights)))
    for axis in (0, 180, 90):
        yield [Light((axis - tilt) % 360, slant) for tilt, slant in lights]
    yield [Light((tilt + 90) % 360, slant) for tilt, slant in lights]


def _unshuffled(moments: Array, lights: Sequence[Light]) -> Iterator[list[Light]]:
    """For many lights in any order: find each image's light from the images alone, and deal out the nearest."""
    count, total = len(lights), moments.sum(axis=0).astype(float)
    axes = np.linalg.eigh(total[:count, :count] + total[count:, count:])[1][:, -2:]
    both = scipy.linalg.block_diag(axes, axes)
    divergence, turn = both.T @ total @ both, np.kron([[0, -1], [1, 0]], np.eye(2))
    curl = turn.T @ divergence @ turn
    slopes = scipy.linalg.eigh(curl, curl + divergence + 1e-9 * np.eye(4))[1][:, 0].reshape(2, 2)
    found, across = axes @ np.linalg.pinv(slopes), np.array([light.vector[:2] for light in lights])
    for sign in (1, -1):
        yield [lights[n] for n in scipy.optimize.linear_sum_assignment(sign * found @ across.T)[1].tolist()]


def better_lights(grey: Array, lights: Sequence[Light]) -> tuple[float, list[Light] | None]:
    """The slopes' integrability (1 for a true surface, 0.5 for noise), and lights that clearly raise it.

    `grey` is (images, rows, columns) in linear light. A half turn of all lights, or a mirror on a straight weave,
    has no curl either and so cannot be seen.
    """
    ways = [_moments(shading) for shading in _shadings(grey)]
    given = min((_curl(moments, lights) for moments in ways), key=np.sum)
    if (share := float(given.sum())) < 0.15:
        return 1 - share, None

    def curls(trials: Iterator[list[Light]]) -> list[tuple[float, Array, list[Light]]]:
        found = ((min((_curl(moments, trial) for moments in ways), key=np.sum), trial) for trial in trials)
        return [(float(tiles.sum()), tiles, trial) for tiles, trial in found]

    trials = curls(_slips(list(lights)))
    if len(lights) > 5:  # an order that is fitted freely always gains a little
        least = min(total for total, _, _ in trials)
        trials += [trial for trial in curls(_unshuffled(ways[0], lights)) if trial[0] < 0.6 * least]
    least, tiles, _ = min(trials, key=lambda trial: trial[0])
    gains = given - tiles
    # Gloss and faint relief leave much curl under any lights. A modest gain then counts, given enough to go by.
    enough = len(lights) > 3 and min(grey.shape[1:]) >= 128
    widespread = share - least > 0.06 and gains.mean() * TILES > 3 * gains.std()
    if least > 0.5 * share and not (enough and widespread and share > 0.3 and least < 0.44):
        return 1 - share, None
    # Of two answers that differ by a half turn, the one that moves fewer lamps is likelier.
    near = [trial for total, _, trial in trials if total <= least + 0.1 * min(least, share - least) + 0.005]
    return 1 - share, min(near, key=lambda trial: sum(a != b for a, b in zip(trial, lights, strict=True)))
