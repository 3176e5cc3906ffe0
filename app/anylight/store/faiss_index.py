"""FAISS indexes that follow the database, whichever process writes to it."""

import logging
import math
import secrets
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import faiss
import numpy as np
import sqlalchemy as sa

from anylight.arrays import Array
from anylight.imaging.signature import NO_COLOUR
from anylight.methods.contract import Method
from anylight.methods.metadata import VIEW_METADATA
from anylight.store import faiss_kinds, snapshots, vectors
from anylight.store.database import Database
from anylight.store.faiss_subsets import Subset, Subsets
from anylight.store.filters import Filter
from anylight.store.index import Nearest
from anylight.store.locks import SharedLock
from anylight.store.prepared import Prepared
from anylight.store.snapshots import Mark, Snapshot
from anylight.store.sqlite import INDEX_FOLDER, last_sample_id
from anylight.store.tables import changes
from anylight.store.tables import vectors as vector_table

EXACT_UP_TO = 30_000  # vectors
EXACT_MEANWHILE = 256_000_000  # numbers in all: the most that are searched exactly while a missing index is built
SAVE_AFTER = 2_000  # changes, which a starting process would have to replay
RETRY_AFTER = 600  # seconds, once upkeep has failed
log = logging.getLogger(__name__)
_LATEST = Prepared(sa.select(changes.c.id, changes.c.token).order_by(changes.c.id.desc()).limit(1))


def lists_for(count: int) -> int:
    """How many inverted lists suit this many vectors; none means exact search."""
    return 0 if count <= EXACT_UP_TO else 1 << int(math.log2(math.sqrt(count)))


def _latest(connection: sa.Connection) -> Mark:
    return Mark(*(_LATEST.rows(connection, {}) or [(0, 0)])[0])


class _MethodIndex:
    """One method's vectors. A vector's id is its sample's id times `stride`, plus its row."""

    def __init__(self, database: Database, connection: sa.Connection, method: Method) -> None:
        self.database, self.method, self.folder = database, method, database.path.with_name(INDEX_FOLDER)
        self.stride = method.most_vectors
        self.lock, self.stopping = SharedLock(), threading.Event()
        self.upkeep = ThreadPoolExecutor(1, "index upkeep")
        self.upkeeping, self.colouring = threading.Lock(), threading.Lock()
        self.subsets = Subsets(method, self._fill)
        self.next_upkeep = 0.0
        self.colours = np.zeros((0, len(NO_COLOUR)), np.float16)  # by sample id

        def happened(mark: Mark) -> bool:
            return bool(connection.scalar(sa.select(changes.c.token).where(changes.c.id == mark.id)) == mark.token)

        if found := snapshots.load(self.folder, method, happened):
            self.index, self.colours, self.mark = found
        elif (count := vectors.count(connection, method)) * method.size <= EXACT_MEANWHILE:
            self.index, self.mark = self._fill(connection, faiss_kinds.exact(method.size))
        else:
            self.index, self.mark = self._build(connection, count)
        self.saved, self.end = self.mark, math.inf  # `end` is above every id in the index

    def _batches(self, connection: sa.Connection, *where: sa.ColumnElement[bool]) -> Iterator[tuple[Array, Array]]:
        """Vectors and their ids. Their samples' colours are kept on the way."""
        for rows in vectors.stream(connection, self.method, *where):
            sample_ids, data, metadata = zip(*rows, strict=True)
            if self.method.colour_size:
                self._keep_colours(np.array(sample_ids), np.frombuffer(b"".join(metadata), VIEW_METADATA)["colour"])
            counts = np.array([len(each) for each in data]) // (2 * self.method.size)
            firsts = np.array(sample_ids) * self.stride - (np.cumsum(counts) - counts)
            yield vectors.unpack(b"".join(data), self.method), np.repeat(firsts, counts) + np.arange(counts.sum())

    def _keep_colours(self, sample_ids: Array, colours: Array) -> None:
        with self.colouring:
            if (last := sample_ids.max()) >= len(self.colours):
                self.colours = np.pad(self.colours, [(0, last + last // 8 + 1 - len(self.colours)), (0, 0)])
            self.colours[sample_ids] = colours

    def _fill(self, connection: sa.Connection, index: Any, *where: sa.ColumnElement[bool]) -> tuple[Any, Mark]:
        mark = _latest(connection)  # first: replaying a change twice is harmless, missing one is not
        for batch, ids in self._batches(connection, *where):
            if self.stopping.is_set():
                break
            faiss_kinds.add(index, batch, ids)
        return index, mark

    def _build(self, connection: sa.Connection, count: int) -> tuple[Any, Mark]:
        """Train inverted lists for about `count` vectors, fill them and save them."""
        lists, rng = lists_for(count), np.random.default_rng(0)
        drawn = [batch[rng.random(len(batch)) < 40 * lists / count] for batch, _ in self._batches(connection)]
        index, mark = self._fill(connection, faiss_kinds.inverted(lists, np.concatenate(drawn)))
        if not self.stopping.is_set():
            snapshots.save(self.folder, self.method, Snapshot(index, self.colours, mark))
        return index, mark

    def catch_up(self, connection: sa.Connection) -> None:
        if _latest(connection) != self.mark:
            with self.lock.alone():
                self._replay(connection)
        due = self._outgrown() or (faiss_kinds.lists_of(self.index) and self.mark.id - self.saved.id > SAVE_AFTER)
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
        ids = np.array(touched, np.int64)[:, None] * self.stride + np.arange(self.stride)
        # Removing reads every id, so it is not done for samples that are new.
        if len(old := ids[ids < self.end]):
            self.index.remove_ids(faiss.IDSelectorBatch(old))
        self._fill(connection, self.index, vector_table.c.sample_id.in_(since))
        self.subsets.update(connection, touched, ids.ravel())
        self.mark, self.end = mark, (last_sample_id(connection) + 1) * self.stride

    def _outgrown(self) -> bool:
        return lists_for(self.index.ntotal) > 2 * faiss_kinds.lists_of(self.index)

    def optimise(self) -> None:
        """Grow from exact search to inverted lists, or to more of them, and save."""
        with self.upkeeping, self.database.read() as connection:
            if self._outgrown():
                index, mark = self._build(connection, self.index.ntotal)
                if self.stopping.is_set():
                    return
                with self.lock.alone():
                    self.index, self.mark, self.saved, self.end = index, mark, mark, math.inf
                    self._replay(connection)
            elif faiss_kinds.lists_of(self.index) and self.saved != self.mark:
                with self.lock.shared():  # changes wait, since a copy would double the memory
                    snapshots.save(self.folder, self.method, Snapshot(self.index, self.colours, self.mark))
                    self.saved = self.mark

    def nearest(self, connection: sa.Connection, queries: Array, count: int, wanted: Filter) -> Nearest:
        self.catch_up(connection)
        with self.lock.shared():
            subset = self.subsets.get(connection, wanted, self.index) if wanted else Subset(1)
            index = subset.index or self.index
            ids, distances, complete = faiss_kinds.search(index, queries, count, subset.bitmap, subset.share)
        nearest = Nearest.of(ids // self.stride, distances, complete)
        return nearest._replace(colours=self.colours[nearest.samples]) if self.method.colour_size else nearest


class FaissIndex:
    """Loads each method's index when it is first asked for."""

    few, many, most = 384, 1536, 24_576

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
