"""The tables, as the newest migration leaves them."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    DateTime,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

ID = BigInteger().with_variant(Integer, "sqlite")
LARGEST_ID = 2**63 - 1
schema = MetaData()


def _sample_id() -> Column[int]:
    return Column("sample_id", ID, ForeignKey("samples.id", ondelete="CASCADE"), primary_key=True)


# Ids are never used twice: links and caches may outlive a row.
classes = Table(
    "classes",
    schema,
    Column("id", ID, primary_key=True),
    Column("label", Text, nullable=False, unique=True),
    Column("folded", Text, nullable=False),  # the label as text searches see it
    sqlite_autoincrement=True,
)
samples = Table(
    "samples",
    schema,
    Column("id", ID, primary_key=True),
    Column("class_id", ID, ForeignKey("classes.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("kind", Text, nullable=False),
    Column("digest", Text, nullable=False, index=True),
    Column("folded", Text, nullable=False),  # its first file's name, likewise
    Column("created_at", DateTime, nullable=False),  # UTC
    Column("capture", JSON, nullable=False),  # files, lights and crop: how to read the originals
    Column("metadata", JSON, nullable=False),
    sqlite_autoincrement=True,
)
tags = Table(
    "tags", schema, _sample_id(), Column("tag", Text, primary_key=True), Index("ix_tags_tag", "tag", "sample_id")
)
chunks = Table(
    "chunks",
    schema,
    _sample_id(),
    Column("name", Text, primary_key=True),  # `image0`, `image1`…, `thumbnail` or `relief`
    Column("position", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)
vectors = Table(
    "vectors",
    schema,
    _sample_id(),
    Column("method", Text, primary_key=True),
    Column("version", Text, nullable=False),
    Column("vectors", LargeBinary, nullable=False),  # little-endian float16, a row a vector
    Column("notes", LargeBinary, nullable=False),  # little-endian float32, a row a vector
    Index("ix_vectors_version", "method", "version"),
)
# Which samples' vectors or tags changed, in order: how each process's FAISS index keeps up.
changes = Table(
    "changes",
    schema,
    Column("id", ID, primary_key=True),
    Column("sample_id", ID, nullable=False),
    Column("token", BigInteger, nullable=False),  # random, to tell this history from a restored one
    sqlite_autoincrement=True,
)
