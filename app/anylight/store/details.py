"""Keep what follows from tags and metadata up to date: facets, searchable text and covers."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from anylight.store import records
from anylight.store.prepared import Prepared, among, listed
from anylight.store.records import Row
from anylight.store.tables import classes, facets, samples
from anylight.store.values import LONGEST, fields, folded, searchable

_OF_CLASSES = Prepared(records.SAMPLES.where(among(samples.c.class_id)).order_by(samples.c.id))
_CLASSES = Prepared(sa.select(classes).where(among(classes.c.id)))
_CLEAR = facets.delete().where(among(facets.c.sample_id))
_UPDATE_SAMPLE, _UPDATE_CLASS = (t.update().where(t.c.id == sa.bindparam("number")) for t in (samples, classes))


def _values(found: records.Details) -> dict[tuple[str, str], list[float]]:
    """The readings of each field's name and text."""
    values: dict[tuple[str, str], list[float]] = {("", tag): [] for tag in found.tags}
    for name, text, numbers in fields(found.metadata):
        if folded(name):
            values[folded(name)[:LONGEST], folded(text)[:LONGEST]] = numbers
    return values


def _facets(row: Row) -> Iterator[dict[str, Any]]:
    everything, unborrowed = records.details(row), records.details(row, borrow=False)
    values = _values(everything)
    own = values if everything == unborrowed else _values(unborrowed)
    for (name, text), numbers in values.items():
        readings = dict(zip(("number", "other_number"), (*numbers, None, None), strict=False))
        yield {"sample_id": row.id, "name": name, "text": text, "borrowed": (name, text) not in own, **readings}


def _cover(rows: Sequence[Row], is_new: bool) -> int | None:
    """A class's cover, from its samples, oldest first.

    A cover is public. So when it goes, only a picture from a sheet takes its place: any other may be a customer's.
    """
    if any(row.id == row.cover_id for row in rows):
        return int(rows[0].cover_id)
    fit = [row for row in rows if row.origin] or (rows if is_new else [])
    return fit[0].id if fit else None


def refresh_samples(connection: sa.Connection, rows: Sequence[Row]) -> None:
    """Write the facets and the searchable text of rows of `records.SAMPLES`."""
    connection.execute(_CLEAR, listed(row.id for row in rows))
    if values := [value for row in rows for value in _facets(row)]:
        connection.execute(facets.insert(), values)
    texts = [(row.id, searchable(row.capture["images"][0]["filename"], metadata=row.metadata), row) for row in rows]
    if changed := [{"number": number, "folded": text} for number, text, row in texts if text != row.folded]:
        connection.execute(_UPDATE_SAMPLE, changed)


def refresh(connection: sa.Connection, class_ids: Sequence[int]) -> list[int]:
    """Bring classes up to date after any change to them or their samples, and delete those left empty.

    Gives their samples' ids, for the index.
    """
    members: dict[int, list[Row]] = {class_id: [] for class_id in class_ids}
    for row in (rows := _OF_CLASSES.rows(connection, listed(members))):
        members[row.class_id].append(row)
    refresh_samples(connection, rows)
    updates = []
    for row in _CLASSES.rows(connection, listed(members)):
        if not members[row.id]:
            records.delete_class(connection, row.id)
            continue
        text, cover = searchable(row.label, row.key, metadata=row.metadata), _cover(members[row.id], not row.refreshed)
        updates.append({"number": row.id, "folded": text, "cover_id": cover, "refreshed": True})
    if updates:
        connection.execute(_UPDATE_CLASS, updates)
    return [row.id for row in rows]


def refresh_one(connection: sa.Connection, row: Row) -> list[int]:
    """After a sample was added or recomputed. Gives the ids of any others that were refreshed with it.

    Its class has no cover if it is new, or an older release made it.
    """
    if not row.cover_id:
        return [number for number in refresh(connection, [row.class_id]) if number != row.id]
    refresh_samples(connection, [row])
    return []


def not_refreshed(connection: sa.Connection) -> list[int]:
    """Some of the classes that a migration left for `refresh`."""
    return list(connection.scalars(sa.select(classes.c.id).where(sa.text("NOT refreshed")).limit(2000)))
