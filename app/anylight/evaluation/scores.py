"""From outcomes to figures, as plain data that can be written as JSON."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from anylight.arrays import Array
from anylight.evaluation.run import Outcome
from anylight.evaluation.suite import Suite
from anylight.surface.lights import angle_between


def rate(hits: Iterable[bool]) -> dict[str, float] | None:
    """A percentage with its 95% Wilson interval."""
    if not (count := len(values := list(hits))):
        return None
    share, z = sum(values) / count, 1.96
    middle = (share + z * z / (2 * count)) / (1 + z * z / count)
    half = z * math.sqrt(share * (1 - share) / count + (z / (2 * count)) ** 2) / (1 + z * z / count)
    percents = {"percent": share, "low": max(0, middle - half), "high": middle + half}
    return {name: round(100 * value, 1) for name, value in percents.items()} | {"count": count}


def calibration_error(scores: Array, right: Array) -> float:
    """In points: how far mean scores are from the shares that are right, over five bins weighted by count."""
    bins = np.minimum(scores * 5, 4).astype(int)
    return float(100 * np.abs(np.bincount(bins, scores - right)).sum() / len(scores))


def _bands(
    outcomes: Sequence[Outcome], angle: Callable[[Outcome], float | None], width: int, end: int
) -> dict[str, Any]:
    bands = defaultdict(list)
    for outcome in outcomes:
        if (value := angle(outcome)) is not None:
            bands[int(min(value, end - 1) // width) * width].append(outcome.rank == 0)
    return {f"{start}-{start + width}": rate(bands[start]) for start in sorted(bands)}


def summarise(suite: Suite, outcomes: Sequence[Outcome]) -> dict[str, Any]:
    known = [outcome for outcome in outcomes if outcome.known]
    errors = np.array([outcome.tilt_error for outcome in known if outcome.tilt_error is not None])
    stored = defaultdict(list)
    for shot in suite.shots:
        if shot.role != "query" and shot.tilt is not None:
            stored[shot.label].append(shot.tilt)

    def tilt_difference(outcome: Outcome) -> float | None:
        tilt, others = outcome.query.tilt, stored[outcome.query.label]
        return None if tilt is None else min((angle_between(tilt, other) for other in others), default=None)

    pairs = Counter((o.query.label, o.result.matches[0].label) for o in known if o.result.matches)
    return {
        "queries": len(outcomes),
        "top1": rate(outcome.rank == 0 for outcome in known),
        "top3": rate(outcome.rank is not None for outcome in known),
        "right_called_match": rate(o.result.verdict == "match" for o in known if o.rank == 0 and o.calibrated),
        "unknown_refused": rate(o.result.verdict != "match" for o in outcomes if o.calibrated and not o.known),
        "tilt_median": round(float(np.median(errors)), 1) if len(errors) else None,
        "tilt_within_45": rate((errors <= 45).tolist()),
        "tilt_errors": np.histogram(errors, [0, 2, 5, 10, 20, 45, 90, 181])[0].tolist(),
        "by_slant": _bands(known, lambda outcome: outcome.query.slant, 15, 90),
        "by_tilt_difference": _bands(known, tilt_difference, 30, 180),
        "confusion": [{"true": a, "chosen": b, "count": count} for (a, b), count in sorted(pairs.items())],
        "misses": [
            {
                "file": o.query.file.name,
                "true": o.query.label,
                "chosen": [m.label for m in o.result.matches],
                "warnings": o.result.warnings,
            }
            for o in known
            if o.rank != 0
        ],
    }


def query_row(method: str, outcome: Outcome) -> dict[str, object]:
    """One query's answer, for a spreadsheet. `rank` is the true class's, from 1, if it is among the matches."""
    query, result = outcome.query, outcome.result
    best = result.matches[0] if result.matches else None
    return {
        "method": method,
        "file": str(query.file.content) if isinstance(query.file.content, Path) else query.file.name,
        "true": query.label,
        "known": int(outcome.known),
        "chosen": best and best.label,
        "rank": None if outcome.rank is None else outcome.rank + 1,
        "verdict": result.verdict if outcome.calibrated else None,
        "score": best.score if best and outcome.calibrated else None,
        "distance": best and best.distance,
        "true_tilt": query.tilt,
        "true_slant": query.slant,
        "tilt": result.light.tilt,
        "slant": result.light.slant,
        "tilt_error": None if outcome.tilt_error is None else round(outcome.tilt_error, 1),
        "warnings": " ".join(result.warnings),
    }
