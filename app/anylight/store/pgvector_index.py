"""pgvector's HNSW over the `neighbours` table, which is written with the vectors it mirrors."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product

import numpy as np
import sqlalchemy as sa
from pgvector import HalfVector
from pgvector.sqlalchemy import HALFVEC

from anylight.arrays import Array
from anylight.methods.contract import Method
from anylight.methods.metadata import VIEW_METADATA
from anylight.store import vectors
from anylight.store.filters import EVERYTHING, Filter
from anylight.store.index import Nearest
from anylight.store.prepared import Prepared, among, listed
from anylight.store.tables import vectors as vector_table

EXACT_UP_TO = 2500  # samples that pass a filter
WIDEST_SCAN = 1000  # pgvector's limit on `ef_search`
BATCH = 500  # samples
_QUERY = sa.bindparam("query", type_=sa.types.NULLTYPE)  # passed as it is, so that the driver sends it in binary
_NEIGHBOURS = sa.table("neighbours", *map(sa.column, ("sample_id", "method", "version", "embedding")))


@lru_cache(64)
def _nearest(method: str, size: int, coloured: bool, wanted: Filter, among_ids: bool, exact: bool) -> Prepared:
    """One row about the samples that own the nearest vectors: their ids, distances and photographs' view metadata."""
    row = _NEIGHBOURS.c
    # The method is spelt out so that the planner can choose its partial index.
    clauses = [row.method == sa.literal_column(f"'{method}'"), row.version == sa.bindparam("version")]
    if among_ids:
        clauses.append(among(row.sample_id))
    if wanted:  # as a subquery, so that the planner checks what the graph finds instead of joining
        clauses.append(sa.select(sa.and_(*wanted.holds(row.sample_id))).scalar_subquery())
    stored = sa.type_coerce(sa.cast(row.embedding, HALFVEC(size)), sa.types.NULLTYPE)
    distance = stored.op("<->", return_type=sa.Float)(_QUERY)
    found = sa.select(row.sample_id, distance.label("distance")).where(*clauses).limit(sa.bindparam("count"))
    hits = found.order_by(distance + 0 if exact else "distance").subquery()  # `+ 0` forbids the graph
    own = vector_table.c.sample_id == hits.c.sample_id, vector_table.c.method == method
    owners = sa.select(
        hits.c.sample_id,
        sa.func.min(hits.c.distance).label("distance"),
        (sa.select(vectors.FIRST_VIEW).where(*own).scalar_subquery() if coloured else sa.null()).label("photograph"),
        sa.func.count().label("hits"),
    ).group_by(hits.c.sample_id)
    *columns, counts = owners.subquery().c
    return Prepared(sa.select(*(sa.func.array_agg(c, type_=sa.types.NULLTYPE) for c in columns), sa.func.sum(counts)))


class PgvectorIndex:
    few, many, most = 64, 768, 3072

    def nearest(self, connection: sa.Connection, method: Method, queries: Array, count: int, wanted: Filter) -> Nearest:
        few = list(connection.scalars(wanted.passing().limit(EXACT_UP_TO + 1))) if wanted else []
        among_ids = bool(wanted) and len(few) <= EXACT_UP_TO
        exact, coloured = among_ids or count > 4 * WIDEST_SCAN, bool(method.colour_size)
        statement = _nearest(method.name, method.size, coloured, EVERYTHING if among_ids else wanted, among_ids, exact)
        values = {"version": method.stored_version, "count": count, **listed(few if among_ids else ())}
        *columns, hits = zip(
            *(statement.rows(connection, values | {"query": HalfVector(query)})[0] for query in queries), strict=True
        )
        ids, distances, photographs = ([value for each in column for value in each or ()] for column in columns)
        # A graph scan can run dry before the table does, so only an exact one is known to be complete.
        complete = exact and (hits[0] or 0) < count
        colours = np.frombuffer(b"".join(photographs), VIEW_METADATA)["colour"] if coloured else None
        return Nearest.of(np.array(ids, np.int64), np.array(distances, np.float32) ** 2, complete, colours)

    def vectors_changed(self, connection: sa.Connection, sample_ids: Sequence[int], methods: Sequence[Method]) -> None:
        for first, method in product(range(0, len(sample_ids), BATCH), methods):
            some = sample_ids[first : first + BATCH]
            own = _NEIGHBOURS.c.sample_id.in_(some), _NEIGHBOURS.c.method == method.name
            connection.execute(_NEIGHBOURS.delete().where(*own))
            for rows in list(vectors.stream(connection, method, vector_table.c.sample_id.in_(some))):
                names = method.name, method.stored_version
                connection.exec_driver_sql(
                    "INSERT INTO neighbours SELECT %s, %s, %s, unnest(%b::halfvec[])",
                    [(n, *names, list(map(HalfVector, vectors.unpack(data, method)))) for n, data, _ in rows],
                )

    def samples_changed(self, connection: sa.Connection, sample_ids: Sequence[int]) -> None:
        """Nothing to do: every replica reads the same tables."""

    def optimise(self, method: Method) -> None:
        """Nothing to do: autovacuum does the upkeep."""

    def close(self) -> None:
        """Nothing is held."""
