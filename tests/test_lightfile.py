"""Light files as they are really saved, and the pictures that they leave out."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from anylight import Settings
from anylight.catalogue.sets import set_files
from anylight.errors import InvalidInputError
from anylight.imaging.upload import Upload
from anylight.surface.lightfile import parse
from anylight.surface.lights import Light, angle_between
from shots import saved


def lights_for(names, text):
    """Pictures whose names start with `small` have another size."""
    images = [Upload(name, saved(Image.new("L", (40 if name.startswith("small") else 64, 48)))) for name in names]
    file = Upload("dirs.lp", text if isinstance(text, bytes) else text.encode())
    files, warnings = set_files(images, (), (), file, None, None, Settings())
    return files.lights, warnings


CLEAN = "3\na.jpg 0.5 0.0 0.5\nb c.jpg 0.0 2.0 2.0\nd.jpg -0.5 -0.5 0.70711\n"


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("0.", "0,").replace("2.", "2,").encode(),
        b"Dome A\n47\nC:\\Jos\xe9\\my shots\\D.JPG\t-0.5\t-0.5\t0.70711\n/x/a.tif\t5e-1\t0\t.5\n"
        b"b c.jpg\t0\t1\t1\nunused.jpg 0 0 1",
        b'3;;;\nfile;x;y;z\na.jpg;0,5;0;0,5\n;;;\n"b c.jpg";0;1;1\nd.jpg;-0,5;-0,5;0,70711',
        b"3,,,\na.jpg,0.5,0,0.5\nb c.jpg,0,1,1\nd.jpg, -0.5, -0.5, 0.70711",
    ],
)
def test_light_files_read_alike_however_they_were_saved(data):
    lights, warnings = lights_for(["a.jpg", "b c.jpg", "d.jpg"], data)
    np.testing.assert_allclose(lights, [(0, 45), (90, 45), (225, 45)], atol=0.01)
    assert len(warnings) == (b"unused" in data)


def test_odd_names_pair_with_their_lines():
    text = "# a comment\n#1.jpg 1 0 1\ntwo  spaces.jpg 0 1 1\nc.jpg -1 0 1"
    assert lights_for(["two  spaces.jpg", "c.jpg", "#1.jpg"], text) == ([(90, 45), (180, 45), (0, 45)], [])
    with pytest.raises(InvalidInputError, match="UTF-8"):
        lights_for(["größe.jpg"] * 3, "größe.jpg 1 0 1".encode("cp1252"))


def test_a_light_file_with_other_names_is_taken_in_order_and_says_so():
    lights, warnings = lights_for(["1.png", "2.png", "3.png"], CLEAN)
    assert [round(light.tilt) for light in lights] == [0, 90, 225]
    assert "upload order" in warnings[0]


@pytest.mark.parametrize(
    ("names", "text", "cause"),
    [
        ("a d x", CLEAN, "Only 2 .* x was left out"),
        ("1 2 3 4", "0 1 0 1\n1 0 1 1\n2 -1 0 1\n3 0 -1 1", "not 4"),
        ("w x y z", CLEAN, "3 lights for 4 images"),
        ("a b c", CLEAN + "e.jpg 1 2", "Line 5"),
        ("a b c", "1\na.jpg 0 0 0", "no direction"),
        ("a b c", "", "no lights"),
        ("a b c", "a " + " ".join(["1" * 50_000] * 3) + "x", "no lights"),
    ],
    ids=lambda value: value[:20],
)
def test_a_light_file_that_cannot_be_paired_names_the_cause(names, text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        lights_for(names.split(), text)


@given(
    st.floats(0, 359), st.floats(1, 89), st.floats(0.1, 100), st.sampled_from([" ", "\t", ";"]), st.sampled_from(".,")
)
def test_any_light_survives_a_light_file(tilt, slant, length, gap, point):
    numbers = [f"{value:.7f}".replace(".", point) for value in Light(tilt, slant).vector * length]
    [(name, light)] = parse("1\n" + gap.join(["shot 7.jpg", *numbers]))
    assert name == "shot 7.jpg"
    assert angle_between(light.tilt, tilt) < 0.05
    assert light.slant == pytest.approx(slant, abs=0.05)


@given(st.text(' \n\t,;.-+e019ajpg"', max_size=60) | st.text(max_size=40))
def test_any_text_gives_lights_or_a_message(text):
    try:
        lights = [light for _, light in parse(text)]
    except InvalidInputError:
        return
    assert np.isfinite(lights).all()


NAMELESS = "3\n1 0 1\n0 1 1\n-1 0 1\n"


@pytest.mark.parametrize("text", [NAMELESS, NAMELESS[2:], NAMELESS.replace(" ", ","), NAMELESS.replace("1", "0,5")])
def test_a_light_file_with_no_names_is_taken_in_order(text):
    assert lights_for(["x.jpg", "y.jpg", "z.jpg"], text) == ([(0, 45), (90, 45), (180, 45)], [])


@pytest.mark.parametrize(
    ("extra", "text", "cause"),
    [
        ("mask.png", "a 1 0 1\nb 0 1 1\nc -1 0 1", "does not name it"),
        ("IMG_9.jpg", "a 1 0 1\nb 0 1 1\nc -1 0 1", "does not name it"),
        ("low.jpg", "a 1 0 1\nlow 0.9 0.3 -0.001\nb 0 1 1\nc -1 0 1", "horizon"),
        ("low.jpg", "1 0 1\n1 1 0\n0 1 1\n-1 0 1", "horizon"),
        ("small.jpg", "a 1 0 1\nsmall 1 1 1\nb 0 1 1\nc -1 0 1", "differ in size"),
        ("small.jpg", NAMELESS, "differ in size"),
        ("Mask.png", NAMELESS, "no light"),
    ],
)
def test_a_picture_that_is_no_shot_is_left_out_and_named(extra, text, cause):
    lights, [warning] = lights_for(["a.jpg", extra, "b.jpg", "c.jpg"], text)
    assert lights == [(0, 45), (90, 45), (180, 45)]
    assert warning.startswith(f"{extra} was left out")
    assert cause in warning
