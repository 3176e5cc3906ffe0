"""Pages of classes and samples, newest first."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from anylight.store import records
from anylight.store.filters import Filter
from anylight.store.tables import LARGEST_ID, classes, samples
from anylight.store.values import folded

Page = tuple[Sequence[records.Row], int]  # some rows, and how many there are on all pages


def _page(connection: sa.Connection, table: sa.Table, clauses: list[Any], limit: int, offset: int) -> Page:
    total = connection.execute(sa.select(sa.func.count()).select_from(table).where(*clauses)).scalar_one()
    query = sa.select(table.c.id).where(*clauses).order_by(table.c.id.desc()).limit(limit).offset(offset)
    ids = connection.scalars(query).all()
    rows = (records.samples_by_id if table is samples else records.classes_by_id)(connection, ids)
    return [rows[number] for number in ids if number in rows], total


def _holding(column: sa.Column[int], table: sa.Table, word: str) -> sa.Select[Any]:
    return sa.select(column).where(table.c.folded.contains(word, autoescape=True)).correlate(None)


def sample_page(
    connection: sa.Connection, text: str, wanted: Filter, class_id: int | None, limit: int, offset: int
) -> Page:
    """Those of discontinued classes are listed only by their class."""
    wanted.check(connection)
    clauses = [records.LIVE if class_id is None else samples.c.class_id == min(max(int(class_id), 0), LARGEST_ID)]
    for word in folded(text).split():
        in_class = samples.c.class_id.in_(_holding(classes.c.id, classes, word))
        clauses.append(samples.c.folded.contains(word, autoescape=True) | in_class)
    if wanted:
        clauses.append(samples.c.id.in_(wanted.passing(borrowed=False).correlate(None)))
    return _page(connection, samples, clauses, limit, offset)


def class_page(
    connection: sa.Connection, text: str, wanted: Filter, key: str | None, discontinued: bool, limit: int, offset: int
) -> Page:
    """A class passes a filter if one of its samples does. One that is asked for by key may be discontinued."""
    wanted.check(connection)
    clauses = [classes.c.discontinued == discontinued if key is None else classes.c.key == key]
    for word in folded(text).split():
        in_sample = classes.c.id.in_(_holding(samples.c.class_id, samples, word))
        clauses.append(classes.c.folded.contains(word, autoescape=True) | in_sample)
    if wanted:
        owners = sa.select(samples.c.class_id).where(samples.c.id.in_(wanted.passing().correlate(None)))
        clauses.append(classes.c.id.in_(owners))
    return _page(connection, classes, clauses, limit, offset)
