"""Out of a catalogue and in again, and manifests with keys and sets."""

import csv
from pathlib import Path

import pytest

from anylight import Catalogue
from anylight.exchange.sync import sync
from shops import contents, describing_once, picture, small_set, stock, write_csv, write_set, write_swatches, write_xlsx  # noqa: F401


def stored(folder="data"):
    with Catalogue(folder) as catalogue:
        return contents(catalogue)


def test_an_export_rebuilds_the_same_catalogue(cli, tmp_path, settings):
    with Catalogue("old") as old:
        stock(old, tmp_path)
        assert old.add_set(small_set("cells"), "assumed").lights_assumed
        old.add_exemplar(picture("cells", 70), "assumed")
        shown, _ = (old.add_exemplar(picture("ribs", tilt), "no cover") for tilt in (30, 90))
        old.delete_sample(shown.id)
        before, rigs = contents(old), old.rigs()
    assert [cli("export", "out", "--data", "old")[0] for _ in range(2)] == [0, 1]
    [manifest] = Path("out").glob("*.csv")
    with manifest.open(encoding="utf-8-sig", newline="") as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell.startswith(tuple("=+-@"))]

    flags = ["--data", settings.data, "--database-url", settings.database_url]
    assert cli("add", manifest, *flags)[:2] == (0, "11 added, 0 already there, 0 failed\n")
    assert cli("add", "out", *flags)[:2] == (0, "0 added, 11 already there, 0 failed\n")
    with Catalogue(settings=settings) as new:
        assert (contents(new), new.rigs()) == (before, rigs)
        assert sync(new, "a.csv", "sku").counts["unchanged"] == 1
        assert "B/2" not in [match.key for match in new.search(picture("weave"), top_k=9).matches]


@pytest.mark.parametrize("write", [write_csv, lambda path, *rows: write_xlsx(path, one=rows)], ids=["csv", "xlsx"])
def test_two_keys_may_share_a_picture_and_a_label(cli, write, request):
    write_swatches()
    rows = [("00123", "Linen", "weave.png"), ("00124", "Linen", "weave.png, ribs.png")]
    rows += [("00124", "LINEN.", "ribs.png")]
    sheet = write(f"a.{request.node.callspec.id}", ("SKU", "Name", "Photo"), *rows)
    assert cli("add", sheet, "--key", "sku", "--file-column", "Photo", "--label-column", "Name")[0] == 0
    assert {key: (each["label"], [s["cover"] for s in each["samples"]]) for key, each in stored().items()} == {
        "00123": ("Linen", [True]),
        "00124": ("Linen", [True, False]),
    }


def test_set_rows_form_a_set_and_queries_are_left_out(cli):
    names = write_set("grains")
    rows = [("Set", "gravel", name, 90 * n, 50) for n, name in enumerate(names)]
    others = [(role, "gravel", "shot0.png", "", "") for role in ("query", "sett")]
    code, output, errors = cli("add", write_csv("a.csv", ("role", "label", "file", "tilt", "slant"), *rows, *others))
    assert (code, output, "role is query: 1" in errors) == (1, "1 added, 0 already there, 1 failed\n", True)
    assert [image["tilt"] for image in stored()["gravel"]["samples"][0]["images"]] == [0, 90, 180, 270]


def test_a_manifests_own_columns_stay_metadata_whatever_their_names(cli):
    write_swatches()
    own = {"Role": "curtain", "Key": "A", "cover": "sofa", "rig": "2", "encoding": "x", "metadata": "'=1"}
    rows = [(f"{kind}.png", kind, *own.values()) for kind in ("weave", "ribs")]
    assert cli("add", write_csv("a.csv", ("file", "label", *own), *rows))[0] == 0
    assert {label: each["samples"][0]["metadata"] for label, each in stored().items()} == {"weave": own, "ribs": own}
    code, _, errors = cli("add", "a.csv", "--key", "Key")
    assert (code, "on both 'weave' and 'ribs'" in errors) == (1, True)


def test_what_a_keys_rows_agree_on_goes_to_its_class(cli):
    write_swatches()
    head = ("key", "file", "tags", "price", "side")
    rows = [("A", "weave.png", "cloth", "9", "front"), ("A", "ribs.png", "cloth,worn", "", "back")]
    cli("add", write_csv("a.csv", head, *rows))
    assert "keeps its own price" in cli("add", write_csv("a.csv", head, ("A", "weave.png", "", "10", "")))[2]
    assert [(each["tags"], each["metadata"]) for each in (stored()["A"], *stored()["A"]["samples"])] == [
        (["cloth"], {"price": "9"}),
        ([], {"side": "front"}),
        (["worn"], {"side": "back"}),
    ]
