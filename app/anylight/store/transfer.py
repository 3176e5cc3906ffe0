"""Copy a catalogue from SQLite to PostgreSQL, with its ids and vectors."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import sqlalchemy as sa

from anylight.errors import ConflictError
from anylight.methods.contract import Method
from anylight.store import records
from anylight.store.database import Database
from anylight.store.index import Index
from anylight.store.tables import cards, chunks, classes, facets, merges, rigs, samples, tags, vectors

BATCH = 100  # samples


def _copy(reading: sa.Connection, writing: sa.Connection, table: sa.Table, *where: sa.ColumnElement[bool]) -> None:
    at_once = 16 if table in (cards, chunks) else 1000  # their rows have up to 1 MB
    for rows in reading.execute(table.select().where(*where)).mappings().partitions(at_once):
        writing.execute(table.insert(), [dict(row) for row in rows])


def copy_catalogue(
    source: Database,
    target: Database,
    index: Index,
    methods: Mapping[str, Method],
    progress: Callable[[Sequence[int]], Iterable[int]] = iter,
) -> int:
    """One snapshot into one transaction: it arrives whole or not at all."""
    with source.read() as reading, target.write() as writing:
        if writing.scalar(sa.select(samples.c.id).limit(1)):
            raise ConflictError("The PostgreSQL database holds samples already. Name an empty one.")
        reading.exec_driver_sql("BEGIN")
        for table in (classes, samples, tags, facets, merges, rigs, cards):
            _copy(reading, writing, table)
        # HNSW graphs are built many times faster after the rows are in than row by row.
        graphs = writing.exec_driver_sql(
            "SELECT indexname, indexdef FROM pg_indexes WHERE tablename = 'neighbours' "
            "AND indexdef ~ 'hnsw' AND schemaname = current_schema"
        ).all()
        for name, _ in graphs:
            writing.exec_driver_sql(f"DROP INDEX {name}")
        ids = records.sample_ids(reading)
        for first in progress(range(0, len(ids), BATCH)):
            for table in (chunks, vectors):
                _copy(reading, writing, table, table.c.sample_id.in_(ids[first : first + BATCH]))
        index.vectors_changed(writing, ids, list(methods.values()))
        if writing.scalar(sa.text("SELECT pg_size_bytes(current_setting('maintenance_work_mem'))")) < 1 << 30:
            writing.exec_driver_sql("SET LOCAL maintenance_work_mem = '1GB'")
        # A parallel build needs as much shared memory, which containers lack.
        writing.exec_driver_sql("SET LOCAL max_parallel_maintenance_workers = 0")
        for _, definition in graphs:
            writing.exec_driver_sql(definition)
        for name, last in reading.exec_driver_sql("SELECT name, seq FROM sqlite_sequence WHERE seq > 0"):
            writing.execute(sa.select(sa.func.setval(sa.func.pg_get_serial_sequence(name, "id"), last)))
        writing.exec_driver_sql("ANALYZE")
        return len(ids)
