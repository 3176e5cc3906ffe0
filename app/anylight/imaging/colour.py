"""Transfer curves and small files. Pictures are float32, (rows, columns, 3), from 0 to 1."""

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
    """Of three channels, or one."""
    return rgb[..., 0] if rgb.shape[-1] == 1 else (rgb.reshape(-1, 3) @ LUMA).reshape(rgb.shape[:-1])


def to_levels(pixels: Array) -> Array:
    """In 8 bits, if they are not already."""
    return pixels if pixels.dtype == np.uint8 else np.asarray(np.clip(pixels, 0, 1) * 255 + 0.5, np.uint8)


def to_image(pixels: Array) -> Image.Image:
    return Image.fromarray(to_levels(pixels))


def encode(pixels: Array, kind: str = "PNG", quality: int = 85) -> bytes:
    """An 8-bit file of the pixels alone, so nothing of an original's metadata can travel with it."""
    file = io.BytesIO()
    to_image(pixels).save(file, kind, quality=quality, compress_level=1)
    return file.getvalue()


def through_jpeg(pixels: Array, quality: int) -> Array:
    return np.asarray(Image.open(io.BytesIO(encode(pixels, "JPEG", quality))), np.float32) / 255
