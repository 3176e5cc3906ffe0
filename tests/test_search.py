"""What a search finds, with the real model."""

import numpy as np
import pytest
from PIL import Image, ImageFilter, ImageOps

from anylight.imaging.colour import encode, to_image
from anylight.surface.camera import studio
from anylight.surface.generate import generate
from anylight.surface.lights import Light, angle_between
from anylight.surface.render import Surface
from shots import ELSEWHERE, MATERIALS, dyed, exemplar, matt, pixels, query, query_pixels, saved, surface

RNG = np.random.default_rng(0)


def found(catalogue, picture, **options):
    return (
        catalogue.search(picture if isinstance(picture, bytes) else saved(picture, "BMP"), **options).matches[0].label
    )


@pytest.mark.parametrize("kind", MATERIALS)
def test_another_patch_under_another_light_is_found(stocked, kind):
    result = stocked.search(query(kind))
    assert (result.verdict, result.matches[0].label, result.warnings) == ("match", kind, [])
    assert len({match.class_id for match in result.matches}) == 3
    scores = [match.score for match in result.matches]
    assert scores == sorted(scores, reverse=True)
    assert sum(scores) <= 1.001


@pytest.mark.parametrize("method", ["invariant", "reciprocal", "cooccurrence"])
def test_every_method_finds_the_exemplar_itself(stocked, method):
    for kind in MATERIALS:
        result = stocked.search(exemplar(kind), method=method)
        assert (result.verdict, result.matches[0].label) == ("match", kind)


@pytest.mark.parametrize("tilt", [10, 65, 125, 200, 290])
def test_the_tilt_is_told_without_its_side(stocked, tilt):
    light = stocked.search(query("cells", tilt)).light
    assert angle_between(light.tilt, tilt, 180) < 5
    assert (light.period, light.slant) == (180, None)
    assert light.confidence > 0.7


def test_frontal_light_and_flat_prints_get_a_low_confidence(stocked):
    spotted = 0.1 + 0.5 * (surface("grains").height[..., None] > 0) * np.ones(3, np.float32)
    for flat, light in (
        (matt("cells"), Light(40, 0)),
        (Surface.from_height(matt("cells", 0).height, spotted), Light(40, 60)),
    ):
        assert stocked.search(encode(studio(flat, light, RNG))).light.confidence < 0.5


def test_resolution_does_not_matter(empty):
    large = to_image(pixels("grains", part=np.s_[:, :], size=768)).resize((3072, 3072), Image.Resampling.BICUBIC)
    empty.add_exemplar(saved(large, "JPEG", quality=90), "grains")
    for kind in ("plaster", "cells", "weave"):
        empty.add_exemplar(exemplar(kind), kind)
    relit = to_image(pixels("grains", 140, 55, np.s_[:, :], 768))
    assert found(empty, relit.crop((500, 80, 660, 240)).resize((640, 640))) == "grains"
    assert found(empty, relit.resize((200, 200))) == "grains"
    assert found(empty, to_image(pixels("cells", 140, 55)).resize((2400, 2400))) == "cells"


@pytest.mark.parametrize("kind", ["cells", "weave", "grains"])
def test_borders_and_desks_do_not_matter(stocked, kind):
    swatch = to_image(query_pixels(kind))
    assert found(stocked, ImageOps.expand(swatch, 60, "white")) == kind
    for corner in ((64, 64), (124, 4)):
        desk = to_image(studio(generate(40, 320, "plaster"), Light(0, 20), RNG))
        desk.paste(swatch, corner)
        result = stocked.search(saved(desk))
        left, top, width, height = result.region
        assert result.matches[0].label == kind
        assert np.hypot(left + width / 2 - corner[0] - 96, top + height / 2 - corner[1] - 96) < 40


def test_an_exemplars_border_is_left_out(empty):
    sample = empty.add_exemplar(saved(ImageOps.expand(to_image(pixels("cells")), 50, "white")))
    np.testing.assert_allclose(sample.region, [50, 50, 192, 192], atol=9)


def test_a_crop_chooses_between_two_materials(stocked):
    both = encode(np.hstack([query_pixels(kind) for kind in ("weave", "grains")]))
    assert found(stocked, both, crop="0,0,190,190") == "weave"
    assert found(stocked, both, crop=(194, 0, 190, 190)) == "grains"


def test_colour_parts_colourways_that_are_otherwise_ambiguous(empty):
    colours = [(1 + red / 3, 1, 1 + blue / 3) for red in range(-2, 3) for blue in range(-2, 3) if red or blue]
    for colour in colours:
        empty.add_exemplar(encode(dyed(colour, part=np.s_[:128, :128])), str(colour))
    for colour in colours[::5]:
        picture = encode(dyed(colour, (100, 55), ELSEWHERE))
        assert found(empty, picture, top_k=1) == str(colour)
        assert empty.search(picture, colour=False).verdict == "ambiguous"


def test_a_grey_exemplar_does_not_outrank_the_right_coloured_one(empty):
    empty.add_exemplar(saved(to_image(pixels("plaster")).convert("L")), "grey")
    empty.add_exemplar(exemplar("cells"), "cells")
    assert found(empty, query_pixels("cells") * [1.15, 1, 0.8]) == "cells"
    assert found(empty, query("plaster")) == "grey"


def test_verdicts_work_from_the_first_class_on(empty):
    nothing = empty.search(query("cells"))
    assert (nothing.verdict, nothing.matches) == ("no_match", [])
    assert nothing.light.tilt is not None
    empty.add_exemplar(exemplar("cells"), "cells")
    assert empty.search(query("cells")).verdict == "match"
    unknown = empty.search(query("weave"))
    assert (unknown.verdict, unknown.matches[0].label) == ("no_match", "cells")


def test_compare_is_symmetric_and_on_the_scale_of_search(empty):
    same, swapped = empty.compare(exemplar("cells"), query("cells")), empty.compare(query("cells"), exemplar("cells"))
    assert (same.verdict, same.score, same.distance) == ("match", swapped.score, swapped.distance)
    assert angle_between(same.light_a.tilt, 30, 180) < 5
    assert angle_between(same.light_b.tilt, 125, 180) < 5
    assert empty.compare(exemplar("cells"), query("weave")).verdict == "no_match"
    empty.add_exemplar(exemplar("cells"))
    assert empty.search(query("cells")).matches[0].score == pytest.approx(same.score, abs=0.1)


@pytest.mark.parametrize(
    ("spoil", "warning"),
    [
        (lambda image: image.filter(ImageFilter.GaussianBlur(3)), "blurred"),
        (lambda image: image.point(lambda value: value // 12), "dark"),
        (lambda image: image.point(lambda value: value * 5), "burnt out"),
    ],
)
def test_a_bad_photograph_is_named_as_such(stocked, spoil, warning):
    assert warning in " ".join(stocked.search(saved(spoil(to_image(pixels("grains"))))).warnings)


def test_a_pile_is_grouped_and_merged(empty):
    kinds = ("cells", "weave", "grains")
    ids = {kind: [empty.add_exemplar(query(kind, tilt)).class_id for tilt in (20, 45, 70)] for kind in kinds}
    empty.add_exemplar(query("fibres"))
    assert [[each.id for each in group.classes] for group in empty.groups()] == list(ids.values())
    assert empty.merge(ids["cells"][0], ids["cells"]).sample_count == 3
    assert len(empty.groups()) == 2
