"""Propose which classes show one material, for a pile of unlabelled pictures."""

import numpy as np
import sqlalchemy as sa
from scipy import sparse

from anylight.catalogue.core import Core, calibration
from anylight.catalogue.results import Group
from anylight.store import records
from anylight.store.tables import classes, samples

NEIGHBOURS = 320  # vectors asked of the index for each sample
ALIKE = 0.235  # two pictures are linked when their distance is under this share of an unrelated one's


class Grouping(Core):
    def _links(self, connection: sa.Connection, sample_id: int) -> list[tuple[int, int]]:
        """The sample's class, paired with each class that is very near it."""
        own, fit = self._entries(connection, [sample_id], self.invariant), calibration(self.invariant.name)
        if not len(own.samples):
            return []
        look = own.first_look()
        nearest = self.index.nearest(connection, self.invariant, look.description.vectors, NEIGHBOURS, ())
        entries = self._entries(connection, [sample_id, *nearest.samples], self.invariant)
        if not len(entries.samples):
            return []
        rows, distances, _ = fit.nearest(look, entries, colour=True)
        # The nearest rivals may be the material itself, so "unrelated" is read farther down the list.
        background = fit.background(look, colour=True)[:4].mean()
        farther = np.minimum(np.pad(distances, (0, 30), constant_values=np.inf)[15:30], background).mean()
        alike = rows[distances < ALIKE * np.sqrt(background * farther)]
        return [(int(own.classes[0]), other) for other in entries.classes[alike].tolist()]

    def groups(self) -> list[Group]:
        """Proposals, largest first, from one index search for each sample. Nothing is changed: see `merge`.

        Links are strict and chain, since a steep light resembles a middling one, and that a grazing one.
        """
        with self.database.read() as connection:
            ids = connection.scalars(sa.select(samples.c.id)).all()
            links = []
            for sample_id in ids:
                with self.capacity.admit(0):  # one at a time, so that others get their turn
                    links += [(a, b) for a, b in self._links(connection, sample_id) if a != b]
            if not links:
                return []
            linked, pairs = np.unique(links, return_inverse=True)
            graph = sparse.coo_array((np.ones(len(links)), tuple(pairs.reshape(-1, 2).T)), (len(linked),) * 2)
            count, parts = sparse.csgraph.connected_components(graph, directed=False)
            groups = []
            for part in range(count):
                query = records.CLASSES.where(classes.c.id.in_(linked[parts == part].tolist()))
                rows = connection.execute(query.order_by(classes.c.id))
                groups.append(Group(classes=[self._material(row) for row in rows]))
        return sorted(groups, key=lambda group: -len(group.classes))
