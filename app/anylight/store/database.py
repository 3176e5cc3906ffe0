"""Connections, transactions and migrations, for SQLite and PostgreSQL."""

import logging
import os
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.resources import files
from pathlib import Path

import sqlalchemy as sa

from anylight.errors import ConflictError, DiskFullError, InvalidInputError, SetupError, UnavailableError
from anylight.settings import Settings

FILE = "catalogue.db"
MIGRATIONS = Path(str(files("anylight.migrations")))
REVISIONS = sorted(path.name.split("_")[0] for path in (MIGRATIONS / "versions").glob("v*.py"))
_LOCK = zlib.crc32(b"anylight")  # our key among PostgreSQL's advisory locks
log = logging.getLogger(__name__)


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("foreign_keys=ON", "synchronous=FULL", "fullfsync=ON", "journal_size_limit=16777216"):
        connection.execute(f"PRAGMA {pragma}")


def _engine(url: str | sa.URL, wait: int) -> sa.Engine:
    """Reads need no transaction, and `Database.write` begins its own."""
    try:
        url = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError) as error:
        raise SetupError("The database address is not of the form postgresql://user@host/name.") from error
    options = {"isolation_level": "AUTOCOMMIT", "pool_size": 8, "max_overflow": 32, "hide_parameters": True}
    if url.drivername == "sqlite":
        engine = sa.create_engine(url, connect_args={"timeout": wait}, **options)
        sa.event.listen(engine, "connect", _prepare_sqlite)
        return engine
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise SetupError("The database address must begin with postgresql://. Leave it out to use SQLite.")
    try:
        url = url.set(drivername="postgresql+psycopg")
        return sa.create_engine(url, connect_args={"connect_timeout": 5}, **options)
    except ImportError as error:
        raise SetupError("PostgreSQL needs the `postgres` extra: pip install '.[postgres]'.") from error


@contextmanager
def _connect(engine: sa.Engine) -> Iterator[sa.Connection]:
    try:
        with engine.connect() as connection:
            yield connection
    except sa.exc.IntegrityError as error:
        raise ConflictError("Another request changed the same thing just now. Try again.") from error
    except (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError) as error:
        cause = getattr(error, "orig", error)
        log.warning("The database failed: %s", cause)
        code = str(getattr(cause, "sqlite_errorname", getattr(cause, "sqlstate", "")))
        if code in ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE", "53100"):
            raise DiskFullError(
                "The catalogue's disk is full or cannot be written. This write was undone. Free some space."
            ) from error
        raise UnavailableError("The database is busy or cannot be reached. Try again shortly.") from error


class Database:
    def __init__(self, settings: Settings) -> None:
        self.path = settings.data.expanduser() / FILE
        url = settings.database_url or sa.URL.create("sqlite", database=str(self.path))
        self.engine = _engine(url, settings.max_wait_s)
        self.embedded = not settings.database_url
        replica = not self.embedded and settings.read_database_url
        self.replica = _engine(replica, settings.max_wait_s) if replica else self.engine
        with ExitStack() as on_error:
            on_error.callback(self.close)
            try:
                self._migrate()
            except (OSError, sqlite3.Error, sa.exc.DatabaseError, UnavailableError) as error:
                where = self.path if self.embedded else self.engine.url.set(query={})
                cause = getattr(error.__cause__, "orig", getattr(error, "orig", error))
                raise SetupError(f"The catalogue at {where} cannot be opened: {cause}") from error
            on_error.pop_all()

    @contextmanager
    def read(self, replica: bool = False) -> Iterator[sa.Connection]:
        with _connect(self.replica if replica else self.engine) as connection:
            yield connection

    @contextmanager
    def write(self, scope: str | None = None) -> Iterator[sa.Connection]:
        """One transaction, alone. On PostgreSQL, those that name different scopes run side by side."""
        with self.read() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.embedded else "BEGIN")
            if not self.embedded and scope is None:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_LOCK})")
            elif not self.embedded:
                own = _LOCK << 24 ^ zlib.crc32(str(scope).encode())
                connection.exec_driver_sql(
                    f"SELECT pg_advisory_xact_lock_shared({_LOCK}), pg_advisory_xact_lock({own})"
                )
            yield connection  # on an error, the pool rolls back
            connection.commit()

    def _is_current(self, connection: sa.Connection) -> bool:
        if not sa.inspect(connection).has_table("alembic_version"):
            return False
        revision = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
        if revision not in REVISIONS:
            raise SetupError(
                f"This catalogue has format {revision}, from a newer anylight. It was not touched. Upgrade anylight."
            )
        return bool(revision == REVISIONS[-1])

    def _migrate(self) -> None:
        if self.embedded:
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with self.read() as connection:
            current = self._is_current(connection)
        if self.embedded:
            self._set_file_modes()
        if current:
            return
        from alembic import command, config  # slow to import

        with self.write() as connection:  # processes that start together wait here, then find it done
            options = config.Config(attributes={"connection": connection})
            options.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(options, "head")

    def _set_file_modes(self) -> None:
        """Give space back on delete, and let readers work beside a writer."""
        with closing(sqlite3.connect(self.path, isolation_level=None)) as connection:
            for tries_left in reversed(range(100)):
                try:
                    if not connection.execute("PRAGMA page_count").fetchone()[0]:
                        connection.execute("PRAGMA auto_vacuum=FULL")
                    connection.execute("PRAGMA journal_mode=WAL")
                    return
                except sqlite3.OperationalError as error:  # changing the journal mode does not wait for locks
                    if error.sqlite_errorname != "SQLITE_BUSY" or not tries_left:
                        raise
                    time.sleep(0.05)

    def backup(self, folder: Path) -> Path:
        """A consistent copy, taken while others read and write. `folder` is then a data folder."""
        if not self.embedded:
            raise InvalidInputError("This catalogue is in PostgreSQL. Back it up with pg_dump.")
        target, partial = folder / FILE, folder / f"{FILE}.partial"
        if target.exists():
            raise ConflictError(f"{target} exists already. Name another folder.")
        folder.mkdir(0o700, parents=True, exist_ok=True)
        partial.unlink(missing_ok=True)
        try:
            with self.read() as connection:
                connection.exec_driver_sql("VACUUM INTO ?", (str(partial),))
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            return partial.rename(target)
        finally:
            partial.unlink(missing_ok=True)

    def close(self) -> None:
        self.engine.dispose()
        self.replica.dispose()
