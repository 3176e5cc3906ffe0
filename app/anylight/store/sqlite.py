"""A catalogue in one SQLite file: making it, locking it, checking it, sizing it and copying it."""

import functools
import os
import sqlite3
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import sqlalchemy as sa

from anylight.errors import ConflictError, SetupError
from anylight.store import migrate
from anylight.store.locks import file_lock
from anylight.store.tables import vectors

FILE = "catalogue.db"
INDEX_FOLDER = "index"  # beside it
PARTIAL = f"{FILE}.partial"  # a backup, until it is whole
RESTORE = "Restore a backup into another folder, or delete this file to start an empty catalogue."


def _configure(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("foreign_keys=ON", "synchronous=FULL", "fullfsync=ON", "journal_size_limit=16777216"):
        connection.execute(f"PRAGMA {pragma}")


def engine(path: Path, wait: float, **pool: Any) -> sa.Engine:
    """Connections to a file that exists. SQLite would otherwise make an empty one in place of a lost one."""
    uri = f"file:{quote(os.fsencode(path.absolute()), safe='')}?mode=rw"
    connect = functools.partial(sqlite3.connect, uri, timeout=wait, check_same_thread=False, uri=True)
    made = sa.create_engine("sqlite://", creator=connect, isolation_level="AUTOCOMMIT", hide_parameters=True, **pool)
    sa.event.listen(made, "connect", _configure)
    return made


def write_lock(path: Path, wait: float) -> AbstractContextManager[None]:
    """Keep out the writers of all other processes, waiting up to `wait` seconds for them.

    SQLite's own lock ends before the checkpoint that follows a commit. Before 3.51.3, another commit during that
    checkpoint could corrupt the file (the "WAL-reset bug").
    """
    return file_lock(path.with_suffix(".lock"), wait)


def begin(connection: sa.Connection, wait: float) -> None:
    """Begin a write, waiting up to `wait` seconds for a program that does not take `write_lock`."""
    connection.exec_driver_sql(f"PRAGMA busy_timeout={min(int(wait * 1000) + 100, 2**31 - 1)}")
    connection.exec_driver_sql("BEGIN IMMEDIATE")


def _upgrade(path: Path, wait: float) -> None:
    with engine(path, wait, poolclass=sa.NullPool).connect() as connection:
        if not (revision := migrate.revision(connection)):
            connection.exec_driver_sql("PRAGMA auto_vacuum=FULL")  # deleting gives space back
        if revision != migrate.REVISIONS[-1]:
            # SQLite alters a table by copying and dropping it, and the drop would cascade to the rows that refer to it.
            connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            migrate.upgrade(connection)
            if orphan := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                raise SetupError(
                    f"{path} was not upgraded, and is unchanged: rows of `{orphan.table}` would refer to missing rows "
                    f"of `{orphan.parent}`. Restore a backup."
                )
            connection.commit()
        connection.exec_driver_sql("PRAGMA journal_mode=WAL")  # readers work beside a writer


def _create(path: Path, wait: float) -> None:
    """The file gets its name once it is whole, so one that is found empty is known to be damaged."""
    draft = path.with_suffix(".new")
    draft.write_bytes(b"")
    _upgrade(draft, wait)
    draft.rename(path)


def _refuse_remains(folder: Path) -> None:
    if (folder / PARTIAL).exists():
        raise SetupError(f"{folder} holds a backup that was interrupted, and no catalogue. Use another backup.")
    if (log := folder / f"{FILE}-wal").exists():
        raise SetupError(f"{folder / FILE} is missing. Put it back, or delete {log} to start an empty catalogue.")


def prepare(path: Path, wait: float) -> None:
    """Make the catalogue or upgrade it, if need be. Processes that start together do it once."""
    if not path.exists():
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with write_lock(path, wait):
            if not path.exists():
                _refuse_remains(path.parent)
                _create(path, wait)
    if not path.stat().st_size:  # opening it would delete its write-ahead log
        raise SetupError(f"{path} is damaged: it has no bytes, as after a failed copy. {RESTORE}")
    with engine(path, wait, poolclass=sa.NullPool).connect() as connection:
        if not (revision := migrate.revision(connection)):
            raise SetupError(f"{path} is damaged or another program's: it holds no catalogue. {RESTORE}")
        if revision == migrate.REVISIONS[-1] and connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal":
            return
    with write_lock(path, wait):
        _upgrade(path, wait)


def probe(connection: sa.Connection) -> None:
    """Read the start of each table and rehearse a write, so that SQLite raises if it cannot do either."""
    for name in connection.exec_driver_sql("SELECT name FROM sqlite_master WHERE type = 'table'").scalars().all():
        connection.exec_driver_sql(f'SELECT 1 FROM "{name}" NOT INDEXED LIMIT 1').all()
    connection.exec_driver_sql("PRAGMA busy_timeout=0")
    connection.exec_driver_sql("BEGIN")  # never committed
    try:
        connection.exec_driver_sql("DELETE FROM alembic_version WHERE 0")
    except sa.exc.OperationalError as error:
        if not getattr(error.orig, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
            raise


def vector_bytes(connection: sa.Connection, method_name: str, version: str | None = None) -> int:
    """About how many bytes a method's vectors of one version or of any take, going by the first samples'."""
    own = [vectors.c.method == method_name, *[vectors.c.version == version] * bool(version)]
    lengths = connection.scalars(sa.select(sa.func.length(vectors.c.vectors)).where(*own).limit(200)).all()
    entries = connection.execute(sa.select(sa.func.count()).where(*own)).scalar_one()
    return int(entries * sum(lengths) / max(len(lengths), 1))


def last_sample_id(connection: sa.Connection) -> int:
    """The highest that was ever given. Ids are never used twice."""
    return int(connection.scalar(sa.text("SELECT seq FROM sqlite_sequence WHERE name = 'samples'")) or 0)


def backup(connection: sa.Connection, folder: Path) -> Path:
    target, partial = folder / FILE, folder / PARTIAL
    if target.exists():
        raise ConflictError(f"{target} exists already. Name another folder.")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    partial.write_bytes(b"")
    try:
        connection.exec_driver_sql("VACUUM INTO ?", (str(partial),))
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
    except BaseException:
        partial.write_bytes(b"")  # frees the space, and keeps the folder from passing for a new one
        raise
    return partial.rename(target)
