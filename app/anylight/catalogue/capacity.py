"""The one owner of a process's cores and memory."""

import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from anylight import waiting
from anylight.errors import TooLargeError, UnavailableError
from anylight.methods.cores import Cores, T, U
from anylight.settings import Settings
from anylight.store.locks import file_lock
from anylight.timing import stage

SMALL = 48 << 20  # bytes: searches that need less have a lane of their own
LONGEST_QUEUE = 48
POLL_S = 0.2  # how often a queued job looks whether its client is still there


@dataclass(eq=False)
class _Job:
    memory: int
    started: threading.Event = field(default_factory=threading.Event)


class _Lane:
    """Runs jobs while it has free places and memory. Searches and other jobs queue apart, and take turns."""

    def __init__(self, places: int, memory: int) -> None:
        self._places, self._free, self._longest = places, memory, max(LONGEST_QUEUE, places)
        self._lock = threading.Lock()
        self._queues: dict[bool, deque[_Job]] = {True: deque(), False: deque()}
        self._searches_next = True
        self.jobs = 0  # running or queued

    def enter(self, memory: int, search: bool, wait: float) -> None:
        """Return when the job may run, within `wait` seconds. The caller must then `leave`."""
        queue = self._queues[search]
        with self._lock:
            if len(queue) >= self._longest:
                raise UnavailableError(waiting.BUSY)
            self.jobs += 1
            if self._places and memory <= self._free and not any(self._queues.values()):
                self._take(memory, search)
                return
            queue.append(job := _Job(memory))
            self._start_next()
        deadline = time.monotonic() + wait
        try:
            while not job.started.wait(min(POLL_S, deadline - time.monotonic())):
                waiting.stop_if_abandoned()
                if time.monotonic() >= deadline:
                    raise UnavailableError(waiting.BUSY)
            waiting.stop_if_abandoned()
        except BaseException:
            with self._lock:
                if not job.started.is_set():
                    queue.remove(job)
                    self.jobs -= 1
                    self._start_next()
                    raise
            self.leave(memory)
            raise

    def leave(self, memory: int) -> None:
        with self._lock:
            self.jobs -= 1
            self._places += 1
            self._free += memory
            self._start_next()

    def _take(self, memory: int, search: bool) -> None:
        self._searches_next = not search
        self._places -= 1
        self._free -= memory

    def _start_next(self) -> None:
        """No job passes the one whose turn it is, or a stream of small ones would starve a large one."""
        while self._places and any(self._queues.values()):
            search = self._searches_next if all(self._queues.values()) else bool(self._queues[True])
            if self._queues[search][0].memory > self._free:
                return
            job = self._queues[search].popleft()
            self._take(job.memory, search)
            job.started.set()


class Capacity(Cores):
    """Two lanes, each as wide as the cores: one for small searches, and one for all other work."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._budget = settings, settings.memory_mb << 20
        self._quick = _Lane(settings.threads, max(SMALL, self._budget // 8))
        self._heavy = _Lane(settings.threads, self._budget)
        self._spreading = threading.Lock()
        self._pool = ThreadPoolExecutor(settings.threads, "map")
        self._helpers = ThreadPoolExecutor(max(1, settings.threads - 1), "aside")  # the caller goes on working
        self.workers_folder: Path | None = None  # which a server's processes share, if it has several

    @contextmanager
    def one_worker(self, purpose: str, deadline: float) -> Iterator[None]:
        """Wait until no other job in any worker holds `purpose`, or raise `UnavailableError` at the deadline."""
        with ExitStack() as held:
            while self.workers_folder:
                with suppress(sqlite3.OperationalError):
                    held.enter_context(file_lock(self.workers_folder / f"{purpose}.lock", POLL_S / 4))
                    break
                waiting.stop_if_abandoned()
                if time.monotonic() >= deadline:
                    raise UnavailableError(waiting.BUSY)
            yield

    def alone(self) -> bool:
        return self._quick.jobs + self._heavy.jobs + self._spreading.locked() <= 1

    @contextmanager
    def admit(self, memory: int, search: bool = False) -> Iterator[None]:
        """Hold a core and `memory` bytes. Raises `UnavailableError` after `max_wait_s`, or if the client has gone."""
        if memory > self._budget:
            raise TooLargeError(
                f"Working on this needs {memory >> 20} MB, over the limit of {self._settings.memory_mb}. "
                "Shrink it or save it as a baseline JPEG, or raise ANYLIGHT_MEMORY_MB."
            )
        waiting.stop_if_abandoned()
        lane = self._quick if search and memory < SMALL else self._heavy
        deadline = time.monotonic() + waiting.seconds_left(self._settings.max_wait_s)
        with ExitStack() as held:
            with stage("queue"):
                # Workers take turns at large jobs. The others, all running at once, would fill half a budget.
                if lane is self._heavy and 2 * memory * self._settings.workers * self._settings.threads > self._budget:
                    held.enter_context(self.one_worker("memory", deadline))
                lane.enter(memory, search, max(0, deadline - time.monotonic()))
            held.callback(lane.leave, memory)
            yield

    def map(self, work: Callable[[T], U], items: Iterable[T]) -> list[U]:
        if not (len(items := list(items)) > 1 and self.alone() and self._spreading.acquire(blocking=False)):
            return super().map(work, items)
        try:
            return list(self._pool.map(work, items))
        finally:
            self._spreading.release()

    def aside(self, work: Callable[[], T]) -> Callable[[], T]:
        if self._settings.threads == 1 or not self.alone():
            return work
        future = self._helpers.submit(work)
        return lambda: work() if future.cancel() else future.result()

    def close(self) -> None:
        self._pool.shutdown()
        self._helpers.shutdown()
