"""Pictures as cameras, phones and editors really save them."""

import io
import struct
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from anylight import Settings
from anylight.errors import InvalidInputError, TooLargeError
from anylight.imaging.box import Box
from anylight.imaging.colour import to_grey, to_image, to_linear
from anylight.imaging.decode import decode
from anylight.imaging.header import inspect
from anylight.imaging.upload import Upload
from anylight.surface.lights import angle_between
from shots import ELSEWHERE, RIG, photometric, pixels, saved

RGB = pixels("cells", 125, 60, ELSEWHERE)
IMAGE, GREY = to_image(RGB), to_grey(RGB)
FILES = Path(__file__).parent / "files"
SRGB_TO_P3 = np.array([[0.8225, 0.1774, 0], [0.0332, 0.9669, 0], [0.0171, 0.0724, 0.9108]])
P3 = imagecodecs.cms_profile(
    "rgb", whitepoint=[0.3127, 0.329, 1], primaries=[0.68, 0.32, 1, 0.265, 0.69, 1, 0.15, 0.06, 1], gamma=2.2
)
IN_P3 = (to_linear(RGB) @ SRGB_TO_P3.T) ** (1 / 2.2)
STORED = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}  # the Pillow transpose that stores a picture under each tag


def tiff(array, **options):
    tifffile.imwrite(file := io.BytesIO(), array, **options)
    return file.getvalue()


def tagged(image, orientation, kind="JPEG", **options):
    exif = Image.Exif()
    exif[274] = orientation
    return saved(image, kind, exif=exif, quality=95, **options) if kind != "TIFF" else saved(image, kind, exif=exif)


def deep(values, white=65535):
    return np.rint(values * white).astype(np.uint16)


def cut_out():
    frame = Image.new("RGBA", (400, 330), (255, 0, 255, 0))
    frame.paste(IMAGE, (170, 20))
    return frame


def palette_cut_out():
    frame = Image.new("P", (300, 300), 255)
    frame.putpalette((small := IMAGE.quantize(250)).getpalette())
    frame.paste(small, (20, 90))
    return saved(frame, transparency=255)


def read(data, side=4000, crop=None):
    upload = Upload("file", data)
    return decode(upload, inspect(upload, Settings()), side, crop)[0]


