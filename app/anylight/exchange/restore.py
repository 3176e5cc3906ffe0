"""Add what `export` wrote, just as it was stored."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic import TypeAdapter, ValidationError

from anylight.catalogue import adding, inputs, presenting
from anylight.catalogue.capture import Files
from anylight.catalogue.catalogue import Catalogue
from anylight.catalogue.results import AddedSample, Rig
from anylight.catalogue.sets import set_files
from anylight.errors import InvalidInputError
from anylight.exchange import export, manifests
from anylight.exchange.sheets import Row, read_sheet, unguarded
from anylight.imaging.upload import Upload
from anylight.settings import Settings
from anylight.store import files as stored_files
from anylight.store import records


class Exported(NamedTuple):
    """One sample of an export."""

    rows: Sequence[Row]
    turn: int  # its place in its class: the first lends its details to the others, so they are added in order
    copy: int  # how many before it in its class have the same files and crop, as a merge of duplicates leaves them


def samples(manifest: Path) -> Iterator[Exported]:
    groups: dict[object, list[Row]] = {}
    for row in read_sheet(manifest, export.COLUMNS).rows:
        plain = replace(row, cells={name: unguarded(cell) for name, cell in row.cells.items()})
        groups.setdefault(row.cells.get(export.MARK, row.line), []).append(plain)
    seen: Counter[object] = Counter()
    for rows in groups.values():
        owner = manifests.owner(rows[0])
        try:
            files = owner, rows[0].cells.get("crop"), *sorted(Upload.of(row.file).digest() for row in rows)
        except InvalidInputError:  # adding it names the cause
            files = owner, None
        yield Exported(rows, seen[owner], seen[files])
        seen.update([owner, files])


def add_rigs(catalogue: Catalogue, folder: Path) -> list[str]:
    """Save the export's rigs. Gives a warning for each whose name is taken by another."""
    if not (folder / export.RIGS).exists():
        return [f"There is no {export.RIGS} beside the manifest, so no rigs were saved."]
    try:
        rigs = TypeAdapter(list[Rig]).validate_json(Upload.of(folder / export.RIGS).text(16 << 20))
    except ValidationError as error:
        raise InvalidInputError(f"{export.RIGS} is damaged. Export again.") from error
    present = {rig.name: rig for rig in catalogue.rigs()}
    for rig in rigs:
        if rig.name not in present:
            cards = [folder / export.CARDS / card for card in rig.cards]
            catalogue.save_rig(**rig.model_dump(exclude={"cards"}), cards=cards)
    return [f"The catalogue keeps its own rig {rig.name!r}." for rig in rigs if present.get(rig.name, rig) != rig]


def _yes(row: Row, column: str) -> bool:
    return row.cells.get(column, "no").lower() not in ("no", "false", "0")


def _files(rows: Sequence[Row], settings: Settings) -> Files:
    first, shots = rows[0], manifests.shots(rows)[0]
    uploads = [Upload(f"./{row.cells.get('filename', row.file.name)}", row.file) for row in rows]
    cards = [Upload("blank card", row.path(row.cells["card"])) for row in rows if "card" in row.cells]
    encoding: Any = first.cells.get("encoding", "srgb")
    if shots.is_set:
        files, _ = set_files(uploads, shots.tilts, shots.slants, None, encoding, shots.crop, settings, cards)
    else:
        light = first.number("tilt"), first.number("slant")
        files = Files.of_exemplar(uploads[0], *light, shots.crop, settings, encoding=inputs.encoding(encoding))
    capture = files.capture
    capture.lights_assumed, capture.cards = _yes(first, "lights_assumed"), [card.digest() for card in files.cards]
    capture.rig = inputs.label(first.cells["rig"], settings, "rig's name") if "rig" in first.cells else None
    capture.mm_per_pixel = inputs.mm_per_pixel(first.number("mm_per_pixel"))
    return files


def _class(row: Row, settings: Settings) -> dict[str, Any]:
    key = inputs.key(manifests.key(row), settings)
    return {
        "key": key,
        "label": inputs.label(row.cells.get("label", key or ""), settings),
        "tags": inputs.tags(row.cells.get("class_tags", ""), settings),
        "metadata": inputs.metadata(row.cells.get("class_metadata"), settings),
        "synced": bool(key) and _yes(row, "synced"),
        "discontinued": _yes(row, "discontinued"),
        "refreshed": True,  # or its first sample would become its cover, though that may be a customer's
    }


def _class_id(connection: sa.Connection, key: str | None, label: str) -> int | None:
    """Unlike a target of `add`, a label never leads to a class with a key."""
    rows = [records.with_key(connection, key)] if key else records.with_label(connection, label)
    return next((row.id for row in rows if row and row.key == key), None)


def add_sample(sample: Exported, catalogue: Catalogue) -> AddedSample:
    """A class that is there already keeps its own details."""
    settings, row = catalogue.settings, sample.rows[0]
    files, owner = _files(sample.rows, settings), _class(row, settings)
    tags, digest = inputs.tags(row.cells.get("tags", ""), settings), adding.digest_of(files)
    metadata = inputs.metadata(inputs.metadata(row.cells.get("metadata"), settings) | row.extra, settings)
    columns: dict[str, Any] = {"digest": digest, "metadata": metadata}
    with suppress(KeyError, ValueError):  # a spreadsheet may have respelt it
        columns["created_at"] = datetime.fromisoformat(row.cells["created_at"]).replace(tzinfo=None)
    with catalogue.database.read() as connection:
        class_id = _class_id(connection, owner["key"], owner["label"])
        same = [each for each in records.with_digest(connection, digest) if each.class_id == class_id]
    if len(same) > sample.copy:
        return AddedSample(**dict(presenting.sample(same[sample.copy], settings)), created=False, warnings=[])
    with catalogue.capacity.admit(files.memory()):
        derived = adding.derive(files, list(catalogue.methods.values()), catalogue.capacity, new_lights=False)
    with catalogue.database.write() as connection:
        class_id = _class_id(connection, owner["key"], owner["label"]) or records.insert_class(connection, **owner)
        for card in files.cards:
            stored_files.write_card(connection, card)
        if "origin" in row.cells and records.material(connection, class_id).synced:
            columns["origin"] = inputs.label(row.cells["origin"], Settings(), "origin")
        added = adding.write_sample(connection, catalogue.index, files, derived, tags, class_id=class_id, **columns)
        if _yes(row, "cover"):
            records.update_class(connection, class_id, cover_id=added.id)
    return AddedSample(**dict(presenting.sample(added, settings)), created=True, warnings=[])
