"""Pictures as cameras, phones and editors really save them."""

import io
import struct
import subprocess
import sys
import zlib
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFilter, ImageOps
from skimage.color import rgb2lab

from anylight import Settings
from anylight.errors import InvalidInputError, TooLargeError
from anylight.imaging.box import Box
from anylight.imaging.colour import to_grey, to_image, to_linear, to_srgb
from anylight.imaging.decode import decode, memory, with_one_white
from anylight.imaging.formats import jpeg
from anylight.imaging.header import inspect
from anylight.imaging.upload import Upload
from shots import RIG, photometric, saved


def texture():
    """Strongly coloured, so that a wrong colour space shows. The files in `files/` were encoded from this."""
    y, x = np.mgrid[:192, :192].astype(np.float32)
    shade = 0.65 + 0.2 * np.sin(x / 5 + 2 * np.sin(y / 9)) + 0.15 * np.cos(y / 4 + x * y / 900)
    return shade[..., None] * np.dstack([0.9 - x / 600, 0.3 + y / 900, 0.15 + x / 700])


RGB = texture()
IMAGE, GREY = to_image(RGB), to_grey(RGB)
BYTES = np.asarray(IMAGE)
FILES = Path(__file__).parent / "files"
# From linear sRGB, as published for each space.
TO_SPACE = {
    "P3": [[0.8225, 0.1774, 0], [0.0332, 0.9669, 0], [0.0171, 0.0724, 0.9108]],
    "2020": [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]],
    "Adobe": [[0.7152, 0.2848, 0], [0, 1, 0], [0, 0.0412, 0.9588]],
    "ProPhoto": [[0.5293, 0.3301, 0.1406], [0.0984, 0.8735, 0.0281], [0.0169, 0.1177, 0.8654]],
}
P3 = imagecodecs.cms_profile(
    "rgb", whitepoint=[0.3127, 0.329, 1], primaries=[0.68, 0.32, 1, 0.265, 0.69, 1, 0.15, 0.06, 1], gamma=2.2
)
STORED = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}  # the Pillow transpose that stores a picture under each tag


def light_in(space):
    return to_linear(RGB) @ np.transpose(TO_SPACE[space])


