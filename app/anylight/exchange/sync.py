"""Make a catalogue mirror a sheet of products."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from anylight.catalogue import inputs
from anylight.catalogue.catalogue import Catalogue
from anylight.errors import ConflictError, InvalidInputError, NotFoundError, about
from anylight.exchange import manifests, products
from anylight.exchange.manifests import Shots
from anylight.exchange.products import Action, Change, Product
from anylight.exchange.sheets import Row
from anylight.progress import in_threads
from anylight.settings import Settings
from anylight.store import products as stored_products

REMEDY = "Nothing was changed. Is the sheet whole, and is this its key column? If so, pass --clear-out."


@dataclass
class Report:
    """What a sync did, or in a dry run would do."""

    changes: list[Change] = field(default_factory=list)  # one for each product in the sheet or leaving it
    errors: list[str] = field(default_factory=list)  # of rows that belong to no product
    notes: list[str] = field(default_factory=list)

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(change.action for change in self.changes)
        return {action: found[action] for action in get_args(Action)}

    @property
    def failures(self) -> list[str]:
        return [*self.errors, *(f"{change.key}: {error}" for change in self.changes for error in change.errors)]


def most_removals(live: int) -> int:
    """How many of this many products one sheet may drop unasked: a fifth, or in a small shop up to half."""
    return max(live // 5, min(live // 2, 10))


def _by_key(rows: Sequence[Row], settings: Settings, report: Report) -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = {}
    for row in rows:
        try:
            if key := inputs.key(manifests.key(row), settings):
                found.setdefault(key, []).append(row)
            elif "file" in row.cells:
                raise InvalidInputError("The row has a picture but no key. Repeat the key on each row of a product.")
            else:
                report.notes.append(f"{row.where} has neither key nor picture, and was passed over.")
        except InvalidInputError as error:
            report.errors.append(f"{row.where}: {error}")
    return found


def _product(key: str, rows: Sequence[Row], settings: Settings) -> tuple[Product, list[str]]:
    """What some rows say, and why any of their pictures is left out."""
    for clash in manifests.clashes(rows):
        raise InvalidInputError(clash)
    with about(rows[0].where):
        label = inputs.label(next((row.cells["label"] for row in rows if "label" in row.cells), key), settings)
        tags = inputs.tags([row.cells.get("tags", "") for row in rows], settings)
        metadata = inputs.metadata(manifests.metadata(rows), settings)
    pictures, errors = list[Shots](), []
    for group in manifests.by_sample([row for row in rows if "file" in row.cells] or rows[:1]):
        try:
            pictures += manifests.shots(group)
        except InvalidInputError as error:
            errors.append(f"{group[0].where}: {error}")
    return Product(key, label, tags, metadata, pictures, not errors), errors


def sync(
    catalogue: Catalogue,
    sheet: str | os.PathLike[str],
    key: str = "key",
    *,
    file_column: str | None = None,
    label_column: str | None = None,
    dry_run: bool = False,
    clear_out: bool = False,
) -> Report:
    """Add, change, discontinue and bring back products until the synced ones are those of a CSV or .xlsx sheet.

    `key` is the heading of the column that identifies a product. A sheet that is cut off, or that would discontinue
    more than `most_removals`, raises `InvalidInputError` before anything changes, unless `clear_out` is set.
    """
    path, settings = Path(sheet), catalogue.settings
    read, notes = manifests.read(path, key or "key", file_column, label_column)
    rows = _by_key(read.rows, settings, report := Report(notes=notes))
    with catalogue.database.read() as connection:
        stored = stored_products.read(connection)
    live = [name for name, product in stored.items() if product.synced and not product.discontinued]
    leaving = [name for name in live if name not in rows]
    if read.cut_off and not clear_out:
        raise InvalidInputError(f"{path.name} ends in the middle of a row. {REMEDY}")
    if len(leaving) > most_removals(len(live)) and not clear_out:
        raise InvalidInputError(
            f"{path.name} would discontinue {len(leaving)} of {len(live)} products, such as {leaving[0]!r}. {REMEDY}"
        )

    def one(name: str) -> Change:
        try:
            product, errors = _product(name, rows[name], settings)
            change = products.apply(catalogue, product, stored.get(name), dry_run)
        except (InvalidInputError, ConflictError) as error:
            return Change(name, "skipped", errors=[str(error)])
        change.errors[:0] = errors
        return change

    report.changes += in_threads(one, list(rows), settings.threads, "syncing")
    for name in leaving:  # last, so that a product whose key changed is never missing
        with suppress(NotFoundError, ConflictError):  # someone deleted it or took it over meanwhile
            if not dry_run:
                products.discontinue(catalogue, name)
            report.changes.append(Change(name, "discontinued"))
    fields = (manifests.metadata(each) for each in rows.values() if len(each) > 1)
    if lists := {name for each in fields for name, value in each.items() if isinstance(value, list)}:
        report.notes.append(f"Rows of one key differ in {', '.join(sorted(lists))}: each keeps a list of the values.")
    if not dry_run and sum(change.pictures_added for change in report.changes) >= 100:
        catalogue.index.optimise(catalogue.invariant)  # so that the next process starts from a saved index
    return report
