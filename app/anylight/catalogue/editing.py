"""List, edit, merge and delete classes and samples."""

from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from anylight.catalogue import inputs
from anylight.catalogue.core import Core
from anylight.catalogue.results import Material, MaterialPage, Sample, SamplePage
from anylight.errors import ConflictError
from anylight.store import records
from anylight.store.index import tagged
from anylight.store.tables import LARGEST_ID, classes, samples


def _holds(column: sa.Column[str], text: str) -> sa.ColumnElement[bool]:
    return column.contains(inputs.folded(text.strip()), autoescape=True)


class Editing(Core):
    def _page(
        self, query: sa.Select[Any], table: sa.Table, filters: list[Any], limit: int, offset: int
    ) -> tuple[Sequence[records.Row], int]:
        inputs.count(limit, self.settings.max_page, "limit")
        inputs.count(offset, 2**31 - 1, "offset", 0)
        ids = sa.select(table.c.id).where(*filters).order_by(table.c.id.desc()).limit(limit).offset(offset)
        with self.database.read() as connection:
            total = connection.execute(sa.select(sa.func.count()).select_from(table).where(*filters)).scalar_one()
            page = query.where(table.c.id.in_(connection.scalars(ids).all())).order_by(table.c.id.desc())
            return connection.execute(page).all(), total

    def samples(
        self, text: str = "", tags: inputs.Tags = (), class_id: int | None = None, limit: int = 50, offset: int = 0
    ) -> SamplePage:
        """Newest first. `text` is looked for in labels and file names, in any case."""
        filters: list[Any] = []
        if text.strip():
            labelled = sa.select(classes.c.id).where(
                _holds(classes.c.folded, inputs.label(text, self.settings, "text"))
            )
            filters.append(_holds(samples.c.folded, text) | samples.c.class_id.in_(labelled))
        if names := inputs.tags(tags, self.settings):
            filters.append(samples.c.id.in_(tagged(names)))
        if class_id is not None:
            filters.append(samples.c.class_id == min(max(class_id, 0), LARGEST_ID))
        rows, total = self._page(records.SAMPLES, samples, filters, limit, offset)
        return SamplePage(items=[self._sample(row) for row in rows], total=total)

    def materials(self, text: str = "", tags: inputs.Tags = (), limit: int = 50, offset: int = 0) -> MaterialPage:
        """Newest first; with `tags`, those that have a sample with them all."""
        filters: list[Any] = (
            [_holds(classes.c.folded, inputs.label(text, self.settings, "text"))] if text.strip() else []
        )
        if names := inputs.tags(tags, self.settings):
            filters.append(classes.c.id.in_(sa.select(samples.c.class_id).where(samples.c.id.in_(tagged(names)))))
        rows, total = self._page(records.CLASSES, classes, filters, limit, offset)
        return MaterialPage(items=[self._material(row) for row in rows], total=total)

    def edit_sample(
        self,
        sample_id: int,
        *,
        label: str | None = None,
        tags: inputs.Tags | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Sample:
        """Replace what is given. A label moves the sample to that class; a class left empty is deleted."""
        with self.database.write() as connection:
            old_class = records.sample(connection, sample_id).class_id
            update = samples.update().where(samples.c.id == sample_id)
            if label is not None:
                label = inputs.label(label, self.settings)
                connection.execute(
                    update.values(class_id=records.ensure_class(connection, label, inputs.folded(label)))
                )
                records.drop_if_empty(connection, old_class)
            if tags is not None:
                records.set_tags(connection, sample_id, inputs.tags(tags, self.settings))
                self.index.changed(connection, [sample_id])
            if metadata is not None:
                connection.execute(update.values(metadata=inputs.metadata(metadata, self.settings)))
            return self._sample(records.sample(connection, sample_id))

    def rename(self, class_id: int, label: str) -> Material:
        label = inputs.label(label, self.settings)
        with self.database.write() as connection:
            records.material(connection, class_id)
            if records.class_named(connection, label) not in (None, class_id):
                raise ConflictError(f"There is a class named {label!r} already. Choose another name, or merge the two.")
            connection.execute(
                classes.update().where(classes.c.id == class_id).values(label=label, folded=inputs.folded(label))
            )
            return self._material(records.material(connection, class_id))

    def merge(self, class_id: int, others: Sequence[int]) -> Material:
        """Move the other classes' samples into this one."""
        with self.database.write() as connection:
            records.material(connection, class_id)
            for other in set(others) - {class_id}:
                records.material(connection, other)
                connection.execute(samples.update().where(samples.c.class_id == other).values(class_id=class_id))
                records.drop_if_empty(connection, other)
            return self._material(records.material(connection, class_id))

    def delete_sample(self, sample_id: int) -> None:
        """Its class goes too, if this was the last sample."""
        with self.database.write() as connection:
            class_id = records.sample(connection, sample_id).class_id
            connection.execute(samples.delete().where(samples.c.id == sample_id))
            records.drop_if_empty(connection, class_id)
            self.index.changed(connection, [sample_id])

    def delete_class(self, class_id: int) -> None:
        with self.database.write() as connection:
            records.material(connection, class_id)
            self.index.changed(
                connection, connection.scalars(sa.select(samples.c.id).where(samples.c.class_id == class_id)).all()
            )
            connection.execute(classes.delete().where(classes.c.id == class_id))
