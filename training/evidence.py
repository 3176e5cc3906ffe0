"""The only numbers that are fitted on photographs: the default method's three colour weights and seven of its score.

It also reports each suite's figures under numbers that were fitted without it.
"""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from anylight import Settings, fitted
from anylight.arrays import Array
from anylight.catalogue.capture import Files
from anylight.catalogue.queries import QueryFile
from anylight.catalogue.rigs import Setup
from anylight.evaluation.scores import calibration_error
from anylight.evaluation.suite import Shot, read_suite
from anylight.matching.calibration import MATCH, RUNNERS_UP, Calibration, chance, evidence
from anylight.matching.colour import ColourWeights, colour_cost, plausibility
from anylight.matching.ranking import GREY_COST, Candidates, rank
from anylight.methods.contract import QueryRegion
from anylight.methods.invariant import Invariant
from anylight.methods.metadata import Entry, describe_sample
from anylight.methods.network import Network
from common import amend, in_parallel, kept

# Suites in one group share their materials, so they are left out together.
GROUPS = [
    ["swatches"],
    ["pose"],
    ["flash"],
    ["grains"],
    ["assorted"],
    ["light", "view"],
    ["distance"],
    ["phone"],
    ["colourways"],
]
START = ColourWeights(mean=0.11, variation=0.14, paling=0.4)
CONTENDERS = 12  # classes of each query that the colour weights are fitted on


class Table(NamedTuple):
    """Every query against every class of every suite."""

    texture: Array  # (queries, classes) log distances
    query_colours: Array  # (queries, 8)
    class_colours: Array  # (queries, classes, 8), of the view that is nearest by texture
    cohort: Array  # (queries, 10)
    truth: Array  # (queries,) classes
    suites: Array  # (queries,) names
    query_groups: Array  # (queries,) positions in `GROUPS`
    class_groups: Array  # (classes,)

    def costs(self, weights: ColourWeights, rows: Array, columns: Array) -> Array:
        """Of colour, for the classes `columns`, (len(rows), some), of each query. NaN where either is grey."""
        queries = np.repeat(self.query_colours[rows], columns.shape[1], axis=0)
        views = self.class_colours[rows[:, None], columns].reshape(len(queries), -1)
        return colour_cost(queries, views, weights).reshape(columns.shape)


@cache
def _method() -> Invariant:
    return Invariant(Network())


def _describe(shot: Shot) -> Entry | Sequence[QueryRegion]:
    if shot.role == "query":
        return QueryFile.of(shot.file, None, Setup(), Settings()).read(_method()).parts[0].regions
    return describe_sample(Files.of("exemplar", [shot.file], None, Settings()).read().source, [_method()])[_method()]


def _table(folder: Path, work: Path) -> Table:
    shots = [
        (n, name, s)
        for n, group in enumerate(GROUPS)
        for name in group
        for s in read_suite(folder / f"{name}.csv").shots
    ]
    exemplars = {(n, shot.label): shot for n, _, shot in shots if shot.role == "exemplar"}
    queries = [each for each in shots if each[2].role == "query"]
    everything = [*exemplars.values(), *(shot for *_, shot in queries)]
    described = kept(work / "photographs.pickle", lambda: in_parallel(_describe, everything, "describing"))
    candidates, fit = Candidates.each_a_class(described[: len(exemplars)]), Calibration(fitted.load("score-invariant"))
    found = []
    for regions in described[len(exemplars) :]:
        ranking = rank(regions, candidates, fit, colour=False)
        order = np.argsort(ranking.classes)
        found.append((ranking.texture[order], ranking.colours[0], ranking.colours[1][order], ranking.cohort))
    truth = [list(exemplars).index((n, shot.label)) for n, _, shot in queries]
    more = truth, [name for _, name, _ in queries], [n for n, *_ in queries], [n for n, _ in exemplars]
    return Table(*map(np.array, (*zip(*found, strict=True), *more)))


def _importance(table: Table, rows: Array) -> Array:
    """Between one vote for each query and one for each suite."""
    _, suite, counts = np.unique(table.suites[rows], return_inverse=True, return_counts=True)
    return counts[suite] ** -0.5


def fit_colour(table: Table, rows: Array) -> tuple[ColourWeights, float]:
    """The weights and the sharpness under which the true class is likeliest among those of its own suite."""
    everyone = np.broadcast_to(np.arange(len(table.class_groups)), (len(rows), len(table.class_groups)))
    rough = table.texture[rows] + np.nan_to_num(table.costs(START, rows, everyone))
    foreign = 9.0 * (table.class_groups != table.query_groups[rows, None])
    columns = np.argsort(np.where(everyone == table.truth[rows, None], -99, rough + foreign), axis=1)[:, :CONTENDERS]
    texture, importance = np.take_along_axis(table.texture[rows] + foreign, columns, 1), _importance(table, rows)
    start = np.log([*START, 14])

    def loss(logs: Array) -> float:
        *weights, sharpness = np.exp(logs)
        distances = texture + np.nan_to_num(table.costs(ColourWeights(*weights), rows, columns))
        # A few queries are past helping, and must not set the weights.
        return (
            -importance @ np.log(special.softmax(-sharpness * distances, axis=1)[:, 0] + 0.01)
            + 0.1 * ((logs - start) ** 2).sum()
        )

    *weights, sharpness = np.exp(optimize.minimize(loss, start, method="L-BFGS-B", options={"eps": 1e-3}).x).tolist()
    return ColourWeights(*weights), sharpness


