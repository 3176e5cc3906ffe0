"""Time per stage of the work, for Prometheus."""

from functools import cache
from time import perf_counter

from prometheus_client import Histogram

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
_histogram = cache(Histogram("anylight_stage_seconds", "Time spent in each stage", ["stage"], buckets=BUCKETS).labels)


class stage:
    """`with stage("decode"):` records how long its block takes."""

    __slots__ = ("_name", "_start")

    def __init__(self, name: str) -> None:
        self._name = name

    def __enter__(self) -> None:
        self._start = perf_counter()

    def __exit__(self, *_: object) -> None:
        _histogram(self._name).observe(perf_counter() - self._start)