def pq(light):
    power = (light * 203 / 10000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def hlg(light):
    scene = light * 0.265
    return np.where(
        scene <= 1 / 12, np.sqrt(3 * scene), 0.17883 * np.log(np.maximum(12 * scene, 1) - 0.28467) + 0.55991
    )


def tiff(array, **options):
    tifffile.imwrite(file := io.BytesIO(), array, **options)
    return file.getvalue()


def tagged(image, orientation, kind):
    exif = Image.Exif()
    exif[274] = orientation
    return saved(image, kind, exif=exif, quality=95) if kind != "TIFF" else saved(image, kind, exif=exif)


def deep(values, white=65535):
    return np.rint(values * white).astype(np.uint16)


def cut_out():
    frame = Image.new("RGBA", (400, 330), (255, 0, 255, 0))
    frame.paste(IMAGE, (170, 20))
    return frame


def palette_cut_out():
    frame = Image.new("P", (400, 330), 255)
    frame.putpalette((small := IMAGE.quantize(250)).getpalette() + [255, 0, 255] * 6)
    frame.paste(small, (170, 20))
    return saved(frame, transparency=255)


def read(source, side=4000, crop=None, **options):
    upload = Upload.of(source)
    return decode(upload, inspect(upload, Settings()), side, crop, **options)[0]


def shown(source, **options):
    return read(source, **options).fitted(9999)


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(array, **chunks):
    data = imagecodecs.png_encode(np.ascontiguousarray(array), 1)
    return data[:33] + b"".join(chunk(kind.encode(), content) for kind, content in chunks.items()) + data[33:]


def numbers(*values):
    return struct.pack(f">{len(values)}I", *(round(value * 1e5) for value in values))


def as_camera_adobe_rgb(kind="JPEG"):
    exif = Image.Exif()
    exif[0x8769] = {0xA001: 0xFFFF, 0xA005: {1: "R03"}}
    return saved(light_in("Adobe") ** (256 / 563), kind, exif=exif, quality=100, subsampling=0)


def adobe_rgb_tiff():
    """No writer at hand nests directories, so the EXIF and interoperability ones are appended."""
    data = tiff(deep(light_in("Adobe") ** (256 / 563)), extratags=[(34664, "I", 1, 0)])
    data = data.replace(struct.pack("<HHII", 34664, 4, 1, 0), struct.pack("<HHII", 34665, 4, 1, len(data)))
    return data + struct.pack("<HHHII4xHHHI4s4x", 1, 0xA005, 4, 1, len(data) + 18, 1, 1, 2, 4, b"R03")


def avif(signal, bits, primaries, transfer):
    levels = deep(signal, 2**bits - 1).astype(np.uint8 if bits == 8 else np.uint16)
    return imagecodecs.avif_encode(
        levels, 100, speed=10, bitspersample=bits, primaries=primaries, transfer=transfer, numthreads=1
    )


def jxl(array, **options):
    return bytes(imagecodecs.jpegxl_encode(np.ascontiguousarray(array), effort=1, **options))


def with_alpha(alpha, colours=BYTES):
    return np.dstack([colours, np.rint(alpha * 255).astype(np.uint8)])


def text_pnm(magic, values, maximum):
    return f"{magic}\n# a comment\n192 192\n{maximum}\n{' '.join(map(str, values.ravel()))}\n".encode()


def tiff_after_preview():
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        writer.write(BYTES[::4, ::4], subfiletype=1)
        writer.write(BYTES)
    return file.getvalue()


def palette_tiff():
    small = IMAGE.quantize(256)
    palette = np.resize(small.getpalette(), (256, 3)).T.astype(np.uint16) * 257
    return tiff(np.asarray(small), colormap=palette)


def subsampled_tiff():
    """Turned, with one Cb and Cr for two Y. tifffile will not write that, so its tags are changed afterwards."""
    y, cb, cr = np.moveaxis(np.asarray(IMAGE.transpose(STORED[6]).convert("YCbCr")), -1, 0)
    packed = np.zeros_like(BYTES).ravel()
    packed[: 2 * y.size] = np.dstack([y[:, ::2], y[:, 1::2], cb[:, ::2], cr[:, ::2]]).ravel()
    options = {"photometric": "ycbcr", "subsampling": (1, 1), "compression": "zlib", "extratags": [(274, "H", 1, 6)]}
    data = tiff(packed.reshape(BYTES.shape), **options)
    return data.replace(struct.pack("<HHIHH", 530, 3, 2, 1, 1), struct.pack("<HHIHH", 530, 3, 2, 2, 1))


def lab_tiff():
    lab = rgb2lab(RGB) * [655.35, 256, 256]
    return tiff(lab.astype(np.int32).astype(np.uint16), photometric="cielab")


def multi_scan_jpeg(side):
    """Baseline with a scan for each channel, as `jpegtran -scans` writes: three grey files spliced."""
    greys = [saved(band, "JPEG", quality=95) for band in IMAGE.resize((side, side)).convert("YCbCr").split()]
    head, rest = greys[0].split(b"\xff\xc0\0\x0b")
    frame = b"\xff\xc0\0\x11" + rest[:5] + b"\3\1\x11\0\2\x11\0\3\x11\0"
    start = b"\xff\xda\0\x08\1"
    scans = [start + bytes([n]) + grey.split(start)[1][1:-2] for n, grey in enumerate(greys, 1)]
    return head + frame + rest[9:].split(start)[0] + b"".join(scans) + b"\xff\xd9"


INKS = np.dstack([255 - BYTES, np.zeros((192, 192), np.uint8)])
OPAQUE, HEIGHT = np.ones((192, 192)), (GREY - GREY.min()) / np.ptp(GREY)
XMP = b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(b" " * 3_000_000)
JPEG = saved(IMAGE, "JPEG", quality=95, subsampling=0)
PROGRESSIVE = saved(IMAGE, "JPEG", quality=95, subsampling=0, progressive=True)
# Each form must come within half a level of 255 of the clean picture, on average.
EXACT = {
    **{kind: lambda kind=kind: saved(IMAGE, kind) for kind in ("PNG", "BMP", "PPM", "TIFF", "TGA", "JPEG2000")},
    "lossless WebP": lambda: saved(IMAGE, "WEBP", lossless=True, method=0),
    "lossless JPEG": lambda: imagecodecs.jpeg8_encode(BYTES, lossless=True, colorspace="rgb", outcolorspace="rgb"),
    "packed TGA": lambda: saved(IMAGE, "TGA", compression="tga_rle"),
    "CMYK JPEG 2000": lambda: saved(IMAGE.convert("CMYK"), "JPEG2000"),
    "bare JPEG 2000": lambda: saved(IMAGE, "JPEG2000", no_jp2=True),
    "12-bit JPEG 2000": lambda: imagecodecs.jpeg2k_encode(deep(RGB, 4095), bitspersample=12),
    "JPEG XL": lambda: jxl(BYTES),
    "linear 12-bit JPEG XL in a container": lambda: jxl(
        deep(to_linear(RGB), 4095), bitspersample=12, usecontainer=True
    ),
    "animated JPEG XL": lambda: jxl(np.stack([BYTES, BYTES[::-1]])),
    "float JPEG XL": lambda: jxl(to_linear(RGB)),
    "10-bit PPM": lambda: b"P6 192 192 1023\n" + deep(RGB, 1023).astype(">u2").tobytes(),
    "PPM to 200": lambda: b"P6 192 192 200\n" + deep(RGB, 200).astype("u1").tobytes(),
    "text PPM": lambda: text_pnm("P3", BYTES, 255),
    "12-bit text PPM": lambda: text_pnm("P3", deep(RGB, 4095), 4095),
    **{f"{bits} bits in a PNG": lambda bits=bits: png(deep(RGB, 2**bits - 1)) for bits in (8, 10, 12, 14, 16)},
    "sBIT, scaled up": lambda: png(deep(RGB, 1023) << 6, sBIT=b"\n\n\n"),
    "sBIT, left low": lambda: png(deep(RGB, 2047), sBIT=b"\x0b\x0b\x0b"),
    "large XMP": lambda: png(BYTES, iTXt=XMP),
    "large XMP at the end": lambda: png(BYTES)[:-12] + chunk(b"iTXt", XMP) + chunk(b"IEND", b""),
    "damaged EXIF": lambda: png(BYTES, eXIf=b"MM\0*junk"),
    "LZW TIFF": lambda: tiff(deep(RGB), compression="lzw", byteorder=">"),
    "planar TIFF": lambda: tiff(np.moveaxis(deep(RGB), -1, 0), photometric="rgb", planarconfig="separate"),
    "turned TIFF": lambda: tiff(np.rot90(deep(RGB)), extratags=[(274, "H", 1, 6)]),
    **{
        f"{codec} TIFF": lambda codec=codec: tiff(BYTES, compression=codec, tile=(64, 64), bigtiff=True)
        for codec in ("jpeg2000", "jpegxl", "webp", "png", "lerc", "zstd", "lzma", "packbits")
    },
    "TIFF with a stated maximum": lambda: tiff(deep(RGB, 2047), extratags=[(281, "H", 3, [2047] * 3)]),
    "packed 12-bit TIFF": lambda: tiff(deep(RGB, 4095), bitspersample=12),
    "32-bit TIFF": lambda: tiff((RGB.astype(float) * (2**32 - 1)).astype(np.uint32), photometric="rgb"),
    "signed TIFF": lambda: tiff((RGB * 65535 - 32768).astype(np.int16), photometric="rgb"),
    "half-float TIFF": lambda: tiff(RGB.astype(np.float16), photometric="rgb"),
    "float TIFF to 255": lambda: tiff(RGB * 255, photometric="rgb"),
    "TIFF with more channels": lambda: tiff(np.dstack([BYTES, BYTES]), photometric="rgb", extrasamples=[0] * 3),
    "TIFF after a preview": tiff_after_preview,
    "CMYK TIFF with alpha": lambda: tiff(with_alpha(OPAQUE, INKS), photometric="separated", extrasamples=[1]),
    "16-bit CMYK TIFF": lambda: tiff(INKS * np.uint16(257), photometric="separated"),
    "premultiplied TIFF": lambda: tiff(
        deep(np.dstack([RGB, OPAQUE]) * (0.3 + HEIGHT[..., None] / 2)), photometric="rgb", extrasamples=[1]
    ),
    "Display P3 profile": lambda: saved(light_in("P3") ** (1 / 2.2), icc_profile=P3),
    "16-bit Display P3 profile": lambda: tiff(deep(light_in("P3") ** (1 / 2.2)), iccprofile=P3),
    "Adobe RGB by EXIF": lambda: as_camera_adobe_rgb("PNG"),
    "Adobe RGB TIFF": adobe_rgb_tiff,
    "gAMA 1": lambda: png(deep(to_linear(RGB)), gAMA=numbers(1)),
    "gAMA 1/1.8": lambda: png(deep(to_linear(RGB) ** (1 / 1.8)), gAMA=numbers(1 / 1.8)),
    "gAMA and cHRM of sRGB": lambda: png(
        BYTES, gAMA=numbers(0.45455), cHRM=numbers(0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
    ),
    "gAMA and cHRM of ProPhoto": lambda: png(
        deep(light_in("ProPhoto") ** (1 / 1.8)),
        gAMA=numbers(1 / 1.8),
        cHRM=numbers(0.3457, 0.3585, 0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001),
    ),
    "sRGB outranks gAMA": lambda: png(BYTES, sRGB=b"\0", gAMA=numbers(1)),
    "cICP P3": lambda: png(deep(to_srgb(light_in("P3"))), cICP=bytes([12, 13, 0, 1]), gAMA=numbers(1)),
    "cICP PQ": lambda: png(deep(pq(light_in("2020"))), cICP=bytes([9, 16, 0, 1])),
    "cICP HLG": lambda: png(deep(hlg(light_in("2020"))), cICP=bytes([9, 18, 0, 1])),
    "P3 AVIF": lambda: avif(to_srgb(light_in("P3")), 8, 12, 13),
    "PQ AVIF": lambda: avif(pq(light_in("2020")), 10, 9, 16),
    "HLG AVIF": lambda: avif(hlg(light_in("2020")), 12, 9, 18),
    "height in alpha": lambda: png(with_alpha(HEIGHT)),
    "clipped height in alpha": lambda: saved(Image.fromarray(with_alpha(np.clip(2 * HEIGHT - 0.6, 0, 1))), "TGA"),
    "roughness in alpha": lambda: png(deep(np.dstack([RGB, 0.1 + HEIGHT / 3]))),
    "faint height in alpha": lambda: png(with_alpha(HEIGHT / 255)),
    "unused alpha": lambda: png(with_alpha(0 * OPAQUE)),
    "cut-out": lambda: saved(cut_out()),
    "16-bit cut-out": lambda: png(np.asarray(cut_out()) * np.uint16(257)),
    "JPEG XL cut-out": lambda: jxl(np.asarray(cut_out())),
}
# These within three levels.
LOSSY = {
    **{kind: lambda kind=kind: saved(IMAGE, kind, quality=95) for kind in ("JPEG", "WEBP", "AVIF", "GIF")},
    **{path.name: path.read_bytes for path in FILES.glob("texture-*")},
    "progressive": lambda: PROGRESSIVE,
    "multi-scan": lambda: multi_scan_jpeg(192),
    "MPO": lambda: saved(IMAGE, "MPO", save_all=True, append_images=[IMAGE.rotate(90)], quality=95),
    "CMYK": lambda: saved(IMAGE.convert("CMYK"), "JPEG", quality=95),
    "12-bit JPEG": lambda: imagecodecs.jpeg8_encode(deep(RGB, 4095), 95, bitspersample=12),
    "Adobe RGB JPEG": as_camera_adobe_rgb,
    "no end marker": lambda: JPEG[:-2],
    "a trailer for an end marker": lambda: JPEG[:-2] + np.random.default_rng(0).bytes(9000),
    "progressive with no end marker": lambda: PROGRESSIVE[:-2],
    "lossy JPEG XL": lambda: jxl(BYTES, distance=0.3),
    "JPEG repacked as JPEG XL": lambda: imagecodecs.jpegxl_encode_jpeg(as_camera_adobe_rgb()),
    "JPEG TIFF": lambda: tiff(BYTES, compression="jpeg", compressionargs={"level": 95}),
    "YCbCr TIFF": lambda: tiff(np.asarray(IMAGE.convert("YCbCr")), photometric="ycbcr", subsampling=(1, 1)),
    "subsampled TIFF": subsampled_tiff,
    "Lab TIFF": lab_tiff,
    "palette TIFF": palette_tiff,
    "palette cut-out": palette_cut_out,
    **{
        f"turned {kind}": lambda kind=kind: tagged(IMAGE.transpose(STORED[6]), 6, kind)
        for kind in ("JPEG", "PNG", "TIFF", "WEBP", "AVIF")
    },
}
GREYS = {
    "PGM": lambda: saved(IMAGE.convert("L"), "PPM"),
    "16-bit PGM": lambda: saved(Image.fromarray(deep(GREY)), "PPM"),
    "text PGM": lambda: text_pnm("P2", deep(GREY, 1000), 1000),
    "16-bit grey PNG": lambda: png(deep(GREY)),
    "linear grey PNG": lambda: png(deep(to_linear(GREY)), gAMA=numbers(1)),
    "grey and height": lambda: png(deep(np.dstack([GREY, HEIGHT]))),
    "grey and alpha, sBIT left low": lambda: png(np.dstack([deep(GREY, 2047), deep(OPAQUE)]), sBIT=b"\x0b\x10"),
    "grey JPEG XL": lambda: jxl(deep(GREY, 255).astype(np.uint8)),
    "float TIFF": lambda: tiff(GREY.astype(float)),
    "a hot float": lambda: tiff(np.where(GREY.max() == GREY, 17, GREY)),
    "a hot 12-bit pixel": lambda: tiff(np.where(GREY.max() == GREY, 65535, deep(GREY, 4095))),
    "inverted TIFF": lambda: tiff(deep(1 - GREY), photometric="miniswhite"),
    "TIFF stack": lambda: tiff(deep(np.stack([GREY, GREY.T])), photometric="minisblack"),
    "TIFF volume": lambda: tiff(deep(np.stack([GREY, GREY.T])), volumetric=True, tile=(2, 64, 64)),
}
FORMS = {name: cache(make) for name, make in (EXACT | LOSSY | GREYS).items()}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_picture(form):
    picture = read(Upload("misnamed.txt", bytes(FORMS[form]())))
    left, top = (170, 20) if "cut-out" in form else (0, 0)
    found = picture.window(Box(left, top, 192, 192), 1)
    assert np.abs(found - (GREY[..., None] if form in GREYS else RGB)).mean() * 255 < (3 if form in LOSSY else 0.5)
    assert np.abs(np.subtract(picture.region, (left, top, 192, 192))).max() <= (6 if "cut-out" in form else 0)


@pytest.mark.parametrize("space", TO_SPACE)
def test_the_colour_spaces_differ_enough_to_be_told_apart(space):
    assert np.abs(to_srgb(light_in(space)) - RGB).mean() * 255 > 3


@pytest.mark.parametrize(
    "make",
    [
        lambda bits: tiff(bits, photometric="minisblack"),
        lambda bits: tiff(~bits, photometric="miniswhite"),
        lambda bits: tiff(bits * np.uint8(15), bitspersample=4),
        lambda bits: saved(Image.fromarray(bits), "TIFF", compression="group4"),
        lambda bits: saved(Image.fromarray(bits), "PPM"),
        lambda bits: text_pnm("P1", 1 - bits, ""),
        lambda bits: bits,
        Image.fromarray,
    ],
)
def test_black_and_white_stay_so(make):
    bits = GREY > 0.3
    np.testing.assert_array_equal(shown(make(bits))[..., 0], bits)


def test_a_jpeg_with_no_end_marker_may_end_in_the_grey_of_missing_data():
    data = saved(ImageOps.expand(IMAGE, 32, (128, 128, 128)), "JPEG")
    np.testing.assert_array_equal(shown(data[:-2]), shown(data))


def test_an_hdr_picture_brighter_than_white_keeps_its_texture():
    found = shown(png(deep(pq(8 * light_in("2020"))), cICP=bytes([9, 16, 0, 1])))
    assert np.corrcoef(to_linear(found).ravel(), to_linear(RGB).ravel())[0, 1] > 0.98


@pytest.mark.parametrize("stated", [{}, {"gAMA": numbers(1)}, {"sRGB": b"\0"}])
def test_linear_values_stay_proportional_to_light(stated):
    light = to_linear(RGB)
    np.testing.assert_allclose(to_linear(shown(png(deep(light), **stated), linear=True)), light, atol=1e-4)


@pytest.mark.parametrize("store", [lambda x: png(deep(x, 4095)), lambda x: png(deep(x)), lambda x: tiff(x * 900)])
def test_a_set_shares_one_white(store):
    exposures = [0.02, 1, 0.2]
    uploads = [Upload.of(store(GREY * exposure)) for exposure in exposures]
    headers = with_one_white(uploads, [inspect(upload, Settings()) for upload in uploads])
    pictures = [decode(*pair, 999, linear=True)[0] for pair in zip(uploads, headers, strict=True)]
    means = np.array([to_linear(picture.fitted(999)).mean() for picture in pictures])
    np.testing.assert_allclose(means / means[1], exposures, rtol=0.002)


@pytest.mark.parametrize(
    "source",
    [
        lambda: BYTES,
        lambda: deep(RGB),
        lambda: deep(RGB).astype(">u2"),
        lambda: RGB.astype(float),
        lambda: with_alpha(OPAQUE),
        lambda: np.dstack([RGB, OPAQUE]),
        lambda: np.ascontiguousarray(BYTES[::-1, :, ::-1])[::-1, :, ::-1],
        lambda: np.asfortranarray(RGB),
        lambda: IMAGE,
        lambda: IMAGE.convert("CMYK"),
        lambda: IMAGE.convert("RGBX"),
        *(
            lambda form=form: Image.open(io.BytesIO(FORMS[form]()))
            for form in ("turned PNG", "turned TIFF", "Display P3 profile", "Adobe RGB by EXIF", "height in alpha")
        ),
        lambda: Image.open(io.BytesIO(png(deep(to_linear(RGB) ** (1 / 1.8), 255).astype("u1"), gAMA=numbers(1 / 1.8)))),
        lambda: bytearray(saved(IMAGE)),
        lambda: memoryview(saved(IMAGE)),
        lambda: io.BytesIO(saved(IMAGE)),
        lambda: SimpleNamespace(read=io.BytesIO(saved(IMAGE)).read),
    ],
)
def test_pictures_in_memory_work_as_files_do(source):
    assert np.abs(shown(source()) - RGB).mean() * 255 < 0.5


@pytest.mark.parametrize("source", [GREY, deep(GREY)[..., None], Image.fromarray(deep(GREY)), Image.fromarray(GREY)])
def test_grey_in_memory_loses_nothing(source):
    np.testing.assert_allclose(shown(source)[..., 1], GREY, atol=1e-5)


def test_an_open_file_keeps_its_name_and_stays_open(tmp_path):
    (path := tmp_path / "slate.png").write_bytes(saved(IMAGE))
    with path.open("rb") as file:
        assert (Upload.of(file).filename, read(file).region, file.closed) == ("slate.png", (0, 0, 192, 192), False)
    with pytest.raises(InvalidInputError, match="closed file"):
        Upload.of(file)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (None, "NoneType is not a picture"),
        ([[1, 2]], "list is not a picture"),
        (np.moveaxis(BYTES, -1, 0), r"shape \(3, 192, 192\)"),
        (BYTES[:0], "shape"),
        (BYTES.astype(np.int64), "int64"),
        (RGB * 255, "from 0 to 1"),
        (RGB * np.nan, "from nan"),
        (io.StringIO("P1"), "mode 'rb'"),
    ],
)
def test_anything_else_is_refused_by_cause(source, cause):
    with pytest.raises(InvalidInputError, match=cause):
        Upload.of(source)


