"""Opening, upgrading and locking the database, and what is said when it cannot be used."""

import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import chain, repeat

import psycopg
import pytest

from anylight import Settings
from anylight.errors import SetupError, StorageError, UnavailableError
from anylight.store import migrate, records
from anylight.store.database import FILE, Database


def opened(settings=None, **values):
    return closing(Database(replace(settings or Settings(), **values)))


def count(database, table="samples"):
    with database.read() as connection:
        return connection.exec_driver_sql(f"SELECT count(*) FROM {table}").scalar()


@pytest.fixture
def folder(stocked, tmp_path):
    """A data folder with samples, which has been opened before."""
    stocked.database.backup(tmp_path / "data")
    with opened(data=tmp_path / "data"):
        return tmp_path / "data"


def overwrite(path, position, data):
    with path.open("rb+") as file:
        file.seek(position)
        file.write(data)


@pytest.fixture
def next_migration(tmp_path, monkeypatch):
    """Adds a migration with these statements."""

    def add(*statements):
        scripts = shutil.copytree(migrate.MIGRATIONS, tmp_path / "migrations")
        (scripts / "versions" / "v9000_next.py").write_text(
            f"from alembic import op\nrevision, down_revision = 'v9000', {migrate.REVISIONS[-1]!r}\n"
            f"def upgrade():\n    for statement in {statements!r}:\n        op.execute(statement)\n"
        )
        monkeypatch.setattr(migrate, "MIGRATIONS", scripts)
        monkeypatch.setattr(migrate, "REVISIONS", [*migrate.REVISIONS, "v9000"])

    return add


def test_a_migration_may_rebuild_a_table_that_others_refer_to(stocked, folder, next_migration):
    next_migration(
        "CREATE TABLE rebuilt (id INTEGER PRIMARY KEY)",
        "INSERT INTO rebuilt SELECT id FROM classes",
        "DROP TABLE classes",
        "ALTER TABLE rebuilt RENAME TO classes",
    )
    with opened(data=folder) as database:
        assert count(database) == count(stocked.database) > 0
        with database.write() as connection:
            connection.exec_driver_sql("DELETE FROM classes")
        assert count(database) == 0  # foreign keys are on again


def test_a_migration_that_breaks_a_reference_is_undone(folder, next_migration):
    next_migration("DELETE FROM classes")
    before = (folder / FILE).read_bytes()
    with pytest.raises(SetupError, match="not upgraded"):
        Database(Settings(data=folder))
    assert (folder / FILE).read_bytes() == before


@pytest.mark.parametrize("restored", [False, True])
def test_those_that_start_together_share_one_catalogue(stocked, tmp_path, restored):
    data, together = tmp_path / "новая ?#%41", threading.Barrier(8)
    if restored:
        stocked.database.backup(data)

    def start(_):
        together.wait()
        with opened(data=data) as database:
            return count(database)

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(start, range(8))) == {count(stocked.database) if restored else 0}


@pytest.mark.parametrize("kept", [0, 1, 100, 4096, 100_000])
def test_a_file_cut_short_is_refused_untouched(folder, kept):
    (folder / FILE).write_bytes(start := (folder / FILE).read_bytes()[:kept])
    with pytest.raises(SetupError, match="damaged"):
        Database(Settings(data=folder))
    assert (folder / FILE).read_bytes() == start


def test_a_log_without_its_catalogue_is_refused(tmp_path):
    (tmp_path / f"{FILE}-wal").write_bytes(b"the newest writes")
    with pytest.raises(SetupError, match="is missing"):
        Database(Settings(data=tmp_path))


