"""The command line, with folders and spreadsheets as people have them."""

import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from anylight import Catalogue
from anylight.errors import InvalidInputError
from anylight.exchange.sheets import read_sheet
from shots import RIG, exemplar, light_file, photometric, query, write


def stored():
    with Catalogue("data") as catalogue:
        return sorted(catalogue.samples().items, key=lambda sample: sample.label)


def test_a_folder_is_added_past_its_junk_and_bad_files(cli):
    junk = dict.fromkeys(["p/.DS_Store", "p/пена/._a.PNG", "p/пена/a.xmp", "p/__MACOSX/a.png", "p/Thumbs.db"], b"junk")
    write(
        {"p/пена/a.PNG": exemplar("cells"), "p/布/a.png": exemplar("weave"), "p/布/cut.png": query("ribs")[:900]} | junk
    )
    code, output, errors = cli("add", "p", "--labels", "folder")
    assert (code, output) == (1, "2 added, 0 already there, 1 failed\n")
    assert "cut.png: The picture is damaged" in errors
    assert [sample.label for sample in stored()] == ["пена", "布"]
    assert cli("add", "p/пена", "--labels", "folder")[:2] == (0, "0 added, 1 already there, 0 failed\n")


def test_sets_come_from_light_files_or_flags(cli):
    write({f"rti/slate/{shot.name}": shot for shot in photometric("cells")} | {"rti/slate/dirs.LP": light_file()})
    assert cli("add", "rti")[0] == 0
    assert (
        cli(
            "add",
            "--set",
            *sorted(Path("rti/slate").glob("*.png")),
            "--label",
            "tile",
            "--tilts",
            "0,90,180,270",
            "--slants",
            50,
        )[0]
        == 0
    )
    assert [(s.label, s.kind, round(s.images[1].tilt)) for s in stored()] == [("slate", "set", 90), ("tile", "set", 90)]


@pytest.mark.parametrize(
    "manifest",
    [
        '"Spring" range\nfile,label,tags,tilt,SKU\nin/é.png,Crêpe,"a, b" ,22.5,007\n'.encode(),
        "Stock;;;;\r\n File ;LABEL;Tags;Tilt;SKU;\r\nin\\e\u0301.png;Crêpe ;a,b;22,5°;007;\r\n;;;;\r\n".encode(
            "utf-8-sig"
        ),
        "file\tlabel\ttags\ttilt\tSKU\rin/é.png\tCrêpe\ta;b\t22.5\t007".encode("utf-16"),
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(cli, manifest):
    write({"stock/in/é.png": exemplar("cells"), "stock/list.csv": manifest})
    assert cli("add", "stock/list.csv")[0] == 0
    [sample] = stored()
    assert (sample.label, sample.tags, sample.images[0].tilt, sample.metadata) == (
        "Crêpe",
        ["a", "b"],
        22.5,
        {"SKU": "007"},
    )


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        (b"file,tilt\na.png,22,5", "Line 2 has a value under no heading"),
        (b"file,tilt\na.png,left", "line 2: The tilt 'left' is not a number"),
        (b"name,label\na.png,x", "`file` column"),
        (b"file,label,Label\na.png,x,y", "Two columns"),
        (b'file,label\na.png,"12 inch\nb.png,x', "quote"),
        ("file,label\na.png,Crêpe".encode("cp1252"), "CSV UTF-8"),
    ],
)
def test_an_ambiguous_manifest_names_the_cause(cli, manifest, cause):
    write({"a.png": exemplar("cells"), "list.csv": manifest})
    code, _, errors = cli("add", "list.csv")
    assert (code, stored()) == (1, [])
    assert cause in errors


CELL = st.text(st.characters(categories=["L", "N", "P"], include_characters=' ,;"'), max_size=8).map(str.strip)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(CELL.filter(lambda cell: cell not in ("", "file")), CELL), max_size=4), st.sampled_from(",;\t")
)
def test_what_a_spreadsheet_writes_is_read_back(tmp_path, rows, delimiter):
    with open(tmp_path / "list.csv", "w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=delimiter).writerows([("File", "Label"), *rows])
    assert [
        (row.cells["file"], row.cells.get("label", ""))
        for row in read_sheet(tmp_path / "list.csv", ["file", "label"]).rows
    ] == rows


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(["file", "label", ",", ";", "\n", "\r", '"', "\0", " ", "x"]), max_size=20))
def test_any_sheet_gives_rows_or_a_message(tmp_path, pieces):
    (tmp_path / "list.csv").write_bytes("".join(pieces).encode())
    try:
        rows = read_sheet(tmp_path / "list.csv", ["file"]).rows
    except InvalidInputError:
        return
    assert all(row.cells or row.extra for row in rows)


