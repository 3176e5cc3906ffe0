"""JPEG XL. The decoder gives pixels alone, so size, depth and colour are read here, by ISO/IEC 18181-1."""

import ctypes
import io
from dataclasses import replace
from importlib import import_module
from typing import IO, NamedTuple

from anylight.errors import InvalidInputError
from anylight.imaging.colourspace import PRIMARIES, SRGB, ColourSpace
from anylight.imaging.formats import jpeg
from anylight.imaging.formats.boxes import boxes
from anylight.imaging.raster import Header, Raster, from_array

_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
_WHITES = {10: (1 / 3, 1 / 3), 11: PRIMARIES[11][:2]}
Choice = tuple[int, int]  # a value is the first number plus as many bits as the second says


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._rest = int.from_bytes(data, "little")

    def take(self, count: int) -> int:
        value, self._rest = self._rest & (1 << count) - 1, self._rest >> count
        return value

    def choose(self, *choices: Choice) -> int:
        offset, count = choices[self.take(2)]
        return offset + self.take(count)

    def enum(self) -> int:
        return self.choose((0, 0), (1, 0), (2, 4), (18, 6))

    def size(
        self, small: tuple[Choice, ...] = (), large: tuple[Choice, ...] = ((1, 9), (1, 13), (1, 18), (1, 30))
    ) -> tuple[int, int]:
        in_eighths = self.take(1)

        def extent() -> int:
            return 8 * (self.choose(*small) if small else self.take(5) + 1) if in_eighths else self.choose(*large)

        height, ratio = extent(), self.take(3)
        return (height * _RATIOS[ratio - 1][0] // _RATIOS[ratio - 1][1] if ratio else extent()), height

    def depth(self) -> int:
        """Bits per sample; 32 for any float."""
        if not self.take(1):
            return self.choose((8, 0), (10, 0), (12, 0), (1, 6))
        self.choose((32, 0), (16, 0), (24, 0), (1, 6))
        self.take(4)
        return 32

    def chromaticities(self, count: int) -> tuple[float, ...]:
        packed = [self.choose((0, 19), (1 << 19, 19), (1 << 20, 20), (1 << 21, 21)) for _ in range(2 * count)]
        return tuple((-(value + 1 >> 1) if value & 1 else value >> 1) / 1e6 for value in packed)

    def extra_channel(self) -> int:
        """Its type: 0 is alpha."""
        if self.take(1):
            return 0
        kind = self.enum()
        self.depth()
        self.choose((0, 0), (3, 0), (4, 0), (1, 3))
        self.take(8 * self.choose((0, 0), (0, 4), (16, 5), (48, 10)))  # the name
        self.take({0: 1, 2: 64}.get(kind, 0))  # whether alpha is premultiplied; a spot colour
        if kind == 5:
            self.choose((1, 0), (0, 2), (3, 4), (19, 8))
        return kind

    def colour(self, xyb: bool) -> ColourSpace | None:
        """The space of the decoded pixels; None if that is an ICC profile's."""
        if self.take(1):
            return SRGB
        profiled, model = self.take(1), self.enum()
        if profiled or model > 1:
            return SRGB.with_gamma(1) if xyb else None
        code = self.enum()
        white = self.chromaticities(1) if code == 2 else _WHITES.get(code, SRGB.primaries[:2])
        code = self.enum() if model == 0 else 1
        primaries = white + (self.chromaticities(3) if code == 2 else PRIMARIES[code][2:])
        if self.take(1):
            return ColourSpace(primaries).with_gamma(1e7 / self.take(24))
        return ColourSpace.coded(1, self.enum())._replace(primaries=primaries)


class _Layout(NamedTuple):
    size: tuple[int, int]
    orientation: int = 1
    bits: int = 8
    extra_channels: tuple[int, ...] = ()
    colour: ColourSpace | None = SRGB


def _layout(file: IO[bytes]) -> _Layout:
    file.seek(0)
    if (data := file.read(4096))[0] != 0xFF:  # in a container, perhaps in numbered parts
        data = b""
        for kind, start, end in boxes(file):
            if kind in (b"jxlc", b"jxlp") and len(data) < 4096:
                data += file.read(min(end - start, 4096))[4 * (kind == b"jxlp") :]
    bits = _Bits(data[2:])
    size, orientation = bits.size(), 1
    if bits.take(1):
        return _Layout(size)
    if bits.take(1):
        orientation = bits.take(3) + 1
        if bits.take(1):  # a suggested size
            bits.size()
        if bits.take(1):  # a preview's size
            bits.size(((16, 0), (32, 0), (1, 5), (33, 9)), ((1, 6), (65, 8), (321, 10), (1345, 12)))
        if bits.take(1):  # an animation's rate, loops and time codes
            bits.choose((100, 0), (1000, 0), (1, 10), (1, 30))
            bits.choose((1, 0), (1001, 0), (1, 8), (1, 10))
            bits.choose((0, 0), (0, 3), (0, 16), (0, 32))
            bits.take(1)
    depth = bits.depth()
    bits.take(1)
    extra = tuple(bits.extra_channel() for _ in range(bits.choose((0, 0), (1, 0), (2, 4), (1, 12))))
    return _Layout(size, orientation, depth, extra, bits.colour(xyb=bool(bits.take(1))))


def _profile(data: bytes) -> bytes:
    """The ICC profile, which is entropy-coded. imagecodecs has no call for it, so its own libjxl is asked."""
    library = ctypes.CDLL(import_module("imagecodecs._jpegxl").__file__)
    if not hasattr(library, "JxlDecoderCreate"):  # on Windows it is linked in unseen
        raise InvalidInputError("The ICC profile of a lossless JPEG XL file cannot be read here. Export it as PNG.")
    library.JxlDecoderCreate.restype = ctypes.c_void_p
    decoder, size = ctypes.c_void_p(library.JxlDecoderCreate(None)), ctypes.c_size_t()
    colour_event, of_pixels = 0x100, 1
    try:
        library.JxlDecoderSubscribeEvents(decoder, colour_event)
        library.JxlDecoderSetInput(decoder, data, ctypes.c_size_t(len(data)))
        if library.JxlDecoderProcessInput(decoder) == colour_event:
            library.JxlDecoderGetICCProfileSize(decoder, of_pixels, ctypes.byref(size))
        profile = ctypes.create_string_buffer(size.value)
        library.JxlDecoderGetColorAsICCProfile(decoder, of_pixels, profile, size)
        return profile.raw
    finally:
        library.JxlDecoderDestroy(decoder)


def header(file: IO[bytes], length: int) -> Header:
    layout = _layout(file)
    return Header("JXL", *layout.size, layout.bits > 8, 12 * (3 + len(layout.extra_channels)), 6 * length)


def read(file: IO[bytes], draft: int) -> Raster:
    import imagecodecs

    layout = _layout(file)
    file.seek(0)
    data = file.read()
    if data[0] != 0xFF and any(kind == b"jbrd" for kind, _, _ in boxes(file)):  # a repacked JPEG, with its metadata
        original = jpeg.read(io.BytesIO(imagecodecs.jpegxl_decode_jpeg(data, numthreads=1)), 1)
        return replace(original, orientation=layout.orientation, colour=original.colour or layout.colour)
    array = imagecodecs.jpegxl_decode(data, 0, keeporientation=True, numthreads=1)
    if array.ndim == 3 and array.shape[:2] != layout.size[::-1]:  # extra channels other than alpha come as planes
        array = array.transpose(1, 2, 0)
    white = 1 if array.dtype.kind == "f" else (1 << layout.bits) - 1
    return from_array(
        array, layout.orientation, layout.colour or _profile(data), white, alpha=layout.extra_channels[:1] == (0,)
    )
