"""The table of docs/accuracy.md, with the peer beside it: python benchmarks/accuracy.py DATA [PARTS]"""

import hashlib
import shelve
from collections import defaultdict
from functools import cache
from itertools import combinations
from tempfile import TemporaryDirectory

import numpy as np

import suites
from anylight import Catalogue, Settings
from anylight.evaluation.run import ask, filled, in_threads
from anylight.evaluation.suite import Suite, read_suite
from measuring import arguments, line, percent
from peer import WORK, Peer

SETTINGS = Settings()
REAL = ("light", "view", "distance", "phone", "colourways", "photex")
the_peer = cache(Peer)


def peer_distances(suite):
    """Queries by exemplars. Embeddings are kept by the pictures' bytes, as they never change."""
    WORK.mkdir(exist_ok=True)
    with shelve.open(WORK / "peer-embeddings") as kept:

        def embed(shot):
            if (key := hashlib.sha1(data := suites.content(shot)).hexdigest()) not in kept:
                kept[key] = the_peer().embed(data)
            return kept[key]

        queries, exemplars = (np.array([embed(shot) for shot in suite.having(role)]) for role in ("query", "exemplar"))
    return 1 - queries @ exemplars.T


def peer_ranks(suite):
    if options.no_peer:
        return [np.nan] * len(suite.having("query"))
    labels = np.array([shot.label for shot in suite.having("exemplar")])
    orders = labels[peer_distances(suite).argsort(axis=1)]
    return [list(order).index(query.label) for order, query in zip(orders, suite.having("query"), strict=True)]


def row(name, outcomes, ranks):
    cells = [
        name,
        len(outcomes),
        percent(o.rank == 0 for o in outcomes),
        percent(o.rank is not None for o in outcomes),
        percent(o.result.verdict == "match" for o in outcomes if o.rank == 0),
        percent(o.result.verdict == "no_match" for o in outcomes),
        percent(np.equal(ranks, 0)),
        percent(np.less(ranks, 3)),
    ]
    line(*cells)


def measure(name, suite, catalogue=None):
    if not catalogue:
        with filled(suite, SETTINGS) as catalogue:
            return measure(name, suite, catalogue)
    row(name, outcomes := ask(catalogue, suite), peer_ranks(suite))
    return outcomes


@cache
def real(name):
    return read_suite(options.data / "suites" / f"{name}.csv")


def plain():
    for name in REAL:
        measure(f"`{name}`", real(name))


def variants():
    view = real("view")
    measure("`view` in grey", suites.changed(view, suites.grey, ("query", "exemplar")))
    with filled(view, SETTINGS) as catalogue:
        for name, change in {
            "grey queries, colour exemplars": suites.grey,
            "colour cast": suites.cast,
            "on a plain desk, 60% wide": suites.on_desk(options.data, 0.6, centred=True, wooden=0),
            "on a wooden desk, 60% wide": suites.on_desk(options.data, 0.6, centred=True, wooden=1),
            "white border": suites.border,
        }.items():
            measure(f"`view`, {name}", suites.changed(view, change), catalogue)


def customer():
    """Each part takes a random third of the `view` queries and half of the `phone` ones."""
    parts = defaultdict(lambda: ([], []))

    def add(name, suite, catalogue):
        outcomes, ranks = ask(catalogue, suite), peer_ranks(suite)
        for part in (name, "all"):
            parts[part][0].extend(outcomes)
            parts[part][1].extend(ranks)

    for source, every in ((real("view"), 3), (real("phone"), 2)):
        with filled(source, SETTINGS) as catalogue:
            for n, (name, fault) in enumerate(suites.customer_faults(options.data).items()):
                add(name, suites.changed(source, fault, every=every, seed=n), catalogue)
        marked = suites.changed(source, suites.watermark_or_border, ("exemplar",), every)
        with filled(marked, SETTINGS) as catalogue:
            add("exemplars with borders or watermarks", marked, catalogue)
    for name in sorted(parts, key="all".__eq__):
        row(f"`customer`: {name}", *parts[name])


def generated():
    measure("1,000 generated classes, on a rig", suites.generated(1000, hand_held=False))
    measure("1,000 generated classes, hand-held", suites.generated(1000, hand_held=True))


