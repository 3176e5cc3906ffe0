"""What every estimator answers."""

from typing import NamedTuple


class Estimate(NamedTuple):
    tilt: float | None  # degrees; None when the picture shows no direction
    confidence: float  # from 0 to 1
    period: int = 180
    slant: float | None = None
