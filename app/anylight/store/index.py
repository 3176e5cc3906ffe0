"""What the catalogue asks of a vector index, and how vectors lie in their table."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import sqlalchemy as sa

from anylight.arrays import Array
from anylight.methods.contract import Method
from anylight.store.tables import tags as tag_table


class Nearest(NamedTuple):
    samples: list[int]  # nearest first
    reach: float  # no other sample is nearer than about this squared distance
    complete: bool  # no other sample passes the filter


class Index(Protocol):
    def nearest(
        self, connection: sa.Connection, method: Method, queries: Array, count: int, tags: Sequence[str]
    ) -> Nearest:
        """The samples that own the `count` nearest vectors to each query, among those with all the tags."""

    def stored(self, connection: sa.Connection, sample_id: int, method: Method, vectors: Array) -> None:
        """A sample's vectors were written in this transaction."""

    def changed(self, connection: sa.Connection, sample_ids: Sequence[int]) -> None:
        """These samples were added, retagged, described again or deleted in this transaction."""

    def optimise(self, method: Method) -> None:
        """Do now the upkeep that would otherwise happen in the background."""

    def close(self) -> None: ...


def by_sample(samples: Array, distances: Array, complete: bool) -> Nearest:
    """From a list of hits to a list of samples."""
    return Nearest(
        list(dict.fromkeys(samples[np.argsort(distances)].tolist())), float(distances.max(initial=0)), complete
    )


def tagged(tags: Sequence[str]) -> sa.Select[int] | sa.CompoundSelect[int]:
    """The ids of the samples that have all of these tags."""
    each = [sa.select(tag_table.c.sample_id).where(tag_table.c.tag == tag) for tag in tags]
    return sa.intersect(*each) if len(each) > 1 else each[0]


def unpack(data: bytes, method: Method) -> Array:
    return np.frombuffer(data, "<f2").reshape(-1, method.size).astype(np.float32)
