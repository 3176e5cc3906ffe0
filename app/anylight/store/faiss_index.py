"""FAISS indexes that follow the database, whichever process writes to it."""

import logging
import math
import secrets
import threading
import time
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
from anylight.store import snapshots, vectors
from anylight.store.database import Database
from anylight.store.filters import Filter
from anylight.store.index import Nearest
from anylight.store.locks import SharedLock
from anylight.store.snapshots import Mark
from anylight.store.tables import changes, samples
from anylight.store.tables import vectors as vector_table

EXACT_UP_TO = 30_000  # vectors
SAVE_AFTER = 2_000  # changes, which a starting process would have to replay
RETRY_AFTER = 600  # seconds, once upkeep has failed
log = logging.getLogger(__name__)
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
        self.filters: OrderedDict[Filter, tuple[Array, float]] = OrderedDict()
        self.next_upkeep = 0.0

        def happened(mark: Mark) -> bool:
            return bool(connection.scalar(sa.select(changes.c.token).where(changes.c.id == mark.id)) == mark.token)

        empty = faiss.IndexIDMap(faiss.IndexFlatL2(method.size))
        self.index, self.mark = snapshots.load(self.folder, method, happened) or self._fill(connection, empty)
        self.saved = self.mark

    def _batches(self, connection: sa.Connection, *where: sa.ColumnElement[bool]) -> Iterator[tuple[Array, Array]]:
        for rows in vectors.stream(connection, self.method, *where):
            counts = np.array([len(row[1]) for row in rows]) // (2 * self.method.size)
            firsts = np.array([row[0] for row in rows]) * self.stride - (np.cumsum(counts) - counts)
            ids = np.repeat(firsts, counts) + np.arange(counts.sum())
            yield vectors.unpack(b"".join(row[1] for row in rows), self.method), ids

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
        if due and time.monotonic() > self.next_upkeep:
            self.next_upkeep = math.inf
            self.upkeep.submit(self._upkeep)

    def _upkeep(self) -> None:
        try:
            self.optimise()
            self.next_upkeep = 0
        except Exception:  # searches go on with the index as it is
            log.exception("The %s index could not be built; trying again in %d s.", self.method.name, RETRY_AFTER)
            self.next_upkeep = time.monotonic() + RETRY_AFTER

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
        for batch, ids in self._batches(connection, vector_table.c.sample_id.in_(since)):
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

    def _filter(self, connection: sa.Connection, wanted: Filter) -> tuple[Array, float]:
        """A bit for every vector id, set where the sample passes; and the share of samples that do."""
        if not (found := self.filters.get(wanted)):
            # One string instead of a row a sample: ten times as fast for a common tag.
            listed = connection.scalar(sa.select(sa.func.group_concat(wanted.passing().subquery().c[0])))
            ids = np.fromstring(listed or "", np.int64, sep=",")
            bitmap = np.zeros((ids.max(initial=0) + 1, self.stride // 8), np.uint8)
            bitmap[ids] = 255
            newest = connection.scalar(sa.select(sa.func.max(samples.c.id))) or 1
            found = self.filters[wanted] = bitmap.ravel(), max(len(ids), 1) / newest
            if len(self.filters) > 16:
                self.filters.popitem(last=False)
        return found

    def nearest(self, connection: sa.Connection, queries: Array, count: int, wanted: Filter) -> Nearest:
        self.catch_up(connection)
        with self.lock.shared():
            selector, probes = None, 16 + count / 8
            if wanted:
                bitmap, share = self._filter(connection, wanted)
                selector = faiss.IDSelectorBitmap(bitmap)
                probes /= share**0.6  # the rarer the samples that pass, the farther the nearest of them lie
            everywhere = probes >= self._lists()
            options = faiss.SearchParametersIVF(nprobe=int(probes)) if self._lists() else faiss.SearchParameters()
            options.sel = selector
            distances, ids = self.index.search(queries, count, params=options)
        found = ids >= 0
        return Nearest.of(ids[found] // self.stride, distances[found], everywhere and not found.all())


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

    def nearest(self, connection: sa.Connection, method: Method, queries: Array, count: int, wanted: Filter) -> Nearest:
        faiss.omp_set_num_threads(1)  # for this thread: requests share the cores among themselves
        return self._of(connection, method).nearest(connection, queries, count, wanted)

    def vectors_changed(self, connection: sa.Connection, sample_ids: Sequence[int], methods: Sequence[Method]) -> None:
        self.samples_changed(connection, sample_ids)  # the next search reads their vectors from the table

    def samples_changed(self, connection: sa.Connection, sample_ids: Sequence[int]) -> None:
        if rows := [{"sample_id": sample_id, "token": secrets.randbits(62)} for sample_id in sample_ids]:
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
