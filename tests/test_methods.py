"""The numerics, against independent references."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.feature import graycomatrix, graycoprops
from skimage.transform import rotate

from anylight import Catalogue, Settings
from anylight.imaging.box import Box
from anylight.imaging.colour import encode, to_grey, to_image, to_srgb
from anylight.imaging.filters import centre, turned
from anylight.imaging.picture import Picture
from anylight.imaging.regions import largest_box
from anylight.methods import cooccurrence, reciprocal, spectrum
from anylight.surface.lights import Light, angle_between
from anylight.surface.render import render
from shots import matt, pixels, query


@pytest.mark.parametrize("shape", [(96, 96), (81, 110), (64, 75)])
def test_reciprocal_features_equal_direct_filtering(shape):
    grey = ndimage.gaussian_filter(np.random.default_rng(0).random(shape), (1, 0.6), mode="wrap")
    right, up = np.roll(grey, -1, 1) - np.roll(grey, 1, 1), np.roll(grey, 1, 0) - np.roll(grey, -1, 0)
    direct = [
        [
            ndimage.convolve((right * np.cos(t) + up * np.sin(t)) / 2, kernel, mode="wrap").var()
            for kernel in reciprocal.kernels()
        ]
        for t in np.radians(reciprocal.TILTS)
    ]
    assert np.shape(direct) == (9, 15)
    np.testing.assert_allclose(reciprocal.variances(grey, reciprocal.TILTS, periodic=True), direct, rtol=1e-3)


def test_reciprocal_filtering_makes_two_pictures_alike():
    a, b = (to_grey(render(matt("plaster", 0.3), light)) for light in (Light(30, 45), Light(120, 60)))
    assert abs(np.corrcoef(a.ravel(), b.ravel())[0, 1]) < 0.3
    assert np.corrcoef(reciprocal.derivative(a, 120).ravel(), reciprocal.derivative(b, 30).ravel())[0, 1] > 0.97


@given(st.integers(0, 10**6), st.integers(1, 7), st.integers(1, 7))
def test_the_largest_box_is_that_of_brute_force(seed, rows, columns):
    mask = np.random.default_rng(seed).random((rows, columns)) < 0.7
    spans = ([slice(*ends) for ends in combinations(range(extent + 1), 2)] for extent in mask.shape)
    left, top, width, height = np.rint(largest_box(mask).scaled(columns, rows)).astype(int)
    assert mask[top : top + height, left : left + width].all()
    assert width * height == max(mask[part].size * mask[part].all() for part in product(*spans))


def lit(kind, light):
    return encode(to_srgb(render(matt(kind, 0.4), light)[:224, :224]))


@pytest.mark.parametrize("tilt", [100, 140])
def test_reciprocal_reports_the_querys_tilt_not_the_exemplars(empty, tilt):
    empty.add_exemplar(lit("cells", Light(20, 45)), "cells")
    assert angle_between(empty.search(lit("cells", Light(tilt, 45)), method="reciprocal").light.tilt, tilt, 180) <= 20


def test_known_lights_bring_one_surface_together(empty):
    def distance(kind, slant_b):
        lights = {"tilt_a": 30, "slant_a": 40, "tilt_b": 100, "slant_b": slant_b}
        result = empty.compare(lit("cells", Light(30, 40)), lit(kind, Light(100, 60)), method="reciprocal", **lights)
        assert (result.known_lights, result.light_b.tilt, result.light_b.period) == (True, 100, 360)
        return result.distance

    assert 4 * distance("cells", 60) < min(distance("fibres", 60), distance("cells", 35))


def test_cooccurrence_features_equal_scikit_images():
    levels = cooccurrence.quantise(to_grey(pixels("weave"))[:90, :120])
    # scikit-image's angles turn clockwise, so our 45° is its 135°.
    matrices = graycomatrix(
        levels, cooccurrence.DISTANCES, np.radians([0, 135, 90, 45]), 32, symmetric=True, normed=True
    )
    expected = np.stack([graycoprops(matrices, name) for name in ("contrast", "homogeneity", "energy")], axis=-1)
    assert expected.size == 240
    np.testing.assert_allclose(cooccurrence.features(levels), expected.ravel(), rtol=1e-9)


def test_cooccurrence_counts_only_reliable_pixels():
    grey = to_grey(pixels("grains"))
    reliable = np.broadcast_to(np.arange(192) < 100, grey.shape)
    expected = cooccurrence.features(cooccurrence.quantise(grey)[:, :100])
    np.testing.assert_allclose(cooccurrence.features(cooccurrence.quantise(grey, reliable)), expected)


def test_forward_selection_finds_the_features_that_tell():
    rng, keys = np.random.default_rng(0), np.arange(16)
    truth = rng.uniform(1, 9, (5, 16, 12))
    truth[..., 3], truth[..., 7] = 1 + keys % 4, 1 + keys // 4
    selection = cooccurrence.select(
        truth[0], keys[:, None], truth[1:].reshape(-1, 12), np.tile(keys, 4)[:, None], most=5
    )
    assert sorted(selection["chosen"]) == [3, 7]


@pytest.mark.parametrize("direction", [0, 3, 12, 20])
def test_the_polar_spectrum_turns_anticlockwise(direction):
    rows, columns = np.indices((150, 170))
    angle = np.pi * direction / spectrum.DIRECTIONS
    wave = np.sin(2 * np.pi * 0.15 * (columns * np.cos(angle) - rows * np.sin(angle))).astype(np.float32)
    assert np.unravel_index(spectrum.polar(spectrum.power(wave)).argmax(), (12, 24)) == (7, direction)


def test_white_noise_has_its_variance_in_every_ring():
    noise = np.random.default_rng(0).normal(0, 2, (280, 250)).astype(np.float32)
    np.testing.assert_allclose(spectrum.polar(spectrum.power(noise)).mean(axis=1), 4, rtol=0.3)


@given(st.floats(0, 60), st.floats(0, 60), st.floats(0.2, 3))
def test_a_grey_window_is_the_grey_of_the_colour_one(left, top, scale):
    image, box = to_image(pixels("weave")), Box(left, top, 100, 90)
    picture = Picture([image], 255, whole := Box(0, 0, *image.size), whole)
    grey, colour = picture.window(box, scale, colour=False), picture.window(box, scale)
    assert grey.shape == (*colour.shape[:2], 1)
    assert np.abs(to_grey(grey) - to_grey(colour)).mean() < 0.5 / 255  # 8 bits round, and clip between the passes


def test_a_view_is_turned_as_scikit_image_turns_it():
    smooth = ndimage.gaussian_filter(pixels("cells")[:200, :200], (3, 3, 0))
    np.testing.assert_allclose(turned(smooth, 22, 140), centre(rotate(smooth, 22, order=3), 140), atol=0.01)


def test_an_answer_is_the_same_on_one_core_and_on_two(stocked):
    with (
        Catalogue(stocked.settings.data, Settings(threads=1)) as one,
        Catalogue(stocked.settings.data, Settings(threads=2)) as two,
    ):
        assert one.search(query("weave")) == two.search(query("weave"))
