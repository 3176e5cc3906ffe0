"""The tables, as the newest migration leaves them."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
    text,
)

ID = BigInteger().with_variant(Integer, "sqlite")
LARGEST_ID = 2**63 - 1
schema = MetaData()


def _sample_id() -> Column[int]:
    return Column("sample_id", ID, ForeignKey("samples.id", ondelete="CASCADE"), primary_key=True)


def _flag(name: str) -> Column[bool]:
    return Column(name, Boolean, nullable=False, server_default=false())


def _partial(name: str, column: str, condition: str, unique: bool = False) -> Index:
    """It is partial in PostgreSQL too. To say so here would make every command import that dialect."""
    return Index(name, column, unique=unique, sqlite_where=text(condition))


# Ids are never used twice: links and caches may outlive a row.
classes = Table(
    "classes",
    schema,
    Column("id", ID, primary_key=True),
    Column("label", Text, nullable=False, index=True),
    Column("folded", Text, nullable=False),  # label, key and metadata, as text searches see them
    Column("key", Text, unique=True, index=True),
    Column("tags", JSON, nullable=False, server_default="[]"),
    Column("metadata", JSON, nullable=False, server_default="{}"),
    Column("cover_id", ID),  # one of its samples
    _flag("synced"),  # a sync made it, and so may change it
    _flag("discontinued"),
    _flag("refreshed"),  # `folded`, the cover and its samples' `facets` have been worked out
    _partial("ix_classes_label_without_key", "label", '"key" IS NULL', unique=True),
    _partial("ix_classes_discontinued", "id", "discontinued"),
    _partial("ix_classes_not_refreshed", "id", "NOT refreshed"),
    sqlite_autoincrement=True,
)
samples = Table(
    "samples",
    schema,
    Column("id", ID, primary_key=True),
    Column("class_id", ID, ForeignKey("classes.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("kind", Text, nullable=False),
    Column("digest", Text, nullable=False, index=True),
    Column("folded", Text, nullable=False),  # its first file's name and its own metadata, likewise
    Column("created_at", DateTime, nullable=False),  # UTC
    Column("capture", JSON, nullable=False),  # files, lights and crop: how to read the originals
    Column("metadata", JSON, nullable=False),
    Column("origin", Text),  # set by the sync that added it, to tell whether the file has changed since
    sqlite_autoincrement=True,
)
tags = Table(
    "tags", schema, _sample_id(), Column("tag", Text, primary_key=True), Index("ix_tags_tag", "tag", "sample_id")
)
# What filters read: each sample's tags and metadata, inherited ones included, a row for each value.
facets = Table(
    "facets",
    schema,
    _sample_id(),
    Column("name", Text, primary_key=True),  # empty for a tag
    Column("text", Text, primary_key=True),
    Column("number", Double),
    Column("other_number", Double),  # the second reading of a value such as `1.234`
    _flag("borrowed"),  # from the class's first sample: see `records.details`
    Index("ix_facets_text", "name", "text", "sample_id"),
    Index("ix_facets_number", "name", "number", "sample_id"),
    _partial("ix_facets_ambiguous", "name", "other_number IS NOT NULL"),
    sqlite_with_rowid=False,
)
merges = Table(
    "merges",
    schema,
    Column("id", ID, primary_key=True),
    Column("class_id", ID, nullable=False, index=True),  # it may itself be merged away, and come back
    Column("before", JSON, nullable=False),  # the classes' rows, each with its samples' ids
    sqlite_autoincrement=True,
)
rigs = Table(
    "rigs",
    schema,
    Column("name", Text, primary_key=True),
    Column("settings", JSON, nullable=False),
)
# Pictures of a blank card, by their digests. They outlive a rig, since samples that were captured with them do.
cards = Table(
    "cards",
    schema,
    Column("digest", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)
chunks = Table(
    "chunks",
    schema,
    _sample_id(),
    Column("name", Text, primary_key=True),  # `image0`, `image1`…, `thumbnail`, or `relief` for the reference images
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
    Column("notes", LargeBinary, nullable=False),  # `methods.metadata.VIEW_METADATA`, a row a vector
    Index("ix_vectors_version", "method", "version"),
)
# Which samples' vectors or facets changed, in order: how each process's FAISS index keeps up.
changes = Table(
    "changes",
    schema,
    Column("id", ID, primary_key=True),
    Column("sample_id", ID, nullable=False),
    Column("token", BigInteger, nullable=False),  # random, to tell this history from a restored one
    sqlite_autoincrement=True,
)
