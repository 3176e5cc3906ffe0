"""Folders as computers, file servers and RTI tools leave them."""

import os
from pathlib import Path

import pytest

from anylight import Catalogue
from anylight.errors import InvalidInputError
from anylight.evaluation.suite import read_suite
from anylight.exchange.folders import walk
from shots import exemplar, light_file, photometric, write


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make(*names, content=b""):
    write(dict.fromkeys(names, content))


def sets(*roots, **options):
    found = walk(*map(Path, roots), **options).samples
    return [(s.name, [p.name for p in s.pictures], [p.name for p in s.light_files]) for s in found]


@pytest.fixture
def locked(monkeypatch):
    """Folders named `locked` cannot be listed. Permissions would not stop root, who may run the tests."""
    listdir = os.listdir

    def refusing(folder="."):
        if Path(str(folder)).name == "locked":
            raise PermissionError(13, "Permission denied")
        return listdir(folder)

    monkeypatch.setattr(os, "listdir", refusing)


def test_pictures_come_in_a_file_managers_order():
    make(*(names := ["p/2.JPG", "p/10.jxl", "p/a/x.tga", "p/a/deep/x.jp2", "p/B/x.png"]))
    assert walk(Path("p")).pictures == list(map(Path, names))


def test_whatever_is_skipped_is_counted_with_its_reason():
    bins = ["$RECYCLE.BIN", "$Recycle.Bin", "RECYCLER", "#recycle", "@Recycle", ".Trash-1000", "#snapshot"]
    thumbnails = ["@eaDir", ".@__thumb", "@__thumb", "__MACOSX"]
    make(*(f"p/{name}/a.jpg" for name in bins + thumbnails), "p/._a.jpg", "p/a.cr3", "p/notes", "p/rig/dome.lp")
    make(*(kept := ["p/#12 linen/a.jpg", "p/recycled cotton/a.jpg"]), "elsewhere/a.jpg")
    Path("p/loop").symlink_to(".")
    Path("p/link").symlink_to("../elsewhere")
    os.mkfifo("p/pipe.jpg")
    found = walk(Path("p"))
    assert found.pictures == list(map(Path, kept))
    counts = {kind.split()[0]: len(paths) for kind, paths in found.skipped.items()}
    assert counts == {"hidden": 12, "files": 3, "linked": 2, "light": 1}
    assert walk(Path("p/link")).pictures == [Path("p/link/a.jpg")]


def test_a_folder_with_a_light_file_is_a_set_of_all_its_pictures():
    make("p/a/1.jpg", "p/a/mask.png", "p/a/dirs.LP", "p/b/1.jpg", "p/b/dome.lps", "p/c/1.jpg", "p/c/x.lp", "p/c/y.lp")
    assert sets("p") == [
        ("a", ["1.jpg", "mask.png"], ["dirs.LP"]),
        ("b", ["1.jpg"], ["dome.lps"]),
        ("c", ["1.jpg"], ["x.lp", "y.lp"]),
    ]


@pytest.mark.parametrize("as_sets", [False, True])
@pytest.mark.parametrize("root", ["rti", "rti/coin", "rti/coin/jpeg-exports"])
def test_an_rtibuilder_project_is_one_set_named_after_its_folder(root, as_sets):
    parts = ["jpeg-exports/1.jpg", "jpeg-exports/2.jpg", "original-captures/1.tif", "cropped-files/1.jpg"]
    parts += ["assembly-files/run.lp", "assembly-files/run_cropped.lp", "assembly-files/blend.jpg"]
    make(*(f"rti/coin/{part}" for part in parts))
    assert sets(root, as_sets=as_sets) == [("coin", ["1.jpg", "2.jpg"], ["run.lp"])]


def test_any_other_folder_of_exports_holds_exemplars():
    make("shop/jpeg-exports/1.jpg", "shop/2.jpg")
    assert walk(Path("shop")).samples == [Path("shop/2.jpg"), Path("shop/jpeg-exports/1.jpg")]


@pytest.mark.parametrize("flags", [[], ["--lights", "rti/coin/assembly-files/run.lp"]])
def test_rtibuilder_projects_are_added_as_their_own_classes(cli, flags):
    for name, kind in (("coin", "cells"), ("slab", "grains")):
        make(f"rti/{name}/assembly-files/run.lp", content=light_file(folder="H:\\RTI\\jpeg-exports\\"))
        for shot in photometric(kind, part=(slice(128),) * 2):
            make(f"rti/{name}/jpeg-exports/{shot.name}", content=shot)
    assert cli("add", "rti", *flags)[:2] == (0, "2 added, 0 already there, 0 failed\n")
    with Catalogue("data") as catalogue:
        assert sorted(material.label for material in catalogue.materials().items) == ["coin", "slab"]


@pytest.mark.usefixtures("locked")
def test_an_unreadable_folder_is_named_and_the_rest_is_read(cli):
    make("p/locked/a.png", "p/open/a.png", "p/open/a.cr3", content=exemplar("cells"))
    for command, expected in (("add", "1 added, 0 already there, 1 failed"), ("search", "a.png: ")):
        code, output, errors = cli(command, "p")
        assert (code, expected in output) == (1, True)
        assert f"{Path('p/locked')}: The folder cannot be read: Permission denied" in errors
        assert "skipped files without the extension of a picture: 1" in errors
    with pytest.raises(InvalidInputError, match="locked cannot be read"):
        read_suite(Path("p"))