def unknown():
    """Half the classes are left out, then the other half."""
    ours, theirs = [], []
    for suite in map(real, REAL[:4]):
        labels = [shot.label for shot in suite.having("exemplar")]
        for kept in (labels[::2], labels[1::2]):
            half = Suite(suite.name, [shot for shot in suite.shots if shot.role == "query" or shot.label in kept])
            with filled(half, SETTINGS) as catalogue:
                outcomes = ask(catalogue, half)
            ours += [
                (
                    o.known,
                    o.result.matches[0].score,
                    o.result.verdict == "match",
                    o.result.verdict == "no_match",
                    o.rank == 0,
                )
                for o in outcomes
            ]
            if not options.no_peer:
                near = np.sort(peer_distances(half), axis=1)
                theirs += list(-near[:, 0] / near[:, 1:4].mean(axis=1))
    known, score, match, refused, right = (np.array(column) for column in zip(*ours, strict=True))
    print(
        f"\nKnown called match: {percent(match[known])}; unknown not called match: {percent(~match[~known])}; "
        f"unknown called no_match: {percent(refused[~known])}"
    )
    for name, values in {"anylight": score, "the peer": np.array(theirs)}.items():
        if len(values):
            print(
                f"At the cut that keeps 90% of known, {name} refuses "
                f"{percent(values[~known] < np.percentile(values[known], 10))}% of unknown"
            )
    for low, high in ((0, 0.2), (0.2, 0.5), (0.5, 0.8), (0.8, 0.95), (0.95, 1.01)):
        band = (score >= low) & (score < high)
        print(
            f"Score from {low}: {band.sum()} queries, mean score {percent(score[band])}, right {percent(right[band])}"
        )


def tilt():
    for suite in (suites.turned(real("light")), *suites.scan_renders(options.data)):
        with filled(suite, SETTINGS) as catalogue:
            errors, confidence = np.array([(o.tilt_error, o.result.light.confidence) for o in ask(catalogue, suite)]).T
        thirds = [f"{np.median(part):.1f}°" for part in np.array_split(errors[np.argsort(-confidence)], 3)]
        print(
            f"Tilt, {suite.name}, {len(errors)} queries: median {np.median(errors):.1f}°; "
            f"by falling confidence {thirds}"
        )
    rng, surfaces = (np.random.default_rng(0), [suites.read_surface(path) for path in suites.scans(options.data)])
    with TemporaryDirectory() as folder, Catalogue(folder, SETTINGS) as catalogue:
        for name, slant, relief in (("raking light", 60, 1), ("frontal light", 3, 1), ("flat prints", 60, 0)):
            flat = (
                type(s).from_height(s.height * relief, s.albedo)
                for s in surfaces
                if s.albedo.std(axis=(0, 1)).max() > 0.01
            )
            files = [
                suites.shot("query", 0, suites.photograph(s, suites.Light(rng.uniform(0, 360), slant), rng)).file
                for s in flat
            ]
            confidence = [catalogue.search(file).light.confidence for file in files]
            print(f"Confidence, {name}: quartiles {np.percentile(confidence, [25, 50, 75]).round(2)}")


def group():
    shots = real("light").shots
    with TemporaryDirectory() as folder, Catalogue(folder, SETTINGS) as catalogue:
        added = in_threads(
            lambda shot: catalogue.add_exemplar(suites.content(shot)).class_id, shots, SETTINGS.threads, "adding"
        )
        truth = {class_id: shot.label for class_id, shot in zip(added, shots, strict=True)}
        pairs = [truth[a.id] == truth[b.id] for each in catalogue.groups() for a, b in combinations(each.classes, 2)]
    possible = sum(a == b for a, b in combinations(truth.values(), 2))
    print(f"Grouping `light`: precision {percent(pairs)}, recall {100 * sum(pairs) / possible:.1f}")


PARTS = {part.__name__: part for part in (plain, variants, customer, generated, unknown, tilt, group)}

if __name__ == "__main__":
    options = arguments(__doc__, PARTS, "--no-peer")
    print(
        "| suite | queries | top-1 | top-3 | right and `match` | `no_match` | peer top-1 | peer top-3 |\n"
        + "| --- " * 8
        + "|"
    )
    for name in options.parts:
        PARTS[name]()
