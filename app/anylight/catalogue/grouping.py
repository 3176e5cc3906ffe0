"""Propose which classes show one material, for a pile of unlabelled pictures."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import sqlalchemy as sa

from anylight.catalogue.core import Core, calibration
from anylight.catalogue.results import Group
from anylight.store import records
from anylight.store.tables import classes, samples

NEIGHBOURS = 256  # vectors asked of the index for each sample
ALIKE = 0.5  # a distance over the distance to the background, under which two pictures count as one material
Links = dict[int, dict[int, float]]


def clusters(links: Links, limit: float, unlinked: float) -> list[list[int]]:
    """Average linkage on a sparse graph. A pair with no link counts as `unlinked` apart."""
    members = {node: [node] for node in links}
    # Each link is kept as how much nearer than `unlinked` its pairs are in total, which adds up on merging.
    gains = {a: {b: unlinked - gap for b, gap in near.items() if gap < unlinked} for a, near in links.items()}

    def apart(a: int, b: int) -> float:
        return unlinked - gains[a][b] / (len(members[a]) * len(members[b]))

    heap = [(apart(a, b), a, b) for a in gains for b in gains[a] if a < b]
    heapq.heapify(heap)
    while heap and heap[0][0] < limit:
        gap, a, b = heapq.heappop(heap)
        if a not in members or b not in members or gap != apart(a, b):
            continue
        members[a] += members.pop(b)
        del gains[a][b]
        for other, gain in gains.pop(b).items():
            if other != a:
                del gains[other][b]
                gains[a][other] = gains[other][a] = gains[a].get(other, 0) + gain
        for other in gains[a]:
            heapq.heappush(heap, (apart(a, other), a, other))
    return sorted((sorted(group) for group in members.values() if len(group) > 1), key=lambda g: (-len(g), g))


class Grouping(Core):
    def _neighbours(self, connection: sa.Connection, sample_id: int) -> Iterator[tuple[int, int, float]]:
        """Its class, each class near it, and the log of their distance over its distance to the background."""
        own, fit = self._entries(connection, [sample_id], self.invariant), calibration(self.invariant.name)
        if not len(own.samples):
            return
        look = own.first_look()
        nearest = self.index.nearest(connection, self.invariant, look.description.vectors, NEIGHBOURS, ())
        entries = self._entries(connection, [sample_id, *nearest.samples], self.invariant)
        if len(entries.samples):
            rows, distances, _ = fit.nearest(look, entries, colour=True)
            gaps = np.log(distances / fit.background(look, colour=True)[:4].mean() + 0.1)
            yield from (
                (int(own.classes[0]), int(other), float(gap))
                for other, gap in zip(entries.classes[rows], gaps, strict=True)
            )

    def groups(self) -> list[Group]:
        """Proposals, largest first, from one index search for each sample. Nothing is changed: see `merge`."""
        links: Links = defaultdict(dict)
        with self.capacity.admit(0), self.database.read() as connection:
            for sample_id in connection.scalars(sa.select(samples.c.id)).all():
                for a, b, gap in self._neighbours(connection, sample_id):
                    if a != b:
                        links[a][b] = links[b][a] = min(gap, links[a].get(b, math.inf))
            found = clusters(links, math.log(ALIKE), math.log(ALIKE) + 0.5)
            rows = (
                connection.execute(records.CLASSES.where(classes.c.id.in_(group)).order_by(classes.c.id))
                for group in found
            )
            return [Group(classes=[self._material(row) for row in each]) for each in rows]
