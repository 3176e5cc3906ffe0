"""Fitted on renders: each method's penalty for many views, and the cohort and score of the papers' methods."""

from argparse import Namespace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from anylight import fitted
from anylight.arrays import Array
from anylight.evaluation.selection import RIG
from anylight.imaging.colour import to_linear
from anylight.imaging.picture import Picture
from anylight.matching.calibration import Calibration, evidence
from anylight.matching.ranking import Candidates, rank
from anylight.methods.contract import Method, QueryRegion
from anylight.methods.metadata import Entry, describe_sample
from anylight.methods.names import DEFAULT
from anylight.methods.network import Network
from anylight.methods.query import working_view
from anylight.methods.registry import all_methods
from anylight.methods.views import ViewSource
from anylight.surface.camera import studio
from anylight.surface.generate import log_uniform
from anylight.surface.lights import Light
from anylight.surface.stereo import recover
from common import amend, in_parallel, kept, ship
from materials import Material, material

FIRST = 3000  # earlier materials are those that co-occurrence features are selected on
CLASSES, COHORT, SETS = 400, 200, 24
STRANGERS = 150  # materials whose queries set the penalty
SIZES = (1, 3, 10, 30, 100, 400)


class Shots(NamedTuple):
    exemplar: Entry
    queries: list[QueryRegion]
    whole_set: Entry | None


@cache
def _methods() -> list[Method]:
    return list(all_methods(Network()).values())


def _set_of(source: Material, rng: np.random.Generator) -> ViewSource:
    photos = [studio(source.surface[:256, :256], light, rng) for light in RIG]
    return ViewSource([Picture.of(photo) for photo in photos], RIG, recover(to_linear(np.stack(photos)), RIG))


def _shoot(scans: list[Path], number: int) -> dict[str, Shots]:
    """One query is hand-held; one is as careful as the exemplar."""
    source, rng = material(FIRST + number, scans), np.random.default_rng([number, 4])
    methods = [method for method in _methods() if method.name != DEFAULT or number < SETS + STRANGERS]

    def careful(slants: tuple[float, float]) -> Array:
        top, left = rng.integers(120, size=2)
        light = Light(rng.uniform(0, 360), rng.uniform(*slants))
        return studio(source.surface[top : top + 200, left : left + 200], light, rng, gain=log_uniform(rng, 0.5, 1.2))

    photo, queries = careful((35, 60)), []
    if number < CLASSES:
        hand_held = source.shoot(rng, int(rng.integers(144, 209)), log_uniform(rng, 0.8, 1.4))
        queries = [Picture.of(careful((25, 70))), Picture.of(hand_held)]
    exemplars = describe_sample(ViewSource([Picture.of(photo)], []), methods)
    sets = describe_sample(_set_of(source, rng), methods) if number < SETS else {}
    views = [working_view(query) for query in queries]
    return {
        method.name: Shots(
            exemplars[method], [QueryRegion.of(view, method.describe(view)) for view in views], sets.get(method)
        )
        for method in methods
    }


def _by_class(fit: Calibration, region: QueryRegion, table: Candidates) -> tuple[Array, Array]:
    """Log distances to each class, in order, and to the cohort."""
    ranking = rank([region], table, fit, colour=False)
    return ranking.log_distances[np.argsort(ranking.classes)], ranking.cohort


def _view_count_penalty(fit: dict[str, Array], shots: list[Shots]) -> dict[str, Array]:
    """The penalty at which a set and an exemplar of other materials are nearest equally often."""
    neutral = {"usual_views": np.array(float(len(shots[0].exemplar.vectors))), "view_power": np.array(0.0)}
    tables = [Candidates.each_a_class([each[kind] for each in shots[:SETS]]) for kind in (0, 2)]
    regions, plain = [s.queries[0] for s in shots[SETS : SETS + STRANGERS]], Calibration(fit | neutral)
    single, many = (np.log([rank([r], table, plain, False).distances[0] + 1e-9 for r in regions]) for table in tables)
    power = np.median(single - many) / np.log(len(tables[1].samples) / len(tables[0].samples))
    return neutral | {"view_power": np.array(max(0.0, power))}


def _trials(fit: Calibration, shots: list[Shots]) -> tuple[Array, Array, list[tuple[Array, int]]]:
    """Searches of catalogues of every size, half of them without the query's class.

    Real catalogues hold materials of one trade, so the others are drawn from the nearer classes.
    """
    table, rng = Candidates.each_a_class([s.exemplar for s in shots[:CLASSES]]), np.random.default_rng(0)
    rows, known, contests = [], [], []
    for own, region in ((n, region) for n, s in enumerate(shots[:CLASSES]) for region in s.queries):
        distances, cohort = _by_class(fit, region, table)
        others = np.sort(np.delete(distances, own))
        for size in SIZES:
            pool = others[: max(size, CLASSES // rng.choice([2, 10]))]
            rivals = np.sort(rng.choice(pool, min(size, len(pool)), replace=False))
            present = np.sort([distances[own], *rng.permutation(rivals)[1:]])
            rows += [evidence(each[:1], each[1:], cohort, False)[0] for each in (present, rivals)]
            # A query whose own class is not among the first three is as good as unknown.
            known += [distances[own] in present[:3], False]
            if size > 1 and known[-2]:
                contests.append((present[:8], int(np.searchsorted(present, distances[own]))))
    return np.array(rows), np.array(known), contests


def _calibrate(shots: list[Shots]) -> dict[str, Array]:
    cohort = [s.exemplar.vectors for s in shots[CLASSES:]]
    fit = {
        "vectors": np.concatenate(cohort),
        "starts": np.cumsum([0] + [len(vectors) for vectors in cohort[:-1]]),
        "floor": np.array(1e-5),
        "cohort_shifts": np.zeros(2),
        "sharpness": np.array(1.0),
    }
    fit |= _view_count_penalty(fit, shots)
    rows, known, contests = _trials(Calibration(fit), shots)
    signs = np.where(known, 1, -1)
    # Being nearer, or farther from rivals, may never lower the score: a weak method's data hardly say so.
    bounds = [(None, -1), (0, None), (0, None), (0, None), (0, 0), (None, None)]
    fit["weights"] = optimize.minimize(
        lambda w: -special.log_expit(signs * (rows @ w)).mean(), np.zeros(rows.shape[1]), bounds=bounds
    ).x
    logs = np.array([np.pad(each, (0, 8 - len(each)), constant_values=99) for each, _ in contests])
    right = np.arange(len(logs)), [position for _, position in contests]
    fit["sharpness"] = np.array(
        optimize.minimize_scalar(lambda b: -special.log_softmax(-b * logs, axis=1)[right].mean(), bounds=(0.1, 50)).x
    )
    return fit


def fit_score(options: Namespace) -> None:
    work = partial(_shoot, options.scans)
    shots = kept(options.work / "shots.pickle", lambda: in_parallel(work, range(CLASSES + COHORT), "shooting"))
    for name in shots[0]:
        own = [each[name] for each in shots if name in each]
        if name == DEFAULT:
            amend(f"score-{name}", _view_count_penalty(fitted.load(f"score-{name}"), own))
        else:
            ship(f"score-{name}", _calibrate(own))
