"""Manifests whose labels come from flags, and whose cells name several pictures or none."""

import time
from pathlib import Path

import pytest

from anylight import Catalogue
from shops import contents, describing_once, write_csv, write_swatches  # noqa: F401


def file_names():
    """Of each class's pictures, oldest first."""
    with Catalogue("data") as catalogue:
        found = contents(catalogue)
    return {label: [sample["images"][0]["filename"] for sample in each["samples"]] for label, each in found.items()}


@pytest.mark.parametrize(
    ("labels", "expected"),
    [("file", {"weave": ["weave.png"], "ribs": ["ribs.png"]}), ("folder", {"cloth": ["weave.png", "ribs.png"]})],
)
def test_each_picture_in_a_cell_gives_its_own_label(cli, labels, expected):
    (folder := Path("cloth")).mkdir()
    write_swatches(folder)
    assert cli("add", write_csv("a.csv", ["file"], ["cloth/weave.png|cloth/ribs.png"]), "--labels", labels)[0] == 0
    assert file_names() == expected


def test_the_first_row_comes_first_in_a_class_that_a_flag_names(cli, monkeypatch):
    def slow_for_the_first(catalogue, path, add=Catalogue.add_exemplar, **options):
        time.sleep(0.5 * (path.name == "weave.png"))
        return add(catalogue, path, **options)

    write_swatches()
    monkeypatch.setattr(Catalogue, "add_exemplar", slow_for_the_first)
    sheet = write_csv("a.csv", ["file"], ["weave.png"], ["ribs.png"])
    assert cli("add", sheet, "--label", "cloth", "--threads", 2)[0] == 0
    assert file_names() == {"cloth": ["weave.png", "ribs.png"]}


@pytest.mark.parametrize("command", ["add", "sync"])
def test_a_cell_of_separators_alone_is_empty(cli, command):
    write_swatches()
    code, _, errors = cli(command, write_csv("a.csv", ("key", "file"), ("A", "weave.png|"), ("B", " | ")))
    assert (code, "line 3: The row names no picture" in errors) == (1, True)
    assert file_names() == {"A": ["weave.png"]}
