"""A picture's colour in eight numbers.

| columns | meaning |
| 0, 1 | mean log chroma, from blue to amber and from green to magenta |
| 2 | log of the mean lightness |
| 3, 4 | how chroma changes with lightness |
| 5 to 7 | how it varies apart from that: the square root of its covariance |

White balance moves only the first two. A grey picture has NaN in all: it says nothing of the material's colour.
"""

import numpy as np

from anylight.arrays import Array
from anylight.imaging.colour import LUMA

CHROMA, LIGHTNESS, VARIATION = slice(0, 2), 2, slice(3, 8)
NO_COLOUR = np.full(8, np.nan, np.float32)
OPPONENTS = np.array([[0.707, 0, -0.707], [0.707, -1.414, 0.707]], np.float32)  # from log RGB to chroma
SAMPLED = 48  # pixels along the short side


def signature(rgb: Array) -> Array:
    """Of sRGB floats, (rows, columns, 3)."""
    step = max(2, min(rgb.shape[:2]) // SAMPLED)
    # Each reading is the mean of four pixels, as cameras and JPEG files keep chroma at half resolution.
    rows = (rgb[: len(rgb) - 1 : step] + rgb[1::step]).transpose(2, 0, 1)
    pixels = np.add(rows[..., :-1:step], rows[..., 1::step], order="C").reshape(3, -1) * np.float32(0.25)
    if not pixels.size or np.abs(pixels - pixels[1]).max() < 1.5 / 255:
        return NO_COLOUR
    grey = LUMA @ pixels
    level = grey.mean()
    # Shadows are noise and highlights have the lamp's colour.
    weights = np.minimum(grey, level) * np.where(pixels.max(axis=0) > 0.98, np.float32(0.05), np.float32(1)) + 1e-9
    weights /= weights.sum()
    floor = 0.08 * level + 1e-6
    values = np.vstack([OPPONENTS @ np.log(pixels + floor), np.log(grey + floor)])
    mean = values @ weights
    values -= mean[:, None]
    covariance = ((values * weights) @ values.T).astype(float)
    along = covariance[:2, 2] / (np.sqrt(covariance[2, 2]) + 0.02)
    rest = covariance[:2, :2] - np.outer(covariance[:2, 2], covariance[:2, 2]) / (covariance[2, 2] + 4e-4)
    (a, b), (_, c) = rest.tolist()
    area = max(a * c - b * b, 0) ** 0.5  # a 2 by 2 matrix has a square root in closed form
    root = np.array([a + area, c + area, 1.414 * b]) / max(a + c + 2 * area, 1e-12) ** 0.5
    return np.array([*mean[:2], np.log(grey @ weights + 1e-3), *along, *root], np.float32)
