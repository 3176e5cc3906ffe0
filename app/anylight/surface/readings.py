"""Solve each pixel from its readings under several lamps, leaving out the shadowed and highlighted ones."""

import numpy as np

from anylight.arrays import Array
from anylight.surface.lights import Light

DARK = 0.06  # a reading under this share of the pixel's typical one is in shadow
TOLERANCE = 0.03  # of the albedo: what noise may leave unexplained
SPURNED = 1e-3  # the weight of a rejected reading, which decides only where too few others are left


def lobes(scaled: Array, vectors: Array) -> Array:
    """How nearly each pixel mirrors each lamp, for a broad, a middling and a narrow sheen: (3, images, pixels)."""
    halfway = vectors + Light(0, 0).vector
    halfway /= np.linalg.norm(halfway, axis=1, keepdims=True)
    broad = np.square(np.square(np.square(np.maximum(halfway @ scaled / np.sqrt((scaled**2).sum(axis=0)), 0.4))))
    middling = broad * broad * broad
    return np.stack([broad, middling, middling * middling * middling])


def _weighted(readings: Array, weights: Array, vectors: Array) -> Array:
    """Albedo times normal, (3, pixels), by weighted least squares at every pixel."""
    x, y, z = vectors.T
    a, b, c, d, e, f = np.stack([x * x, x * y, x * z, y * y, y * z, z * z]) @ weights
    u, v, w = vectors.T @ (weights * readings)
    i, j, k, m, n, o = (d * f - e * e, c * e - b * f, b * e - c * d, a * f - c * c, b * c - a * e, a * d - b * b)
    scaled = np.stack([i * u + j * v + k * w, j * u + m * v + n * w, k * u + n * v + o * w])
    scaled /= np.maximum(a * i + b * j + c * k, 1e-12)
    scaled[2] = np.maximum(scaled[2], 0.2 * np.hypot(scaled[0], scaled[1]) + 1e-6)
    return scaled


def _culprit(readings: Array, chroma: Array | None, vectors: Array, scaled: Array, error: Array) -> Array:
    """Which of four readings to blame. The one residual cannot say, so darkness and colour do."""
    albedo = np.sqrt((scaled**2).sum(axis=0))
    shade = readings / (albedo * vectors[:, 2:])
    mirroring = lobes(scaled, vectors)[0]
    if chroma is not None:  # a highlight has the lamp's colour, so on a coloured surface it is paler
        fullest = chroma.max(axis=0) + 1e-6
        mirroring = mirroring + 3 * (1 - chroma / fullest) * np.clip(3 * fullest - 0.75, 0, 1)
    return np.asarray(np.argmax(np.where(error > 0, mirroring, 1.6 * (1 - shade)), axis=0))


def solve(readings: Array, chroma: Array | None, vectors: Array) -> tuple[Array, Array, Array]:
    """For (images, pixels) readings: albedo times normal, each reading's weight, and the plain misfit.

    The misfit is negative where fewer than three readings are lit.
    """
    level = readings / vectors[:, 2:]
    lit = np.where(level > DARK * level.mean(axis=0), np.float32(1), np.float32(SPURNED))
    scaled, weights = _weighted(readings, lit, vectors), lit
    albedo = np.sqrt((scaled**2).sum(axis=0))
    error = (readings - np.maximum(vectors @ scaled, 0)) / albedo
    misfit = np.sqrt((error**2).mean(axis=0))
    if len(vectors) == 4:
        blamed = np.arange(4)[:, None] == _culprit(readings, chroma, vectors, scaled, error)
        # The weight falls smoothly, so noise alone does not make neighbours use different lamps.
        trust = np.maximum(1 / (1 + (4 * misfit / TOLERANCE) ** 2), SPURNED)
        weights = np.where(blamed & (lit.min(axis=0) == 1), trust, lit)
        scaled = _weighted(readings, weights, vectors)
    for _ in range(4 if len(vectors) > 4 else 0):
        error = (readings - vectors @ scaled) / albedo
        weights = np.maximum(lit / (1 + (error / TOLERANCE) ** 2), SPURNED)
        scaled = _weighted(readings, weights, vectors)
    return scaled, weights, np.where((lit == 1).sum(axis=0) >= 3, misfit, -misfit - 1e-9)
