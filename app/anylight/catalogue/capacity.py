"""The one owner of a process's cores and memory."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from anylight.errors import TooLargeError, UnavailableError
from anylight.settings import Settings
from anylight.timing import stage

SMALL = 48 << 20  # bytes: searches that need less have a lane of their own
LONGEST_QUEUE = 48
T = TypeVar("T")
U = TypeVar("U")


@dataclass(eq=False)
class _Ticket:
    search: bool


class Capacity:
    """Two lanes, each as wide as the cores: one for small searches, and one where large searches go first."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._changed = settings, threading.Condition()
        self._free = settings.memory_mb << 20
        self._running = {"quick": 0, "heavy": 0, "spread": 0}
        self._queues: dict[str, deque[_Ticket]] = {"quick": deque(), "heavy": deque()}
        self._pool = ThreadPoolExecutor(settings.threads, "views")

    def alone(self) -> bool:
        return sum(self._running.values()) + sum(map(len, self._queues.values())) <= 1

    @contextmanager
    def admit(self, memory: int, search: bool = False) -> Iterator[None]:
        if memory > self._settings.memory_mb << 20:
            raise TooLargeError(
                f"Working on this needs {memory >> 20} MB, over the limit of {self._settings.memory_mb}. "
                "Shrink it or save it as a baseline JPEG, or raise ANYLIGHT_MEMORY_MB."
            )
        lane, memory = ("quick", 0) if search and memory < SMALL else ("heavy", memory)
        queue, ticket = self._queues[lane], _Ticket(search)

        def ready() -> bool:
            return queue[0] is ticket and self._running[lane] < self._settings.threads and memory <= self._free

        with stage("queue"), self._changed:
            queue.insert(sum(waiting.search for waiting in queue) if search else len(queue), ticket)
            try:
                full = len(queue) > max(LONGEST_QUEUE, self._settings.threads)
                if full or not self._changed.wait_for(ready, self._settings.max_wait_s):
                    raise UnavailableError("The service is busy. Try again in a few seconds.")
            finally:
                queue.remove(ticket)
                self._changed.notify_all()
            self._running[lane] += 1
            self._free -= memory
        try:
            yield
        finally:
            self._release(lane, memory)

    def _release(self, lane: str, memory: int = 0) -> None:
        with self._changed:
            self._running[lane] -= 1
            self._free += memory
            self._changed.notify_all()

    def map(self, work: Callable[[T], U], items: Sequence[T]) -> list[U]:
        """On all the cores, if no other job wants them."""
        if not self.alone():
            return [work(item) for item in items]
        with self._changed:
            self._running["spread"] += 1
        try:
            return list(self._pool.map(work, items))
        finally:
            self._release("spread")

    def close(self) -> None:
        self._pool.shutdown()
