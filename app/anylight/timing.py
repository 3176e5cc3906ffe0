"""Time per stage of the work, for Prometheus."""

from contextlib import AbstractContextManager

from prometheus_client import Histogram

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
_STAGES = Histogram("anylight_stage_seconds", "Time spent in each stage", ["stage"], buckets=BUCKETS)


def stage(name: str) -> AbstractContextManager[object]:
    return _STAGES.labels(name).time()
