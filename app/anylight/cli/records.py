"""`anylight list`, `edit`, `delete`, `merge` and `group`."""

import json
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from anylight.catalogue.catalogue import Catalogue
from anylight.catalogue.results import Material, Sample, Tag
from anylight.cli.opening import existing
from anylight.cli.options import angles, camera, chosen, class_id
from anylight.cli.output import note, table
from anylight.cli.upkeep import bring_up_to_date
from anylight.errors import InvalidInputError
from anylight.settings import Settings
from anylight.store.values import folded

Record = Material | Sample | Tag
ONE_PAGE = 2**30  # each further page would count and skip all that came before it
WIDEST = 80  # characters of metadata in a table; --json has it all


def _cells(item: Record) -> dict[str, object]:
    if isinstance(item, Tag):
        return dict(item)
    fields = json.dumps(item.metadata, ensure_ascii=False) if item.metadata else None
    own: dict[str, object] = (
        {"samples": item.sample_count, "cover": item.cover}
        if isinstance(item, Material)
        else {"class": item.class_id, "kind": item.kind, "file": item.images[0].filename}
    )
    shown = fields[: WIDEST - 1] + "…" if fields and len(fields) > WIDEST else fields
    return {"id": item.id, "key": item.key, "label": item.label, **own, "tags": ",".join(item.tags), "metadata": shown}


def _show(items: Sequence[Record], as_json: bool = False) -> None:
    if as_json:
        print("".join(item.model_dump_json() + "\n" for item in items), end="")
    elif rows := [_cells(item) for item in items]:
        print(table([list(rows[0]), *(list(row.values()) for row in rows)]))
    else:
        note("Nothing was found.")


def _refuse(flags: dict[str, Any], why: str) -> None:
    """A flag that is ignored would make a wrong answer look right."""
    for name, value in flags.items():
        if value is not None:
            raise InvalidInputError(f"--{name.replace('_', '-')} {why}.")


def listing(options: Namespace, settings: Settings) -> None:
    filters = chosen(options, "text", "tags", "where")
    unused = {"classes": [], "samples": ["discontinued"], "tags": [*filters, "discontinued", "key"]}[options.kind]
    _refuse({name: getattr(options, name) or None for name in unused}, f"does not apply to a list of {options.kind}")
    with Catalogue(settings=replace(existing(settings), max_page=ONE_PAGE)) as catalogue:
        if options.kind == "samples":
            page = catalogue.samples(class_id=class_id(options, catalogue), limit=ONE_PAGE, **filters)
            return _show(page.items, options.json)
        _refuse({"class": options.class_id}, "goes with `anylight list samples`")
        if options.kind == "tags":
            return _show(catalogue.tags(), options.json)
        classes = catalogue.materials(limit=ONE_PAGE, **filters, **chosen(options, "key", "discontinued"))
        return _show(classes.items, options.json)


def _field(text: str) -> tuple[str, Any]:
    """From `price=12.5`. The value is text unless JSON would write it just so: `00123` and `1.10` stay as typed."""
    name, sign, value = (part.strip() for part in text.partition("="))
    if not (name and sign):
        raise InvalidInputError(f"--set takes a field and its value, as in price=12.5, not {text[:60]!r}.")
    with suppress(ValueError, RecursionError):
        if json.dumps(parsed := json.loads(value), allow_nan=False) == value and isinstance(parsed, int | float):
            return name, parsed
    return name, value


def _details(options: Namespace, old: Material | Sample) -> dict[str, Any]:
    """Filters take `price` and `Price` for one field, so setting one must not leave the other."""
    spelt = {folded(name): name for name in old.metadata} if options.metadata is None else {}
    changes = dict(map(_field, options.set)) | dict.fromkeys(options.unset)
    fields = {name if name in old.metadata else spelt.get(folded(name), name): new for name, new in changes.items()}
    return chosen(options, "label", "tags", "metadata") | {"update_metadata": fields or None}


def _caveats(catalogue: Catalogue, edited: Material, changes: Iterable[str]) -> Iterator[str]:
    if edited.synced:
        yield "This class is synced, so the next sync makes it what the sheet says."
    for sample in catalogue.samples(class_id=edited.id, limit=catalogue.settings.max_page).items:
        for name in sample.metadata.keys() & changes:
            yield f"Sample {sample.id} has its own {name}, which counts first. To remove it: --sample and --unset."


def edit(options: Namespace, settings: Settings) -> None:
    of_class = chosen(options, "new_key", "cover", "discontinued")
    of_sample = {name: values or None for name, values in angles(options).items()} | camera(options)
    with Catalogue(settings=existing(settings)) as catalogue:
        if (number := class_id(options, catalogue)) is None:
            _refuse(of_class, "applies to a class. Name one with --class or --key")
            details = _details(options, catalogue.sample(options.sample))
            edited: Record = catalogue.edit_sample(options.sample, class_id=options.to_class, **details, **of_sample)
        else:
            _refuse(of_sample | chosen(options, "to_class"), "applies to a sample. Name one with --sample")
            details = _details(options, catalogue.material(number))
            edited = catalogue.edit_class(number, key=of_class.pop("new_key"), **details, **of_class)
            for text in _caveats(catalogue, edited, details["update_metadata"] or ()):
                note(f"note: {text}")
    _show([edited], options.json)


def delete(options: Namespace, settings: Settings) -> None:
    with Catalogue(settings=existing(settings)) as catalogue:
        sample = catalogue.sample(options.sample) if (number := class_id(options, catalogue)) is None else None
        owner = catalogue.material(sample.class_id if sample else number or 0)
        what = f"class {owner.id} ({owner.label}) and its {owner.sample_count} sample{'s' * (owner.sample_count > 1)}"
        if sample and owner.sample_count > 1:
            what = f"sample {sample.id} ({sample.images[0].filename}) of {owner.label}"
        if not options.yes:
            raise InvalidInputError(f"This would delete {what} for good. Nothing was deleted: pass --yes.")
        if sample:
            catalogue.delete_sample(sample.id)
        else:
            catalogue.delete_class(owner.id)
    print(f"Deleted {what}.")


def merge(options: Namespace, settings: Settings) -> None:
    first, *others = options.classes
    if not options.undo and not set(others) - {first}:
        raise InvalidInputError("Name two or more classes: the one that stays, and then those that join it.")
    with Catalogue(settings=existing(settings)) as catalogue:
        if options.undo:
            _show([material for number in options.classes for material in catalogue.unmerge(number)])
        else:
            _show([catalogue.merge(first, others, options.label)])
            note(f"To undo it: anylight merge --undo {first}")


def group(options: Namespace, settings: Settings) -> None:
    with Catalogue(settings=existing(settings)) as catalogue:
        bring_up_to_date(catalogue)
        groups = catalogue.groups(options.strictness, options.duplicates)
        for each in groups:
            print(each.model_dump_json() if options.json else " + ".join(m.label for m in each.classes))
            if options.merge:
                catalogue.merge(each.classes[0].id, [material.id for material in each.classes])
    if options.merge and groups:
        kept = " ".join(str(each.classes[0].id) for each in groups)
        note(f"{len(groups)} groups merged. To undo it: anylight merge --undo {kept}")
    else:
        note(f"{len(groups)} groups proposed." + " Review them on the page, or pass --merge." * bool(groups))
