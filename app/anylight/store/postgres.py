"""A catalogue in PostgreSQL: what the server must offer, each session's settings, and the write locks."""

import zlib
from typing import Any

import sqlalchemy as sa

from anylight.errors import SetupError, StorageError, UnavailableError
from anylight.store import migrate

_LOCK = zlib.crc32(b"anylight")  # our key among the advisory locks
OLDEST_PGVECTOR = (0, 8)  # the first with iterative scans


def engine(address: str, **pool: Any) -> sa.Engine:
    try:
        url = sa.make_url(address)
    except (sa.exc.ArgumentError, ValueError) as error:
        raise SetupError("The database address is not of the form postgresql://user@host/name.") from error
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise SetupError("The database address must begin with postgresql://. Leave it out to use SQLite.")
    try:
        return sa.create_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args={"connect_timeout": 5, "client_encoding": "utf8", "autocommit": True},
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,
            **pool,
        )
    except ImportError as error:
        raise SetupError("PostgreSQL needs the `postgres` extra: pip install '.[postgres]'.") from error


def _configure(connection: Any, _: object) -> None:
    from pgvector.psycopg import register_vector  # an optional dependency

    if not connection.execute("SELECT to_regtype('vector')").fetchone()[0]:
        raise UnavailableError("The database has no pgvector yet. If it is a read replica, let it catch up.")
    register_vector(connection)
    # Without iterative scans, filters and long lists get only what the first `ef_search` rows hold.
    connection.execute(
        "SET hnsw.iterative_scan = relaxed_order; SET hnsw.ef_search = 64; "
        "SET hnsw.scan_mem_multiplier = 4; SET jit = off"
    )


def vector_engine(address: str, **pool: Any) -> sa.Engine:
    """Connections that are set up for pgvector when they are made, where no rollback can undo it."""
    sa.event.listen(made := engine(address, **pool), "connect", _configure)
    return made


def begin(connection: sa.Connection, scope: str | None, wait: float | None) -> None:
    """Begin a transaction that excludes those of the same scope, or all others if `scope` is None.

    It waits up to `wait` seconds for them, or without limit.
    """
    locks = f"pg_advisory_xact_lock({_LOCK})"
    if scope is not None:
        own = _LOCK << 24 ^ zlib.crc32(scope.encode())
        locks = f"pg_advisory_xact_lock_shared({_LOCK}), pg_advisory_xact_lock({own})"
    milliseconds = 0 if wait is None else min(int(wait * 1000) + 1, 2**31 - 1)
    connection.exec_driver_sql(f"BEGIN; SET LOCAL lock_timeout = {milliseconds}; SELECT {locks}")


def _check_server(connection: sa.Connection) -> None:
    encoding, installed, available = connection.exec_driver_sql(
        "SELECT current_setting('server_encoding'), (SELECT extversion FROM pg_extension WHERE extname = 'vector'), "
        "(SELECT default_version FROM pg_available_extensions WHERE name = 'vector')"
    ).one()
    if encoding == "SQL_ASCII":
        raise SetupError(
            "The database has the encoding SQL_ASCII, and anylight needs UTF8. "
            "Make another with `createdb --encoding UTF8 --template template0 NAME`."
        )
    if not available:
        raise SetupError("The PostgreSQL server lacks the pgvector extension. Install pgvector 0.8.4 or later on it.")
    if tuple(map(int, (version := installed or available).split(".")[:2])) < OLDEST_PGVECTOR:
        raise SetupError(
            f"The database has pgvector {version}, which is too old. Install 0.8.4 or later on the server"
            + (", and run `ALTER EXTENSION vector UPDATE`." if installed else ".")
        )


def prepare(connection: sa.Connection) -> None:
    """Make the catalogue or upgrade it, if need be. Replicas that start together wait, then find it done."""
    _check_server(connection)
    if not migrate.is_current(connection):
        begin(connection, None, None)
        migrate.upgrade(connection)
        connection.commit()


def probe(connection: sa.Connection) -> None:
    """Raise unless the server answers and takes writes. It takes no lock."""
    if connection.exec_driver_sql("SHOW transaction_read_only").scalar() == "on":
        raise StorageError("The database is read-only. Name the primary in ANYLIGHT_DATABASE_URL.")
