"""A lock for many readers or one writer."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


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
