"""From pixels in memory to a lossless file. Nothing is compressed, as that would take longer than a search."""

import io
import struct

import numpy as np
from PIL import ExifTags, Image, PngImagePlugin

from anylight.arrays import Array
from anylight.errors import InvalidInputError
from anylight.imaging.colourspace import ADOBE_RGB
from anylight.imaging.raster import metadata


def array_file(array: Array) -> tuple[str, bytes]:
    """A file's name and content, from (rows, columns) grey or (rows, columns, 1 to 4) grey or RGB, with any alpha."""
    if array.ndim not in (2, 3) or not array.size or np.atleast_3d(array).shape[2] > 4:
        raise InvalidInputError(
            f"An array of shape {array.shape} is not a picture. "
            "Give (rows, columns) for grey, or (rows, columns, 3 or 4) for RGB or RGBA."
        )
    array = np.atleast_3d(np.asarray(array))
    if array.dtype == bool:
        array = array * np.uint8(255)
    elif array.dtype.kind == "f":
        if not -0.1 <= array.min() <= array.max() <= 1.1:  # filters overshoot a little
            raise InvalidInputError(
                f"The array's values run from {array.min():.4g} to {array.max():.4g}. "
                "Give floats from 0 to 1, or uint8 or uint16."
            )
        array = np.clip(array, 0, 1).astype(np.float32, copy=False)
    elif array.dtype.kind != "u" or array.itemsize > 2:
        raise InvalidInputError(f"An array of {array.dtype} has no known white. Give uint8, uint16 or floats to 1.")
    rows, columns, channels = array.shape
    if array.dtype == np.uint8 and channels in (1, 3):
        name, magic = ("array.pgm", 5) if channels == 1 else ("array.ppm", 6)
        return name, b"P%d %d %d 255\n" % (magic, columns, rows) + array.tobytes()
    import tifffile

    tifffile.imwrite(
        file := io.BytesIO(),
        array if channels > 1 else array[..., 0],
        photometric="rgb" if channels > 2 else "minisblack",
        planarconfig="contig" if channels > 1 else None,
        extrasamples=None if channels % 2 else ["unassalpha"],
        metadata=None,
    )
    return "array.tif", file.getvalue()


def image_file(image: Image.Image) -> tuple[str, bytes]:
    """A file's name and content, with the image's orientation and colour space but no other metadata."""
    image.load()
    orientation, colour = metadata(image)
    chunks, exif, file = PngImagePlugin.PngInfo(), Image.Exif(), io.BytesIO()
    gamma, primaries = (None, None) if "srgb" in image.info else map(image.info.get, ("gamma", "chromaticity"))
    if colour is ADOBE_RGB:
        gamma, primaries = 256 / 563, ADOBE_RGB.primaries
    for kind, values in ((b"gAMA", gamma and [gamma]), (b"cHRM", primaries)):
        if values:
            chunks.add(kind, struct.pack(f">{len(values)}I", *(round(value * 1e5) for value in values)))
    exif[ExifTags.Base.Orientation] = orientation
    stated = {"exif": exif, "icc_profile": image.info.get("icc_profile")}
    if image.mode in ("CMYK", "LAB", "I", "F"):
        image.copy().save(file, "TIFF", compression="raw", **stated)
        return "image.tif", file.getvalue()
    if image.mode not in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16", "I;16B"):
        if image.mode.startswith("I;16"):
            image = Image.fromarray(np.asarray(image).astype(np.uint16))
        else:
            image = image.convert("LA" if image.mode == "La" else "RGBA" if image.has_transparency_data else "RGB")
    elif image.mode in ("L", "RGB") and not (orientation > 1 or colour or chunks.chunks or image.has_transparency_data):
        name, content = array_file(np.asarray(image))
        return name.replace("array", "image"), content
    image.save(file, "PNG", compress_level=0, pnginfo=chunks, **stated)
    return "image.png", file.getvalue()