class Counted(io.BytesIO):
    taken = 0

    def read(self, size=-1):
        self.taken += len(data := super().read(size))
        return data


@pytest.mark.parametrize(
    "form", ["WEBP", "AVIF", "texture-turned.heic", "JPEG", "JPEG XL", "JPEG2000", "16 bits in a PNG", "text PPM"]
)
def test_a_padded_file_is_inspected_cheaply_and_counted_whole(form):
    file = Counted(FORMS[form]() + b" " * 5_000_000)
    header = inspect(Upload("padded", file), Settings())
    assert (header.width, header.height) == (192, 192)
    assert file.taken < 20_000
    assert memory(header, 360) > 10_000_000


def test_a_jpeg_in_several_scans_is_counted_at_full_size():
    several, one = multi_scan_jpeg(800), saved(IMAGE.resize((800, 800)), "JPEG")
    assert memory(inspect(Upload.of(several), Settings()), 100) > 800 * 800 * 3 * 2
    assert memory(inspect(Upload.of(one), Settings()), 100) < 800 * 800


def test_common_files_need_no_slow_imports(tmp_path):
    (tmp_path / "a.jpg").write_bytes(saved(IMAGE, "JPEG", icc_profile=P3))
    (tmp_path / "b.png").write_bytes(saved(IMAGE))
    program = """
import sys
from anylight.imaging import decode, header, upload
from anylight.settings import Settings
for file in map(upload.Upload.of, sys.argv[1:]):
    decode.decode(file, header.inspect(file, Settings()), 99)
print(sorted({"tifffile", "imagecodecs", "pi_heif"} & set(sys.modules)))"""
    assert subprocess.check_output([sys.executable, "-c", program, *tmp_path.iterdir()], text=True) == "[]\n"


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
@pytest.mark.parametrize("orientation", STORED)
def test_crops_refer_to_the_picture_as_displayed(kind, orientation):
    data = tagged(IMAGE.crop((0, 0, 190, 120)), orientation, kind)
    picture = read(data, crop=Box(10, 25, 70, 50))
    expected = ImageOps.exif_transpose(Image.open(io.BytesIO(data))).crop((10, 25, 80, 75))
    np.testing.assert_array_equal(to_image(picture.window(picture.region, 1)), expected)


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_reduced_decode_shows_the_same_place(kind):
    large, crop = IMAGE.resize((2001, 1503)), Box(403, 207, 900, 1100)
    picture = read(tagged(large.transpose(STORED[8]), 8, kind), 100, crop)
    assert 100 <= picture.planes[0].width < 200
    expected = np.asarray(large.resize((90, 110), box=crop.corners)) / 255
    assert np.abs(picture.window(crop, 0.1) - expected).mean() < 0.02