FORMS = {
    **{kind: lambda kind=kind: saved(IMAGE, kind) for kind in ("BMP", "GIF", "PPM", "TIFF")},
    **{kind: lambda kind=kind: saved(IMAGE, kind, quality=92) for kind in ("JPEG", "WEBP", "AVIF")},
    "HEIC": lambda: (FILES / "cells-turned.heic").read_bytes(),
    "PGM": lambda: saved(IMAGE.convert("L"), "PPM"),
    "progressive": lambda: saved(IMAGE, "JPEG", progressive=True, quality=92),
    "MPO": lambda: saved(IMAGE, "MPO", save_all=True, append_images=[IMAGE.rotate(90)], quality=92),
    "CMYK": lambda: saved(IMAGE.convert("CMYK"), "JPEG", quality=95),
    "16-bit grey PNG": lambda: saved(Image.fromarray(deep(GREY))),
    "16-bit PGM": lambda: saved(Image.fromarray(deep(GREY)), "PPM"),
    "12-bit PPM": lambda: b"P6 192 192 4095\n" + deep(RGB, 4095).astype(">u2").tobytes(),
    "a hot pixel": lambda: tiff(np.where(GREY.max() == GREY, 17, GREY)),
    "16-bit RGB PNG": lambda: imagecodecs.png_encode(deep(RGB)),
    "16-bit RGBA PNG": lambda: imagecodecs.png_encode(np.asarray(cut_out()).astype(np.uint16) * 257),
    "16-bit big-endian TIFF": lambda: tiff(deep(GREY), byteorder=">"),
    "16-bit LZW TIFF": lambda: tiff(deep(RGB), compression="lzw"),
    "16-bit planar TIFF": lambda: tiff(np.moveaxis(deep(RGB), -1, 0), photometric="rgb", planarconfig="separate"),
    "16-bit turned TIFF": lambda: tiff(np.rot90(deep(RGB)), extratags=[(274, "H", 1, 6)]),
    "12 bits in 16": lambda: imagecodecs.png_encode(deep(RGB, 4095)),
    "12 dark bits in 16": lambda: tiff(deep(GREY, 200)),
    "float TIFF": lambda: tiff(GREY),
    "float RGB TIFF to 255": lambda: tiff(RGB * 255, photometric="rgb"),
    "Display P3": lambda: saved(IN_P3, icc_profile=P3),
    "cut-out": lambda: saved(cut_out()),
    "palette cut-out": palette_cut_out,
    **{
        f"turned {kind}": lambda kind=kind: tagged(IMAGE.transpose(STORED[6]), 6, kind)
        for kind in ("JPEG", "PNG", "TIFF", "WEBP", "AVIF")
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_answer(stocked, form):
    clean, result = stocked.search(saved(IMAGE)), stocked.search(Upload("misnamed.txt", FORMS[form]()))
    assert (result.verdict, result.matches[0].label) == ("match", "cells")
    assert angle_between(result.light.tilt, clean.light.tilt, 180) <= 2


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


@pytest.mark.parametrize("data", [saved(IN_P3, icc_profile=P3), tiff(deep(IN_P3), iccprofile=P3)], ids=["8", "16"])
def test_profiles_are_converted_to_srgb(data):
    assert np.abs(IN_P3 - RGB).mean() > 0.006
    assert np.abs(read(data).fitted(999) - RGB).mean() < 0.003


def test_deep_pictures_keep_their_depth():
    dim = deep(RGB * 0.1)
    np.testing.assert_allclose(read(imagecodecs.png_encode(dim)).fitted(999) * 65535, dim, atol=0.01)


def test_what_lies_under_transparency_does_not_count(stocked):
    lace, results = np.random.default_rng(0).random((192, 192)) < 0.03, []
    for hidden in (0, 255):
        rgba = np.asarray(IMAGE.convert("RGBA")).copy()
        rgba[lace] = (hidden, 0, hidden, 0)
        results.append(stocked.search(saved(Image.fromarray(rgba))))
    assert results[0] == results[1]


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_a_set_stays_registered_whatever_its_orientation_tags(empty, kind):
    images = [Image.open(io.BytesIO(shot.content)) for shot in photometric("cells", part=np.s_[:200, :256])]
    files = [tagged(image, tag, kind) for image, tag in zip(images, (1, 6, 3, 8), strict=True)]
    sample = empty.add_set(files, "cells", tilts=[light.tilt for light in RIG], slants=[50])
    assert sample.fit.integrability > 0.9
    assert "orientation tags differ" in sample.warnings[0]


def png_claiming(width, height):
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + struct.pack(">I", zlib.crc32(header)) + b"\0\0\0\0IDAT"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"%PDF-1.7 and so on", "not a picture"),
        (saved(IMAGE, "JPEG")[:3000], "cut short"),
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


def test_a_file_that_would_need_too_much_memory_is_refused_before_decoding(stocked):
    with pytest.raises(TooLargeError, match="ANYLIGHT_MEMORY_MB"):
        stocked.search(tiff_claiming(16_000))


def tiff_claiming(side):
    data = tiff(deep(RGB))
    for tag in (256, 257):
        data = data.replace(struct.pack("<HHII", tag, 4, 1, 192), struct.pack("<HHII", tag, 4, 1, side))
    return data


def test_a_200_megapixel_jpeg_is_searched(stocked):
    huge = to_image(GREY).resize((16_320, 12_240), Image.Resampling.NEAREST, (0, 0, 192, 144))
    assert stocked.search(saved(huge, "JPEG", quality=50)).matches[0].label == "cells"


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
