"""`anylight reindex` and `move`."""

from argparse import Namespace
from contextlib import closing
from dataclasses import replace

from tqdm import tqdm

from anylight.catalogue.catalogue import Catalogue
from anylight.cli.opening import existing
from anylight.errors import InvalidInputError
from anylight.progress import in_threads
from anylight.settings import Settings
from anylight.store.database import Database
from anylight.store.transfer import copy_catalogue


def bring_up_to_date(catalogue: Catalogue, everything: bool = False) -> int:
    waiting = catalogue.sample_ids() if everything else catalogue.outdated()
    return len(list(in_threads(catalogue.reindex, waiting, catalogue.settings.threads, "recomputing vectors")))


def reindex(options: Namespace, settings: Settings) -> None:
    with Catalogue(settings=existing(settings)) as catalogue:
        print(f"{bring_up_to_date(catalogue, options.all)} samples recomputed")
        catalogue.index.optimise(catalogue.invariant)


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
