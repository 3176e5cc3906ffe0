"""Flat-field correction: a picture of a blank card shows a lamp's falloff and the camera's dust."""

from dataclasses import replace

import numpy as np
from PIL import Image

from anylight.arrays import Array
from anylight.errors import InvalidInputError
from anylight.imaging.colour import LUMA, to_linear, to_srgb
from anylight.imaging.filters import local_mean, resized, stacked
from anylight.imaging.picture import Picture

DIMMEST = 0.02  # of the mean: the least that a picture is divided by
STRIP = 64  # rows that are converted at once, so that no large picture is held as floats twice


def _strip(picture: Picture, top: int) -> Array:
    """Some rows of the kept pixels in linear light, (rows, columns, 1 or 3)."""
    width, height = picture.planes[0].size
    values = stacked(plane.crop((0, top, width, min(top + STRIP, height))) for plane in picture.planes)
    values = np.multiply(values, np.float32(1 / picture.white), dtype=np.float32)
    return values if picture.linear else to_linear(values)


def _flat_field(card: Picture) -> Array:
    """How much light reaches each kept pixel, as a share of the mean: (rows, columns)."""
    field = np.empty(card.planes[0].size[::-1], np.float32)
    for top in range(0, len(field), STRIP):
        strip = _strip(card, top)
        field[top : top + STRIP] = strip @ LUMA if strip.shape[2] == 3 else strip[..., 0]
    if (mean := float(field.mean(dtype=float))) < 0.002:
        raise InvalidInputError("The blank card's picture is black. Take it again with its lamp on.")
    # Dust stands out from the card's own grain and the sensor's noise, which must not be printed on every sample.
    smooth = local_mean(field, 4)
    field -= smooth
    field[np.abs(field) < 4 * np.median(np.abs(field[::3, ::3]))] = 0
    field += smooth
    field /= mean
    return np.maximum(field, DIMMEST, out=field)


def corrected(picture: Picture, card: Picture) -> Picture:
    """The picture as if evenly lit and free of dust. `card` shows a blank card in the same frame and light."""
    if picture.covers != card.covers:
        raise InvalidInputError("The picture and the blank card differ in size. Send the shots as they were taken.")
    field, (width, height) = _flat_field(card), picture.planes[0].size
    if field.shape != (height, width):  # decoders reduce some formats by other factors
        field = np.maximum(resized(field, height, width), DIMMEST)
    planes = [Image.new(plane.mode, plane.size) for plane in picture.planes]
    for top in range(0, height, STRIP):
        values = _strip(picture, top) / field[top : top + STRIP, :, None]
        values = (np.clip(values, 0, 1) if picture.linear else to_srgb(values)) * np.float32(picture.white)
        if planes[0].mode == "F":
            parts = list(np.moveaxis(values, -1, 0))
        else:
            parts = [(values[..., 0] if planes[0].mode == "L" else values).round().astype(np.uint8)]
        for plane, part in zip(planes, parts, strict=True):
            plane.paste(Image.fromarray(part), (0, top))
    return replace(picture, planes=planes, _halves={})
