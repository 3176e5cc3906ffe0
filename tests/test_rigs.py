"""A set read as a laboratory needs it: true heights, roughness, blank cards, encodings and the lights' order."""

import io
import tracemalloc
from functools import cache

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, stats

from anylight import Settings
from anylight.catalogue.sets import LightOrderError, check_order, set_files
from anylight.errors import InvalidInputError
from anylight.imaging.colour import to_grey, to_linear, to_srgb
from anylight.imaging.picture import Picture
from anylight.imaging.upload import Upload
from anylight.matching.references import ReferenceImages
from anylight.matching.solve import solve_light
from anylight.methods.views import ViewSource
from anylight.surface.flatfield import corrected
from anylight.surface.lights import Light, angle_between
from anylight.surface.render import Surface, from_distance, render
from anylight.surface.roughness import roughness
from shots import RIG, photometric, pixels, saved

DOME = [Light(137.5 * n % 360, 25 + 3 * n) for n in range(12)]


@cache
def ground(rows=256, columns=256, seed=0):
    """A flat, matt finish with an Sq of one pixel."""
    height = ndimage.gaussian_filter(np.random.default_rng(seed).standard_normal((rows, columns), np.float32), 3)
    return Surface.from_height(height / height.std(), np.full((rows, columns, 1), 0.5, np.float32))


def file(light, encoding="srgb", depth=np.uint8):
    values = to_srgb(light) if encoding == "srgb" else light
    return saved(Image.fromarray((values[..., 0] * np.iinfo(depth).max).round().astype(depth)), "TIFF")


def files_of(images, lights=RIG, encoding=None, crop=None, cards=()):
    return set_files(images, *zip(*lights, strict=True), None, encoding, crop, Settings(), cards)[0]


def assert_true_heights(reading, truth, least=0.97):
    height = reading.source.recovery.surface.height
    assert np.corrcoef(height.ravel(), truth.height.ravel())[0, 1] > least
    assert roughness(height).sq == pytest.approx(1, rel=0.05)


def dust():
    rows, columns = np.indices((256, 256))
    specks = np.random.default_rng(1).uniform(30, 226, (12, 2))
    shade = np.prod([1 - 0.7 * (np.hypot(rows - y, columns - x) < 4) for y, x in specks], axis=0)
    return shade[..., None].astype(np.float32)


def falloff(light):
    """Of a lamp one and a half frames away."""
    rows, columns = np.indices((256, 256, 1), np.float32)[:2] / 256 - 0.5
    x, y, z = 1.5 * light.vector
    return 0.6 * (2.25 / ((columns - x) ** 2 + (rows + y) ** 2 + z**2)) ** 1.5


def test_heights_at_camera_resolution_have_no_dome_and_fit_the_stated_memory():
    truth = ground(700, 2448)
    files = files_of([file(render(truth, light)) for light in RIG], encoding="srgb")._replace(model_side=10_000)
    tracemalloc.start()
    reading, peak = files.read(), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (reading.scale, reading.warnings) == (1, [])
    assert_true_heights(reading, truth, 0.99)
    assert peak < files.memory()
    tight = files._replace(memory_mb=80)
    assert tight.memory() <= 80 << 20
    assert tight.read().scale <= 0.5


def test_blank_cards_remove_falloff_and_dust():
    fields = [falloff(light) * dust() for light in RIG]
    images = [file(render(ground(), light) * field) for light, field in zip(RIG, fields, strict=True)]
    reading = files_of(images, cards=[file(0.6 * field) for field in fields]).read()
    assert_true_heights(reading, ground())
    albedo = reading.source.recovery.surface.albedo
    assert albedo[dust()[..., 0] < 1].mean() == pytest.approx(albedo.mean(), rel=0.03)
    with pytest.raises(InvalidInputError, match="3 blank cards for 4"):
        files_of(images, cards=images[:3])
    with pytest.raises(InvalidInputError, match="not 256 by 256"):
        files_of(images, cards=[file(fields[0][:99])] * 4)


def test_a_card_corrects_a_query_without_printing_its_grain():
    clean, field = render(ground(), RIG[0], ambient=0.1).repeat(3, axis=2), falloff(RIG[0]) * dust()
    grain = 1 + 0.02 * np.random.default_rng(0).standard_normal(field.shape, np.float32)
    card = Picture.of(to_srgb(0.6 * field * grain).repeat(3, axis=2))
    ratio = to_linear(corrected(Picture.of(to_srgb(clean * field)), card).fitted(256)) / clean
    assert np.median(np.abs(ratio / ratio.mean() - 1)) < 0.008
    assert ratio.min() > 0.8 * ratio.mean()


@pytest.mark.parametrize(("depth", "encoding"), [(d, e) for d in (np.uint8, np.uint16) for e in ("srgb", "linear")])
def test_an_unstated_encoding_is_picked_and_a_stated_one_obeyed(depth, encoding):
    images = [file(render(ground(), light), encoding, depth) for light in RIG]
    reading = files_of(images).read()
    assert (reading.encoding, len(reading.warnings)) == (encoding, encoding == "linear")
    assert_true_heights(reading, ground())
    other = "linear" if encoding == "srgb" else "srgb"
    reading = files_of(images, encoding=other).read()
    assert reading.encoding == other
    assert f"encoding={encoding}" in reading.warnings[0]


@pytest.mark.parametrize("kind", ["cells", "grains", "plaster", "weave"])
def test_gloss_is_not_taken_for_a_linear_camera(kind):
    reading = files_of(photometric(kind, part=np.s_[:160, :160])).read()
    assert (reading.encoding, reading.warnings) == ("srgb", [])


