"""Classes, samples, their files and their vectors."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "v0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def _required(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in types.items()]


def _owner(column: str, table: str) -> sa.Column[int]:
    return sa.Column(column, ID, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False)


def _numbered(name: str, *parts: sa.schema.SchemaItem) -> None:
    op.create_table(name, sa.Column("id", ID, primary_key=True), *parts, sqlite_autoincrement=True)


def _of_sample(name: str, key: list[str], /, **types: object) -> None:
    primary = sa.PrimaryKeyConstraint("sample_id", *key)
    op.create_table(name, _owner("sample_id", "samples"), *_required(**types), primary)


def upgrade() -> None:
    _numbered("classes", *_required(label=sa.Text, folded=sa.Text), sa.UniqueConstraint("label"))
    _numbered(
        "samples",
        _owner("class_id", "classes"),
        *_required(kind=sa.Text, digest=sa.Text, folded=sa.Text, created_at=sa.DateTime),
        *_required(capture=sa.JSON, metadata=sa.JSON),
    )
    _numbered("changes", *_required(sample_id=ID, token=sa.BigInteger))
    _of_sample("tags", ["tag"], tag=sa.Text)
    _of_sample("chunks", ["name", "position"], name=sa.Text, position=sa.Integer, data=sa.LargeBinary)
    _of_sample("vectors", ["method"], method=sa.Text, version=sa.Text, vectors=sa.LargeBinary, notes=sa.LargeBinary)
    op.create_index("ix_samples_class_id", "samples", ["class_id"])
    op.create_index("ix_samples_digest", "samples", ["digest"])
    op.create_index("ix_tags_tag", "tags", ["tag", "sample_id"])
    op.create_index("ix_vectors_version", "vectors", ["method", "version"])
    if op.get_bind().dialect.name == "postgresql":
        op.execute("CREATE EXTENSION IF NOT EXISTS vector")
        op.execute(
            "CREATE TABLE neighbours (sample_id bigint NOT NULL, method text NOT NULL, "
            "version text NOT NULL, embedding halfvec NOT NULL, "
            "FOREIGN KEY (sample_id, method) REFERENCES vectors ON DELETE CASCADE)"
        )
        op.execute("CREATE INDEX ix_neighbours_sample ON neighbours (sample_id, method)")
        for method, size in {"invariant": 256, "reciprocal": 15, "cooccurrence": 16}.items():
            op.execute(
                f"CREATE INDEX ix_neighbours_{method} ON neighbours "
                f"USING hnsw ((embedding::halfvec({size})) halfvec_l2_ops) WHERE method = '{method}'"
            )
