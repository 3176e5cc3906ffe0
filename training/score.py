"""Each method's background, its handicap for many views, and the calibration of its score."""

from argparse import Namespace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from anylight import fitted
from anylight.arrays import Array
from anylight.catalogue.entries import COLOUR, Entries, Entry
from anylight.catalogue.scoring import Calibration, evidence
from anylight.evaluation.selection import RIG
from anylight.imaging.colour import to_linear
from anylight.imaging.picture import Picture
from anylight.methods.contract import Method, QueryRegion
from anylight.methods.cooccurrence import Cooccurrence
from anylight.methods.invariant import Invariant
from anylight.methods.query import working_view
from anylight.methods.reciprocal import Reciprocal
from anylight.methods.views import ViewSource
from anylight.surface.camera import studio
from anylight.surface.generate import log_uniform
from anylight.surface.lights import Light
from anylight.surface.stereo import recover
from common import in_parallel, kept, ship
from materials import Material, material
from projection import MATERIALS, network

CLASSES, BACKGROUND, SETS = 900, 300, 40
SIZES = (1, 3, 10, 30, 100, 300, 900)


class Shots(NamedTuple):
    exemplar: Entry
    queries: list[QueryRegion]
    whole_set: Entry | None


@cache
def _methods(model: Path | None) -> list[Method]:
    return [Invariant(network(model), fitted.load("projection")), Reciprocal(), Cooccurrence()]


def _entry(source: ViewSource, method: Method, every: int = 1) -> Entry:
    specs = [spec for spec in source.specs() if spec.kind in method.kinds][::every]
    return Entry.of([(spec, method.describe(source.view(spec))) for spec in specs])


def _set_of(source: Material, rng: np.random.Generator) -> ViewSource:
    photos = [studio(source.surface[:256, :256], light, rng) for light in RIG]
    return ViewSource([Picture.of(photo) for photo in photos], RIG, recover(to_linear(np.stack(photos)), RIG))


def _shoot(scans: list[Path], model: Path | None, number: int) -> dict[str, Shots]:
    """Materials that the projection has not seen. One query is hand-held; one is as careful as the exemplar."""
    source, rng = material(MATERIALS + number, scans), np.random.default_rng([number, 4])

    def careful(slants: tuple[float, float]) -> Array:
        top, left = rng.integers(120, size=2)
        light = Light(rng.uniform(0, 360), rng.uniform(*slants))
        return studio(source.surface[top : top + 200, left : left + 200], light, rng, gain=log_uniform(rng, 0.5, 1.2))

    photo, queries = careful((35, 60)), []
    if number < CLASSES:
        hand_held = source.shoot(rng, int(rng.integers(144, 209)), log_uniform(rng, 0.8, 1.4))[0]
        queries = [Picture.of(careful((25, 70))), Picture.of(hand_held)]
    whole_set = _set_of(source, rng) if number < SETS else None
    return {
        method.name: Shots(
            _entry(ViewSource([Picture.of(photo)], []), method, 1 if number < CLASSES else 3),
            [QueryRegion(query.region, 1, method.describe(working_view(query))) for query in queries],
            _entry(whole_set, method) if whole_set else None,
        )
        for method in _methods(model)
    }


def _table(entries: list[Entry]) -> Entries:
    vectors, notes = (np.concatenate(part) for part in zip(*entries, strict=True))
    return Entries.of(vectors, notes, range(len(entries)), range(len(entries)), [len(e.vectors) for e in entries])


def _by_class(fit: Calibration, look: QueryRegion, table: Entries, colour: bool) -> Array:
    rows, distances, _ = fit.nearest(look, table, colour)
    return distances[np.argsort(table.classes[rows])]


def _view_power(fit: Calibration, shots: list[Shots]) -> float:
    """The handicap at which a set and an exemplar of other materials are nearest equally often."""
    tables = [_table([s.exemplar for s in shots[:SETS]]), _table([s.whole_set for s in shots[:SETS]])]
    looks = [s.queries[0] for s in shots[SETS:CLASSES]]
    single, many = (np.log([_by_class(fit, look, table, False).min() + 1e-9 for look in looks]) for table in tables)
    return max(0.0, np.median(single - many) / np.log(len(tables[1].samples) / len(tables[0].samples)))


def _trials(fit: Calibration, shots: list[Shots]) -> tuple[Array, Array, list[tuple[Array, int]]]:
    """Searches of catalogues of every size, half of them without the query's class.

    Real catalogues hold materials of one trade, so the others are drawn from the nearer classes.
    """
    table, rng = _table([s.exemplar for s in shots[:CLASSES]]), np.random.default_rng(0)
    rows, known, contests = [], [], []
    for own, look in ((n, look) for n, s in enumerate(shots[:CLASSES]) for look in s.queries):
        colour = bool(rng.random() < 0.7 and not np.isnan(look.description.colour[0]))
        distances, background = _by_class(fit, look, table, colour), fit.background(look, colour)
        others = np.sort(np.delete(distances, own))
        for size in SIZES:
            pool = others[: max(size, CLASSES // rng.choice([3, 20]))]
            rivals = np.sort(rng.choice(pool, min(size, len(pool)), replace=False))
            present = np.sort([distances[own], *rng.permutation(rivals)[1:]])
            rows += [evidence(present, background, colour), evidence(rivals, background, colour)]
            # A query whose own class is not among the first three is as good as unknown.
            known += [distances[own] in present[:3], False]
            if size > 1 and known[-2]:
                contests.append((np.log(present[:8] + 1e-5), int(np.searchsorted(present, distances[own]))))
    return np.array(rows), np.array(known), contests


def _calibrate(shots: list[Shots]) -> dict[str, Array]:
    background = [s.exemplar for s in shots[CLASSES:]]
    fit = {
        "vectors": np.concatenate([entry.vectors for entry in background]),
        "starts": np.cumsum([0] + [len(entry.vectors) for entry in background[:-1]]),
        "colours": np.array([entry.notes[0, COLOUR] for entry in background]),
        "usual_views": np.array(float(len(shots[0].exemplar.vectors))),
        "view_power": np.array(0.0),
    }
    fit["view_power"] = np.array(_view_power(Calibration(fit), shots))
    rows, known, contests = _trials(Calibration(fit), shots)
    signs = np.where(known, 1, -1)
    # Being nearer, or farther from rivals, may never lower the score: a weak method's data hardly say so.
    bounds = [(None, -1), (0, None), (0, None), (None, None), (None, None)]
    fit["weights"] = optimize.minimize(
        lambda w: -special.log_expit(signs * (rows @ w)).mean(), np.zeros(rows.shape[1]), bounds=bounds
    ).x
    logs = np.array([np.pad(each, (0, 8 - len(each)), constant_values=99) for each, _ in contests])
    right = np.arange(len(logs)), [position for _, position in contests]
    fit["sharpness"] = np.array(
        optimize.minimize_scalar(lambda b: -special.log_softmax(-b * logs, axis=1)[right].mean(), bounds=(0.1, 50)).x
    )
    print({name: fit[name].round(2).tolist() for name in ("view_power", "weights", "sharpness")})
    return fit


def fit_score(options: Namespace) -> None:
    work = partial(_shoot, options.scans, options.model)
    shots = kept(options.work / "shots.pickle", lambda: in_parallel(work, range(CLASSES + BACKGROUND), "shooting"))
    for name in shots[0]:
        ship(f"score-{name}", _calibrate([each[name] for each in shots]))
