"""The commands for tidying a catalogue, for labs, and for vectors."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import tifffile

from anylight.cli.arguments import BASELINES
from anylight.methods import baselines
from shops import describing_once, swatch, write_csv, write_set, write_swatches  # noqa: F401
from shots import write


@pytest.fixture
def shop(cli):
    """Gives a command's JSON Lines, with a weave and ribs in the catalogue."""
    write_swatches()
    rows = [("W", "Linen", "weave.png", "cloth", "12,50"), ("R", "Cord", "ribs.png", "cloth", "40")]
    cli("add", write_csv("a.csv", ("key", "label", "file", "tags", "price"), *rows), "--threads", 1)
    return lambda *words: [json.loads(line) for line in cli(*words, "--json")[1].splitlines()]


def rows_of(text):
    return list(csv.DictReader(text.splitlines()))


def test_list_edit_and_delete(cli, shop):
    assert [each["key"] for each in shop("list", "--max-page", 1)] == ["R", "W"]
    assert [each["id"] for each in shop("list", "samples", "--where", "price<30", "--text", "LINEN")] == [1]
    assert cli("list", "tags")[1].split() == ["tag", "classes", "cloth", "2"]
    [edited] = shop("edit", "--key", "W", "--set", "Price=1.5", "--set", "b=007", "--set", "c=x=y", "--new-key", "W2")
    assert (edited["key"], edited["metadata"]) == ("W2", {"price": 1.5, "b": "007", "c": "x=y"})
    assert shop("search", "weave.png")[0]["matches"][0]["metadata"]["price"] == 1.5
    assert shop("edit", "--class", 1, "--unset", "price", "--unset", "c")[0]["metadata"] == {"b": "007"}
    assert shop("edit", "--sample", 1, "--tilt", 75)[0]["images"][0]["tilt"] == 75
    for misplaced in (["edit", "--sample", 1, "--cover", 1], ["edit", "--class", 1, "--tilt", 5], ["merge", 1, 2]):
        assert cli(*misplaced)[0] == 1
    code, _, errors = cli("delete", "--sample", 2)
    assert (code, "class 2 (Cord) and its 1 sample" in errors, len(shop("list"))) == (1, True, 2)
    assert (cli("delete", "--key", "R", "--yes")[0], "Cord" in cli("list")[1]) == (0, False)


def test_search_and_similar_take_filters_and_give_keys(cli, shop):
    [row] = rows_of(cli("search", "weave.png", "--csv", "--where", "price>30")[1])
    assert (list(row)[11:13], row["key"], json.loads(row["metadata"])) == (["warnings", "key"], "R", {"price": "40"})
    [answer] = shop("search", "weave.png", "weave.png", "--together")
    assert (answer["matches"][0]["key"], len(answer["lights"])) == ("W", 2)
    assert "Linen [W]" in cli("search", "weave.png")[1]
    assert [match["key"] for match in shop("similar", "--key", "W")] == ["R"]
    assert [match["key"] for match in shop("similar", "weave.png")] == ["W", "R"]
    assert shop("similar", "--sample", 1, "--other-colours") == []


def test_embed_gives_the_same_vectors_for_files_and_for_the_catalogue(cli, shop):
    assert cli("embed", "--catalogue", "--out", "own.npy")[0] == 0
    assert cli("embed", "weave.png", "a.csv", "ribs.png", "--out", "files.npy")[0] == 1
    assert [row["key"] for row in rows_of(Path("own.rows.csv").read_text())] == ["W", "R"]
    assert [row["file"] for row in rows_of(Path("files.rows.csv").read_text())] == ["weave.png", "ribs.png"]
    assert np.diag(np.load("own.npy") @ np.load("files.npy").T) == pytest.approx(1, abs=0.01)
    output = cli("embed", "weave.png", "--data", "none")[1]
    assert (json.loads(output)["vectors"][0], Path("none").exists()) == (pytest.approx(np.load("files.npy")[0]), False)


def test_a_rig_gives_a_set_its_lights_and_its_surface_a_scale(cli):
    names = write_set("grains")
    assert cli("rig", "save", "bench", "--tilts", "0,90,180,270", "--slants", 50, "--mm-per-pixel", "0,02")[0] == 0
    assert cli("add", "--set", *names, "--label", "gravel", "--rig", "bench")[0] == 0
    assert json.loads(cli("rig", "list", "--json")[1])["slants"] == [50] * 4
    assert (cli("rig", "delete", "bench")[0], cli("search", "shot0.png", "--rig", "bench")[0]) == (0, 1)
    found = json.loads(cli("surface", 1, "--out", "maps", "--json")[1])
    assert (found["unit"], found["pixel_size"], len(list(Path("maps").iterdir()))) == ("mm", 0.02, 7)
    with tifffile.TiffFile("maps/height.tiff") as file:
        assert file.pages[0].resolution == (500, 500)  # pixels a centimetre
        assert file.asarray().std() == pytest.approx(found["sq"], rel=0.3)


def test_evaluate_takes_shots_and_baselines(cli):
    write({f"mine/{kind}/{tilt}.png": swatch(kind, tilt) for kind in ("cells", "weave") for tilt in (10, 30, 35)})
    methods = [word for name in ("invariant", *BASELINES) for word in ("--method", name)]
    scores = json.loads(cli("evaluate", "mine", "--shots", 2, "--no-colour", "--json", "--report", "out", *methods)[1])
    assert {name: (each["queries"], each["top1"]["percent"]) for name, each in scores.items()} == dict.fromkeys(
        ["invariant", *(each.name for each in baselines.BASELINES)], (2, 100)
    )
    assert "4 or more pictures" in cli("evaluate", "mine", "--shots", 3)[2]