@pytest.mark.parametrize("curve", [to_linear, lambda values: values], ids=["linear", "srgb"])
@pytest.mark.parametrize("light", [Light(200, 30), Light(70, 45), Light(310, 60)])
def test_a_sets_own_patch_gives_its_slant_in_either_curve(curve, light):
    photos = np.stack([render(ground(), lamp)[..., 0] for lamp in RIG])
    stored = (curve(to_srgb(render(ground(), light)[..., 0])) * 255).round() / 255
    found = solve_light(to_linear(stored), photos, RIG)
    assert angle_between(found.tilt, light.tilt) < 2
    assert found.slant == pytest.approx(light.slant, abs=3)


@pytest.mark.parametrize(
    ("lights", "order"), [(RIG, [1, 0, 2, 3]), (DOME, range(11, -1, -1)), (DOME, sorted(range(12), key=str))]
)
def test_wrongly_ordered_lights_are_refused_with_the_right_ones(lights, order):
    images = [file(render(ground(128, 128), lights[n])) for n in order]
    with pytest.raises(LightOrderError, match=r"tilts=.* and slants=") as caught:
        check_order(files_of(images, lights).read())
    suggested = list(zip(caught.value.tilts, caught.value.slants, strict=True))
    turn = 180 * (angle_between(suggested[0][0], lights[order[0]].tilt) > 90)
    assert max(angle_between(tilt + turn, lights[n].tilt) for (tilt, _), n in zip(suggested, order, strict=True)) < 35
    check_order(files_of(images, suggested).read())


def test_a_flat_print_is_not_refused_but_is_said_to_fit_poorly():
    rng = np.random.default_rng(0)
    paint = 0.3 + 0.05 * ground().height[..., None]
    reading = files_of([file(paint + rng.normal(0, 0.004, paint.shape)) for _ in RIG]).read()
    check_order(reading)
    assert "fits poorly" in reading.warnings[0]


@pytest.mark.parametrize(("position", "level"), [(0, 0), (5, 0.002)])
def test_a_domes_black_frame_is_left_out_and_named(position, level):
    images = [Upload(f"shot{n}.tif", file(render(ground(128, 128), light))) for n, light in enumerate(DOME)]
    images[position] = Upload("dead.tif", file(level * np.random.default_rng(0).random((128, 128, 1))))
    reading = files_of(images, DOME).read()
    assert reading.warnings == ["dead.tif was left out: it is black or blank."]
    assert np.abs(reading.source.recovery.surface.normals - ground(128, 128).normals).mean() < 0.005


@pytest.mark.parametrize("side", [64, 1024])
def test_a_thin_crop_can_be_relit_and_searched(side):
    truth = ground(150, 2900)
    files = files_of([file(render(truth, light)) for light in RIG], crop=[0, 0, 2900, 32])._replace(model_side=side)
    source = files.read().source
    assert np.isfinite(from_distance(render(source.recovery.surface, Light(30, 60)), 32)).all()
    assert ReferenceImages.of(source, False).locate(Picture.of(pixels("cells")), 1) is None


def test_roughness_follows_its_definitions():
    height = np.random.default_rng(0).gamma(4, size=(300, 400))
    found = roughness(height + 0.05 * np.arange(400), pixel_size=0.02)
    expected = (0.02 * np.abs(height - height.mean()).mean(), 0.02 * height.std())
    assert (found.sa, found.sq, found.cutoff) == pytest.approx((*expected, 6), rel=0.002)
    assert (found.ssk, found.sku) == pytest.approx(
        (stats.skew(height, None), stats.kurtosis(height, None, False)), 0.01
    )


def test_the_cutoff_halves_a_wave_of_its_own_length():
    wave = np.tile(np.cos(2 * np.pi * (np.arange(400) + 0.5) / 40), (100, 1))
    assert roughness(wave, 0.1, cutoff=4).sq == pytest.approx(0.1 * 0.5 / np.sqrt(2), rel=0.001)
    with pytest.raises(InvalidInputError, match="cut-off"):
        roughness(wave, 0.1, cutoff=0)


def test_shared_dust_is_no_evidence_of_the_same_patch():
    def shot(seed, light):
        return Picture.of(to_srgb(render(ground(seed=seed), light) * dust()).repeat(3, axis=2))

    references = ReferenceImages.of(ViewSource([shot(0, light) for light in RIG], RIG), False)
    assert references.locate(shot(0, Light(40, 50)), None).log_odds == 10
    assert [references.locate(shot(seed, Light(40, 50)), 1) for seed in (1, 2, 3)] == [None] * 3


def test_reference_images_keep_their_brightness_and_the_first_format_still_opens():
    photos = [pixels("cells", *light) * gain for light, gain in zip(RIG, (1, 0.3, 0.6, 1), strict=True)]
    data = ReferenceImages.of(ViewSource([Picture.of(photo) for photo in photos], RIG), False).to_bytes()
    np.testing.assert_allclose(
        ReferenceImages.from_bytes(data).photos, to_linear(to_grey(np.stack(photos))), atol=0.005
    )
    arrays = {name: array for name, array in np.load(io.BytesIO(data)).items() if name != "peaks"}
    np.savez(old := io.BytesIO(), **arrays | {"colours": np.zeros((8, 8, 3), np.uint8)})
    assert ReferenceImages.from_bytes(old.getvalue()).locate(Picture.of(photos[0]), None).log_odds == 10
