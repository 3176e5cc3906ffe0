"""What an answer says beside its ranking: colour, other materials, filters and reasons."""

import base64
import io

import numpy as np
import pytest
from PIL import Image, ImageFilter

from anylight import Catalogue
from anylight.imaging.colour import encode, to_grey, to_image, to_linear, to_srgb
from anylight.surface.camera import studio
from anylight.surface.generate import generate
from anylight.surface.lights import Light
from shots import ELSEWHERE, MATERIALS, RIG, dyed, exemplar, pixels, query, query_pixels

RED, GREEN, BLUE = (1.9, 0.35, 0.3), (0.4, 1.3, 0.45), (0.3, 0.55, 2)


def swatch(kind):
    return to_image(query_pixels(kind))


def centre_of(box):
    return np.array(box[:2]) + np.array(box[2:]) / 2


def test_another_dye_is_no_match_but_the_same_texture(empty):
    result = empty.compare(dyed(BLUE), dyed(RED, (100, 55), ELSEWHERE))
    assert (result.verdict, result.score < 0.05, result.texture_score > 0.8) == ("no_match", True, True)
    assert result.colour_difference > 40
    same = empty.compare(dyed(BLUE), dyed(BLUE, (100, 55), ELSEWHERE))
    assert (same.verdict, same.colour_difference < 3) == ("match", True)
    assert empty.compare(dyed(BLUE), to_grey(dyed(RED))).colour_difference is None


@pytest.mark.parametrize("cast", [(1.25, 1, 0.72), (0.8, 1, 1.35)])
def test_a_wrong_white_balance_does_not_lose_the_material(stocked, cast):
    for kind in ("cells", "weave", "grains"):
        result = stocked.search(to_srgb(to_linear(query_pixels(kind)) * cast))
        assert (result.verdict, result.matches[0].label) == ("match", kind)


def test_a_filter_changes_no_score_and_makes_no_match(empty):
    empty.add_exemplar(dyed((1, 1, 1.3)), "sold out")
    empty.add_exemplar(dyed((1.25, 1, 1)), "its neighbour", tags="instock")
    picture = dyed((1, 1, 1.3), (50, 50), ELSEWHERE)
    everything, filtered = empty.search(picture), empty.search(picture, tags="instock")
    assert filtered.matches == everything.matches[1:]
    assert (everything.verdict, everything.best_filtered_out) == ("match", False)
    assert (filtered.verdict, filtered.best_filtered_out) == ("no_match", True)
    assert "sold out" not in filtered.model_dump_json()


def test_a_filter_raises_neither_a_grey_sample_nor_a_similar_one(empty):
    empty.add_exemplar(dyed(RED), "red")
    empty.add_exemplar(to_grey(dyed(RED)), "grey", tags="instock")
    picture = dyed(RED, (100, 55), ELSEWHERE)
    for ask in (
        lambda **only: empty.search(picture, **only).matches,
        lambda **only: empty.similar_to_image(picture, **only),
    ):
        [grey] = [match for match in ask() if match.label == "grey"]
        assert ask(tags="instock") == [grey]


def test_an_impossible_colour_neither_hides_the_right_class_nor_hangs_on_order(empty):
    blue, red = (dyed(colour, (50, 50), ELSEWHERE) for colour in (BLUE, RED))
    empty.add_exemplar(blue, "blue")
    assert [empty.search(both).verdict for both in ([blue, red], [red, blue])] == ["no_match"] * 2
    empty.add_exemplar(dyed(RED), "red")
    best = empty.search(red).matches[0]
    assert (best.label, best.score > 0.5) == ("red", True)


def test_a_texture_at_the_end_of_a_strip_is_found(stocked):
    assert (
        stocked.search(np.pad(swatch("cells"), [(0, 0), (0, 900), (0, 0)], constant_values=255)).matches[0].label
        == "cells"
    )


def test_one_lamps_card_corrects_exemplars_and_queries(empty):
    specks = np.where(np.random.default_rng(0).random((48, 48)) < 0.08, 0.2, 1).repeat(4, 0).repeat(4, 1)[..., None]
    empty.save_rig("bench", cards=[to_srgb(0.6 * specks * np.ones(3))])
    dusty = to_srgb(to_linear(pixels("weave")) * specks)
    assert len(empty.add_exemplar(dusty, rig="bench").cards) == 1
    assert (
        max(
            empty.search(each, **more).matches[0].distance
            for each, more in ((pixels("weave"), {}), ([dusty] * 2, {"rig": "bench"}))
        )
        < 0.2
    )


