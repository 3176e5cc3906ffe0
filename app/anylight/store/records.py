"""Reading and writing classes and samples. Every function takes an open connection."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple, TypeAlias

import sqlalchemy as sa

from anylight.errors import NotFoundError
from anylight.store.prepared import Prepared, among, listed
from anylight.store.tables import LARGEST_ID, classes, merges, samples, tags

Row: TypeAlias = sa.Row[*tuple[Any, ...]]
# Written as the partial index is, so that both databases use it.
LIVE = samples.c.class_id.not_in(sa.select(classes.c.id).where(sa.text("discontinued")).correlate(None))


def _tags(sample_id: sa.ColumnElement[int]) -> sa.ScalarSelect[Any]:
    names = sa.select(sa.func.aggregate_strings(tags.c.tag, ",")).where(tags.c.sample_id == sample_id)
    return names.correlate_except(tags).scalar_subquery()


def _of_class(value: sa.ColumnElement[Any], table: sa.FromClause) -> sa.ScalarSelect[Any]:
    return sa.select(value).where(table.c.class_id == classes.c.id).correlate(classes).scalar_subquery()


_sibling, _first = samples.alias("sibling"), samples.alias("first")
_FIRST_ID = _of_class(sa.func.min(_sibling.c.id), _sibling)
SAMPLES = (
    sa.select(
        samples,
        *(classes.c[name] for name in ("label", "key", "cover_id", "synced", "discontinued")),
        _tags(samples.c.id).label("tags"),
        classes.c.tags.label("class_tags"),
        classes.c.metadata.label("class_metadata"),
        _tags(_first.c.id).label("first_tags"),
        _first.c.metadata.label("first_metadata"),
    )
    .join_from(samples, classes)
    .join(_first, _first.c.id == _FIRST_ID)
)
CLASSES = sa.select(
    classes,
    _of_class(sa.func.count(), samples).label("sample_count"),
    _FIRST_ID.label("first_id"),
    _of_class(sa.func.count(), merges).label("merges"),
)
_SAMPLES_BY_ID = Prepared(SAMPLES.where(among(samples.c.id)))
_CLASSES_BY_ID = Prepared(CLASSES.where(among(classes.c.id)))
_WITH_DIGEST = Prepared(SAMPLES.where(samples.c.digest == sa.bindparam("digest")).order_by(samples.c.id))
_WITH_LABEL = sa.select(classes).where(classes.c.label == sa.bindparam("label")).order_by(classes.c.id)
_WITH_KEY = sa.select(classes).where(classes.c.key == sa.bindparam("key"))
_NEW_CLASS, _NEW_SAMPLE = (table.insert().returning(table.c.id) for table in (classes, samples))


class Details(NamedTuple):
    tags: list[str]
    metadata: dict[str, Any]


def own_tags(row: Row) -> list[str]:
    return sorted(row.tags.split(",")) if row.tags else []  # a tag holds no comma


def details(row: Row, borrow: bool = True) -> Details:
    """A row of `SAMPLES` with what it inherits: its class's tags and metadata, under its own.

    A sample with no tags, or no metadata, borrows those of its class's first sample. So a later photograph is found
    by filters and answered with its details even where these were given to a sample instead of to the class.
    In a synced class nothing is borrowed: once its pictures are replaced, the first sample may be a customer's.
    """
    borrow = borrow and not row.synced
    names = (row.tags or (borrow and row.first_tags) or "").split(",")
    metadata = (row.first_metadata if borrow and not row.metadata else {}) | row.class_metadata | row.metadata
    return Details(sorted({*row.class_tags, *filter(None, names)}), metadata)


def _by_id(connection: sa.Connection, query: Prepared, ids: Sequence[int]) -> dict[int, Row]:
    return {row.id: row for row in query.rows(connection, listed(int(n) for n in ids if 0 < n <= LARGEST_ID))}


def samples_by_id(connection: sa.Connection, ids: Sequence[int]) -> dict[int, Row]:
    return _by_id(connection, _SAMPLES_BY_ID, ids)


def classes_by_id(connection: sa.Connection, ids: Sequence[int]) -> dict[int, Row]:
    return _by_id(connection, _CLASSES_BY_ID, ids)


def _one(found: Mapping[int, Row], kind: str, number: int) -> Row:
    if number not in found:
        raise NotFoundError(f"There is no {kind} {number}. It may have been deleted; list them to see.")
    return found[number]


def sample(connection: sa.Connection, sample_id: int) -> Row:
    return _one(samples_by_id(connection, [sample_id]), "sample", sample_id)


def material(connection: sa.Connection, class_id: int) -> Row:
    return _one(classes_by_id(connection, [class_id]), "class", class_id)


def sample_ids(connection: sa.Connection, class_id: int | None = None) -> list[int]:
    """Of one class or of all, oldest first."""
    query = sa.select(samples.c.id).order_by(samples.c.id)
    return list(connection.scalars(query if class_id is None else query.where(samples.c.class_id == class_id)))


def with_digest(connection: sa.Connection, digest: str) -> Sequence[Row]:
    """The samples that have the same files and crop, oldest first."""
    return _WITH_DIGEST.rows(connection, {"digest": digest})


def with_label(connection: sa.Connection, label: str) -> Sequence[Row]:
    """Classes with keys may share a label."""
    return connection.execute(_WITH_LABEL, {"label": label}).all()


def with_key(connection: sa.Connection, key: str) -> Row | None:
    return connection.execute(_WITH_KEY, {"key": key}).first()


def insert_class(connection: sa.Connection, **values: Any) -> int:
    """Call `details.refresh` once it has a sample."""
    return int(connection.execute(_NEW_CLASS, {"folded": "", **values}).scalar_one())


def insert_sample(connection: sa.Connection, **values: Any) -> int:
    now = datetime.now(UTC).replace(tzinfo=None, microsecond=0)
    return int(connection.execute(_NEW_SAMPLE, {"created_at": now, "folded": "", **values}).scalar_one())


def update_class(connection: sa.Connection, class_id: int, /, **values: Any) -> None:
    if values:
        connection.execute(classes.update().where(classes.c.id == class_id), values)


def update_samples(connection: sa.Connection, ids: Sequence[int], /, **values: Any) -> None:
    if values:
        connection.execute(samples.update().where(among(samples.c.id)).values(values), listed(ids))


def set_tags(connection: sa.Connection, sample_id: int, names: Sequence[str]) -> None:
    connection.execute(tags.delete().where(tags.c.sample_id == sample_id))
    if names:
        connection.execute(tags.insert(), [{"sample_id": sample_id, "tag": name} for name in names])


def delete_samples(connection: sa.Connection, ids: Sequence[int]) -> None:
    connection.execute(samples.delete().where(among(samples.c.id)), listed(ids))


def delete_class(connection: sa.Connection, class_id: int) -> None:
    connection.execute(classes.delete().where(classes.c.id == class_id))


def push_merge(connection: sa.Connection, class_id: int, before: list[dict[str, Any]]) -> None:
    connection.execute(merges.insert(), {"class_id": class_id, "before": before})


def pop_merge(connection: sa.Connection, class_id: int) -> list[dict[str, Any]] | None:
    """Take the record of the latest merge into a class."""
    latest = sa.select(sa.func.max(merges.c.id)).where(merges.c.class_id == class_id).scalar_subquery()
    row = connection.execute(merges.delete().where(merges.c.id == latest).returning(merges.c.before)).first()
    return list(row.before) if row else None
