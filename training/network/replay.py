"""A memory of recent renders. They are dear, so each is used several times, in batches of look-alikes."""

import torch
from torch import Tensor

from network.model import VECTOR
from network.photographs import Pairs

CLUSTER = 8  # materials: one at random, and the seven most like it


class Replay:
    """Holds the last `size` materials: their pairs, the teacher's targets, and their latest `vectors`."""

    def __init__(self, size: int) -> None:
        self.size, self.added = size, 0
        self.vectors = torch.zeros(size, VECTOR)
        self._columns: list[Tensor] = []

    def add(self, pairs: Pairs, targets: Tensor) -> Tensor:
        """Store materials over the oldest ones, and return their places."""
        columns = [*pairs, targets]
        self._columns = self._columns or [x.new_zeros(self.size, *x.shape[1:]) for x in columns]
        places = (self.added + torch.arange(len(targets))) % self.size
        for stored, new in zip(self._columns, columns, strict=True):
            stored[places] = new
        self.added += len(targets)
        return places

    def get(self, places: Tensor) -> tuple[Pairs, Tensor]:
        *pairs, targets = (column[places] for column in self._columns)
        return Pairs(*pairs), targets

    def look_alikes(self, count: int) -> Tensor:
        """The places of `count` materials, a multiple of CLUSTER, in clusters that the network finds alike."""
        filled = min(self.added, self.size)
        vectors, pattern = self.vectors[:filled], self._columns[0][:filled]
        anchors = torch.randint(filled, (count // CLUSTER,))
        likeness = vectors[anchors] @ vectors.T + 0.03 * torch.randn(len(anchors), filled)
        likeness = likeness.masked_fill(pattern[anchors, None] == pattern, -torch.inf)
        return torch.cat([anchors, likeness.topk(CLUSTER - 1).indices.flatten()])
