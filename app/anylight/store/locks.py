"""A lock for many readers or one writer."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class SharedLock:
    """A waiting writer holds the door, so a stream of readers cannot starve it."""

    def __init__(self) -> None:
        self._door = threading.Lock()
        self._room = threading.Condition()
        self._readers = 0

    @contextmanager
    def shared(self) -> Iterator[None]:
        with self._door, self._room:
            self._readers += 1
        try:
            yield
        finally:
            with self._room:
                self._readers -= 1
                self._room.notify()

    @contextmanager
    def alone(self) -> Iterator[None]:
        with self._door, self._room:
            self._room.wait_for(lambda: not self._readers)
            yield
