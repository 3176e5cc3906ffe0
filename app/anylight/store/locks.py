"""Locks that the standard library lacks."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path


@contextmanager
def file_lock(path: Path, wait: float) -> Iterator[None]:
    """Keep out other processes and threads, or raise `sqlite3.OperationalError` after `wait` seconds.

    An empty database is a lock that works on every system, and that ends with its process.
    """
    with closing(sqlite3.connect(path, timeout=wait, isolation_level=None)) as lock:
        lock.executescript("PRAGMA journal_mode=OFF; BEGIN IMMEDIATE")
        yield


class SharedLock:
    """New readers queue behind a waiting writer, so a stream of readers cannot starve it. It is not reentrant."""

    def __init__(self) -> None:
        self._entry = threading.Lock()
        self._changed = threading.Condition()
        self._readers = 0

    @contextmanager
    def shared(self) -> Iterator[None]:
        """Hold the lock to read, beside other readers."""
        with self._entry, self._changed:
            self._readers += 1
        try:
            yield
        finally:
            with self._changed:
                self._readers -= 1
                self._changed.notify()

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Hold the lock to write, once the readers have left."""
        with self._entry, self._changed:
            self._changed.wait_for(lambda: not self._readers)
            yield
