"""The table of docs/accuracy.md, with the peer beside it: python benchmarks/accuracy.py DATA [PARTS]"""

import hashlib
import shelve
from collections import defaultdict
from functools import cache
from itertools import combinations
from tempfile import TemporaryDirectory

import numpy as np

import scenes
import suites
from anylight import Catalogue, Settings
from anylight.evaluation.run import ask, filled
from anylight.evaluation.scores import calibration_error
from anylight.evaluation.selection import RIG
from anylight.evaluation.suite import Suite, read_suite
from anylight.progress import in_threads
from anylight.surface.camera import studio
from anylight.surface.generate import generate
from anylight.surface.render import Surface
from measuring import arguments, line, percent
from peer import WORK, Peer

SETTINGS = Settings()
HARD = ("swatches", "pose", "flash", "grains", "assorted")
REAL = (*HARD, "light", "view", "distance", "phone", "colourways", "photex")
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
        percent(bool(o.result.others) for o in outcomes),
        *([] if options.no_peer else [percent(np.equal(ranks, 0)), percent(np.less(ranks, 3))]),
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
    warned = []
    for name in REAL:
        warned += [(name, bool(o.result.warnings)) for o in measure(f"`{name}`", real(name))]
    linens = percent(each for name, each in warned if name == "colourways")
    print(f"Warned about: {percent(each for _, each in warned)}; of the linens {linens}")


def variants():
    view = real("view")
    with filled(greys := suites.changed(view, suites.grey, ("query", "exemplar")), SETTINGS) as catalogue:
        measure("`view` in grey", greys, catalogue)
        for name, angles in (("its middle", 0), ("turned", 360)):
            measure(f"`view` in grey, {name}", suites.changed(greys, suites.middle(angles)), catalogue)
    with filled(view, SETTINGS) as catalogue:
        for name, change in {
            "its middle": suites.middle(0),
            "turned": suites.middle(360),
            "grey queries, colour exemplars": suites.grey,
            "colour cast": suites.cast,
        }.items():
            measure(f"`view`, {name}", suites.changed(view, change), catalogue)


def customer():
    """Each part takes a random half of the `view` and `phone` queries."""
    parts = defaultdict(lambda: ([], []))

    def add(name, suite, catalogue):
        outcomes, ranks = ask(catalogue, suite), peer_ranks(suite)
        for part in (name, "all"):
            parts[part][0].extend(outcomes)
            parts[part][1].extend(ranks)

    for source in (real("view"), real("phone")):
        with filled(source, SETTINGS) as catalogue:
            for n, (name, fault) in enumerate((scenes.swatch_scenes(options.data) | suites.customer_faults()).items()):
                add(name, suites.changed(source, suites.at_most(400, fault), every=2, seed=n), catalogue)
        marked = suites.changed(source, suites.watermark_or_border, ("exemplar",), 2)
        with filled(marked, SETTINGS) as catalogue:
            add("exemplars with borders or watermarks", marked, catalogue)
    for name in sorted(parts, key="all".__eq__):
        row(f"`customer`: {name}", *parts[name])


def several():
    """Two `view` queries in one picture, and one repeated."""
    rng, queries = np.random.default_rng(1), real("view").having("query")
    pairs = [
        (a, b)
        for a, b in ((queries[n] for n in each) for each in rng.integers(len(queries), size=(220, 2)))
        if a.label != b.label
    ]
    scenery = {
        "side by side": scenes.side_by_side,
        "one on the other": lambda a, b: scenes.swatch_on(lambda size, _: b.resize(size))(a, rng),
    }
    with filled(real("view"), SETTINGS) as catalogue:
        for name, make in scenery.items():
            results = catalogue.search_many(make(suites.opened(a), suites.opened(b)) for a, b in pairs)
            named = [[each.label for each in (result.matches[0], *result.others)] for result in results]
            both, first = zip(
                *(({a.label, b.label} <= set(n), n[0] == a.label) for (a, b), n in zip(pairs, named, strict=True)),
                strict=True,
            )
            print(f"{len(pairs)} pairs, {name}: both named {percent(both)}; the first one first {percent(first)}")
        measure("`view`, tiled 3 by 3", suites.changed(real("view"), scenes.tiled, every=3), catalogue)


def generated():
    measure("1,000 generated classes, on a rig", suites.generated(1000, hand_held=False))
    measure("1,000 generated classes, hand-held", suites.generated(1000, hand_held=True))


