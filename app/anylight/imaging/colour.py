"""Transfer curves and the colour signature. Pictures are float32, (rows, columns, 3), from 0 to 1."""

import io

import numpy as np
from PIL import Image

from anylight.arrays import Array

LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def to_linear(srgb: Array) -> Array:
    return np.where(srgb <= 0.04045, srgb / 12.92, ((np.maximum(srgb, 0) + 0.055) / 1.055) ** 2.4)


def to_srgb(linear: Array) -> Array:
    linear = np.clip(linear, 0, 1)
    return np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)


def to_grey(rgb: Array) -> Array:
    return (rgb.reshape(-1, 3) @ LUMA).reshape(rgb.shape[:-1])


def to_image(pixels: Array) -> Image.Image:
    return Image.fromarray((np.clip(pixels, 0, 1) * 255 + 0.5).astype(np.uint8))


def encode(pixels: Array, kind: str = "PNG", quality: int = 85) -> bytes:
    """An 8-bit file of the pixels alone, so nothing of an original's metadata can travel with it."""
    file = io.BytesIO()
    to_image(pixels).save(file, kind, quality=quality, compress_level=1)
    return file.getvalue()


def through_jpeg(pixels: Array, quality: int) -> Array:
    return np.asarray(Image.open(io.BytesIO(encode(pixels, "JPEG", quality))), np.float32) / 255


def signature(rgb: Array) -> Array:
    """Mean log(R/G) and log(B/G), and log lightness.

    A grey picture has NaN in all three: it says nothing about the material's colour.
    """
    step = max(1, min(rgb.shape[:2]) // 40)
    pixels = np.maximum(rgb[::step, ::step].reshape(-1, 3).T, 0, order="C")
    if np.abs(pixels - pixels[1]).max() < 1.5 / 255:
        return np.full(3, np.nan, np.float32)
    grey = LUMA @ pixels
    # Shadows are noise and highlights have the lamp's colour.
    weights = np.minimum(grey, grey.mean()) * np.where(pixels.max(axis=0) > 0.98, 0.05, 1) + 1e-9
    weights /= weights.sum()
    logs = np.log(pixels + 0.08 * grey.mean() + 1e-6)
    return np.array([*(logs[::2] - logs[1]) @ weights, np.log(grey @ weights + 1e-3)], np.float32)


def colour_cost(query: Array, others: Array) -> Array:
    """How unlike one signature each of many is: from 0 to 1, and 0 where either picture is grey."""
    red, blue, lightness = (others - query).T
    apart = red**2 + blue**2
    # Exposure and gloss change saturation but not hue, so a difference along the colour itself counts less.
    own_red, own_blue = (others[:, :2] + query[:2]).T / 2
    paler = (red * own_red + blue * own_blue) ** 2 / (own_red**2 + own_blue**2 + 0.05)
    # A wrong white balance moves a colour between amber and blue: at a price, that is forgiven.
    cast = 0.9 * (0.6 * red - 0.8 * blue) ** 2 - 0.02
    gap = apart - np.maximum(paler, cast) + 0.005 * np.minimum(lightness**2, 1)
    # Steep at first, to part the shades of one weave, and then level, so that colour cannot outvote texture.
    return np.asarray(np.log1p(np.fmin(np.fmax(gap, 0) / 0.005, 20)) / np.float32(np.log1p(20)))