def test_search_writes_a_table_json_lines_or_csv(cli):
    write({"a.png": exemplar("cells"), "q/1.png": query("cells"), "q/2.png": b"broken"})
    cli("add", "a.png", "--label", "=SUM(A1)")
    code, output, _ = cli("search", "q/1.png")
    assert (code, output.startswith("q/1.png: match; light: tilt 12")) == (0, True)
    code, output, _ = cli("search", "q", "--json")
    good, bad = map(json.loads, output.splitlines())
    assert (code, good["matches"][0]["label"], set(bad)) == (1, "=SUM(A1)", {"file", "error"})
    rows = list(csv.DictReader(io.StringIO(cli("search", "q", "--csv")[1])))
    assert [(row["verdict"], row["label"]) for row in rows] == [("match", "'=SUM(A1)"), ("error", "")]
    assert json.loads(cli("compare", "a.png", "q/1.png", "--json")[1])["verdict"] == "match"


def test_a_list_of_tilts_is_not_read_as_one_decimal(cli):
    write({"a.png": exemplar("cells")})
    code, _, errors = cli("add", "a.png", "--tilts", "0,90")
    assert (code, "need --set" in errors, stored()) == (1, True, [])


def test_a_mistyped_data_folder_is_not_an_empty_catalogue(cli):
    code, _, errors = cli("search", "a.png", "--data", "typo")
    assert (code, "no catalogue in typo" in errors, Path("typo").exists()) == (1, True, False)


def test_group_backup_and_reindex(cli):
    write({f"pile/{n}.png": query(kind, 40 * n) for n, kind in enumerate(["cells", "cells", "weave"])})
    cli("add", "pile", "--threads", 1)
    assert cli("group")[1] == "0 + 1\n"
    assert cli("backup", "before")[0] == 0
    assert cli("backup", "before")[0] == 1
    undo = cli("group", "--merge")[2].split("anylight ")[1].split()
    assert [sample.label for sample in stored()] == ["0", "0", "2"]
    assert (cli(*undo)[0], [sample.label for sample in stored()]) == (0, ["0", "1", "2"])
    assert cli("group", "--data", "before")[1] == "0 + 1\n"
    assert cli("group", "--duplicates")[1] == ""
    assert cli("reindex", "--all")[1] == "3 samples recomputed\n"


def test_evaluate_scores_a_suite_and_shows_each_miss(cli):
    rows = ["role,label,file,tilt,slant"]
    for kind in ("cells", "grains"):
        write({f"{kind}/{shot.name}": shot for shot in photometric(kind)} | {f"{kind}/q.png": query(kind)})
        rows += [f"set,<{kind}>,{kind}/shot{n}.png,{light.tilt},50" for n, light in enumerate(RIG)]
        rows += [f"query,<{kind}>,{kind}/q.png,125,60"]
    write({"suite.csv": "\n".join([*rows, "query,<grains>,cells/shot0.png,0,50"]).encode()})
    assert cli("evaluate", "suite.csv", "--select", "--report", "out")[0] == 0
    scores, page = json.loads(Path("out/report.json").read_text()), Path("out/report.html").read_text()
    assert set(scores) == {"invariant", "reciprocal", "cooccurrence"}
    assert scores["invariant"]["top1"] == {"percent": 66.7, "low": 20.8, "high": 93.9, "count": 3}
    assert [miss["true"] for miss in scores["invariant"]["misses"]] == ["<grains>"]
    assert page.count("data:image/jpeg") >= 6
    assert scores["cooccurrence"]["right_called_match"] is None
    rows = list(csv.DictReader(Path("out/queries.csv").read_text().splitlines()))
    assert [bool(row["score"] and row["verdict"]) for row in rows] == [True] * 6 + [False] * 3
    assert [(row["true"], row["chosen"], row["rank"]) for row in rows][2] == ("<grains>", "<cells>", "2")
    assert ("<grains>" in page, "&lt;grains&gt;" in page, 'src="http' in page) == (False, True, False)


def test_evaluate_takes_a_folder_per_class(cli):
    write(
        {f"mine/{kind}/{n}.png": make(kind) for kind in ("cells", "weave") for n, make in enumerate([exemplar, query])}
    )
    assert cli("evaluate", "mine", "--method", "invariant")[1].splitlines()[1].split() == [
        "invariant",
        "2",
        "100.0",
        "100.0",
        "-",
    ]


def test_help_imports_nothing_heavy():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "anylight", "add", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "examples:" in result.stdout
    assert "numpy" not in result.stderr