def test_colourways_are_listed_by_likeness(empty):
    red, *_ = (empty.add_exemplar(dyed(colour), str(colour)) for colour in (RED, GREEN, BLUE))
    empty.add_exemplar(dyed(RED, kind="cells"), "red foam")
    empty.add_exemplar(dyed(RED, part=ELSEWHERE), "red again")
    for found in (
        empty.similar_to_class(red.class_id, other_colours=True, top_k=5),
        empty.similar_to_image(dyed(RED, (100, 55)), other_colours=True, top_k=5),
    ):
        assert {match.label for match in found} == {str(GREEN), str(BLUE)}
        assert found[0].likeness >= found[1].likeness > 0.5
    assert empty.similar(red.id)[0].label == "red again"


def test_sets_of_one_relief_are_told_apart_by_colour_alone(empty):
    for colour in (RED, GREEN, BLUE):
        shots = [dyed(colour, light, kind="cells") for light in RIG]
        empty.add_set(shots, str(colour), tilts=[0, 90, 180, 270], slants=[50])
    for colour in (RED, BLUE):
        result = empty.search(dyed(colour, (140, 50), kind="cells"))
        assert (result.verdict, result.matches[0].label, result.light.period) == ("match", str(colour), 360)
    grey = empty.search(to_grey(dyed(GREEN, (140, 50), kind="cells")))
    assert (grey.verdict, grey.matches[0].score < 0.6) == ("ambiguous", True)


def test_two_materials_side_by_side_are_both_named(stocked):
    result = stocked.search(np.hstack([swatch("weave"), swatch("grains")]))
    places = {result.matches[0].label: result.region} | {other.label: other.region for other in result.others}
    assert set(places) == {"weave", "grains"}
    assert centre_of(places["weave"])[0] < 130 < 250 < centre_of(places["grains"])[0]
    assert [stocked.search(query(kind)).others for kind in MATERIALS] == [[]] * len(MATERIALS)


@pytest.mark.parametrize("angle", [0, 35])
def test_a_swatch_comes_before_the_floor_that_it_lies_on(stocked, angle):
    floor, turned = (
        to_image(pixels("fibres", 80, 50, np.s_[:, :])),
        swatch("cells").convert("RGBA").rotate(angle, 3, True),
    )
    floor.paste(turned, (90, 40), turned)
    result = stocked.search(floor)
    assert (result.matches[0].label, [other.label for other in result.others]) == ("cells", ["fibres"])
    assert np.abs(centre_of(result.region) - [90, 40] - turned.width / 2).max() < 30


def test_an_unknown_swatch_is_not_answered_with_its_floor(stocked):
    floor = to_image(pixels("fibres", 80, 50, np.s_[:, :]))
    floor.paste(to_image(studio(generate(77, 192, "ribs"), Light(0, 50), np.random.default_rng(0))), (96, 96))
    result = stocked.search(floor)
    assert (result.verdict != "match", [other.label for other in result.others]) == (True, ["fibres"])


def test_a_tiled_picture_finds_its_tile(stocked):
    for kind in ("weave", "grains", "plaster"):
        result = stocked.search(np.tile(swatch(kind), (3, 3, 1)))
        assert (result.verdict, result.matches[0].label) == ("match", kind)


def test_several_pictures_give_one_answer_and_each_its_light(stocked):
    result = stocked.search([query("cells", tilt) for tilt in (20, 70, 140)])
    assert (result.verdict, result.matches[0].label, result.light) == ("match", "cells", result.lights[0])
    np.testing.assert_allclose([light.tilt for light in result.lights], [20, 70, 140], atol=6)
    assert [each.matches[0].label for each in stocked.search_many(map(query, MATERIALS))] == list(MATERIALS)


def test_a_coarse_and_a_fine_grade_are_told_apart_at_true_scale(empty):
    for label, size in (("fine", 0.05), ("coarse", 0.1)):
        empty.add_exemplar(exemplar("grains"), label, mm_per_pixel=size)
    assert empty.search(query("grains")).verdict == "ambiguous"
    for label, size in (("fine", 0.05), ("coarse", 0.1)):
        result = empty.search(query("grains"), mm_per_pixel=size)
        assert (result.verdict, result.matches[0].label) == ("match", label)


