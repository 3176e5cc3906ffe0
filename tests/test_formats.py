"""A catalogue of each released format opens whole, on both back ends.

Running this file writes the newest format's archive: what `shops.stock` makes, with its `contents`. Once a format is
released, its archive is never made again.
"""

import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import sqlalchemy as sa
from alembic import command, config

from anylight import Catalogue
from anylight.store import migrate, postgres
from shops import contents, describing_once, picture, stock, swatch  # noqa: F401


def load_into_postgres(path, url, revision):
    """The rows of a SQLite file, in a database that is migrated no further than that file."""
    source, target = sa.create_engine(f"sqlite:///{path}"), postgres.engine(url)
    with source.connect() as reading, target.connect() as writing:
        options = config.Config(attributes={"connection": writing})
        options.set_main_option("script_location", str(migrate.MIGRATIONS))
        command.upgrade(options, revision)
        (schema := sa.MetaData()).reflect(reading)
        for table in schema.sorted_tables:
            if table.name != "alembic_version" and (rows := reading.execute(table.select()).mappings().all()):
                writing.execute(table.insert(), list(map(dict, rows)))
        for name, last in reading.exec_driver_sql("SELECT name, seq FROM sqlite_sequence WHERE seq > 0"):
            writing.execute(sa.select(sa.func.setval(sa.func.pg_get_serial_sequence(name, "id"), last)))
        writing.exec_driver_sql("UPDATE vectors SET version = ''")  # SQLite has no `neighbours`, so recompute them
        writing.commit()
    source.dispose()
    target.dispose()


@pytest.fixture
def opened(settings):
    """Opens a stored catalogue from which a class and a sample, both with the id 50, were since deleted."""

    def open_format(revision):
        zipfile.ZipFile(Path(__file__).parent / "files" / f"format-{revision}.zip").extractall(settings.data)
        with closing(sqlite3.connect(path := settings.data / "catalogue.db")) as file, file:
            file.execute("UPDATE sqlite_sequence SET seq = 50 WHERE name IN ('classes', 'samples')")
        if settings.database_url:
            load_into_postgres(path, settings.database_url, revision)
        catalogue = Catalogue(settings=settings)
        for number in catalogue.outdated():
            catalogue.reindex(number)
        return catalogue

    return open_format


def found_by_own_picture(catalogue, sample):
    with catalogue.original(sample.id) as file:
        return sample.class_id in [match.class_id for match in catalogue.search(file.read(), top_k=1).matches]


def test_format_1(opened):
    with opened("v0001") as catalogue:
        grains, cells = catalogue.samples().items
        assert (cells.label, cells.tags, cells.metadata, cells.images[0].tilt) == ("cells", ["old"], {"sku": 1}, 30)
        assert (grains.kind, catalogue.surface(grains.id).height.ndim) == ("set", 2)
        assert [found_by_own_picture(catalogue, sample) for sample in (cells, grains)] == [True, True]
        assert [each.cover for each in catalogue.materials().items] == [grains.id, cells.id]

        later = catalogue.add_exemplar(picture("ribs"), "cells")
        [match] = catalogue.search(swatch("ribs"), tags="old", where="sku=1").matches
        assert (match.sample_id, match.tags, match.metadata) == (later.id, ["old"], {"sku": 1})
        assert match.thumbnail_url == cells.thumbnail_url
        assert (later.id, catalogue.add_exemplar(picture("weave"), "cells", key="new").class_id) == (51, 51)


def test_format_2(opened, settings):
    def within(old, new):
        """Later formats may say more, and what is worked out from the originals may change."""
        if isinstance(old, dict):
            return all(within(value, new[name]) for name, value in old.items() if name not in ("fit", "region"))
        return len(old) == len(new) and all(map(within, old, new)) if isinstance(old, list) else old == new

    with opened("v0002") as catalogue:
        assert within(json.loads((settings.data / "contents.json").read_text("utf-8")), contents(catalogue))
        assert [(rig.name, rig.mm_per_pixel, len(rig.cards)) for rig in catalogue.rigs()] == [("bench", 0.2, 4)]
        [gravel] = catalogue.samples("gravel").items
        assert (found_by_own_picture(catalogue, gravel), catalogue.roughness(gravel.id).pixel_size) == (True, 0.1)
        assert [match.key for match in catalogue.search(swatch("weave"), where="price>10").matches] == ["00123"]
        assert [each.label for each in catalogue.unmerge(catalogue.materials("пена").items[0].id)] == ["пена", "foam"]
        assert catalogue.add_exemplar(picture("plaster")).class_id == 51


if __name__ == "__main__":
    path = Path(__file__).parent / "files" / f"format-{migrate.REVISIONS[-1]}.zip"
    with (
        TemporaryDirectory() as folder,
        Catalogue(folder) as made,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        stock(made, Path(folder))
        archive.write(made.database.backup(Path(folder) / "copy"), "catalogue.db")
        archive.writestr("contents.json", json.dumps(contents(made)))
