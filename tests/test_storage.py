"""The SQLite file and its FAISS index, when things go wrong or grow large."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sqlalchemy as sa

from anylight import Catalogue
from anylight.errors import DiskFullError, SetupError
from anylight.store import faiss_index, faiss_subsets, records
from shots import MATERIALS, exemplar, query


def best(catalogue, kind, **options):
    return catalogue.search(query(kind), **options).matches[0].label


@pytest.fixture
def grown(stocked, tmp_path, monkeypatch):
    """A data folder whose index has outgrown exact search."""
    monkeypatch.setattr(faiss_index, "EXACT_UP_TO", 20)
    stocked.database.backup(tmp_path / "grown")
    with Catalogue(tmp_path / "grown") as catalogue:
        catalogue.index.optimise(catalogue.invariant)
    return tmp_path / "grown"


def test_a_compressed_index_follows_changes_made_after_it_was_saved(grown):
    [saved] = (grown / "index").iterdir()
    with Catalogue(grown) as catalogue:
        catalogue.delete_sample(catalogue.samples("cells").items[0].id)
        catalogue.add_exemplar(exemplar("cells"), "foam", tags=["new"])
    with Catalogue(grown) as catalogue:
        assert [best(catalogue, kind) for kind in ("cells", "weave")] == ["foam", "weave"]
        assert best(catalogue, "weave", tags=["new"]) == "foam"
        assert len(catalogue.search(query("cells"), top_k=50).matches) == len(MATERIALS)
    assert list((grown / "index").iterdir()) == [saved]


@pytest.mark.parametrize("rare", [0, 1])
def test_remembered_filters_follow_every_kind_of_change(grown, monkeypatch, rare):
    monkeypatch.setattr(faiss_subsets, "RARE", rare)
    picture, filters = query("cells"), [{"tags": ["a"]}, {"where": "price<5"}, {"where": "price!=9"}]

    def answers(catalogue):
        return [{match.class_id for match in catalogue.search(picture, top_k=50, **each).matches} for each in filters]

    with Catalogue(grown) as searching, Catalogue(grown) as editing:
        seen = [answers(searching)]
        for change in (
            lambda: editing.edit_class(1, tags=["a"], metadata={"price": 9}),
            lambda: editing.add_exemplar(query("ribs"), "new", tags=["a"], metadata={"price": 1}),
            lambda: editing.edit_sample(2, metadata={"price": 2}),
            lambda: editing.merge(2, [1]),
            lambda: editing.unmerge(2),
            lambda: editing.edit_class(1, discontinued=True),
            lambda: editing.edit_class(1, discontinued=False),
            lambda: editing.delete_sample(len(MATERIALS) + 1),
            lambda: editing.edit_class(1, tags=[]),
        ):
            change()
            with Catalogue(grown) as fresh:
                seen.append(answers(fresh))
            assert answers(searching) == seen[-1] != seen[-2]


def test_remembered_filters_learn_of_classes_that_an_older_release_left(grown):
    with Catalogue(grown) as searching:
        with searching.database.write() as connection:
            records.update_class(connection, 1, tags=["a"], refreshed=False)
        assert not searching.search(query("cells"), tags=["a"]).matches
        Catalogue(grown).close()
        assert [match.class_id for match in searching.search(query("cells"), tags=["a"]).matches] == [1]


@pytest.mark.parametrize("damage", [lambda data: data[:999], lambda data: data[:-900] + bytes(900), None])
def test_a_damaged_or_missing_index_file_is_rebuilt(grown, damage):
    [path] = (grown / "index").iterdir()
    good = path.read_bytes()
    path.write_bytes(damage(good)) if damage else path.unlink()
    with Catalogue(grown) as catalogue:
        assert [best(catalogue, kind) for kind in MATERIALS] == list(MATERIALS)
        catalogue.index.optimise(catalogue.invariant)
    assert [len(path.read_bytes()) for path in (grown / "index").iterdir()] == [len(good)]


def test_a_failed_index_build_is_logged_once_and_searches_go_on(stocked, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(faiss_index, "EXACT_UP_TO", 20)
    monkeypatch.setattr(faiss_index.faiss, "index_factory", None)
    with Catalogue(stocked.database.backup(tmp_path / "copy").parent) as catalogue:
        assert [best(catalogue, kind) for kind in MATERIALS] == list(MATERIALS)
    assert caplog.text.count("index could not be built") == 1


def test_an_index_from_another_history_is_not_trusted(grown, tmp_path):
    with Catalogue(tmp_path / "other") as other:
        for kind in reversed(MATERIALS):
            other.add_exemplar(exemplar(kind), kind)
    shutil.copy(tmp_path / "other" / "catalogue.db", grown)
    with Catalogue(grown) as catalogue:
        assert [best(catalogue, kind, top_k=1) for kind in MATERIALS] == list(MATERIALS)


def test_a_backup_taken_while_writing_restores(empty, tmp_path):
    with ThreadPoolExecutor(1) as pool:
        adding = [pool.submit(empty.add_exemplar, exemplar(kind), kind) for kind in MATERIALS]
        adding[1].result()
        empty.database.backup(tmp_path / "copy")
    with Catalogue(tmp_path / "copy") as restored:
        kinds = [material.label for material in restored.materials().items]
        assert len(kinds) >= 2
        assert [best(restored, kind) for kind in kinds] == kinds


def test_a_full_disk_is_named_and_loses_nothing(empty):
    empty.add_exemplar(exemplar("cells"), "cells")
    empty.database.engine.dispose()
    # SQLite's own page limit fails a write just as a full disk does.
    sa.event.listen(
        empty.database.engine, "connect", lambda connection, _: connection.execute("PRAGMA max_page_count=1")
    )
    with pytest.raises(DiskFullError, match="Free some space"):
        empty.add_exemplar(exemplar("weave"), "weave")
    assert best(empty, "cells") == "cells"
    with Catalogue(empty.settings.data) as reopened:
        assert reopened.materials().total == 1
        assert reopened.add_exemplar(exemplar("weave")).created


def test_deleting_gives_space_back(tmp_path):
    with Catalogue(tmp_path) as catalogue:
        padded = exemplar("cells").content + np.random.default_rng(0).bytes(5 << 20)
        with catalogue.original(catalogue.add_exemplar(padded).id) as file:
            assert file.read() == padded
        catalogue.delete_sample(1)
    assert (tmp_path / "catalogue.db").stat().st_size < 1 << 19


def test_commits_wait_for_the_disk(empty):
    with empty.database.read() as connection:
        assert [connection.exec_driver_sql(f"PRAGMA {name}").scalar() for name in ("synchronous", "journal_mode")] == [
            2,
            "wal",
        ]


def test_a_file_that_is_no_catalogue_is_named(tmp_path):
    (tmp_path / "catalogue.db").write_bytes(b"something else" * 999)
    with pytest.raises(SetupError, match="not a database"):
        Catalogue(tmp_path)
