"""Reading and writing classes, samples, files and vectors. Every function takes an open connection."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, TypeAlias

import sqlalchemy as sa

from anylight.arrays import Array
from anylight.errors import NotFoundError
from anylight.methods.contract import Method
from anylight.store.index import tagged
from anylight.store.tables import LARGEST_ID, chunks, classes, samples, tags, vectors

Row: TypeAlias = sa.Row[*tuple[Any, ...]]
_IDS: sa.BindParameter[Any] = sa.bindparam("ids", expanding=True)
_TAGS = sa.select(sa.func.aggregate_strings(tags.c.tag, ",")).where(tags.c.sample_id == samples.c.id)
SAMPLES = sa.select(samples, classes.c.label, _TAGS.scalar_subquery().label("tags")).join_from(samples, classes)
_OF_CLASS = samples.c.class_id == classes.c.id
CLASSES = sa.select(
    classes.c.id,
    classes.c.label,
    sa.select(sa.func.count()).where(_OF_CLASS).correlate(classes).scalar_subquery().label("sample_count"),
    sa.select(sa.func.min(samples.c.id)).where(_OF_CLASS).correlate(classes).scalar_subquery().label("first"),
)
_SAMPLES_BY_ID = SAMPLES.where(samples.c.id.in_(_IDS))
_VECTORS = (
    sa.select(vectors.c.sample_id, samples.c.class_id, vectors.c.vectors, vectors.c.notes)
    .join_from(vectors, samples)
    .where(vectors.c.sample_id.in_(_IDS))
    # `+ ""` keeps the planner from scanning the version index.
    .where(vectors.c.method == sa.bindparam("method"), vectors.c.version + "" == sa.bindparam("version"))
    .order_by(vectors.c.sample_id)
)


def _batches(ids: Sequence[int]) -> Iterator[Sequence[int]]:
    """Both databases limit a statement's parameters."""
    return (ids[start : start + 10_000] for start in range(0, len(ids), 10_000))


def _one(connection: sa.Connection, query: sa.Select[Any], table: sa.Table, number: int) -> Row:
    row = connection.execute(query.where(table.c.id == number)).first() if 0 < number <= LARGEST_ID else None
    if row is None:
        kind = "class" if table is classes else "sample"
        raise NotFoundError(f"There is no {kind} {number}. It may have been deleted; list them to see.")
    return row


def sample(connection: sa.Connection, sample_id: int) -> Row:
    return _one(connection, SAMPLES, samples, sample_id)


def material(connection: sa.Connection, class_id: int) -> Row:
    return _one(connection, CLASSES, classes, class_id)


def samples_by_id(connection: sa.Connection, ids: Sequence[int]) -> dict[int, Row]:
    return {row.id: row for row in connection.execute(_SAMPLES_BY_ID, {"ids": ids})}


def classes_of(connection: sa.Connection, ids: Sequence[int]) -> dict[int, int]:
    query = sa.select(samples.c.id, samples.c.class_id).where(samples.c.id.in_(_IDS))
    return {row[0]: row[1] for some in _batches(ids) for row in connection.execute(query, {"ids": some})}


def has_other_class(connection: sa.Connection, names: Sequence[str], class_ids: Sequence[int]) -> bool:
    """Whether a sample with all these tags is in none of these classes."""
    query = sa.select(samples.c.id).where(samples.c.class_id.not_in(class_ids)).limit(1)
    return bool(connection.scalar(query.where(samples.c.id.in_(tagged(names))) if names else query))


def tags_of(row: Row) -> list[str]:
    return sorted(row.tags.split(",")) if row.tags else []  # a tag holds no comma


def class_named(connection: sa.Connection, label: str) -> int | None:
    found: int | None = connection.scalar(sa.select(classes.c.id).where(classes.c.label == label))
    return found


def ensure_class(connection: sa.Connection, label: str, folded: str) -> int:
    insert = classes.insert().values(label=label, folded=folded).returning(classes.c.id)
    return class_named(connection, label) or int(connection.execute(insert).scalar_one())


def drop_if_empty(connection: sa.Connection, class_id: int) -> None:
    connection.execute(classes.delete().where(classes.c.id == class_id, ~sa.exists().where(_OF_CLASS)))


def duplicate(connection: sa.Connection, digest: str, label: str | None) -> Row | None:
    query = SAMPLES.where(samples.c.digest == digest).order_by(samples.c.id).limit(1)
    return connection.execute(query if label is None else query.where(classes.c.label == label)).first()


def insert_sample(connection: sa.Connection, **values: Any) -> int:
    now = datetime.now(UTC).replace(tzinfo=None, microsecond=0)
    return int(
        connection.execute(samples.insert().values(created_at=now, **values).returning(samples.c.id)).scalar_one()
    )


def set_tags(connection: sa.Connection, sample_id: int, names: Sequence[str]) -> None:
    connection.execute(tags.delete().where(tags.c.sample_id == sample_id))
    if names:
        connection.execute(tags.insert(), [{"sample_id": sample_id, "tag": name} for name in names])


def write_file(connection: sa.Connection, sample_id: int, name: str, parts: Iterable[bytes]) -> None:
    connection.execute(chunks.delete().where(chunks.c.sample_id == sample_id, chunks.c.name == name))
    for position, data in enumerate(parts):
        connection.execute(chunks.insert(), {"sample_id": sample_id, "name": name, "position": position, "data": data})


def read_file(connection: sa.Connection, sample_id: int, name: str) -> Iterator[bytes]:
    """Nothing, if there is no such file. One statement, so a delete cannot cut it short."""
    query = sa.select(chunks.c.data).where(chunks.c.sample_id == sample_id, chunks.c.name == name)
    if 0 < sample_id <= LARGEST_ID:
        yield from connection.scalars(query.order_by(chunks.c.position))


def write_vectors(connection: sa.Connection, sample_id: int, method: Method, rows: Array, notes: Array) -> None:
    connection.execute(vectors.delete().where(vectors.c.sample_id == sample_id, vectors.c.method == method.name))
    values = {"vectors": rows.astype("<f2").tobytes(), "notes": notes.astype("<f4").tobytes()}
    connection.execute(
        vectors.insert(), {"sample_id": sample_id, "method": method.name, "version": method.version, **values}
    )


def read_vectors(connection: sa.Connection, ids: Sequence[int], method: Method) -> list[Row]:
    """Only those of the method's present version."""
    values = {"method": method.name, "version": method.version}
    return [row for some in _batches(ids) for row in connection.execute(_VECTORS, {"ids": some, **values}).all()]


def outdated(connection: sa.Connection, method: Method) -> list[int]:
    """Samples whose vectors are of another version."""
    # Two ranges, not `!=`, so that the index answers without a scan.
    query = sa.select(vectors.c.sample_id).where(vectors.c.method == method.name)
    sides = (query.where(vectors.c.version < method.version), query.where(vectors.c.version > method.version))
    return list(connection.scalars(sa.union_all(*sides)))
