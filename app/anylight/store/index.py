"""What the catalogue asks of a vector index."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import sqlalchemy as sa

from anylight.arrays import Array
from anylight.methods.contract import Method
from anylight.store.database import Database
from anylight.store.filters import Filter


class Nearest(NamedTuple):
    samples: Array  # ids, nearest first
    distances: Array  # squared, from a query to each sample's nearest vector
    complete: bool  # no other sample passes the filter
    colours: Array | None = None  # (samples, 8): their photographs' signatures, for a method that has colour

    @classmethod
    def of(cls, samples: Array, distances: Array, complete: bool, colours: Array | None = None) -> "Nearest":
        """From a list of hits, in which a sample may stand many times."""
        order = np.argsort(distances, kind="stable")
        # One plain sort, by sample and then by place, is three times as quick as `np.unique` on the longest lists.
        owners, places = np.divmod(np.sort(samples[order] * len(order) + np.arange(len(order))), max(1, len(order)))
        first = np.ones(len(order), bool)
        first[1:] = owners[1:] != owners[:-1]
        firsts = order[np.sort(places[first])]
        return cls(samples[firsts], distances[firsts], complete, None if colours is None else colours[firsts])


class Index(Protocol):
    few: int  # how many vectors it gives for little more than the cost of one
    many: int  # how many are asked for under a filter, or for a material that seems unknown
    most: int  # and how many it is worth asking for, to be surer of the best

    def nearest(self, connection: sa.Connection, method: Method, queries: Array, count: int, wanted: Filter) -> Nearest:
        """The samples that own the `count` nearest vectors to each query, among those that pass a filter."""

    def vectors_changed(self, connection: sa.Connection, sample_ids: Sequence[int], methods: Sequence[Method]) -> None:
        """This transaction wrote these samples' vectors, or discontinued their class or brought it back."""

    def samples_changed(self, connection: sa.Connection, sample_ids: Sequence[int]) -> None:
        """This transaction changed these samples' facets, or deleted them."""

    def optimise(self, method: Method) -> None:
        """Do now the upkeep that would otherwise happen in the background."""

    def close(self) -> None: ...


def open_index(database: Database) -> Index:
    if database.embedded:
        from anylight.store.faiss_index import FaissIndex

        return FaissIndex(database)
    from anylight.store.pgvector_index import PgvectorIndex  # an optional dependency

    return PgvectorIndex()
