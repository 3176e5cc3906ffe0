"""`anylight group`, `reindex`, `backup` and `move`."""

import json
from argparse import Namespace
from contextlib import closing
from dataclasses import replace

from tqdm import tqdm

from anylight.catalogue.catalogue import Catalogue
from anylight.cli.output import bring_up_to_date, existing, note
from anylight.errors import InvalidInputError
from anylight.settings import Settings
from anylight.store.database import Database
from anylight.store.transfer import copy_catalogue


def group(options: Namespace, settings: Settings) -> None:
    with Catalogue(settings=existing(settings)) as catalogue:
        bring_up_to_date(catalogue)
        groups = catalogue.groups()
        for each in groups:
            print(json.dumps(each.model_dump()) if options.json else " + ".join(m.label for m in each.classes))
            if options.merge:
                catalogue.merge(each.classes[0].id, [material.id for material in each.classes])
    note(
        f"{len(groups)} groups "
        + ("merged." if options.merge else "proposed. Review them on the page, or pass --merge.")
    )


def reindex(options: Namespace, settings: Settings) -> None:
    with Catalogue(settings=existing(settings)) as catalogue:
        print(f"{bring_up_to_date(catalogue, options.all)} samples described again")
        catalogue.index.optimise(catalogue.invariant)


def backup(options: Namespace, settings: Settings) -> None:
    with closing(Database(existing(settings))) as database:
        print(f"Wrote {database.backup(options.folder)}. To restore it: anylight serve --data {options.folder}")


def move(_: Namespace, settings: Settings) -> None:
    if not settings.database_url:
        raise InvalidInputError("Name the PostgreSQL database with --database-url or ANYLIGHT_DATABASE_URL.")
    with (
        closing(Database(existing(replace(settings, database_url="")))) as source,
        Catalogue(settings=settings) as target,
    ):
        count = copy_catalogue(
            source, target.database, target.index, target.methods, lambda ids: tqdm(ids, "moving", disable=None)
        )
    print(f"{count} samples copied. {source.path} is unchanged.")
