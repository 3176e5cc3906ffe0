"""Which catalogue a command opens."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from anylight.errors import NotFoundError
from anylight.settings import Settings
from anylight.store.database import FILE


def exists(settings: Settings) -> bool:
    return bool(settings.database_url) or (settings.data / FILE).exists()


def existing(settings: Settings) -> Settings:
    """For commands that only read: a mistyped folder must not pass for an empty catalogue."""
    if not exists(settings):
        raise NotFoundError(f"There is no catalogue in {settings.data}. Make one with `anylight add`, or give --data.")
    return settings


@contextmanager
def scratch_unless(needed: bool, settings: Settings) -> Iterator[Settings]:
    """For commands that may need no catalogue, and must then leave none behind."""
    with TemporaryDirectory() as folder:
        yield existing(settings) if needed else replace(settings, data=Path(folder), database_url="")
