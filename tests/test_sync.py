"""A shop's nightly sheet."""

import os
import random
from pathlib import Path

import pytest
from starlette.testclient import TestClient

from anylight import Catalogue
from anylight.api.app import create_app
from anylight.catalogue import adding
from anylight.errors import InvalidInputError
from anylight.exchange.sync import sync
from shops import KINDS, contents, describing_once, picture, swatch, write_csv, write_set, write_swatches, write_xlsx  # noqa: F401

HEAD = ("SKU", "label", "file", "price")
ROWS = [(f"00{n}", kind, f"{kind}.png", "10") for n, kind in enumerate(KINDS[:3])]


@pytest.fixture(autouse=True)
def _pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_swatches()


@pytest.fixture
def described(monkeypatch):
    """The names of the files that are described."""
    names, derive = [], adding.derive

    def counting(files, *rest, **options):
        names.append(files.uploads[0].filename)
        return derive(files, *rest, **options)

    monkeypatch.setattr(adding, "derive", counting)
    return names


def night(catalogue, *rows, **options):
    return sync(catalogue, write_csv("night.csv", HEAD, *rows), "sku", **options)


def files(product):
    return [sample["images"][0]["filename"] for sample in product["samples"]]


def test_any_series_of_sheets_ends_as_a_fresh_sync_of_the_last(catalogue):
    def live(each, without=()):
        found = {key: product for key, product in contents(each, without).items() if product["synced"]}
        for product in found.values():
            product["samples"].sort(key=repr)
        return {key: product for key, product in found.items() if not product["discontinued"]}

    rng, names, photos = random.Random(3), [f"{kind}.png" for kind in KINDS[:3]], {}
    own = catalogue.add_exemplar(picture("ribs"), "linen")
    for number in range(6):
        Path(rng.choice(names)).write_bytes(swatch(rng.choice(KINDS[:4])))
        rows = [
            (key, label, "|".join(rng.sample(names, rng.randint(1, 2))), price)
            for key in rng.sample("ABC", rng.randint(1, 3))
            for label, price in [(rng.choice(["linen", "hemp", ""]), rng.choice(["", "1", "2,50"]))]
            for _ in range(rng.randint(1, 2))
        ]
        plan = night(catalogue, *rows, clear_out=True, dry_run=True)
        assert [change.action for change in night(catalogue, *rows, clear_out=True).changes] == [
            change.action for change in plan.changes
        ]
        with Catalogue(f"fresh{number}") as fresh:
            assert not night(fresh, *rows).failures
            assert live(catalogue, photos) == live(fresh)
        found = catalogue.search(swatch("cells"), top_k=9).matches
        assert {match.key for match in found} == {None, *(row[0] for row in rows)}
        photos[catalogue.add_exemplar(picture("fibres", 20 * number), key=rows[0][0]).id] = rows[0][0]
    assert {number: catalogue.sample(number).key for number in photos} == photos
    assert catalogue.material(own.class_id).sample_count == 1


