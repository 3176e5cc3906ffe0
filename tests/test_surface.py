"""Rendering and photometric stereo."""

import numpy as np
import pytest

from anylight.imaging.colour import to_grey
from anylight.surface.heights import integrate
from anylight.surface.lights import Light
from anylight.surface.render import Surface, from_distance, render, visibility
from anylight.surface.stereo import recover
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
