"""Classes as products: what samples inherit, covers, text search, merges and rigs."""

import numpy as np
import pytest
from starlette.testclient import TestClient

from anylight import Catalogue, Settings
from anylight.api.app import create_app
from anylight.errors import ConflictError, InvalidInputError, NotFoundError
from shops import contents, describing_once, picture, small_set, swatch  # noqa: F401


def labels(page):
    return sorted(item.label for item in page.items)


def test_a_later_photo_is_answered_and_filtered_as_its_product(catalogue):
    first = catalogue.add_exemplar(picture("weave"), "Linen", key="00123")
    catalogue.edit_class(first.class_id, tags="cloth", metadata={"price": 12, "colour": "red"})
    later = catalogue.add_exemplar(picture("ribs"), key="00123", tags="worn", metadata={"colour": "pink"})
    [match] = catalogue.search(swatch("ribs"), tags="cloth", where="price<30").matches
    assert (match.sample_id, match.key, match.thumbnail_url) == (later.id, "00123", first.thumbnail_url)
    assert (match.tags, match.metadata) == (["cloth", "worn"], {"price": 12, "colour": "pink"})
    edited = catalogue.edit_class(first.class_id, update_metadata={"price": 40, "colour": None, "new": [1]})
    assert (edited.metadata, edited.tags) == ({"price": 40, "new": [1]}, ["cloth"])
    assert catalogue.search(swatch("ribs"), where="price<30").matches == []
    assert catalogue.edit_sample(later.id, update_metadata={"a": 1}).metadata == {"colour": "pink", "a": 1}


def test_the_search_key_never_sees_a_customers_photo(settings):
    catalogue = Catalogue(settings=Settings(**vars(settings) | {"api_key": "a" * 32, "search_key": "s" * 32}))
    cover = catalogue.add_exemplar(picture("weave"), "Linen", metadata={"sku": 1})
    photo = catalogue.add_exemplar(picture("ribs"), "Linen", tags="customer", metadata={"order": 7})
    with TestClient(create_app(catalogue), headers={"Authorization": f"Bearer {'s' * 32}"}) as client:

        def seen():
            return [n for n in range(1, 5) if client.get(f"/v1/samples/{n}/thumbnail").status_code == 200]

        [match] = client.post("/v1/search", files={"image": swatch("ribs")}).json()["matches"]
        assert (match["sample_id"], match["thumbnail_url"], seen()) == (photo.id, cover.thumbnail_url, [cover.id])
        new = catalogue.add_exemplar(picture("cells"), "Linen", metadata={"sku": 1})
        catalogue.delete_sample(cover.id)
        assert seen() == [new.id]
        catalogue.edit_class(cover.class_id, discontinued=True)
        assert seen() == []
        catalogue.edit_class(cover.class_id, discontinued=False)
        catalogue.delete_sample(new.id)
        assert seen() == []
        other = catalogue.add_exemplar(picture("cells"), "Foam")
        with pytest.raises(InvalidInputError, match="another class"):
            catalogue.edit_class(other.class_id, cover=photo.id)
        catalogue.merge(photo.class_id, [other.class_id])
        assert photo.id not in seen()
        catalogue.unmerge(photo.class_id)
        assert seen() == [other.id]


def test_text_search_and_tags(catalogue):
    crepe = catalogue.add_exemplar(picture("weave"), "Crêpe de Chine", key="AB_12", tags="Silk")
    catalogue.edit_class(crepe.class_id, tags="cloth", metadata={"mill": {"town": "Łódź"}})
    catalogue.add_exemplar(picture("ribs"), "Straße 100%", key="ABX12", tags="cloth")
    catalogue.add_exemplar(picture("ribs", 90), key="ABX12", tags="cloth")
    for text in ("chine CREPE", "ab_1", "lodz crêpe", "weave30"):
        assert labels(catalogue.materials(text)) == labels(catalogue.samples(text)) == ["Crêpe de Chine"]
    assert [catalogue.materials(text).total for text in ("STRASSE", "%", "crepe strasse", "' OR 1=1 --")] == [
        1,
        1,
        0,
        0,
    ]
    assert [(tag.tag, tag.classes) for tag in catalogue.tags()] == [("cloth", 2), ("Silk", 1)]
    assert "Did you mean 'Silk'?" in catalogue.search(swatch("weave"), tags="silk").warnings[0]
    catalogue.edit_class(crepe.class_id, discontinued=True)
    assert [(tag.tag, tag.classes) for tag in catalogue.tags()] == [("cloth", 1)]


