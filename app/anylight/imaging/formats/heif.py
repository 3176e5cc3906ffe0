"""HEIC and AVIF. Their decoders read the whole file even for its size, so the header is read here."""

import struct
from typing import IO

import numpy as np
from PIL import Image, UnidentifiedImageError

from anylight.imaging.colourspace import ColourSpace
from anylight.imaging.formats.boxes import boxes
from anylight.imaging.raster import Header, Raster, from_array, from_image, metadata, unturned


def _is_avif(file: IO[bytes]) -> bool:
    _, start, end = next(boxes(file))
    brands = file.read(min(end - start, 256))
    return b"avif" in brands or b"avis" in brands


def _properties(file: IO[bytes]) -> dict[bytes, bytes]:
    """The start of each property of the primary image, by type. A `colr` is under its own type, such as `nclx`."""
    meta = next(((start + 4, end) for kind, start, end in boxes(file) if kind == b"meta"), None)
    parts = {kind: span for kind, *span in boxes(file, *meta)} if meta else {}
    if b"pitm" not in parts or b"iprp" not in parts:  # a video, or a camera raw file
        raise UnidentifiedImageError
    parts |= {kind: span for kind, *span in boxes(file, *parts[b"iprp"])}
    listed = [(kind, file.read(max(0, min(end - start, 32)))) for kind, start, end in boxes(file, *parts[b"ipco"])]

    def number(size: int) -> int:
        return int.from_bytes(file.read(size))

    file.seek(parts[b"pitm"][0])
    primary = number(4 if number(4) >> 24 else 2)
    file.seek(parts[b"ipma"][0])
    version, flags = number(1), number(3)
    for _ in range(min(number(4), 1 << 16)):
        item, count = number(4 if version else 2), number(1)
        indices = [number(2) & 0x7FFF if flags & 1 else number(1) & 0x7F for _ in range(count)]
        if item == primary:
            own = [listed[index - 1] for index in indices if index]
            return dict((data[:4], data[4:]) if kind == b"colr" else (kind, data) for kind, data in own)
    raise ValueError("its primary image has no size")


def _bits(properties: dict[bytes, bytes]) -> int:
    return max(properties.get(b"pixi", b"")[5:], default=8)


def header(file: IO[bytes], length: int) -> Header:
    properties = _properties(file)
    width, height = whole = struct.unpack_from(">4xII", properties[b"ispe"])
    if b"clap" in properties:  # the part that is shown, as fractions
        across, per_across, down, per_down = struct.unpack_from(">4I", properties[b"clap"])
        width, height = min(width, across // per_across), min(height, down // per_down)
    high = _bits(properties) > 8
    peak = (24 if high else 14) * whole[0] * whole[1] / max(1, width * height)
    return Header("AVIF" if _is_avif(file) else "HEIF", width, height, high, peak, 3 * length)


def _read_avif(file: IO[bytes], bits: int, space: ColourSpace | None) -> Raster:
    image = Image.open(file, formats=["AVIF"])
    orientation, colour = metadata(image, image.info.get("icc_profile") or space)
    if bits == 8:
        return from_image(image, orientation, colour)
    import imagecodecs  # Pillow would cut it to 8 bits

    del image
    file.seek(0)
    return from_array(imagecodecs.avif_decode(file.read(), 0, numthreads=1), orientation, colour, (1 << bits) - 1)


def _read_heic(file: IO[bytes], bits: int, space: ColourSpace | None) -> Raster:
    import pi_heif

    heif = pi_heif.open_heif(file, convert_hdr_to_8bit=bits == 8, hdr_to_16bit=False)
    if nclx := heif.info.get("nclx_profile"):  # a grid may leave it to its tiles
        space = ColourSpace.coded(nclx["color_primaries"], nclx["transfer_characteristics"])
    holder = Image.Image()
    holder.info = {key: value for key, value in heif.info.items() if value}
    tag, colour = metadata(holder, heif.info.get("icc_profile") or space)
    array = np.array(heif)  # a copy, as the decoder frees its pixels with `heif`
    return unturned(from_array(array, 1, colour, (1 << bits) - 1), tag)


def read(file: IO[bytes], draft: int) -> Raster:
    properties = _properties(file)
    space = ColourSpace.coded(*struct.unpack_from(">HH", properties[b"nclx"])) if b"nclx" in properties else None
    reader = _read_avif if _is_avif(file) else _read_heic
    file.seek(0)
    return reader(file, _bits(properties), space)
