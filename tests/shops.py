"""Small pictures and sheets for the tests of products."""

import csv
import zipfile
from functools import cache
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import pytest

from anylight.catalogue import adding
from anylight.exchange.sync import sync
from anylight.imaging.colour import encode
from anylight.imaging.upload import Upload
from shots import MATERIALS, photometric, pixels, write

KINDS = list(MATERIALS)
SMALL = np.s_[:96, :96]


@cache
def swatch(kind, tilt=30):
    return encode(pixels(kind, tilt, part=SMALL))


def picture(kind, tilt=30):
    return Upload(f"{kind}{tilt}.png", swatch(kind, tilt))


def small_set(kind):
    return photometric(kind, part=SMALL)


_derived = {}


@pytest.fixture(autouse=True)
def describing_once(monkeypatch):
    """The same few pictures are added again and again, and describing them is nearly all of the cost."""

    def remembering(files, methods, *rest, derive=adding.derive, **options):
        digests = [upload.digest() for upload in files.uploads]
        key = repr((digests, files.capture, files.pick_encoding, [method.stored_version for method in methods]))
        found = _derived[key] = _derived.get(key) or derive(files, methods, *rest, **options)
        return found._replace(entries=dict(zip(methods, found.entries.values(), strict=True)))

    monkeypatch.setattr(adding, "derive", remembering)


def write_swatches(folder=Path()):
    write({f"{kind}.png": swatch(kind) for kind in KINDS}, folder)


def write_set(kind):
    """Gives the files' names."""
    write(shots := {shot.name: shot for shot in small_set(kind)})
    return list(shots)


def write_csv(path, *rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def write_xlsx(path, merged="Z1:Z2", **sheets):
    """The least that a workbook holds. Text that begins with # is an error value."""

    def cell(value):
        if isinstance(value, str) and not value.startswith("#"):
            return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        kind = {str: "e", bool: "b"}.get(type(value), "n")
        return f'<c t="{kind}"><v>{int(value) if kind == "b" else value}</v></c>'

    schemas = "http://schemas.openxmlformats.org"
    main, links = f'xmlns="{schemas}/spreadsheetml/2006/main"', f"{schemas}/officeDocument/2006/relationships"

    def relationships(*targets):
        each = (f'<Relationship Id="{n}" Type="{links}/{kind}" Target="{to}"/>' for n, kind, to in targets)
        return f'<Relationships xmlns="{schemas}/package/2006/relationships">{"".join(each)}</Relationships>'

    with zipfile.ZipFile(path, "w") as book:
        tabs = "".join(f'<sheet name="{name}" sheetId="{n}" r:id="{name}"/>' for n, name in enumerate(sheets, 1))
        book.writestr("_rels/.rels", relationships(("book", "officeDocument", "xl/workbook.xml")))
        book.writestr("xl/workbook.xml", f'<workbook {main} xmlns:r="{links}"><sheets>{tabs}</sheets></workbook>')
        targets = ((name, "worksheet", f"worksheets/{name}.xml") for name in sheets)
        book.writestr("xl/_rels/workbook.xml.rels", relationships(*targets))
        for name, rows in sheets.items():
            data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            body = f'<sheetData>{data}</sheetData><mergeCells><mergeCell ref="{merged}"/></mergeCells>'
            book.writestr(f"xl/worksheets/{name}.xml", f"<worksheet {main}>{body}</worksheet>")
    return path


def contents(catalogue, without=()):
    """All that a catalogue holds, free of ids and times: by key or label, each class with its samples, oldest first."""

    def originals(sample):
        for n in range(len(sample.images)):
            with catalogue.original(sample.id, n) as file:
                yield Upload("", file).digest()

    found = {}
    for material in [*catalogue.materials().items, *catalogue.materials(discontinued=True).items]:
        samples = [
            sample.model_dump(exclude={"id", "class_id", "thumbnail_url", "created_at"})
            | {"cover": sample.id == material.cover, "originals": list(originals(sample))}
            for sample in catalogue.samples(class_id=material.id).items[::-1]
            if sample.id not in without
        ]
        details = material.model_dump(include={"key", "label", "tags", "metadata", "synced", "discontinued"})
        found[material.key or material.label] = details | {"samples": samples}
    return found


def stock(catalogue, folder):
    """Something of everything that a catalogue can hold."""
    write_swatches(folder)
    rows = [("sku", "label", "file", "price"), ("00123", "=Linen", "weave.png|ribs.png", "12,50")]
    sync(catalogue, write_csv(folder / "a.csv", *rows, ("B/2", "=Linen", "weave.png", "40")), "sku")
    sync(catalogue, write_csv(folder / "a.csv", *rows), "sku")
    catalogue.add_exemplar(picture("weave", 100), key="00123", tags="-customer", metadata={"order": [1, None]})
    catalogue.add_exemplar(Upload("../c:on?.png", swatch("fibres")), "=Linen ", key="'@3", tilt=30, crop="4,4,90,90")
    first = catalogue.add_exemplar(picture("cells"), "пена", metadata={"n": 1.234, "on": True, "t": 'a\n"b"'})
    twin = catalogue.add_exemplar(picture("cells"), "foam", encoding="linear", mm_per_pixel=0.25)
    catalogue.merge(first.class_id, [twin.class_id])
    catalogue.edit_class(first.class_id, tags="soft,white", metadata={"price": 3}, cover=twin.id)
    cards = [np.full((96, 96), 150 + n, np.uint8) for n in range(4)]
    catalogue.save_rig("bench", tilts=[0, 90, 180, 270], slants=[50], mm_per_pixel=0.1, encoding="srgb", cards=cards)
    catalogue.add_set([Upload("shot.png", shot.content) for shot in small_set("grains")], "gravel", rig="bench")
    catalogue.edit_rig("bench", mm_per_pixel=0.2)