def test_merges_are_undone_one_by_one_and_never_join_two_keys(catalogue):
    a, b, c, d = (
        catalogue.add_exemplar(picture(kind), kind, key=key).class_id
        for kind, key in (("weave", None), ("ribs", "R"), ("cells", None), ("fibres", "F"))
    )
    catalogue.edit_class(b, tags="cord", metadata={"price": 1})
    catalogue.edit_class(c, metadata={"price": 2, "soft": True})
    states = [contents(catalogue)]
    catalogue.merge(b, [c])
    states.append(contents(catalogue))
    merged = catalogue.merge(a, [b], "all")
    assert (merged.label, merged.key, merged.metadata) == ("all", "R", {"price": 1, "soft": True})
    assert catalogue.search(swatch("weave"), tags="cord").matches[0].sample_id == 1
    for other, error in ((d, ConflictError), (99, NotFoundError)):
        with pytest.raises(error):
            catalogue.merge(a, [other], "spoilt")
    for number in (a, b):
        catalogue.unmerge(number)
        assert contents(catalogue) == states.pop()
    assert [match.label for match in catalogue.search(swatch("weave"), tags="cord").matches] == ["ribs"]
    with pytest.raises(ConflictError, match="nothing to undo"):
        catalogue.unmerge(a)


def test_a_sample_keeps_what_it_was_captured_with(catalogue):
    catalogue.save_rig("bench", tilts=np.arange(4) * 90, slants=[np.float32(50)], mm_per_pixel=np.float32(0.5))
    sample = catalogue.add_set(small_set("grains"), "gravel", rig="bench")
    before = contents(catalogue)
    assert (sample.rig, sample.mm_per_pixel, sample.images[1].slant) == ("bench", 0.5, 50)
    assert catalogue.edit_rig("bench", slants=[30], mm_per_pixel=2).tilts == [0, 90, 180, 270]
    catalogue.delete_rig("bench")
    catalogue.reindex(sample.id)
    assert (contents(catalogue), catalogue.roughness(sample.id).pixel_size) == (before, 0.5)
    catalogue.save_rig("lamp", tilts=[30], slants=[45])
    assert catalogue.add_exemplar(picture("ribs"), rig="lamp").images[0].tilt == 30


def test_numpy_numbers_work_wherever_numbers_do(catalogue):
    one, two = np.int64(1), np.int32(2)
    given = {"tilt": np.float32(30), "crop": np.array([0, 0, 90, 90]), "metadata": {"n": np.arange(2), "on": np.True_}}
    assert catalogue.add_exemplar(picture("weave"), np.str_("a"), **given).metadata == {"n": [0, 1], "on": True}
    assert catalogue.add_exemplar(picture("ribs"), np.int64(0), key=np.int64(0)).key == "0"
    assert catalogue.add_exemplar(picture("cells"), class_id=one).class_id == 1
    assert catalogue.samples(class_id=one, limit=one, offset=one).items[0].id == 1
    assert catalogue.similar(one, top_k=two)[0].class_id == 2
    assert catalogue.edit_sample(one, tilts=np.array([5]), class_id=one).images[0].tilt == 5
    assert catalogue.edit_class(one, cover=np.int64(3), discontinued=np.False_).cover == 3
    assert catalogue.merge(one, np.array([2])).sample_count == 3
    assert len(catalogue.unmerge(one)) == 2
    assert catalogue.thumbnail(one).startswith(b"\xff\xd8")
    catalogue.reindex(one)
    catalogue.delete_sample(one)
    catalogue.delete_class(two)
    assert catalogue.samples().total == 1
