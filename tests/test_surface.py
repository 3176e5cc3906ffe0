"""Rendering, photometric stereo and light files."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anylight.errors import InvalidInputError
from anylight.imaging.colour import to_grey
from anylight.imaging.upload import Upload
from anylight.surface.lightfile import lights_for, parse
from anylight.surface.lights import Light, angle_between
from anylight.surface.render import Surface, from_distance, render, visibility
from anylight.surface.stereo import integrate, recover
from shots import RIG, matt, surface

ROWS, COLUMNS = np.indices((101, 101), np.float32)


def degrees_off(normals, truth):
    cosines = (normals * truth).sum(axis=-1) / np.linalg.norm(normals, axis=-1)
    return np.degrees(np.arccos(np.clip(cosines, -1, 1))).mean()


def test_a_dome_lit_from_the_top_is_bright_in_its_upper_rows():
    dome = Surface.from_height(-((ROWS - 50) ** 2 + (COLUMNS - 50) ** 2) / 200, np.ones((101, 101, 3), np.float32))
    top, right = render(dome, Light(90, 45))[..., 0], render(dome, Light(0, 45))[..., 0]
    assert top[10, 50] > 2 * top[90, 50]
    assert right[50, 90] > 2 * right[50, 10]


@pytest.mark.parametrize("tilt", [0, 30, 90, 135, 200, 290])
def test_a_post_casts_its_shadow_away_from_the_lamp(tilt):
    post = np.where(np.hypot(ROWS - 50, COLUMNS - 50) < 8, np.float32(20), np.float32(0))
    seen = visibility(post, Light(tilt, 55))
    tip = 8 + 20 * np.tan(np.radians(55))

    def at(distance):
        return seen[round(50 + distance * np.sin(np.radians(tilt))), round(50 - distance * np.cos(np.radians(tilt)))]

    assert (at(-12), at(12), at(tip - 8), at(tip + 3)) == (1, 0, 0, 1)


def test_distance_averages_light():
    image = np.random.default_rng(0).random((40, 60, 3), np.float32)
    np.testing.assert_allclose(from_distance(image, 2), image.reshape(20, 2, 30, 2, 3).mean(axis=(1, 3)), atol=1e-6)


def test_height_is_integrated_from_normals():
    height = 6 * np.sin(ROWS / 9) * np.cos(COLUMNS / 14) + 0.1 * ROWS
    np.testing.assert_allclose(integrate(Surface.from_height(height, height).normals), height - height.mean(), atol=0.1)


@pytest.mark.parametrize("lights", [RIG[:3], RIG, [Light(40 * n, 30 + 4 * n) for n in range(9)]], ids=len)
def test_a_matt_surface_is_recovered(lights):
    truth = Surface.from_height(surface("plaster").height * 0.3, surface("plaster").albedo)
    found = recover(np.stack([render(truth, light) for light in lights]), lights)
    assert degrees_off(found.surface.normals, truth.normals) < 0.5
    np.testing.assert_allclose(found.surface.albedo, truth.albedo, rtol=0.03)
    assert (found.residual is None) == (len(lights) == 3)


def test_shadows_and_highlights_are_left_out():
    truth = surface("grains")
    images = np.stack([render(truth, light, gloss=0.05, shininess=40) for light in RIG])
    plain = np.einsum("ik,khw->hwi", np.linalg.pinv([light.vector for light in RIG]), to_grey(images)) + 1e-9
    found = recover(images, RIG)
    assert degrees_off(found.surface.normals, truth.normals) < 0.5 * degrees_off(plain, truth.normals)


def test_unequal_lamps_and_falloff_are_evened_out():
    truth, (down, right) = matt("cells", 0.5), np.indices((384, 384, 1), np.float32)[:2] / 384 - 0.5
    fields = [1.4 * (1 + 0.4 * right), 0.7 * (1 - 0.4 * down), 1 - 0.4 * right, 1.1 * (1 + 0.4 * down)]
    images = np.stack([render(truth, light) * field for light, field in zip(RIG, fields, strict=True)])
    assert degrees_off(recover(images, RIG).surface.normals, truth.normals) < 1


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
    lights, warnings = lights_for(["a.jpg", "b c.jpg", "d.jpg"], Upload("dirs.lp", data))
    np.testing.assert_allclose(lights, [(0, 45), (90, 45), (225, 45)], atol=0.01)
    assert len(warnings) == (b"unused" in data)


def test_odd_names_pair_with_their_lines():
    text = "# a comment\n#1.jpg 1 0 1\ntwo  spaces.jpg 0 1 1"
    assert lights_for(["two  spaces.jpg", "#1.jpg"], Upload("a.lp", text.encode())) == ([(90, 45), (0, 45)], [])
    with pytest.raises(InvalidInputError, match="UTF-8"):
        lights_for(["größe.jpg"], Upload("a.lp", "größe.jpg 1 0 1".encode("cp1252")))


def test_a_light_file_with_other_names_is_taken_in_order_and_says_so():
    lights, warnings = lights_for(["1.png", "2.png", "3.png"], Upload("rig.lp", CLEAN.encode()))
    assert [round(light.tilt) for light in lights] == [0, 90, 225]
    assert "upload order" in warnings[0]


@pytest.mark.parametrize(
    ("names", "text", "cause"),
    [
        ("a d x", CLEAN, "not x"),
        ("x y", CLEAN, "3 lights for 2 images"),
        ("a", CLEAN + "e.jpg 1 2", "Line 5"),
        ("a", "1\na.jpg 0 0 0", "no direction"),
        ("a", "", "no lights"),
        ("a", "a " + " ".join(["1" * 190] * 3) + "x", "no lights"),
    ],
)
def test_a_light_file_that_cannot_be_paired_names_the_cause(names, text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        lights_for(names.split(), Upload("rig.lp", text.encode()))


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
