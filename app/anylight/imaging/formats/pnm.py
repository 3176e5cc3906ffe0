"""PBM, PGM and PPM. Pillow reads the header; it would take seconds over text, or any maximum but 255."""

import math
import re
from typing import IO

import numpy as np
from PIL.PpmImagePlugin import PpmImageFile

from anylight.imaging.raster import Header, Raster, from_array, from_image


def _maximum(image: PpmImageFile) -> int:
    arguments = image.tile[0].args
    return (
        int(arguments[1])
        if isinstance(arguments, tuple) and len(arguments) == 2
        else 65535
        if image.mode in ("I", "F")
        else 255
    )


def header(file: IO[bytes], length: int) -> Header:
    image = PpmImageFile(file)
    text = image.tile[0].codec_name == "ppm_plain"
    high = _maximum(image) > 255
    return Header("PPM", *image.size, high, 8 if high or text else 4, 4 * length * text)


def read(file: IO[bytes], draft: int) -> Raster:
    image = PpmImageFile(file)
    tile, maximum = image.tile[0], _maximum(image)
    if tile.codec_name == "raw" and maximum == 255:
        return from_image(image, 1, None)
    if image.mode == "F":
        return from_array(np.asarray(image))
    shape = (image.height, image.width, len(image.getbands()))
    count, kind = math.prod(shape), np.dtype(">u2" if maximum > 255 else "u1")
    file.seek(tile.offset)
    if tile.codec_name != "ppm_plain":
        values = np.frombuffer(file.read(count * kind.itemsize), kind, count)
    else:
        text = re.sub(rb"#[^\r\n]*", b"", file.read())
        if image.mode == "1":  # digits need no spaces between them, and 1 is black
            values, maximum = np.frombuffer(text.translate(None, b" \t\r\n"), np.uint8, count) == ord("0"), 1
        else:
            values = np.fromstring(text, kind.newbyteorder("="), sep=" ")[:count]
    # Many writers give 65535 for any data of more than 8 bits.
    return from_array(values.reshape(shape), white=None if maximum == 65535 else maximum)