@pytest.mark.parametrize(
    ("data", "white"),
    [
        (lambda dark: png(deep(dark), sRGB=b"\0"), 65535),
        (lambda dark: png(deep(dark, 255) * 257), 255),
        (lambda dark: b"P6 192 192 4095\n" + deep(dark, 4095).astype(">u2").tobytes(), 4095),
    ],
)
def test_a_dark_picture_of_known_range_stays_dark_and_keeps_its_depth(data, white):
    np.testing.assert_allclose(shown(data(RGB * 0.1)) * white, deep(RGB * 0.1, white), atol=0.01)


@pytest.mark.parametrize("side", [999, 48])
@pytest.mark.parametrize("share", [0.03, 0.6])
def test_what_lies_under_transparency_does_not_count(side, share):
    random = np.random.default_rng(0)
    lace = random.random((192, 192, 1)) < share
    hidden = [np.uint8(0), np.uint8([255, 0, 255]), random.integers(0, 256, BYTES.shape, np.uint8)]
    first, *others = (shown(png(with_alpha(~lace, np.where(lace, under, BYTES))), side=side) for under in hidden)
    for other in others:
        np.testing.assert_array_equal(other, first)
    np.testing.assert_allclose(first.mean(axis=(0, 1)), RGB.mean(axis=(0, 1)), atol=0.01)


