"""Edit, merge and delete classes and samples. Each function runs inside its caller's transaction."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from anylight.catalogue.adding import Target
from anylight.errors import ConflictError, InvalidInputError
from anylight.methods.contract import Method
from anylight.store import details, records
from anylight.store.index import Index

_SAVED = ("id", "label", "key", "tags", "metadata", "cover_id", "synced", "discontinued", "refreshed")


def refresh(connection: sa.Connection, index: Index, class_ids: Sequence[int]) -> None:
    index.samples_changed(connection, details.refresh(connection, class_ids))


def _check_names(connection: sa.Connection, class_id: int, label: str, key: str | None) -> None:
    """Keys are unique, and so are the labels of classes without one."""
    if key and (owner := records.with_key(connection, key)) and owner.id != class_id:
        raise ConflictError(f"The key {key!r} belongs to the class {owner.label!r}. Choose another.")
    if not key and any(row.id != class_id and not row.key for row in records.with_label(connection, label)):
        raise ConflictError(f"There is a class named {label!r} already. Choose another name, or merge the two.")


def edit_class(
    connection: sa.Connection, index: Index, methods: Sequence[Method], class_id: int, **values: Any
) -> None:
    """Set columns of a class, which the caller has checked one by one."""
    old = records.material(connection, class_id)
    _check_names(connection, old.id, values.get("label", old.label), key := values.get("key", old.key))
    if "cover_id" in values and records.sample(connection, values["cover_id"]).class_id != old.id:
        raise InvalidInputError(
            f"Sample {values['cover_id']} is in another class. Choose one of this class as its cover."
        )
    if old.synced and not key:  # its pictures are then the user's own, wherever they are merged later
        values["synced"] = False
        records.update_samples(connection, records.sample_ids(connection, old.id), origin=None)
    records.update_class(connection, old.id, **values)
    refresh(connection, index, [old.id])
    if values.get("discontinued", old.discontinued) != old.discontinued:
        index.vectors_changed(connection, records.sample_ids(connection, old.id), methods)


def move(connection: sa.Connection, sample_id: int, target: Target) -> int:
    """Put a sample into a class, made if need be, and give that class's id."""
    class_id = target.find(connection) or records.insert_class(connection, label=target.label)
    if class_id != records.sample(connection, sample_id).class_id:
        records.update_samples(connection, [sample_id], class_id=class_id, origin=None)
    return class_id


def merge(
    connection: sa.Connection, index: Index, class_id: int, others: Sequence[int], label: str | None = None
) -> None:
    """Move other classes' samples into one, which takes on the key, tags and metadata that it lacks."""
    rows = [records.material(connection, number) for number in dict.fromkeys([class_id, *others])]
    if len(keyed := [row for row in rows if row.key]) > 1:
        raise ConflictError(
            f"{keyed[0].key} and {keyed[1].key} are different products. To merge them, first remove one's key."
        )
    if len({row.discontinued for row in rows}) > 1:
        raise ConflictError("Only some of these classes are discontinued. Bring them back before merging.")
    kept = rows[0]
    before: list[dict[str, Any]] = [
        {name: getattr(row, name) for name in _SAVED} | {"samples": records.sample_ids(connection, row.id)}
        for row in rows
    ]
    for saved in before[1:]:
        records.update_samples(connection, saved["samples"], class_id=kept.id)
        records.delete_class(connection, saved["id"])
    main = keyed[0] if keyed else kept
    after = {
        "label": label or kept.label,
        "key": main.key,
        "synced": main.synced,
        "cover_id": main.cover_id,
        "tags": sorted({tag for row in rows for tag in row.tags}),
        "metadata": {name: value for row in (*reversed(rows), main) for name, value in row.metadata.items()},
    }
    _check_names(connection, kept.id, after["label"], main.key)
    records.update_class(connection, kept.id, **after)
    if len(rows) > 1:
        records.push_merge(connection, kept.id, [before[0] | {"after": after}, *before[1:]])
    refresh(connection, index, [kept.id])


def unmerge(connection: sa.Connection, index: Index, class_id: int) -> list[int]:
    """Undo the latest merge into a class, and give the ids of the classes concerned. Later edits are kept."""
    now = records.material(connection, class_id)
    if not (before := records.pop_merge(connection, now.id)):
        raise ConflictError(f"Nothing was merged into {now.label!r}, so there is nothing to undo.")
    restored = {name: before[0][name] for name, value in before[0]["after"].items() if getattr(now, name) == value}
    members = set(records.sample_ids(connection, now.id))
    _check_names(connection, now.id, restored.get("label", now.label), restored.get("key", now.key))
    records.update_class(connection, now.id, **restored)
    for saved in before[1:]:
        if own := sorted(members.intersection(saved["samples"])):
            _check_names(connection, saved["id"], saved["label"], saved["key"])
            records.insert_class(
                connection, **{name: saved[name] for name in _SAVED} | {"discontinued": now.discontinued}
            )
            records.update_samples(connection, own, class_id=saved["id"])
    refresh(connection, index, ids := [saved["id"] for saved in before])
    return ids


def _hand_on_cover(connection: sa.Connection, class_id: int, leaving: Sequence[int]) -> None:
    """A sample with the very tags and metadata of the departing cover is its replacement, not a customer's photo."""
    if (cover_id := records.material(connection, class_id).cover_id) in leaving:
        rows = records.samples_by_id(connection, records.sample_ids(connection, class_id))
        own = {number: (records.own_tags(row), row.metadata) for number, row in rows.items()}
        heirs = [number for number in own.keys() - set(leaving) if own[number] == own[cover_id]]
        if heirs and any(own[cover_id]):
            records.update_class(connection, class_id, cover_id=min(heirs))


def delete_samples(connection: sa.Connection, index: Index, class_id: int, sample_ids: Sequence[int]) -> None:
    """The class goes too if none is left."""
    _hand_on_cover(connection, class_id, sample_ids)
    records.delete_samples(connection, sample_ids)
    index.samples_changed(connection, sample_ids)
    refresh(connection, index, [class_id])
