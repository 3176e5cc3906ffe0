"""Connections and transactions, for SQLite and PostgreSQL, and their failures in plain words."""

import logging
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

import sqlalchemy as sa

from anylight import errors, waiting
from anylight.settings import Settings
from anylight.store import postgres, sqlite
from anylight.store.sqlite import FILE

__all__ = ["FILE", "Database"]

POSTGRES_WRITERS = 8  # of a process's 40 connections; the rest are kept for reads
_FAILURES = (sa.exc.DBAPIError, sa.exc.TimeoutError, sqlite3.Error)
# SQLite's error names and PostgreSQL's SQLSTATE codes, or their beginnings.
_FULL = ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE", "53100")
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_IOERR_READ", "SQLITE_IOERR_SHORT_READ", "XX001", "XX002")
_READ_ONLY = ("SQLITE_READONLY", "25006")
_UNREACHABLE = ("SQLITE_CANTOPEN", "SQLITE_PERM", "SQLITE_IOERR")
_UNTRANSLATABLE = "22P05"
BUSY = "The database is busy or cannot be reached. Try again shortly."
log = logging.getLogger(__name__)


class Database:
    def __init__(self, settings: Settings) -> None:
        """Open the catalogue that `settings` name, making it or upgrading it if need be."""
        self.path = settings.data / FILE
        self.embedded = not settings.database_url
        self._wait = settings.max_wait_s
        self._writers = threading.Semaphore(1 if self.embedded else POSTGRES_WRITERS)
        self._damage = ""
        pool = {"poolclass": sa.QueuePool, "pool_size": 8, "max_overflow": 32, "pool_timeout": self._wait}
        # `_spare` is outside the pool, so that `check` never queues. On SQLite it has no cached pages to trust.
        if self.embedded:
            self.engine = self.replica = sqlite.engine(self.path, self._wait, **pool)
            self._spare = sqlite.engine(self.path, 1, poolclass=sa.NullPool)
        else:
            self.engine = self.replica = postgres.vector_engine(settings.database_url, **pool)
            if settings.read_database_url:
                self.replica = postgres.vector_engine(settings.read_database_url, **pool)
            self._spare = postgres.engine(settings.database_url, pool_size=1, pool_pre_ping=True)
        with ExitStack() as on_error:
            on_error.callback(self.close)
            self._prepare()
            on_error.pop_all()

    def _prepare(self) -> None:
        try:
            if self.embedded:
                sqlite.prepare(self.path, self._wait)
            else:
                with self._spare.connect() as connection:
                    postgres.prepare(connection)
        except (OSError, *_FAILURES) as error:
            where = self.path if self.embedded else self.engine.url.set(query={})
            named = self._explain(error)
            cause = named if isinstance(named, errors.StorageError) else getattr(error, "orig", error)
            raise errors.SetupError(f"The catalogue at {where} cannot be opened: {cause}") from error

    def _explain(self, error: Exception) -> errors.AnylightError | None:
        """What to tell the user about a driver's error. None if the fault is in our own SQL."""
        cause = getattr(error, "orig", error)
        code = str(getattr(cause, "sqlite_errorname", getattr(cause, "sqlstate", "")))
        name = FILE if self.embedded else "The database"
        if isinstance(error, sa.exc.IntegrityError):
            return errors.ConflictError("Another request changed the same thing just now. Try again.")
        if code == _UNTRANSLATABLE:
            return errors.InvalidInputError("The database's encoding lacks a character of this text. It needs UTF8.")
        if code.startswith(_FULL):
            return errors.DiskFullError(
                "The catalogue's disk is full or cannot be written. This write was undone. Free some space."
            )
        if code.startswith(_DAMAGED):
            self._damage = f"{name} is damaged ({cause}). Stop anylight, and restore a backup."
            return errors.StorageError(self._damage)
        if code.startswith(_READ_ONLY):
            remedy = "Let this user write to its folder and the files there" if self.embedded else "Name the primary"
            return errors.StorageError(f"{name} is read-only. {remedy}, and start anylight again.")
        if code.startswith(_UNREACHABLE):
            return errors.StorageError(
                f"{name} is missing, or it or its folder is read-only or unreadable ({cause}). "
                "Check the disk and the permissions."
            )
        passing = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError, sqlite3.OperationalError)
        return errors.UnavailableError(BUSY) if isinstance(error, passing) else None

    @contextmanager
    def _connect(self, engine: sa.Engine) -> Iterator[sa.Connection]:
        try:
            with engine.connect() as connection:
                yield connection
        except _FAILURES as error:
            if not (named := self._explain(error)):
                raise
            if not isinstance(named, errors.ConflictError | errors.InvalidInputError):  # their causes quote the input
                log.warning("The database failed: %s", getattr(error, "orig", error))
            raise named from error

    def read(self, replica: bool = False) -> AbstractContextManager[sa.Connection]:
        """A connection with no transaction: each statement sees what was committed before it."""
        return self._connect(self.replica if replica else self.engine)

    @contextmanager
    def write(self, scope: str | None = None) -> Iterator[sa.Connection]:
        """One transaction, alone. On PostgreSQL, those that name different scopes run side by side."""
        wait = waiting.seconds_left(self._wait)
        deadline = time.monotonic() + wait
        if not self._writers.acquire(timeout=wait):  # writers queue here, where they hold no connection
            raise errors.UnavailableError(BUSY)
        try:
            with self.read() as connection, ExitStack() as locked:
                wait = max(0, deadline - time.monotonic())
                if self.embedded:
                    locked.enter_context(sqlite.write_lock(self.path, wait))
                    sqlite.begin(connection, max(0, deadline - time.monotonic()))
                else:
                    postgres.begin(connection, scope, wait)
                locked.callback(connection.rollback)  # before the lock is let go; after a commit it does nothing
                yield connection
                connection.commit()
        finally:
            self._writers.release()

    def check(self) -> None:
        """Raise, naming the cause, unless the database can be read and written. It waits for no other call.

        Damage that any call has met is remembered, as a quick look would miss it.
        """
        if self._damage:
            raise errors.StorageError(self._damage)
        with self._connect(self._spare) as connection:
            (sqlite if self.embedded else postgres).probe(connection)

    def backup(self, folder: Path) -> Path:
        """A consistent copy, taken while others read and write. `folder` is then a data folder."""
        if not self.embedded:
            raise errors.InvalidInputError("This catalogue is in PostgreSQL. Back it up with pg_dump.")
        with self.read() as connection:
            return sqlite.backup(connection, folder)

    def close(self) -> None:
        for engine in (self.engine, self.replica, self._spare):
            engine.dispose()
