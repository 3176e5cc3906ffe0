"""A sample's vectors, and the notes kept beside each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anylight.arrays import Array
from anylight.methods.contract import Description, QueryRegion
from anylight.methods.views import ViewSpec

# A note is the view's spec, the tilt of a query that matches, and the colour signature.
PLAN, TILT, COLOUR = slice(0, len(ViewSpec._fields)), len(ViewSpec._fields), slice(len(ViewSpec._fields) + 1, None)
NOTE = len(ViewSpec._fields) + 4


class Entry(NamedTuple):
    vectors: Array
    notes: Array

    @classmethod
    def of(cls, described: Sequence[tuple[ViewSpec, Description]]) -> "Entry":
        # Views of much the same area share the photograph's colour: each chance to differ would favour impostors.
        photo, whole = described[0]
        notes = [
            [*spec, tilt, *(whole if spec.width * spec.height > photo.width * photo.height / 4 else found).colour]
            for spec, found in described
            for tilt in found.tilts
        ]
        return cls(np.concatenate([found.vectors for _, found in described]), np.array(notes, np.float32))


class Entries(NamedTuple):
    """Many samples' entries as one table, a row a vector."""

    vectors: Array
    notes: Array
    samples: Array
    classes: Array
    siblings: Array  # how many vectors the row's sample has

    @classmethod
    def of(
        cls, vectors: Array, notes: Array, samples: Sequence[int], classes: Sequence[int], counts: Sequence[int]
    ) -> "Entries":
        columns = (np.repeat(np.array(column, np.int64), counts) for column in (samples, classes, counts))
        return cls(vectors, notes, *columns)

    def where(self, rows: Array) -> "Entries":
        return Entries(*(column[rows] for column in self))

    def first_row(self, sample_id: int) -> int:
        """That of the sample's photograph; its other views follow."""
        return int(np.argmax(self.samples == sample_id))

    def spec(self, row: int) -> ViewSpec:
        return ViewSpec(*self.notes[row, PLAN].tolist())

    def first_look(self) -> QueryRegion:
        """The first view in the table, which is a sample's photograph, as a query."""
        own = self.where((self.samples == self.samples[0]) & (self.notes[:, :7] == self.notes[0, :7]).all(axis=1))
        return QueryRegion(
            own.spec(0).box, own.spec(0).scale, Description(own.vectors, own.notes[:, TILT], own.notes[0, COLOUR])
        )
