"""What the two papers claim, on generated surfaces."""

import numpy as np
import pytest

from anylight import Catalogue
from anylight.cli.demo import fill
from anylight.imaging.colour import to_grey
from anylight.methods import cooccurrence
from anylight.surface.lights import Light
from anylight.surface.render import Surface, render
from anylight.surface.stereo import recover
from shots import RIG, pixels, surface


def test_only_the_signed_features_tell_a_light_from_its_opposite():
    levels = cooccurrence.quantise(to_grey(pixels("grains")))
    upright, turned = (cooccurrence.features(each, signed=True) for each in (levels, levels[::-1, ::-1]))
    np.testing.assert_allclose(turned, np.r_[upright[:240], -upright[240:]], atol=1e-12)
    steps = np.diff(levels.astype(float))
    assert upright[240] == pytest.approx(-(steps * abs(steps)).mean() / ((steps**2).mean() + 0.02))


def test_selected_features_are_whitened():
    rng, keys = np.random.default_rng(0), np.arange(200) % 20
    references = rng.normal(0, 0.1, (20, 6))
    errors = rng.normal(0, 0.5, (200, 1)) + rng.normal(0, 0.05, (200, 6))  # mostly shared, as a patch's contrast is
    references, queries = np.exp(references), np.exp(references[keys] + errors)
    selection = cooccurrence.select(references, np.arange(20)[:, None], queries, keys[:, None], most=6)
    gaps = cooccurrence.selected(queries, selection) - cooccurrence.selected(references, selection)[keys]
    assert gaps.shape[1] > 3
    np.testing.assert_allclose(gaps.T @ gaps / len(gaps), np.eye(gaps.shape[1]), atol=1e-3)


def test_a_glossy_surface_is_relit_with_its_sheen():
    truth, light = surface("cells")[:192, :192], Light(40, 50)
    found = recover(np.stack([render(truth, lamp, gloss=0.1) for lamp in RIG]), RIG).surface
    matt = Surface(found.height, found.albedo, found.normals)
    errors = [np.abs(render(each, light) - render(truth, light, gloss=0.1)).mean() for each in (found, matt)]
    assert errors[0] < 0.6 * errors[1]


def test_each_papers_method_finds_the_demos_queries_for_it(tmp_path):
    with Catalogue(tmp_path) as catalogue:
        queries = fill(catalogue)
        for method, count in (("cooccurrence", 3), ("reciprocal", 5)):
            paths = sorted((queries / method).iterdir())
            assert len(paths) == count
            assert [catalogue.search(p, method=method).matches[0].label for p in paths] == [p.stem for p in paths]
