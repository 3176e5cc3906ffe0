"""Photometric sets: what is refused, what is recovered, and the query's full light."""

import io

import numpy as np
import pytest
import tifffile
from PIL import Image

from anylight import Catalogue
from anylight.errors import InvalidInputError, NotFoundError
from anylight.imaging.colour import encode, to_linear, to_srgb
from anylight.imaging.upload import Upload
from anylight.surface.lights import Light, angle_between
from anylight.surface.render import Surface, from_distance, render
from shots import RIG, add_set, exemplar, light_file, photometric, pixels, query, saved, surface

TILTS = [0, 90, 180, 270]


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    with Catalogue(tmp_path_factory.mktemp("sets")) as catalogue:
        for kind in ("cells", "grains", "plaster"):
            add_set(catalogue, kind)
        catalogue.add_exemplar(exemplar("weave"), "weave")
        yield catalogue


@pytest.mark.parametrize(("tilt", "slant"), [(35, 40), (140, 60), (215, 50), (320, 35)])
def test_a_part_of_the_patch_gives_the_full_light_and_the_place(sets, tilt, slant):
    result = sets.search(encode(pixels("cells", tilt, slant, np.s_[90:223, 40:173])))
    assert (result.verdict, result.matches[0].label) == ("match", "cells")
    assert (result.light.period, result.light.place) == (360, [40, 90, 133, 133])
    assert angle_between(result.light.tilt, tilt) < 3
    assert result.light.slant == pytest.approx(slant, abs=6)


def test_the_patch_is_found_from_farther_away(sets):
    far = to_srgb(from_distance(to_linear(pixels("grains", 230, 50, np.s_[30:240, 20:230])), 1.4))
    light = sets.search(encode(far)).light
    assert angle_between(light.tilt, 230) < 5
    np.testing.assert_allclose(light.place, [20, 30, 210, 210], atol=8)


def test_another_patch_never_claims_the_wrong_side(sets):
    claims = 0
    for kind in ("cells", "grains", "plaster"):
        for tilt in (20, 130, 250):
            result = sets.search(encode(pixels(kind, tilt, 55, np.s_[256:, 100:])))
            assert (result.matches[0].label, result.light.place, result.light.slant) == (kind, None, None)
            assert angle_between(result.light.tilt, tilt, result.light.period) < 15
            claims += result.light.period == 360
    assert claims >= 3


def test_an_exemplars_stated_tilt_gives_the_side(empty):
    empty.add_exemplar(encode(pixels("grains", 30, 55, np.s_[:224, :224])), "grains", tilt=30)
    light = empty.search(query("grains", 250, 55)).light
    assert light.period == 360
    assert angle_between(light.tilt, 250) < 10


def test_cooccurrence_takes_class_and_tilt_from_the_nearest_view(sets):
    result = sets.search(encode(pixels("cells", 100, 55)), method="cooccurrence")
    assert result.matches[0].label == "cells"
    assert angle_between(result.light.tilt, 100, result.light.period) <= 45


def test_the_surface_is_served_as_pictures_and_values(sets):
    truth = surface("cells")[:256, :256]
    height = tifffile.imread(io.BytesIO(sets.surface_map(1, "height", tiff=True)))
    assert height.dtype == np.float32
    assert np.corrcoef(np.diff(height).ravel(), np.diff(truth.height).ravel())[0, 1] > 0.9
    normals = np.asarray(Image.open(io.BytesIO(sets.surface_map(1, "normals")))) / 127.5 - 1
    assert np.abs(normals - truth.normals).mean() < 0.03
    assert (
        np.corrcoef(sets.relight(1, 215, 65).ravel(), pixels("cells", 215, 65, np.s_[:256, :256]).ravel())[0, 1] > 0.97
    )
    assert sets.relight(1, 0, 45, distance=2).shape == (128, 128, 3)
    with pytest.raises(NotFoundError, match="one photograph"):
        sets.surface(4)


