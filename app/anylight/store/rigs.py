"""The rigs table."""

from typing import Any

import sqlalchemy as sa

from anylight.store.tables import rigs


def read(connection: sa.Connection, name: str | None = None) -> list[dict[str, Any]]:
    """The settings of the rig with this name, or of all by name."""
    query = sa.select(rigs.c.settings).order_by(rigs.c.name)
    return list(connection.scalars(query if name is None else query.where(rigs.c.name == name)))


def delete(connection: sa.Connection, name: str) -> None:
    connection.execute(rigs.delete().where(rigs.c.name == name))


def write(connection: sa.Connection, name: str, settings: dict[str, Any]) -> None:
    delete(connection, name)
    connection.execute(rigs.insert(), {"name": name, "settings": settings})