class Trials(NamedTuple):
    """Searches, a row each."""

    nearest: Array  # (searches, 1 + RUNNERS_UP) sorted log distances; infinite past the catalogue's size
    cohort: Array
    coloured: Array
    plausible: Array
    right: Array  # the first answer is the true class
    rows: Array  # of the table
    kinds: Array

    def where(self, kept: Array) -> "Trials":
        return Trials(*(column[kept] for column in self))

    def scores(self, numbers: Array) -> Array:
        """The first answers' scores, from the weights, the cohort's shifts and the sharpness."""
        cohort = self.cohort + numbers[6:8][self.coloured.astype(int), None]
        known = chance(evidence(self.nearest[:, 0], self.nearest[:, 1:], cohort, self.coloured) @ numbers[:6])
        return known * self.plausible / np.exp(numbers[8] * (self.nearest[:, :1] - self.nearest)).sum(axis=1)


def _catalogues(table: Table, rng: np.random.Generator) -> Iterator[tuple[str, Array]]:
    """Masks, (queries, classes), of what each query is searched among. Half of them hold its class."""
    own_suite, is_true = (
        table.class_groups == table.query_groups[:, None],
        np.arange(len(table.class_groups)) == table.truth[:, None],
    )
    for half in (0, 1):
        left_in = np.arange(len(table.class_groups)) % 2 == half
        yield "half a suite", own_suite & left_in
        yield "half of all suites", np.broadcast_to(left_in, own_suite.shape)
        for size in (1, 3):
            draws = np.where(is_true, -1 if half else 9, rng.random(own_suite.shape) + 2 * ~own_suite)
            yield f"{size} classes", draws <= np.sort(draws, axis=1)[:, size - 1 : size]


def trials(table: Table, weights: ColourWeights) -> Trials:
    rows, found = np.arange(len(table.truth)), []
    costs = table.costs(weights, rows, np.broadcast_to(np.arange(table.texture.shape[1]), table.texture.shape))
    for kind, mask in _catalogues(table, np.random.default_rng(0)):
        for colour in (True, False):
            coloured = colour & ~np.isnan(table.query_colours[:, 0])
            distances = np.where(mask, table.texture + coloured[:, None] * np.nan_to_num(costs, nan=GREY_COST), np.inf)
            best = distances.argmin(axis=1)
            plausible = np.where(coloured, plausibility(table.query_colours, table.class_colours[rows, best]), 1)
            nearest, kinds = (
                np.sort(distances, axis=1)[:, : 1 + RUNNERS_UP],
                np.full(len(rows), kind + " in grey" * (not colour)),
            )
            found.append((nearest, table.cohort, coloured, plausible, best == table.truth, rows, kinds))
    return Trials(*map(np.concatenate, zip(*found, strict=True)))


def fit_numbers(searches: Trials, sharpness: float) -> Array:
    importance = np.where(np.char.endswith(searches.kinds, "grey"), 0.3, 1) * np.where(
        searches.kinds == "half a suite", 2, 1
    )

    def loss(numbers: Array) -> float:
        scores = searches.scores(numbers)
        return -np.average(np.log(np.where(searches.right, scores, 1 - scores) + 1e-4), weights=importance)

    # Only the first runner-up is weighed: on photographs the others add nothing.
    bounds = [(None, 0), (0, None), (0, 0), (0, 0), (None, None), (None, None), (-1, 1.5), (-1, 1.5), (sharpness,) * 2]
    return optimize.minimize(loss, [-8, 4, 0, 0, 0, 0, 0.3, 0.8, sharpness], bounds=bounds, options={"ftol": 1e-6}).x


def _report(title: str, searches: Trials, scores: Array) -> None:
    called = scores >= MATCH
    precision, recall = searches.right[called].mean(), called[searches.right].mean()
    print(f"| {title} | {100 * precision:.1f} | {100 * recall:.1f} | {calibration_error(scores, searches.right):.1f} |")


def fit_evidence(options: Namespace) -> None:
    table = _table(options.suites, options.work)
    rows = np.arange(len(table.truth))
    weights, sharpness = fit_colour(table, rows)
    numbers = fit_numbers(trials(table, weights), sharpness)
    print(weights, numbers.round(2))
    parts = {"colour": weights, "weights": numbers[:6], "cohort_shifts": numbers[6:8], "sharpness": numbers[8]}
    amend("score-invariant", {name: np.array(value) for name, value in parts.items()})

    print("Each suite left out of the fit in turn:\n| suite | top-1 |")
    held_out = []
    for group, names in enumerate(GROUPS):
        weights, sharpness = fit_colour(table, rows[table.query_groups != group])
        others = trials(table, weights)
        own = table.query_groups[others.rows] == group
        held_out.append((*others.where(own), others.where(own).scores(fit_numbers(others.where(~own), sharpness))))
        columns = np.flatnonzero(table.class_groups == group)
        for name in names:
            asked = rows[table.suites == name]
            costs = np.nan_to_num(table.costs(weights, asked, np.tile(columns, (len(asked), 1))))
            best = columns[(table.texture[asked][:, columns] + costs).argmin(axis=1)]
            print(f"| `{name}` | {100 * (best == table.truth[asked]).mean():.1f} |", flush=True)
    *columns, scores = map(np.concatenate, zip(*held_out, strict=True))
    searches = Trials(*columns)
    print("| catalogue | `match` that is right | right that is `match` | calibration error |")
    for kind in dict.fromkeys(searches.kinds):
        _report(kind, searches.where(searches.kinds == kind), scores[searches.kinds == kind])
    for name in dict.fromkeys(table.suites):
        own = (searches.kinds == "half a suite") & (table.suites[searches.rows] == name)
        _report(f"half of `{name}`", searches.where(own), scores[own])
