"""The vectors table: each sample's entry under each method, marked with the version that made it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa

from anylight.arrays import Array, unit
from anylight.errors import UnavailableError
from anylight.matching.ranking import Candidates
from anylight.methods.contract import REVISION, Method
from anylight.methods.metadata import VIEW_METADATA, Entry
from anylight.store import sqlite
from anylight.store.filters import Filter
from anylight.store.prepared import Prepared, among, listed
from anylight.store.records import LIVE
from anylight.store.tables import samples, vectors

_METHOD, _VERSION = vectors.c.method == sa.bindparam("method"), sa.bindparam("version", type_=sa.Text)
_CURRENT = _METHOD, vectors.c.version + "" == _VERSION  # `+ ""` keeps the planner from scanning the version index
_READ = Prepared(
    sa.select(vectors.c.sample_id, samples.c.class_id, vectors.c.vectors, vectors.c.notes)
    .join_from(vectors, samples)
    .where(among(vectors.c.sample_id), *_CURRENT)
    .order_by(vectors.c.sample_id)
)
FIRST_VIEW = sa.func.substr(vectors.c.notes, 1, VIEW_METADATA.itemsize, type_=sa.LargeBinary)  # the photograph's
_DELETE = vectors.delete().where(vectors.c.sample_id == sa.bindparam("sample_id"), _METHOD)
_NEWER = vectors.c.version >= f"r{REVISION + 1:03}"


def _of_samples(*clauses: Any) -> sa.Exists:
    return sa.exists().where(vectors.c.sample_id == samples.c.id, *clauses)


# Two ranges, not `!=`, so that the index answers without a scan. A sample with no row at all is looked for only at the
# ends, where a method that is new, or unknown to another process, leaves them.
_ANY_LEFT_OUT = Prepared(
    sa.select(
        sa.exists().where(_METHOD, vectors.c.version < _VERSION)
        | sa.exists().where(_METHOD, vectors.c.version > _VERSION)
        | sa.exists().where(
            samples.c.id.in_(
                [sa.select(end(samples.alias().c.id)).scalar_subquery() for end in (sa.func.min, sa.func.max)]
            ),
            ~_of_samples(_METHOD),
        )
    )
)


def _names(method: Method) -> dict[str, str]:
    return {"method": method.name, "version": method.stored_version}


def unpack(data: bytes, method: Method) -> Array:
    import faiss  # five times as quick as NumPy at widening float16, but slow to import

    codes = np.frombuffer(data, np.uint8).reshape(-1, 2 * method.size)
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)  # for this thread: starting others would take longer than the work
    widened: Array = faiss.ScalarQuantizer(method.size, faiss.ScalarQuantizer.QT_fp16).decode(codes)
    faiss.omp_set_num_threads(threads)
    return widened


def write(connection: sa.Connection, sample_id: int, method: Method, entry: Entry) -> None:
    connection.execute(_DELETE, {"sample_id": sample_id, "method": method.name})
    values = {"vectors": entry.vectors.astype("<f2").tobytes(), "notes": entry.metadata.tobytes()}
    connection.execute(vectors.insert(), {"sample_id": sample_id, **_names(method), **values})


def read(connection: sa.Connection, ids: Sequence[int], method: Method) -> Candidates:
    """Those of these samples that have vectors of the method's present version."""
    rows = _READ.rows(connection, listed(ids) | _names(method))
    sample_ids, class_ids, data, metadata = zip(*rows, strict=True) if rows else [()] * 4
    entry = Entry(unpack(b"".join(data), method), np.frombuffer(b"".join(metadata), VIEW_METADATA))
    return Candidates.of(entry, sample_ids, class_ids, [len(each) // VIEW_METADATA.itemsize for each in metadata])


def read_one(connection: sa.Connection, sample_id: int, method: Method) -> Candidates:
    if not len((own := read(connection, [sample_id], method)).samples):
        raise UnavailableError("This sample awaits `anylight reindex` after an upgrade. Try again later.")
    return own


def stream(connection: sa.Connection, method: Method, *clauses: Any) -> Iterator[Sequence[sa.Row[int, bytes, bytes]]]:
    """For an index: batches of sample ids, their packed vectors, and the view metadata of their photographs.

    Discontinued classes are left out.
    """
    gone = vectors.c.sample_id.not_in(sa.select(samples.c.id).where(~LIVE))
    # Not by an index: reading in table order is several times as fast.
    current = vectors.c.method + "" == method.name, vectors.c.version == method.stored_version
    query = sa.select(vectors.c.sample_id, vectors.c.vectors, FIRST_VIEW).where(*current, gone, *clauses)
    return connection.execute(query).partitions(2000)


def of_photographs(connection: sa.Connection, method: Method) -> tuple[Array, Array]:
    """The first view of every searched sample, oldest first: ids, (rows,), and unit vectors, (rows, size)."""
    each = method.vectors_per_view
    firsts = sorted((row[0], row[1][: 2 * method.size * each]) for rows in stream(connection, method) for row in rows)
    ids = np.array([sample_id for sample_id, _ in firsts], np.int64)
    return ids.repeat(each), unit(unpack(b"".join(data for _, data in firsts), method))


def count(connection: sa.Connection, method: Method) -> int:
    """About how many vectors the method has, in SQLite."""
    return sqlite.vector_bytes(connection, method.name, method.stored_version) // (2 * method.size)


def classes_of(connection: sa.Connection, ids: Sequence[int], wanted: Filter) -> dict[int, int]:
    """The class of each of these samples that passes a filter."""
    query = sa.select(samples.c.id, samples.c.class_id).where(among(samples.c.id), *wanted.holds(samples.c.id))
    return {row[0]: row[1] for row in connection.execute(query, listed(ids))}


def has_other_class(connection: sa.Connection, wanted: Filter, class_ids: Sequence[int]) -> bool:
    """Whether a sample that passes a filter is in none of these classes."""
    query = sa.select(samples.c.id).where(samples.c.class_id.not_in(class_ids), LIVE).limit(1)
    return bool(connection.scalar(query.where(samples.c.id.in_(wanted.passing().correlate(None))) if wanted else query))


def _missing(connection: sa.Connection, method: Method) -> int:
    current = sa.select(sa.func.count()).where(_METHOD, vectors.c.version == _VERSION).scalar_subquery()
    return int(connection.execute(sa.select(sa.func.count(samples.c.id) - current), _names(method)).scalar_one())


def left_out(connection: sa.Connection, method: Method) -> tuple[int, bool]:
    """How many samples have no vectors of the present version, and whether a later release made some.

    It is quick when there are none, as every search asks.
    """
    if not _ANY_LEFT_OUT.rows(connection, _names(method))[0][0]:
        return 0, False
    return _missing(connection, method), bool(
        connection.scalar(sa.select(sa.exists().where(_METHOD, _NEWER)), _names(method))
    )


def outdated(connection: sa.Connection, method: Method) -> list[int]:
    """The samples whose vectors are missing or older. Those that a later release made are not ours to redo."""
    query = sa.select(samples.c.id).where(~_of_samples(_METHOD, (vectors.c.version == _VERSION) | _NEWER))
    return list(connection.scalars(query, _names(method))) if _missing(connection, method) else []
