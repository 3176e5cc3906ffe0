"""Classes as products, filters on metadata, merges that can be undone, and rigs.

The catalogue fills in covers and facets when it next opens, for every class that is not `refreshed`.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "v0002"
down_revision = "v0001"

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def _required(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _partial(name: str, table: str, column: str, condition: str, unique: bool = False) -> None:
    where = sa.text(condition)
    op.create_index(name, table, [column], unique=unique, sqlite_where=where, postgresql_where=where)


def _let_labels_repeat() -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.drop_constraint("classes_label_key", "classes")
        return
    # SQLite cannot drop a constraint, so the table is made again, with its counter of ids.
    columns = [sa.Column("id", ID, primary_key=True), _required("label", sa.Text), _required("folded", sa.Text)]
    op.create_table("new_classes", *columns, sqlite_autoincrement=True)
    op.execute("INSERT INTO new_classes SELECT id, label, folded FROM classes")
    op.execute("DELETE FROM sqlite_sequence WHERE name = 'new_classes'")
    op.execute("UPDATE sqlite_sequence SET name = 'new_classes' WHERE name = 'classes'")
    op.drop_table("classes")
    op.rename_table("new_classes", "classes")


def upgrade() -> None:
    _let_labels_repeat()
    for column in (
        sa.Column("key", sa.Text),
        _required("tags", sa.JSON, server_default="[]"),
        _required("metadata", sa.JSON, server_default="{}"),
        sa.Column("cover_id", ID),
        *(_required(name, sa.Boolean, server_default=sa.false()) for name in ("synced", "discontinued", "refreshed")),
    ):
        op.add_column("classes", column)
    op.create_index("ix_classes_label", "classes", ["label"])
    op.create_index("ix_classes_key", "classes", ["key"], unique=True)
    _partial("ix_classes_label_without_key", "classes", "label", '"key" IS NULL', unique=True)
    _partial("ix_classes_discontinued", "classes", "id", "discontinued")
    _partial("ix_classes_not_refreshed", "classes", "id", "NOT refreshed")
    op.add_column("samples", sa.Column("origin", sa.Text))

    op.create_table(
        "facets",
        sa.Column("sample_id", ID, sa.ForeignKey("samples.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("text", sa.Text, primary_key=True),
        sa.Column("number", sa.Double),
        sa.Column("other_number", sa.Double),
        _required("borrowed", sa.Boolean, server_default=sa.false()),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_facets_text", "facets", ["name", "text", "sample_id"])
    op.create_index("ix_facets_number", "facets", ["name", "number", "sample_id"])
    _partial("ix_facets_ambiguous", "facets", "name", "other_number IS NOT NULL")
    op.create_table(
        "merges",
        sa.Column("id", ID, primary_key=True),
        _required("class_id", ID, index=True),
        _required("before", sa.JSON),
        sqlite_autoincrement=True,
    )
    op.create_table("rigs", sa.Column("name", sa.Text, primary_key=True), _required("settings", sa.JSON))
    op.create_table(
        "cards",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        _required("data", sa.LargeBinary),
    )
