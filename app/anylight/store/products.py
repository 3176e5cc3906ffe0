"""Classes that have keys, as a sync sees them."""

from collections import defaultdict
from typing import Any, NamedTuple

import sqlalchemy as sa

from anylight.store.tables import classes, samples


class StoredProduct(NamedTuple):
    id: int
    label: str
    tags: list[str]
    metadata: dict[str, Any]
    cover_id: int | None
    synced: bool
    discontinued: bool
    origins: dict[int, str]  # of the samples that a sync added, by id


def read(connection: sa.Connection, key: str | None = None) -> dict[str, StoredProduct]:
    """The product with this key, or all of them, by key."""
    chosen = classes.c.key.is_not(None) if key is None else classes.c.key == key
    origins: dict[int, dict[int, str]] = defaultdict(dict)
    pictures = sa.select(samples.c.class_id, samples.c.id, samples.c.origin).join_from(samples, classes)
    for class_id, sample_id, origin in connection.execute(pictures.where(chosen, samples.c.origin.is_not(None))).all():
        origins[class_id][sample_id] = origin
    columns = [classes.c[name] for name in StoredProduct._fields[:-1]]
    rows = connection.execute(sa.select(classes.c.key, *columns).where(chosen).order_by(classes.c.id)).all()
    return {row.key: StoredProduct._make([*row[1:], origins[row.id]]) for row in rows}