def test_assumed_lights_are_announced_and_never_give_a_side(empty):
    sample = empty.add_set(photometric("cells"), "cells")
    assert sample.lights_assumed
    assert "assumed" in sample.warnings[0]
    light = empty.search(encode(pixels("cells", 215, 50))).light
    assert (light.period, light.slant) == (180, None)
    assert angle_between(light.tilt, 215, 180) < 5


def test_a_dome_of_fifty_lights_with_its_light_file(catalogue):
    lights = [Light(137.5 * n % 360, 15 + n) for n in range(50)]
    shots = photometric("grains", lights, np.s_[:128, :128])
    sample = catalogue.add_set(shots[::-1], "grains", lights=Upload("dome.lp", light_file(lights)))
    assert (len(sample.images), sample.warnings) == (50, [])
    assert np.abs(catalogue.surface(sample.id).normals - surface("grains").normals[:128, :128]).mean() < 0.02


def test_a_linear_camera_gives_the_same_surface(empty, sets):
    files = [
        saved(Image.fromarray((to_linear(pixels("cells", *light, np.s_[:256, :256]))[..., 1] * 4095).astype(np.uint16)))
        for light in RIG
    ]
    sample = empty.add_set(files, "cells", tilts=[360, 90, 180, -90], slants=[50], encoding="linear")
    assert np.abs(empty.surface(sample.id).normals - sets.surface(1).normals).mean() < 0.01


SHOTS = photometric("cells")


@pytest.mark.parametrize(
    ("images", "lights", "cause"),
    [
        (SHOTS[:2], {}, "from 3 to 256 images"),
        (SHOTS[:3], {}, "3 images, 0 tilts"),
        (SHOTS, {"tilts": TILTS[:3], "slants": [45]}, "4 images, 3 tilts"),
        (SHOTS, {"tilts": TILTS, "slants": [45, 50]}, "2 slants"),
        (SHOTS, {"tilts": [0, 180, 0, 180], "slants": [30, 30, 60, 60]}, "coplanar"),
        (SHOTS, {"tilts": TILTS, "slants": [95]}, "horizon"),
        (SHOTS, {"lights": b"4\na 1 0 1\nb 0 1 0\nc -1 0 1\nd 0 -1 -1"}, "Only 2 .* horizon"),
        (SHOTS, {"tilts": [0, 90, float("nan"), 270], "slants": [45]}, "not a number"),
        ([*SHOTS[:3], exemplar("cells")], {}, "differ in size"),
        ([*SHOTS[:3], SHOTS[1]], {}, "same picture"),
        ([*SHOTS[:3], saved(Image.open(io.BytesIO(SHOTS[1].content)), "JPEG", quality=95)], {}, "same picture"),
        ([SHOTS[n] for n in (1, 0, 2, 3)], {"tilts": TILTS, "slants": [50]}, "tilts=90,0,180,270"),
        (SHOTS, {"tilts": [0, 270, 180, 90], "slants": [50]}, "mirrored"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_set_is_refused_by_cause(empty, images, lights, cause):
    with pytest.raises(InvalidInputError, match=cause):
        empty.add_set(images, "cells", **lights)
    assert empty.samples().total == 0


def test_corrected_lights_are_not_dropped_in_silence(empty):
    add_set(empty, "cells")
    assert add_set(empty, "cells").warnings == []
    assert "keeps its" in add_set(empty, "cells", tilts=[180, 270, 0, 90]).warnings[0]


def test_a_large_set_with_black_shadows_is_stored_and_measured(empty):
    rough = Surface.from_height(np.tile(surface("cells").height, (4, 4))[:840, :840] * 3, np.full((840, 840, 3), 0.6))
    shots = [to_srgb(render(rough, Light(tilt, 70))) for tilt in TILTS]
    assert (shots[0] == 0).mean() > 0.2
    sample = empty.add_set(shots, "rough", tilts=TILTS, slants=[70])
    assert np.isfinite([sample.fit.integrability, empty.roughness(sample.id).sq]).all()