def test_a_feathered_cut_out_is_one_though_the_background_is_kept():
    frame = IMAGE.resize((400, 400)).rotate(90)
    frame.putalpha(Image.new("L", (260, 260), 255).crop((-70, -70, 330, 330)).filter(ImageFilter.GaussianBlur(20)))
    np.testing.assert_allclose(read(saved(frame)).region, (70, 70, 260, 260), atol=40)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_a_set_stays_registered_whatever_its_orientation_tags(empty, kind):
    images = [Image.open(io.BytesIO(shot.content)) for shot in photometric("cells", part=np.s_[:200, :256])]
    files = [tagged(image, tag, kind) for image, tag in zip(images, (1, 6, 3, 8), strict=True)]
    sample = empty.add_set(files, "cells", tilts=[light.tilt for light in RIG], slants=[50])
    assert sample.fit.integrability > 0.9
    assert "orientation tags differ" in sample.warnings[0]


def png_claiming(width, height):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + b"\0\0\0\0IDAT"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"%PDF-1.7 and so on", "not a picture"),
        (saved(IMAGE, "JPEG")[:3000], "cut short"),
        (JPEG[:-900], "cut short"),
        (multi_scan_jpeg(192)[:-400], "cut short"),
        (JPEG[:9000] + np.random.default_rng(0).bytes(9000), "cut short"),
        (PROGRESSIVE[: len(PROGRESSIVE) // 3], "cut short"),
        (saved(IMAGE)[:9000], "cut short"),
        (saved(np.full((99, 99, 3), 0.6)), "blank"),
        (saved(np.zeros((99, 99, 3))), "black"),
        (tiff(np.full((99, 99), np.nan, np.float32)), "black"),
        (saved(IMAGE.resize((20, 20))), "too small"),
        (saved(Image.new("RGBA", (99, 99))), "transparent"),
        (tiff(np.asarray(IMAGE), subfiletype=1), "camera raw"),
        (png_claiming(30_000, 30_000), "260 megapixels"),
        (png_claiming(40, 4000), "20 times"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_useless_file_is_refused_by_name_and_cause(empty, data, cause):
    with pytest.raises(InvalidInputError, match=rf"^bad\.jpg: .*{cause}"):
        empty.add_exemplar(Upload("bad.jpg", data), "bad")
    assert empty.materials().total == 0


def test_a_file_that_would_need_too_much_memory_is_refused_before_decoding(empty):
    with pytest.raises(TooLargeError, match="ANYLIGHT_MEMORY_MB"):
        empty.add_exemplar(tiff_claiming(16_000), "huge")


def tiff_claiming(side):
    data = tiff(deep(RGB))
    for tag in (256, 257):
        data = data.replace(struct.pack("<HHII", tag, 4, 1, 192), struct.pack("<HHII", tag, 4, 1, side))
    return data


def test_a_200_megapixel_jpeg_is_read_in_little_memory(monkeypatch):
    huge = to_image(GREY).resize((16_320, 12_240), Image.Resampling.NEAREST, (0, 0, 192, 144))
    upload = Upload.of(saved(huge, "JPEG", quality=50))
    assert memory(inspect(upload, Settings()), 360) < 40e6
    decoded, from_image = [], jpeg.from_image
    monkeypatch.setattr(jpeg, "from_image", lambda image, *rest: decoded.append(image.size) or from_image(image, *rest))
    assert np.abs(read(upload, 360).fitted(192)[..., 0] - GREY[:144]).mean() < 0.02
    assert decoded == [(2040, 1530)]  # an eighth of each side


@given(st.sampled_from(sorted(FORMS)), st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), max_size=4))
def test_damaged_files_give_a_picture_or_a_message(form, damage):
    data = bytearray(FORMS[form]())
    for position, value in damage:
        data[position] = value
    try:
        upload = Upload("file", bytes(data))
        picture = decode(upload, inspect(upload, Settings(max_megapixels=1)), 400)[0]
    except InvalidInputError:
        return
    assert np.isfinite(picture.fitted(64)).all()


@given(
    st.lists(st.integers(0, 10**6), min_size=4, max_size=4),
    st.sampled_from([",", ", ", " ", ";"]),
    st.sampled_from(["{}", "[{}]", " ({}) "]),
)
def test_crops_read_as_people_type_them(numbers, gap, wrapping):
    assert list(Box.parse(wrapping.format(gap.join(map(str, numbers))))) == numbers


@given(st.text("0123456789,.- enaif", max_size=20) | st.text(max_size=20))
def test_any_crop_is_inside_the_picture_or_refused(text):
    try:
        (box := Box.parse(text)).check_crop(500, 400)
    except InvalidInputError:
        return
    assert 0 <= box.left < box.left + box.width <= 500
    assert 0 <= box.top < box.top + box.height <= 400
