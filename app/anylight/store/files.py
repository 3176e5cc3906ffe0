"""Stored files, in chunks: samples' originals and thumbnails, and rigs' blank cards."""

from collections.abc import Iterable
from contextlib import ExitStack
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import sqlalchemy as sa

from anylight.errors import NotFoundError
from anylight.imaging.upload import Upload
from anylight.store.tables import LARGEST_ID, cards, chunks

_OF_FILE = chunks.c.sample_id == sa.bindparam("sample_id"), chunks.c.name == sa.bindparam("name")
_READ = sa.select(chunks.c.data).where(*_OF_FILE).order_by(chunks.c.position)
_DELETE, _INSERT = chunks.delete().where(*_OF_FILE), chunks.insert()


def write(connection: sa.Connection, sample_id: int, name: str, parts: Iterable[bytes]) -> None:
    connection.execute(_DELETE, {"sample_id": sample_id, "name": name})
    for position, data in enumerate(parts):
        connection.execute(_INSERT, {"sample_id": sample_id, "name": name, "position": position, "data": data})


def _spooled(connection: sa.Connection, query: sa.Select[Any], values: dict[str, Any]) -> IO[bytes]:
    """One statement, so a delete cannot cut it short."""
    with ExitStack() as on_error:
        file = on_error.enter_context(SpooledTemporaryFile(1 << 20))
        for chunk in connection.scalars(query, values):
            file.write(chunk)
        if not file.tell():
            raise NotFoundError("There is no such picture. Its sample may have been deleted; list them to see.")
        file.seek(0)
        on_error.pop_all()
        return file


def open_file(connection: sa.Connection, sample_id: int, name: str) -> IO[bytes]:
    """A copy of a sample's file, in memory if it is small. The caller closes it."""
    return _spooled(connection, _READ, {"sample_id": min(max(int(sample_id), 0), LARGEST_ID), "name": name})


def read(connection: sa.Connection, sample_id: int, name: str) -> bytes:
    with open_file(connection, sample_id, name) as file:
        return file.read()


def write_card(connection: sa.Connection, upload: Upload) -> str:
    """Store a blank card's picture once, and give its digest."""
    if not connection.scalar(sa.select(cards.c.digest).where(cards.c.digest == (digest := upload.digest()))):
        for position, data in enumerate(upload.chunks()):
            connection.execute(cards.insert(), {"digest": digest, "position": position, "data": data})
    return digest


def open_card(connection: sa.Connection, digest: str) -> IO[bytes]:
    return _spooled(connection, sa.select(cards.c.data).where(cards.c.digest == digest).order_by(cards.c.position), {})
