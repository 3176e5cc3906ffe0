"""Long runs of independent jobs."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")
U = TypeVar("U")


def in_threads(work: Callable[[T], U], items: Sequence[T], threads: int, title: str) -> Iterator[U]:
    """Results in order, with a progress bar on a terminal. An interrupt drops what has not begun."""
    pool = ThreadPoolExecutor(threads)
    try:
        yield from tqdm(pool.map(work, items), title, len(items), leave=False, disable=None, delay=0.5)
    finally:
        pool.shutdown(cancel_futures=True)
