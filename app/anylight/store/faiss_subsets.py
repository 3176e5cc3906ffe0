"""The samples that pass recent filters, in the forms that FAISS can search."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import faiss
import numpy as np
import sqlalchemy as sa

from anylight.arrays import Array
from anylight.methods.contract import Method
from anylight.store import faiss_kinds, vectors
from anylight.store.filters import Filter
from anylight.store.sqlite import last_sample_id
from anylight.store.tables import vectors as vector_table

RARE, FEW = 0.05, 150_000  # the share of samples, and their vectors, up to which a filter gets an index of its own
MOST_KEPT, MOST_BYTES = 64, 256 << 20
MOST_CHANGES = 500  # that are taken in at once; after more, a subset is made again when it is next needed


@dataclass
class Subset:
    """An exact index of their own if they are few, else a bit for each vector."""

    share: float  # of all samples
    index: Any = None
    bitmap: Array | None = None  # (samples, bytes), by sample id
    changes_left: int = 0  # to take in before `share` is too far out

    @property
    def bytes(self) -> int:
        return int(self.index.ntotal * self.index.sa_code_size()) if self.bitmap is None else self.bitmap.nbytes


class Subsets:
    """Of one method. `fill` adds to an index the stored vectors that meet a clause."""

    def __init__(self, method: Method, fill: Callable[[sa.Connection, Any, sa.ColumnElement[bool]], object]) -> None:
        self._method, self._fill, self._lock = method, fill, threading.Lock()
        self._kept: dict[Filter, Subset] = {}

    def get(self, connection: sa.Connection, wanted: Filter, whole: Any) -> Subset:
        """`whole` is the index of all the samples."""
        if subset := self._kept.get(wanted):
            return subset
        # One string instead of a row a sample: ten times as fast for a common tag.
        listed = connection.scalar(sa.select(sa.func.group_concat(wanted.passing().subquery().c[0])))
        ids, last = np.fromstring(listed or "", np.int64, sep=","), last_sample_id(connection)
        subset = Subset(len(ids) / max(last, 1), changes_left=len(ids) // 8 + 16)
        if faiss_kinds.lists_of(whole) and subset.share <= RARE and subset.share * whole.ntotal <= FEW:
            subset.index = faiss_kinds.exact(self._method.size)
            self._fill(connection, subset.index, vector_table.c.sample_id.in_(wanted.passing().correlate(None)))
        else:
            subset.bitmap = np.zeros((last + subset.changes_left + 1, self._method.most_vectors // 8), np.uint8)
            subset.bitmap[ids] = 255
        with self._lock:
            self._kept[wanted] = subset
            while len(self._kept) > MOST_KEPT or sum(each.bytes for each in self._kept.values()) > MOST_BYTES:
                del self._kept[next(iter(self._kept))]
        return subset

    def update(self, connection: sa.Connection, sample_ids: Sequence[int], vector_ids: Array) -> None:
        """Take in changes to these samples, while nothing searches. A failure leaves none stale."""
        before, self._kept = self._kept, {}
        if len(sample_ids) > MOST_CHANGES:
            return
        for wanted, subset in before.items():
            subset.changes_left -= len(sample_ids)
            outgrown = subset.bitmap is not None and max(sample_ids, default=0) >= len(subset.bitmap)
            if outgrown or subset.changes_left < 0:
                continue
            passing = list(vectors.classes_of(connection, sample_ids, wanted))
            if subset.bitmap is None:
                subset.index.remove_ids(faiss.IDSelectorBatch(vector_ids))
                self._fill(connection, subset.index, vector_table.c.sample_id.in_(passing))
            else:
                subset.bitmap[sample_ids], subset.bitmap[passing] = 0, 255
            self._kept[wanted] = subset
