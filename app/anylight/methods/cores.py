"""Where a method's work may run."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")


class Cores:
    """Only the caller's own core. `catalogue.capacity.Capacity` also lends those that no other job wants."""

    def alone(self) -> bool:
        """Whether the caller may use all the cores."""
        return False

    def aside(self, work: Callable[[], T]) -> Callable[[], T]:
        """Perhaps start `work` on another core. Gives the function that gets its result: call that once."""
        return work

    def map(self, work: Callable[[T], U], items: Iterable[T]) -> list[U]:
        return [work(item) for item in items]


ONE_CORE = Cores()


def gathered(begun: Sequence[Callable[[], T]]) -> list[T]:
    """The results of work that was set `aside`. The last is asked first, so the caller does what has not started."""
    return [finish() for finish in reversed(begun)][::-1]
