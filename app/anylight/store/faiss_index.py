"""FAISS indexes that follow the database, whichever process writes to it."""

import math
import secrets
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from typing import Any

import faiss
import numpy as np
import sqlalchemy as sa

from anylight.arrays import Array
from anylight.methods.contract import Method
from anylight.store import snapshots
from anylight.store.database import Database
from anylight.store.index import Nearest, by_sample, tagged, unpack
from anylight.store.locks import SharedLock
from anylight.store.snapshots import Mark
from anylight.store.tables import changes, samples, vectors

EXACT_UP_TO = 30_000  # vectors
SAVE_AFTER = 2_000  # changes, which a starting process would have to replay
_LATEST = sa.select(changes.c.id, changes.c.token).order_by(changes.c.id.desc()).limit(1)


def lists_for(count: int) -> int:
    """How many inverted lists suit this many vectors; none means exact search."""
    return 0 if count <= EXACT_UP_TO else 1 << int(math.log2(2 * math.sqrt(count)))


def _latest(connection: sa.Connection) -> Mark:
    return Mark(*(connection.execute(_LATEST).first() or (0, 0)))


class _MethodIndex:
    """One method's vectors. A vector's id is its sample's id times `stride`, plus its row."""

    def __init__(self, database: Database, connection: sa.Connection, method: Method) -> None:
        self.database, self.method, self.folder = database, method, database.path.parent / "index"
        self.stride = method.most_vectors
        self.lock, self.stopping = SharedLock(), threading.Event()
        self.upkeep = ThreadPoolExecutor(1, "index upkeep")
        self.upkeeping = threading.Lock()
        self.filters: OrderedDict[tuple[str, ...], tuple[Array, int]] = OrderedDict()

        def happened(mark: Mark) -> bool:
            return bool(connection.scalar(sa.select(changes.c.token).where(changes.c.id == mark.id)) == mark.token)

        empty = faiss.IndexIDMap(faiss.IndexFlatL2(method.size))
        self.index, self.mark = snapshots.load(self.folder, method, happened) or self._fill(connection, empty)
        self.saved = self.mark

    def _batches(self, connection: sa.Connection, *where: sa.ColumnElement[bool]) -> Iterator[tuple[Array, Array]]:
        query = sa.select(vectors.c.sample_id, vectors.c.vectors).where(
            # Not by the version index: reading in table order is several times as fast.
            vectors.c.method + "" == self.method.name,
            vectors.c.version == self.method.version,
            *where,
        )
        for rows in connection.execute(query).partitions(1000):
            ids = [row[0] * self.stride + np.arange(len(row[1]) // 2 // self.method.size) for row in rows]
            yield unpack(b"".join(row[1] for row in rows), self.method), np.concatenate(ids)

    def _fill(self, connection: sa.Connection, index: Any) -> tuple[Any, Mark]:
        mark = _latest(connection)  # first: replaying a change twice is harmless, missing one is not
        for batch, ids in self._batches(connection):
            if self.stopping.is_set():
                break
            index.add_with_ids(batch, ids)
        return index, mark

    def catch_up(self, connection: sa.Connection) -> None:
        if _latest(connection) != self.mark:
            with self.lock.alone():
                self._replay(connection)
        due = self._outgrown() or (self._lists() and self.mark.id - self.saved.id > SAVE_AFTER)
        if due and not self.upkeeping.locked():
            self.upkeep.submit(self.optimise)

    def _replay(self, connection: sa.Connection) -> None:
        mark = _latest(connection)
        since = sa.select(changes.c.sample_id).where(changes.c.id > self.mark.id, changes.c.id <= mark.id)
        touched = sorted(set(connection.scalars(since)))
        # Neighbouring samples go in one pass, as each pass reads every id.
        runs = [[s for _, s in run] for _, run in groupby(enumerate(touched), lambda pair: pair[1] - pair[0])]
        if len(runs) > 4:
            ids = np.array(touched)[:, None] * self.stride + np.arange(self.stride)
            self.index.remove_ids(faiss.IDSelectorBatch(ids.ravel()))
        else:
            for run in runs:
                self.index.remove_ids(faiss.IDSelectorRange(run[0] * self.stride, (run[-1] + 1) * self.stride))
        for batch, ids in self._batches(connection, vectors.c.sample_id.in_(since)):
            self.index.add_with_ids(batch, ids)
        self.filters.clear()
        self.mark = mark

    def _lists(self) -> int:
        return int(getattr(self.index, "nlist", 0))

    def _outgrown(self) -> bool:
        return lists_for(self.index.ntotal) > 2 * self._lists()

    def optimise(self) -> None:
        """Grow from exact search to inverted lists, or to more of them, and save."""
        with self.upkeeping, self.database.read() as connection:
            if self._outgrown():
                lists = lists_for(self.index.ntotal)
                # Eight bits suit the default method; the short vectors of the papers need more.
                index = faiss.index_factory(
                    self.method.size, f"IVF{lists},{'SQ8' if self.method.size > 16 else 'Flat'}"
                )
                share, rng = 40 * lists / self.index.ntotal, np.random.default_rng(0)
                index.cp.min_points_per_centroid = 1
                index.train(np.concatenate([b[rng.random(len(b)) < share] for b, _ in self._batches(connection)]))
                index, mark = self._fill(connection, index)
                if self.stopping.is_set():
                    return
                snapshots.save(self.folder, self.method, index, mark)
                with self.lock.alone():
                    self.index, self.mark, self.saved = index, mark, mark
                    self._replay(connection)
            elif self._lists() and self.saved != self.mark:
                with self.lock.shared():
                    index, self.saved = faiss.clone_index(self.index), self.mark
                snapshots.save(self.folder, self.method, index, self.saved)

    def _filter(self, connection: sa.Connection, tags: tuple[str, ...]) -> tuple[Array, int]:
        """A bit for every vector id, set where the sample has the tags; and how many samples have."""
        if not (found := self.filters.get(tags)):
            # One string instead of a row a sample: ten times as fast for a common tag.
            listed = connection.scalar(sa.select(sa.func.group_concat(tagged(tags).subquery().c[0])))
            ids = np.array(listed.split(",") if listed else [], np.int64)
            bitmap = np.zeros((ids.max(initial=0) + 1, self.stride // 8), np.uint8)
            bitmap[ids] = 255
            found = self.filters[tags] = bitmap.ravel(), len(ids)
            if len(self.filters) > 16:
                self.filters.popitem(last=False)
        return found

    def nearest(self, connection: sa.Connection, queries: Array, count: int, tags: Sequence[str]) -> Nearest:
        self.catch_up(connection)
        with self.lock.shared():
            selector, probes = None, 32 + count / 8
            if tags:
                bitmap, passing = self._filter(connection, tuple(sorted(tags)))
                selector = faiss.IDSelectorBitmap(bitmap)
                if self._lists():  # the rarer the tags, the farther their nearest samples lie
                    newest = connection.scalar(sa.select(sa.func.max(samples.c.id))) or 1
                    probes *= (newest / max(passing, 1)) ** 0.6
            everywhere = probes >= self._lists()
            options = faiss.SearchParametersIVF(nprobe=int(probes)) if self._lists() else faiss.SearchParameters()
            options.sel = selector
            distances, ids = self.index.search(queries, count, params=options)
        found = ids >= 0
        return by_sample(ids[found] // self.stride, distances[found], everywhere and not found.all())


class FaissIndex:
    """Loads each method's index when it is first asked for."""

    def __init__(self, database: Database) -> None:
        self._database, self._loading = database, threading.Lock()
        self._loaded: dict[str, _MethodIndex] = {}

    def _of(self, connection: sa.Connection, method: Method) -> _MethodIndex:
        if method.name not in self._loaded:
            with self._loading:
                if method.name not in self._loaded:
                    self._loaded[method.name] = _MethodIndex(self._database, connection, method)
        return self._loaded[method.name]

    def nearest(
        self, connection: sa.Connection, method: Method, queries: Array, count: int, tags: Sequence[str]
    ) -> Nearest:
        faiss.omp_set_num_threads(1)  # for this thread: requests share the cores among themselves
        return self._of(connection, method).nearest(connection, queries, count, tags)

    def stored(self, connection: sa.Connection, sample_id: int, method: Method, vectors: Array) -> None:
        """Nothing to do: the next search reads them from the table."""

    def changed(self, connection: sa.Connection, sample_ids: Sequence[int]) -> None:
        rows = [{"sample_id": sample_id, "token": secrets.randbits(62)} for sample_id in sample_ids]
        connection.execute(changes.insert(), rows)

    def optimise(self, method: Method) -> None:
        with self._database.read() as connection:
            index = self._of(connection, method)
            index.catch_up(connection)
        index.optimise()

    def close(self) -> None:
        for index in self._loaded.values():
            index.stopping.set()
            index.upkeep.shutdown(cancel_futures=True)
