"""Vectors and their versions, across releases and processes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from anylight import Catalogue
from anylight.methods import contract
from anylight.methods.metadata import VIEW_METADATA
from anylight.methods.names import NAMES
from anylight.store import vectors
from anylight.store.tables import vectors as vector_table
from shots import add_set, exemplar, query

RECORD = Path(__file__).parent / "files" / "vectors.json"


def test_stored_vectors_change_only_with_their_version(empty):
    """If this fails, raise `REVISION` unless it was raised since the last release, delete the record, and run again."""
    ids, now = [empty.add_exemplar(exemplar("cells")).id, add_set(empty, "weave").id], {}
    with empty.database.read() as connection:
        for name, method in empty.methods.items():
            stored = vectors.read(connection, ids, method).vectors
            now[name] = [
                method.stored_version,
                str(VIEW_METADATA),
                len(stored),
                stored.mean(axis=0)[:15].round(4).tolist(),
            ]
    if not RECORD.exists():
        RECORD.write_text(json.dumps(now) + "\n")
        pytest.fail("The record was missing, and has been made. Commit it.")
    assert tuple(now) == NAMES
    for name, (*exact, means) in json.loads(RECORD.read_text()).items():
        assert now[name][:3] == exact
        np.testing.assert_allclose(now[name][3], means, atol=0.005)


def test_an_older_and_a_newer_process_each_say_what_they_miss(catalogue, settings, monkeypatch):
    catalogue.add_exemplar(exemplar("cells"), "cells")
    assert catalogue.search(query("cells")).verdict == "match"
    with Catalogue(settings=settings) as newer:
        later = f"r{contract.REVISION + 1:03}-0"
        monkeypatch.setattr(
            newer.invariant, "__class__", type("Later", (type(newer.invariant),), {"stored_version": later})
        )
        newer.reindex(1)
        assert newer.search(query("cells")).verdict == "match"
        stale = catalogue.search(query("cells"))
        assert (stale.verdict, "a newer anylight" in stale.warnings[-1], catalogue.outdated()) == (
            "ambiguous",
            True,
            [],
        )
        catalogue.add_exemplar(exemplar("weave"), "weave")
        assert "1 samples were not searched" in newer.search(query("weave")).warnings[-1]
        assert newer.outdated() == [2]


def test_a_method_with_no_rows_is_indexed(catalogue):
    catalogue.add_exemplar(exemplar("cells"), "cells")
    with catalogue.database.write() as connection:
        connection.execute(vector_table.delete().where(vector_table.c.method == "reciprocal"))
    assert "reindex" in catalogue.search(exemplar("cells"), method="reciprocal").warnings[-1]
    assert catalogue.outdated() == [1]
    catalogue.reindex(1)
    assert catalogue.search(exemplar("cells"), method="reciprocal").matches[0].label == "cells"


def test_nothing_is_written_outside_the_data_folder(tmp_path):
    for name in ("home", "temporary"):
        (tmp_path / name).mkdir()
    (tmp_path / "a.png").write_bytes(exemplar("cells").content)
    kept = {name: value for name, value in os.environ.items() if name in ("PATH", "PYTHONPATH")}
    variables = kept | {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path / "temporary")}
    for words in (["add", "a.png", "--data", "data"], ["compare", "a.png", "a.png"]):
        subprocess.run([sys.executable, "-m", "anylight", *words], cwd=tmp_path, env=variables, check=True)
    assert [*(tmp_path / "home").iterdir(), *(tmp_path / "temporary").iterdir()] == []