def test_a_failed_backup_is_no_catalogue_and_can_be_taken_again(folder, tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    with opened(data=folder) as database:
        with monkeypatch.context() as patch:
            patch.setattr("os.fsync", interrupt)
            with pytest.raises(KeyboardInterrupt):
                database.backup(tmp_path / "copy")
        with pytest.raises(SetupError, match="interrupted"):
            Database(Settings(data=tmp_path / "copy"))
        with opened(data=database.backup(tmp_path / "copy").parent) as copy:
            assert count(copy) == count(database)


def test_damage_is_named_by_the_call_that_meets_it_and_by_the_check(folder):
    with closing(sqlite3.connect(folder / FILE)) as connection:
        [(page,)] = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'ix_samples_digest'")
    overwrite(folder / FILE, (page - 1) * 4096, b"\xff" * 4096)
    with opened(data=folder) as database:
        with pytest.raises(StorageError, match=r"catalogue\.db is damaged"):
            count(database, "samples INDEXED BY ix_samples_digest WHERE digest > ''")
        with pytest.raises(StorageError, match="damaged"):
            database.check()


def test_a_read_only_file_is_named_and_can_still_be_read(folder):
    overwrite(folder / FILE, 18, b"\x03")  # a later write format: unlike the file's mode, it binds root too
    with opened(data=folder) as database:
        assert count(database)
        with pytest.raises(StorageError, match="read-only"), database.write() as connection:
            connection.exec_driver_sql("DELETE FROM classes")
        with pytest.raises(StorageError, match="read-only"):
            database.check()


def test_a_file_that_is_lost_while_open_is_named(folder):
    with opened(data=folder) as database:
        (folder / FILE).unlink()
        with pytest.raises(StorageError, match="missing"):
            database.check()
    assert not (folder / FILE).exists()


def test_waiting_writers_leave_reads_alone_and_give_up(settings):
    def edit():
        with database.write():
            pass

    with opened(settings) as other, opened(settings, max_wait_s=1) as database, ThreadPoolExecutor(50) as pool:
        with other.write():
            edits = [pool.submit(edit) for _ in range(50)]
            assert count(database) == 0
            database.check()
            assert not any(each.done() for each in edits)
            assert all(isinstance(each.exception(), UnavailableError) for each in edits)
        edit()


def test_a_read_that_fails_once_undoes_the_write_around_it(folder):
    def write(database):
        with database.write() as connection:
            records.update_class(connection, 1, label="first half")
            connection.connection.dbapi_connection.set_progress_handler(chain([1], repeat(0)).__next__, 20)
            records.sample(connection, 1)
            records.update_class(connection, 1, key="second half")

    with opened(data=folder) as database:
        with pytest.raises(UnavailableError):
            write(database)
        with database.read() as connection:
            row = records.material(connection, 1)
    assert (row.label != "first half", row.key) == (True, None)


def test_a_read_that_waits_too_long_within_a_write_is_named(postgres):
    url = postgres.new_database()
    with opened(database_url=url, max_wait_s=1) as database, psycopg.connect(url) as other:
        other.execute("LOCK tags")
        with pytest.raises(UnavailableError), database.write() as connection:
            records.samples_by_id(connection, [1])


def test_no_commit_overlaps_the_checkpoint_of_another_process(folder):
    with opened(data=folder) as first, opened(data=folder, max_wait_s=1) as second, first.write() as connection:
        connection.commit()  # SQLite's own lock ends here
        with pytest.raises(UnavailableError), second.write():
            pass


def test_the_index_settings_outlive_a_rollback(postgres):
    with opened(database_url=postgres.new_database()) as database:
        with pytest.raises(ZeroDivisionError), database.write("label"):
            _ = 1 / 0
        with database.read() as connection:
            assert connection.exec_driver_sql("SHOW hnsw.iterative_scan").scalar() == "relaxed_order"
            assert connection.exec_driver_sql("SELECT '[1,2]'::halfvec").scalar().to_list() == [1, 2]


def test_a_database_in_sql_ascii_is_named(any_postgres):
    url = any_postgres.new_database("ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0")
    with pytest.raises(SetupError, match=r"SQL_ASCII.*UTF8"):
        Database(Settings(database_url=url))


def test_a_missing_or_old_pgvector_is_named(any_postgres):
    url = any_postgres.new_database()
    if any_postgres.has_pgvector():
        with psycopg.connect(url) as connection:
            connection.execute(
                "CREATE EXTENSION vector; UPDATE pg_extension SET extversion = '0.7.4' WHERE extname = 'vector'"
            )
    with pytest.raises(SetupError, match=r"lacks the pgvector|pgvector 0\.\d\.\d, which is too old"):
        Database(Settings(database_url=url))
