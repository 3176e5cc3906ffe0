"""What the code that queues needs to know about the request that it works for."""

from contextvars import ContextVar
from dataclasses import dataclass

from anylight.errors import UnavailableError

BUSY = "The service is busy. Try again in a few seconds."


@dataclass
class Caller:
    gone: bool = False
    """The client has hung up, so work that has not begun is of no use."""
    waited: float = 0
    """Seconds spent waiting for a thread. They count against the next queue."""


CALLER: ContextVar[Caller | None] = ContextVar("caller", default=None)


def stop_if_abandoned() -> None:
    if (caller := CALLER.get()) and caller.gone:
        raise UnavailableError("The client hung up before its turn.")


def seconds_left(max_wait_s: float) -> float:
    """How long the caller may wait in the queue that it is about to join."""
    if not (caller := CALLER.get()):
        return max_wait_s
    waited, caller.waited = caller.waited, 0
    return max(0, max_wait_s - waited)
