"""Faults that a user can mend. Each message names the cause and the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager


class AnylightError(Exception):
    """The base of every error that anylight raises on purpose."""


class InvalidInputError(AnylightError):
    """A file or a value cannot be used as it is."""


class TooLargeError(InvalidInputError):
    """Input is past a stated limit."""


class StalledError(InvalidInputError):
    """An upload stopped before its end."""


class NotFoundError(AnylightError):
    """There is no such class, sample or picture."""


class ConflictError(AnylightError):
    """The change clashes with what is stored."""


class UnavailableError(AnylightError):
    """The work cannot be done now; the same call may succeed later."""


class DiskFullError(AnylightError):
    """The database has no room to grow."""


class StorageError(AnylightError):
    """The database is damaged or read-only. Trying again does not help."""


class SetupError(AnylightError):
    """The settings or the database keep anylight from starting."""


@contextmanager
def about(name: str) -> Iterator[None]:
    """Say which file an input error is about."""
    try:
        yield
    except InvalidInputError as error:
        raise type(error)(f"{name}: {error}") from error
