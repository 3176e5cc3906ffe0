"""pgvector's HNSW over the `neighbours` table, which is written with the vectors it mirrors."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import sqlalchemy as sa
from pgvector import HalfVector
from pgvector.sqlalchemy import HALFVEC

from anylight.arrays import Array
from anylight.methods.contract import Method
from anylight.store import vectors
from anylight.store.filters import Filter
from anylight.store.index import Nearest
from anylight.store.records import batches
from anylight.store.tables import vectors as vector_table

EXACT_UP_TO = 2500  # samples that pass a filter
WIDEST_SCAN = 1000  # pgvector's limit on `ef_search`
_QUERY = sa.bindparam("query", type_=sa.types.NULLTYPE)  # passed as it is, so that the driver sends it in binary
_NEIGHBOURS = sa.table("neighbours", *map(sa.column, ("sample_id", "method", "version", "embedding")))


@lru_cache(64)
def _nearest(method: str, size: int, wanted: Filter | None, exact: bool) -> sa.Select[Any]:
    """Arrays of the nearest vectors' samples and distances: among those that pass a filter, or else among `ids`."""
    row = _NEIGHBOURS.c
    # The method is spelt out so that the planner can choose its partial index.
    clauses = [row.method == sa.literal_column(f"'{method}'"), row.version == sa.bindparam("version")]
    if wanted is None:
        clauses.append(row.sample_id == sa.any_(sa.bindparam("ids", type_=sa.ARRAY(sa.BigInteger))))
    elif wanted:  # as a subquery, so that the planner checks what the graph finds instead of joining
        clauses.append(sa.select(sa.and_(*wanted.holds(row.sample_id))).scalar_subquery())
    distance = sa.type_coerce(sa.cast(row.embedding, HALFVEC(size)), sa.types.NULLTYPE).op("<->", return_type=sa.Float)(
        _QUERY
    )
    found = sa.select(row.sample_id, distance.label("distance")).where(*clauses).limit(sa.bindparam("count"))
    listed = found.order_by(distance + 0 if exact else "distance").subquery()  # `+ 0` forbids the graph
    return sa.select(*map(sa.func.array_agg, listed.c))


class PgvectorIndex:
    few, most = 64, 3072

    def nearest(self, connection: sa.Connection, method: Method, queries: Array, count: int, wanted: Filter) -> Nearest:
        few = list(connection.scalars(wanted.passing().limit(EXACT_UP_TO + 1))) if wanted else []
        listed = bool(wanted) and len(few) <= EXACT_UP_TO
        exact = listed or count > 4 * WIDEST_SCAN
        statement = _nearest(method.name, method.size, None if listed else wanted, exact)
        values = {"version": method.stored_version, "count": count, "ids": few}
        hits = [connection.execute(statement, values | {"query": HalfVector(query)}).one() for query in queries]
        ids, distances = ([value for each in column for value in each or ()] for column in zip(*hits, strict=True))
        # A graph scan can run dry before the table does, so only an exact one is known to be complete.
        complete = exact and len(ids) < count * len(queries)
        nearest = Nearest.of(np.array(ids, np.int64), np.array(distances, np.float32) ** 2, complete)
        if not method.colour_size:
            return nearest
        return nearest._replace(colours=vectors.colours(connection, nearest.samples, method))

    def vectors_changed(self, connection: sa.Connection, sample_ids: Sequence[int], methods: Sequence[Method]) -> None:
        for some, method in ((some, method) for some in batches(sample_ids) for method in methods):
            own = _NEIGHBOURS.c.sample_id.in_(some), _NEIGHBOURS.c.method == method.name
            connection.execute(_NEIGHBOURS.delete().where(*own))
            for rows in list(vectors.stream(connection, method, vector_table.c.sample_id.in_(some))):
                connection.exec_driver_sql(
                    "INSERT INTO neighbours SELECT %s, %s, %s, unnest(%b::halfvec[])",
                    [
                        (
                            number,
                            method.name,
                            method.stored_version,
                            list(map(HalfVector, vectors.unpack(data, method))),
                        )
                        for number, data, _ in rows
                    ],
                )

    def samples_changed(self, connection: sa.Connection, sample_ids: Sequence[int]) -> None:
        """Nothing to do: every replica reads the same tables."""

    def optimise(self, method: Method) -> None:
        """Nothing to do: autovacuum does the upkeep."""

    def close(self) -> None:
        """Nothing is held."""
