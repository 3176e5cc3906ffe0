"""`anylight backup`."""

from argparse import Namespace
from contextlib import closing

from anylight.cli.opening import existing
from anylight.settings import Settings
from anylight.store.database import Database


def backup(options: Namespace, settings: Settings) -> None:
    with closing(Database(existing(settings))) as database:
        print(f"Wrote {database.backup(options.folder)}. To restore it: anylight serve --data {options.folder}")