def test_a_soft_material_is_not_called_blurred(empty):
    def soft(image):
        return image.filter(ImageFilter.GaussianBlur(2.5))

    empty.add_exemplar(soft(to_image(pixels("plaster"))))
    assert empty.search(soft(swatch("plaster"))).warnings == []


def test_the_reason_is_that_of_the_pair(stocked):
    def picture(address):
        return np.asarray(Image.open(io.BytesIO(base64.b64decode(address.split(",")[1]))).convert("L"), float)

    both, ids = np.hstack([swatch("weave"), swatch("grains")]), {s.label: s.id for s in stocked.samples().items}
    right, wrong = stocked.explain(both, ids["grains"]), stocked.explain(query("cells"), ids["weave"])
    assert (right.summary.startswith("The texture is the same."), right.gap > 2) == (True, True)
    assert picture(right.query).shape == picture(right.view).shape
    left, other = (half.mean() for half in np.hsplit(picture(right.map) / (to_grey(both / 1) + 1), 2))
    assert other > 2 * left
    assert (wrong.summary.startswith("The texture is different."), wrong.runner_up, wrong.gap < 0) == (
        True,
        "cells",
        True,
    )


def test_plain_cosine_finds_the_material(stocked):
    ids, stored = stocked.vectors()
    for kind in MATERIALS:
        [vector] = stocked.embed(query(kind)).vectors
        assert stocked.sample(ids[np.argmax(stored @ vector)]).label == kind
    np.testing.assert_allclose(stocked.embed(exemplar("plaster")).vectors[0], stored[0], atol=2e-3)
    assert stocked.vectors("reciprocal")[1].shape == (9 * len(MATERIALS), 15)


def test_the_accuracy_floor_on_generated_classes(tmp_path):
    """The network never saw this generator. Half the queries are turned by any angle."""
    rng, count = np.random.default_rng(0), 200
    surfaces = [generate(seed, 224) for seed in range(count)]
    with Catalogue(tmp_path) as catalogue:
        for n, surface in enumerate(surfaces):
            catalogue.add_exemplar(studio(surface[:112, :112], Light(30, 45), rng), str(n))
        lit = (studio(each[64:, 64:], Light(rng.uniform(0, 360), rng.uniform(25, 70)), rng) for each in surfaces)
        turned = [
            to_image(each).rotate(n % 2 * rng.uniform(0, 360), 3).crop((24, 24, 136, 136)) for n, each in enumerate(lit)
        ]
        right = np.array([each.matches[0].label == str(n) for n, each in enumerate(catalogue.search_many(turned))])
    assert min(right[::2].mean(), right[1::2].mean()) >= 0.9


@pytest.mark.parametrize(
    "tints",
    [[(0.5, 0.45, 0.4), (0.5, 0.48, 0.4), (0.47, 0.47, 0.47)], [(0.16, 0.154, 0.144), (0.72, 0.69, 0.65)]],
)
def test_neither_a_grey_picture_nor_a_shared_hue_joins_two_dyes(empty, tints):
    grey, ids = to_grey(pixels("weave"))[..., None], []
    for tint in tints:
        cloth = np.clip(grey / grey.mean() * tint, 0, 1)
        ids.append({empty.add_exemplar(cloth[:160, left : left + 160]).class_id for left in (0, 30)})
    groups = [{each.id for each in group.classes} for group in empty.groups()]
    assert len(groups) >= 2
    assert not any(group & ids[0] and group & ids[1] for group in groups)


def test_groups_keep_keys_and_colours_apart_and_gather_copies(empty):
    pair = [empty.add_exemplar(dyed(RED, (tilt, 45))).class_id for tilt in (30, 60)]
    empty.add_exemplar(dyed(BLUE))
    for key in "ab":
        empty.add_exemplar(exemplar("grains"), key=key)
    small = encode(pixels("cells")[:64, :64])
    copies = [empty.add_exemplar(small + bytes(n)).class_id for n in range(34)]
    assert [[each.id for each in group.classes] for group in empty.groups()] == [copies, pair]
    assert [len(group.classes) for group in empty.groups(duplicates=True)] == [34]
