"""pgvector's HNSW over the `neighbours` table, which is written with the vectors it mirrors."""

from collections.abc import Sequence

import numpy as np
import sqlalchemy as sa
from pgvector import HalfVector

from anylight.arrays import Array
from anylight.methods.contract import Method
from anylight.store.index import Nearest, by_sample, tagged

EXACT_UP_TO = 300  # samples that pass a tag filter
WIDEST_SCAN = 1000  # pgvector's limit on `ef_search`


def _prepared(connection: sa.Connection) -> sa.Connection:
    if not connection.info.get("pgvector"):
        from pgvector.psycopg import register_vector

        register_vector(connection.connection.driver_connection)
        # Without iterative scans, filters and long lists get only what the first `ef_search` rows hold.
        connection.exec_driver_sql(
            "SET hnsw.iterative_scan = relaxed_order; SET hnsw.ef_search = 100; "
            "SET hnsw.scan_mem_multiplier = 4; SET jit = off"
        )
        connection.info["pgvector"] = True
    return connection


class PgvectorIndex:
    def nearest(
        self, connection: sa.Connection, method: Method, queries: Array, count: int, tags: Sequence[str]
    ) -> Nearest:
        values = {"version": method.version, "count": count, "queries": [HalfVector(q) for q in queries]}
        distance, where, exact = f"embedding::halfvec({method.size}) <-> query", "", count > 4 * WIDEST_SCAN
        if tags:
            few = list(connection.scalars(tagged(tags).limit(EXACT_UP_TO + 1)))
            if len(few) <= EXACT_UP_TO:
                exact, where, values["few"] = True, "AND sample_id = ANY(%(few)s::bigint[])", few
            else:
                values |= {f"tag{n}": tag for n, tag in enumerate(tags)}
                where = " ".join(
                    f"AND EXISTS (SELECT FROM tags t WHERE t.sample_id = n.sample_id AND tag = %(tag{n})s OFFSET 0)"
                    for n in range(len(tags))
                )
        # The method is spelt out so that the planner can choose its partial index; `+ 0` forbids that.
        rows = _prepared(connection).exec_driver_sql(
            "SELECT array_agg(sample_id), array_agg(distance) "
            "FROM unnest(%(queries)b::halfvec[]) AS query, LATERAL ("
            f"SELECT sample_id, {distance} AS distance FROM neighbours n "
            f"WHERE method = '{method.name}' AND version = %(version)s {where} "
            f"ORDER BY ({distance}){' + 0' * exact} LIMIT {int(count)}) AS hits",
            values,
        )
        ids, distances = (column or [] for column in rows.one())
        # A graph scan can run dry before the table does, so only an exact one is known to be complete.
        complete = exact and len(ids) < count * len(queries)
        return by_sample(np.array(ids, np.int64), np.array(distances, np.float32) ** 2, complete)

    def stored(self, connection: sa.Connection, sample_id: int, method: Method, vectors: Array) -> None:
        _prepared(connection).exec_driver_sql(
            "INSERT INTO neighbours SELECT %s, %s, %s, unnest(%b::halfvec[])",
            (sample_id, method.name, method.version, [HalfVector(vector) for vector in vectors]),
        )

    def changed(self, connection: sa.Connection, sample_ids: Sequence[int]) -> None:
        """Nothing to do: every replica reads the one table."""

    def optimise(self, method: Method) -> None:
        """Nothing to do: autovacuum does the upkeep."""

    def close(self) -> None:
        """Nothing is held."""