def together():
    """200 grey plasters as sets. Another patch of each is asked for by one picture, and by a rig's four."""
    rng = np.random.default_rng(0)
    with TemporaryDirectory() as folder, Catalogue(folder, SETTINGS) as catalogue:
        patches = []
        for seed in range(200):
            surface = generate(seed, 384, "plaster")
            grey = surface.albedo.mean(axis=2, keepdims=True).repeat(3, axis=2)
            surface = Surface(surface.height, 0.3 * grey / grey.mean(), surface.normals)
            stored, asked = (
                [studio(surface[part, part], light, rng) for light in RIG] for part in (np.s_[:192], np.s_[192:])
            )
            catalogue.add_set(stored, str(seed), tilts=[each.tilt for each in RIG], slants=[each.slant for each in RIG])
            patches.append(asked)
        for colour in (True, False):
            one, four = [], []
            for seed, pictures in enumerate(patches):
                one += [each.matches[0].label != str(seed) for each in catalogue.search_many(pictures, colour=colour)]
                four.append(catalogue.search(pictures, colour=colour).matches[0].label != str(seed))
            print(
                f"Errors among 200 look-alikes, {colour=}: {percent(one)} with one picture, {percent(four)} with four"
            )


def _among(suite, labels):
    part = Suite(suite.name, [shot for shot in suite.shots if shot.role == "query" or shot.label in labels])
    with filled(part, SETTINGS) as catalogue:
        return ask(catalogue, part)


def _verdicts(name, outcomes):
    known, right = np.array([(o.known, o.rank == 0) for o in outcomes]).T
    scores, called = (
        np.array([o.result.matches[0].score for o in outcomes]),
        np.array([o.result.verdict == "match" for o in outcomes]),
    )
    refused = scores[~known] < np.percentile(scores[known], 10)
    line(
        name,
        len(scores),
        percent(right[called]),
        percent(called[right]),
        f"{calibration_error(scores, right):.1f}",
        percent(refused),
    )


def verdicts():
    """Half the classes are left out, then the other half."""
    line(
        "catalogue",
        "searches",
        "`match` that is right",
        "right that is `match`",
        "calibration error",
        "unknown refused at 90% known",
    )
    found = {}
    for suite in map(real, REAL):
        labels = [shot.label for shot in suite.having("exemplar")]
        found[suite.name] = _among(suite, labels[::2]) + _among(suite, labels[1::2])
        _verdicts(f"half of `{suite.name}`", found[suite.name])
    _verdicts("half of each suite", [o for each in found.values() for o in each])
    _verdicts("half of `light`, `view`, `distance`, `phone`", [o for name in REAL[5:9] for o in found[name]])


def embed():
    """Top-1 in grey by plain cosine, one vector a picture."""
    with TemporaryDirectory() as folder, Catalogue(folder, SETTINGS) as catalogue:
        for name in REAL[:-1]:
            suite = suites.changed(real(name), suites.grey, ("query", "exemplar"))
            queries, stored = (
                np.array([catalogue.embed(s.file).vectors[0] for s in suite.having(role)])
                for role in ("query", "exemplar")
            )
            found = [suite.having("exemplar")[n].label for n in (queries @ stored.T).argmax(axis=1)]
            ours = percent(label == query.label for label, query in zip(found, suite.having("query"), strict=True))
            line(f"`{name}`", ours, percent(np.equal(peer_ranks(suite), 0)))


def colourways():
    shop = Suite("", [*real("colourways").shots, *real("swatches").having("exemplar")])
    with filled(shop, SETTINGS) as catalogue:
        found = [catalogue.similar_to_image(q.file, other_colours=True, top_k=5) for q in shop.having("query")]
    filled_up = percent(sum(match.label.startswith("linen-") for match in each) == 5 for each in found)
    print(f"Five sister linens as other colours: {filled_up}")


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
    totals = defaultdict(lambda: np.zeros(3, int))
    for suite in map(real, ("flash", "pose", "colourways", "light")):
        with TemporaryDirectory() as folder, Catalogue(folder, SETTINGS) as catalogue:
            added = in_threads(
                lambda shot: catalogue.add_exemplar(suites.content(shot)).class_id,
                suite.shots,
                SETTINGS.threads,
                "adding",
            )
            truth = {class_id: shot.label for class_id, shot in zip(added, suite.shots, strict=True)}
            possible = sum(a == b for a, b in combinations(truth.values(), 2))
            for strictness in (0, 0.5, 1):
                groups = catalogue.groups(strictness)
                pairs = [truth[a.id] == truth[b.id] for each in groups for a, b in combinations(each.classes, 2)]
                for name in {suite.name, "light" if suite.name == "light" else "the first three"}:
                    totals[name, strictness] += sum(pairs), len(pairs), possible
    line("suite", "strictness", "pairs proposed", "precision", "recall")
    for (name, strictness), (right, proposed, possible) in sorted(totals.items()):
        line(name, strictness, proposed, percent([right / max(proposed, 1)]), percent([right / possible]))


PARTS = {
    each.__name__: each
    for each in (plain, variants, customer, several, generated, together, verdicts, tilt, embed, colourways, group)
}

if __name__ == "__main__":
    options = arguments(__doc__, PARTS, "--no-peer")
    print(
        "| suite | queries | top-1 | top-3 | right and `match` | with `others` | peer top-1 | peer top-3 |\n"
        + "| --- " * 8
        + "|"
    )
    for name in options.parts:
        PARTS[name]()
