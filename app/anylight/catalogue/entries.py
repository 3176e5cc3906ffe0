"""A sample's vectors, and the notes kept beside each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anylight.arrays import Array
from anylight.methods.contract import Description, Look
from anylight.methods.views import Plan

# A note is the view's plan, the tilt of a query that matches, and the colour signature.
PLAN, TILT, COLOUR = slice(0, len(Plan._fields)), len(Plan._fields), slice(len(Plan._fields) + 1, None)
NOTE = len(Plan._fields) + 4


class Entry(NamedTuple):
    vectors: Array
    notes: Array

    @classmethod
    def of(cls, described: Sequence[tuple[Plan, Description]]) -> "Entry":
        # Views of much the same area share the photograph's colour: each chance to differ would favour impostors.
        photo, whole = described[0]
        notes = [
            [*plan, tilt, *(whole if plan.width * plan.height > photo.width * photo.height / 4 else found).colour]
            for plan, found in described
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

    def plan(self, row: int) -> Plan:
        return Plan(*self.notes[row, PLAN].tolist())

    def first_look(self) -> Look:
        """The first view in the table, which is a sample's photograph, as a query."""
        own = self.where((self.samples == self.samples[0]) & (self.notes[:, :7] == self.notes[0, :7]).all(axis=1))
        return Look(
            own.plan(0).box, own.plan(0).scale, Description(own.vectors, own.notes[:, TILT], own.notes[0, COLOUR])
        )