def test_only_what_changed_is_described(empty, described):
    night(empty, *ROWS)
    described.clear()
    Path("plaster.png").rename("renamed.png")
    os.utime("cells.png")
    rows = [("000", "lime", "renamed.png", "11"), *ROWS[1:]]
    assert [(change.action, change.fields) for change in night(empty, *rows).changes] == [
        ("changed", ["label", "metadata"]),
        *[("unchanged", [])] * 2,
    ]
    assert (described, files(contents(empty)["000"])) == ([], ["renamed.png"])

    Path("renamed.png").rename("again.png")
    rows[0] = ("000", "lime", "again.png", "11")
    assert (night(empty, *rows).counts["unchanged"], empty.samples("again").total) == (3, 1)

    # Another picture of the same size, copied with its modification time.
    Path("cells.png").write_bytes(swatch("cells").ljust(40_000))
    night(empty, *rows)
    before = os.stat("cells.png")
    Path("cells.png").write_bytes(swatch("ribs").ljust(40_000))
    os.utime("cells.png", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert night(empty, *rows).counts["changed"] == 1
    assert empty.search(swatch("ribs")).matches[0].key == "001"


def test_a_stopped_sync_resumes(empty, described, monkeypatch):
    def failing(connection, index, sent, *rest, write=adding.write_sample, **columns):
        if sent.uploads[0].filename == "weave.png":
            raise KeyboardInterrupt
        return write(connection, index, sent, *rest, **columns)

    with monkeypatch.context() as patch:
        patch.setattr(adding, "write_sample", failing)
        with pytest.raises(KeyboardInterrupt):
            night(empty, *ROWS)
    described.clear()
    assert (night(empty, *ROWS).counts["added"], described) == (1, ["weave.png"])


def test_a_product_that_changes_meanwhile_is_read_again(empty, monkeypatch):
    def deleting(*arguments, derive=adding.derive):
        for material in empty.materials(where="price=10").items:
            empty.delete_class(material.id)
        return derive(*arguments)

    night(empty, ROWS[0])
    monkeypatch.setattr(adding, "derive", deleting)
    assert night(empty, ("000", "plaster", "plaster.png|ribs.png", "11")).counts["added"] == 1
    assert files(contents(empty)["000"]) == ["plaster.png", "ribs.png"]


def test_a_discontinued_product_comes_back_whole(catalogue, described):
    night(catalogue, *ROWS)
    catalogue.add_exemplar(picture("weave", 90), key="002")
    before = contents(catalogue)
    assert night(catalogue, *ROWS[:2]).counts["discontinued"] == 1
    assert "002" not in [match.key for match in catalogue.search(swatch("weave")).matches]
    described.clear()
    assert night(catalogue, *ROWS).counts["brought back"] == 1
    assert (contents(catalogue), described) == (before, [])
    assert catalogue.search(swatch("weave")).matches[0].key == "002"


def test_a_customers_photo_lends_nothing_to_a_replaced_picture(empty):
    night(empty, ROWS[0])
    empty.add_exemplar(picture("plaster", 90), key="000", tags="customer", metadata={"phone": "555"})
    night(empty, ("000", "plaster", "ribs.png", "10"))
    match = empty.search(swatch("ribs")).matches[0]
    assert (match.tags, match.metadata) == ([], {"price": "10"})
    assert empty.material(match.class_id).cover == match.sample_id


def test_bad_sheets_and_missing_pictures_lose_nothing(empty):
    night(empty, *ROWS)
    before, whole = contents(empty), Path("night.csv").read_text()
    for text, cause in [
        ("", "No row of headings"),
        (whole[: whole.index("000")], "discontinue 3 of 3"),
        (whole[: whole.index("001")], "discontinue 2 of 3"),
        (whole[:-8], "middle of a row"),
        (whole.replace("\n00", "\n"), "discontinue 3 of 3"),
        (whole.replace("SKU", "code"), "no column 'sku'"),
    ]:
        Path("night.csv").write_text(text)
        with pytest.raises(InvalidInputError, match=cause):
            sync(empty, "night.csv", "sku")
    Path("cells.png").write_bytes(swatch("cells")[:900])
    for cell, cause in [
        ("gone.png", "cannot be opened"),
        ("", "no picture"),
        ("https://a.example/b.png", "not fetched"),
    ]:
        report = night(empty, ("000", "plaster", cell, "10"), *ROWS[1:], ("new", "new", cell, ""))
        assert [cause in text for text in report.failures] == [True, False, True]
    assert contents(empty) == before
    assert night(empty, clear_out=True).counts["discontinued"] == 3


def test_other_classes_are_left_alone_and_unclear_rows_are_named(empty):
    empty.add_exemplar(picture("ribs"), "mine", key="000")
    before = contents(empty)
    twice = [("7", "linen", "weave.png", ""), ("7", "hemp", "cells.png", "")]
    report = night(empty, ROWS[0], *twice, ("4.00638E+12", "x", "ribs.png", ""), ("", "y", "ribs.png", ""))
    causes = ["spoilt the key", "no key", "no sync made", "both 'linen' and 'hemp'"]
    assert [cause in text for cause, text in zip(causes, report.failures, strict=True)] == [True] * 4
    assert contents(empty) == before


@pytest.mark.parametrize("key", ["Handle", "Variant SKU"])
def test_a_shopify_export_from_the_command_line(cli, key):
    head = ("Handle", "Title", "Tags", "Variant SKU", "Image Src", "Image Position")
    write_csv(
        "s.csv", head, ("lin", "Fine\nlinen", "a, b", "00123", "weave.png", 1), ("lin", "", "", "", "ribs.png", 2)
    )
    flags = ["s.csv", "--key", key, "--file-column", "image src", "--label-column", "Title"]
    code, plan, _ = cli("sync", *flags, "--dry-run")
    assert (code, "(+2 pictures)" in plan, Path("data").exists()) == (0, True, False)
    assert cli("sync", *flags)[0] == 0
    with Catalogue("data") as catalogue:
        [product] = contents(catalogue).values()
    assert (product["label"], product["tags"], files(product)) == ("Fine linen", ["a", "b"], ["weave.png", "ribs.png"])
    assert ("00123" in (product["key"], *product["metadata"].values()), product["samples"][0]["cover"]) == (True, True)


def test_a_workbook_keeps_numbers_as_numbers_and_text_as_text(empty):
    rows = [("00123", "weave.png; ribs.png", 1.234, True), (124, "cells.png", 0.1 + 0.2, "#N/A"), ("#REF!", "a.png")]
    stock = [("Spring range",), (), ("SKU", "File", "price", "stocked"), *rows]
    report = sync(empty, write_xlsx("a.xlsx", notes=[("read me",)], stock=stock), "SKU")
    assert {key: (product["metadata"], len(product["samples"])) for key, product in contents(empty).items()} == {
        "00123": ({"price": 1.234, "stocked": True}, 2),
        "124": ({"price": 0.3, "stocked": "#N/A"}, 1),
    }
    assert (len(report.failures), empty.materials(where="price<30").total) == (1, 2)
    merged = write_xlsx("b.xlsx", "A2:A3", one=[("SKU", "file"), ("00123", "weave.png"), ("", "ribs.png")])
    assert (sync(empty, merged, "SKU").failures, len(contents(empty)["00123"]["samples"])) == ([], 2)
    with pytest.raises(InvalidInputError, match="'old' and 'new' each have"):
        sync(empty, write_xlsx("b.xlsx", old=stock, new=stock), "SKU")
    Path("b.xlsx").write_bytes(Path("a.xlsx").read_bytes()[:500])
    with pytest.raises(InvalidInputError, match="Is it cut off"):
        sync(empty, "b.xlsx", "SKU")


def test_set_rows_are_synced_as_one_sample(empty):
    names = write_set("grains")
    for slant, action in [(50, "added"), (50, "unchanged"), (45, "changed")]:
        rows = [("G", "set", name, 90 * n, slant) for n, name in enumerate(names)]
        assert sync(empty, write_csv("s.csv", ("key", "role", "file", "tilt", "slant"), *rows)).counts[action] == 1
    assert [(sample.kind, sample.images[3].slant) for sample in empty.samples().items] == [("set", 45)]


def test_products_by_key_over_http(empty):
    def put(*kinds, **fields):
        images = [("images", (f"{kind}.png", swatch(kind) if kind else b"junk")) for kind in kinds]
        return client.put(address, files=images, data=fields)

    empty.add_exemplar(picture("ribs"), key="mine")
    client, address = TestClient(create_app(empty), "http://localhost"), "/v1/products/A/1%20é"
    assert [client.get(address).status_code, put(label="x").status_code] == [404, 422]
    assert put("weave", "cells", label="Linen", metadata='{"price": 1}').status_code == 201
    assert put("ribs", "", label="Spoilt").status_code == 422
    assert client.delete(address).status_code == 204
    assert client.get(address).json()["discontinued"]
    back = put(metadata='{"price": 2}').json()
    assert (back["key"], back["label"], back["metadata"], back["sample_count"]) == ("A/1 é", "Linen", {"price": 2}, 2)
    assert (put("cells").json()["sample_count"], files(contents(empty)["A/1 é"])) == (1, ["cells.png"])
    assert [client.request(verb, "/v1/products/mine").status_code for verb in ("PUT", "DELETE")] == [409, 409]
