"""How often each client may call."""

import ipaddress
import time
from collections import OrderedDict
from collections.abc import Callable

MOST_CLIENTS = 50_000  # about 10 MB. Beyond that, the one that has been silent longest is forgotten


def _client(host: str) -> int:
    """One number for each IPv4 address, and for each IPv6 /64, since a subscriber has all of one."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:  # a Unix socket, or a proxy that wrote no address
        return 0
    if isinstance(address, ipaddress.IPv6Address):
        return int(address.ipv4_mapped) if address.ipv4_mapped else -(int(address) >> 64)
    return int(address)


class RateLimit:
    """A token bucket for each client, which holds a minute's requests and refills evenly. 0 is no limit."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_minute, self._clock = per_minute, clock
        self._buckets: OrderedDict[int, tuple[float, float]] = OrderedDict()  # tokens, and when they were counted

    def take(self, host: str) -> float:
        """Count a request from this address and return 0, or return the seconds until one is allowed."""
        if not self._per_minute:
            return 0
        client, now, per_second = _client(host), self._clock(), self._per_minute / 60
        tokens, then = self._buckets.pop(client, (self._per_minute, now))
        tokens = min(self._per_minute, tokens + (now - then) * per_second)
        self._buckets[client] = (tokens - 1 if tokens >= 1 else tokens, now)
        if len(self._buckets) > MOST_CLIENTS:
            self._buckets.popitem(last=False)
        return max(0, 1 - tokens) / per_second
