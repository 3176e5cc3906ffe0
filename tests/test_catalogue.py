"""The use cases, on SQLite and on PostgreSQL."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from subprocess import Popen
from sys import executable

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from anylight import Catalogue
from anylight.catalogue import adding
from anylight.errors import ConflictError, InvalidInputError, NotFoundError, SetupError
from anylight.imaging.colour import encode
from anylight.imaging.upload import Upload
from anylight.store import vectors
from anylight.store.tables import schema
from shots import MATERIALS, exemplar, pixels, query


def labels(catalogue, **options):
    return [match.label for match in catalogue.search(query("cells"), **options).matches]


def test_the_migrations_make_the_tables_that_the_code_uses(catalogue):
    with catalogue.database.read() as connection:
        options = {"include_name": lambda name, *_: name != "neighbours"}
        assert compare_metadata(MigrationContext.configure(connection, opts=options), schema) == []


def test_searches_follow_adds_and_deletes_at_once(catalogue):
    assert labels(catalogue) == []
    weave = catalogue.add_exemplar(exemplar("weave"), "weave")
    cells = catalogue.add_exemplar(exemplar("cells"), "cells", tags="wall, matt", metadata={"sku": "P-114"})
    for method in catalogue.methods:
        assert catalogue.search(exemplar("cells"), method=method).matches[0].sample_id == cells.id
    best = catalogue.search(query("cells")).matches[0]
    assert (best.label, best.tags, best.metadata) == ("cells", ["matt", "wall"], {"sku": "P-114"})
    assert [match.label for match in catalogue.similar(cells.id)] == ["weave"]
    catalogue.delete_sample(cells.id)
    assert labels(catalogue) == ["weave"]
    catalogue.delete_class(weave.class_id)
    assert (labels(catalogue), catalogue.materials().total) == ([], 0)
    assert catalogue.add_exemplar(exemplar("cells")).id > cells.id


def test_a_second_instance_sees_each_write_and_describes_nothing_again(catalogue, settings, monkeypatch):
    sample = catalogue.add_exemplar(exemplar("cells"), "cells")
    monkeypatch.setattr(adding, "derive", None)
    with Catalogue(settings=settings) as other:
        assert (labels(other), other.outdated()) == (["cells"], [])
        assert "No sample has the tag 'new'" in other.search(query("cells"), tags=["new"]).warnings[0]
        catalogue.edit_sample(sample.id, tags=["new"])
        assert labels(other, tags=["new"]) == ["cells"]
        catalogue.delete_sample(sample.id)
        assert labels(other) == []


def test_many_views_of_one_class_do_not_crowd_out_the_others(catalogue):
    for tilt in range(0, 180, 15):
        catalogue.add_exemplar(query("cells", tilt), "cells", tags=["a"])
    for kind, tags in (("weave", "a,b"), ("grains", "a,b"), ("ribs", "b")):
        catalogue.add_exemplar(exemplar(kind), kind, tags=tags)
    assert len(labels(catalogue, top_k=10)) == 4
    assert sorted(labels(catalogue, tags=["a"])) == ["cells", "grains", "weave"]
    assert sorted(labels(catalogue, tags=["a", "b"])) == ["grains", "weave"]


def test_a_class_of_many_samples_is_not_read_whole(empty, monkeypatch):
    small = encode(pixels("cells")[:48, :48])
    for number in range(160):
        empty.add_exemplar(small + bytes(number), "cells")
    empty.add_exemplar(exemplar("weave"), "weave")
    asked, read = [], vectors.read
    monkeypatch.setattr(vectors, "read", lambda c, ids, method: asked.append(len(ids)) or read(c, ids, method))
    assert [match.label for match in empty.search(small).matches] == ["cells", "weave"]
    assert max(asked) <= 128


def test_the_same_bytes_and_crop_are_stored_once(catalogue):
    first = catalogue.add_exemplar(exemplar("cells"), "Café")
    again = catalogue.add_exemplar(exemplar("cells"), " Cafe\u0301\xa0", tags=["late"])
    assert (first.created, again.created, again.id) == (True, False, first.id)
    assert "keeps its tags" in again.warnings[0]
    assert catalogue.add_exemplar(exemplar("cells"), "Café", crop="0,0,99,99").class_id == first.class_id
    assert "also in the class 'Café'" in catalogue.add_exemplar(exemplar("cells"), "other").warnings[0]
    with catalogue.original(first.id) as file:
        assert file.read() == exemplar("cells").content


def test_unlabelled_files_of_one_name_never_merge(catalogue):
    a, b, again = (
        catalogue.add_exemplar(Upload("DCIM/IMG_0001.jpg", query(kind))) for kind in ("cells", "weave", "weave")
    )
    assert a.label == "IMG_0001"
    assert b.label.startswith("IMG_0001 (")
    assert again.id == b.id


def test_listing_pages_and_filters(catalogue):
    for n, kind in enumerate(MATERIALS):
        catalogue.add_exemplar(exemplar(kind), ["ÉTÉ 100%", "été_x", "winter"][n % 3], tags=["even"] * (n % 2 == 0))
    page = catalogue.samples(limit=4, offset=4)
    assert (page.total, [sample.id for sample in page.items]) == (6, [2, 1])
    assert [catalogue.samples(text).total for text in ("été", "%", "_", "WEAVE.png", "' OR 1=1")] == [4, 2, 2, 1, 0]
    assert catalogue.samples("été", ["even"]).total == 2
    assert [(m.label, m.sample_count) for m in catalogue.materials("ETE", ["even"]).items] == [
        ("été_x", 2),
        ("ÉTÉ 100%", 2),
    ]


def test_renaming_and_moving(catalogue):
    cells, weave = (catalogue.add_exemplar(exemplar(kind), kind) for kind in ("cells", "weave"))
    with pytest.raises(ConflictError):
        catalogue.rename(cells.class_id, "weave")
    catalogue.rename(cells.class_id, "foam")
    assert labels(catalogue) == ["foam", "weave"]
    with pytest.raises(InvalidInputError):
        catalogue.edit_sample(weave.id, label="foam", tags=["bad\0"])
    assert catalogue.sample(weave.id).label == "weave"
    assert catalogue.edit_sample(weave.id, label="foam", metadata={"a": [1]}).metadata == {"a": [1]}
    assert labels(catalogue) == ["foam"]
    for missing in (weave.class_id, 0, -1, 10**30):
        with pytest.raises(NotFoundError):
            catalogue.material(missing)


def test_a_search_beside_a_merge_lists_no_class_twice(empty, monkeypatch):
    a, b = (empty.add_exemplar(query("cells", tilt)).class_id for tilt in (20, 60))
    read = vectors.read

    def read_then_merge(*arguments):
        found = read(*arguments)
        if empty.materials().total == 2:
            empty.merge(a, [b])
        return found

    monkeypatch.setattr(vectors, "read", read_then_merge)
    assert [match.class_id for match in empty.search(query("cells")).matches] == [a]


def test_racing_adds_of_one_file_store_it_once(catalogue):
    with ThreadPoolExecutor(4) as pool:
        added = list(pool.map(lambda _: catalogue.add_exemplar(exemplar("cells"), "cells"), range(4)))
    assert sorted(sample.created for sample in added) == [False, False, False, True]


def test_processes_that_start_together_migrate_once(settings):
    variables = os.environ | {"ANYLIGHT_DATA": str(settings.data), "ANYLIGHT_DATABASE_URL": settings.database_url}
    starting = [Popen([executable, "-c", "import anylight; anylight.Catalogue()"], env=variables) for _ in range(3)]
    assert [process.wait() for process in starting] == [0, 0, 0]


def test_vectors_of_two_versions_are_never_compared(catalogue, settings):
    for kind in ("cells", "weave"):
        catalogue.add_exemplar(exemplar(kind), kind)
    with Catalogue(settings=replace(settings, max_megapixels=1, max_aspect=1)) as upgraded:
        upgraded.invariant.version = "another"
        assert upgraded.outdated() == [1, 2]
        upgraded.reindex(2)
        halfway = upgraded.search(query("weave"))
        assert ([match.label for match in halfway.matches], halfway.verdict) == (["weave"], "ambiguous")
        assert "1 samples were not searched" in halfway.warnings[0]
        assert upgraded.outdated() == [1]
        upgraded.reindex(1)
        done = upgraded.search(query("cells"))
        assert (done.matches[0].label, done.verdict, done.warnings) == ("cells", "match", [])
    assert labels(catalogue) == []


def test_a_newer_catalogue_is_refused_untouched(settings):
    with Catalogue(settings=settings) as catalogue, catalogue.database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = 'v9999'")
    before = {path: path.read_bytes() for path in settings.data.glob("*")}
    with pytest.raises(SetupError, match="newer anylight"):
        Catalogue(settings=settings)
    assert before == {path: path.read_bytes() for path in settings.data.glob("*")}
