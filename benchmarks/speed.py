"""The tables of docs/speed.md, as ratios from one run: python benchmarks/speed.py DATA [PARTS]"""

import itertools
import shutil
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageOps
from scipy import ndimage
from skimage.feature import graycomatrix, graycoprops

import large
import suites
from anylight import Catalogue
from anylight.evaluation.selection import RIG
from anylight.evaluation.suite import read_suite
from anylight.imaging.colour import to_grey, to_image
from anylight.methods import cooccurrence, reciprocal
from anylight.settings import cores
from anylight.surface.camera import studio
from anylight.surface.generate import generate
from anylight.surface.lights import Light
from measuring import arguments, bodies, in_turns, line, median, search_times, throughput, times
from peer import ENGINES
from servers import Service

SIZES = {"200 px": (200, 200), "1 MP": (1155, 866), "12 MP": (4000, 3000)}
ROUNDS = 6
serial = itertools.count()


@cache
def picture(size, light=RIG[0], seed=5000):
    """A JPEG with detail down to its pixels, as a camera's has."""
    rng, side = np.random.default_rng(0), min(size[0], 1200)
    image = to_image(studio(generate(seed, side), light, rng)).resize(
        size, Image.Resampling.BICUBIC, (0, 0, side, side * size[1] / size[0])
    )
    noisy = np.asarray(image, np.int16) + rng.integers(-4, 5, (size[1], size[0], 1), np.int16)
    return suites.saved(Image.fromarray(noisy.clip(0, 255).astype(np.uint8)), kind="JPEG", quality=90).content


def fresh(data):
    """The same picture in other bytes, so that it is not taken for a repeat."""
    return data + str(next(serial)).encode()


@contextmanager
def copy_of(size):
    with TemporaryDirectory() as folder:
        yield Path(shutil.copytree(large.catalogue_of(size), folder, dirs_exist_ok=True))


def command(*words):
    subprocess.run([sys.executable, "-m", "anylight", *map(str, words)], check=True, capture_output=True)


def _peer(engine, threads):
    return Service(command=[sys.executable, Path(__file__).with_name("peer.py"), engine, "{port}", threads])


def _trials(pictures):
    """For each of the peer's engines and numbers of threads: its mean latency, and its searches a second."""
    for engine, threads in itertools.product(ENGINES, (cores(), 1)):
        with _peer(engine, threads) as service:
            latency = search_times(service, pictures[:23])[3:].mean()
            yield (engine, threads), (latency, throughput(service, pictures[:32]))


def _rounds(ours, quickest, busiest, exemplars, queries):
    """Seconds for each kind of request. Ours and the peer's take turns, as a machine's speed drifts."""
    taken, pairs = defaultdict(list), [{"image_a": a, "image_b": b} for a, b in zip(exemplars, queries, strict=True)]
    times(ours, bodies("/v1/exemplars", exemplars[::2]))
    for n in range(ROUNDS):
        for service in (quickest, busiest, ours):
            throughput(service, queries[:8])  # to warm every worker
        taken["peer"] += list(search_times(quickest, queries[n::ROUNDS]))
        taken["search, known"] += list(search_times(ours, queries[::2]))
        taken["search, unknown"] += list(search_times(ours, queries[1::2]))
        taken["compare"] += list(times(ours, bodies("/v1/compare", pairs[n::ROUNDS])))
        taken["search, 12 MP"] += list(search_times(ours, [picture(SIZES["12 MP"], RIG[1])] * 4))
        added = {"add": exemplars[n::ROUNDS], "add, 12 MP": [picture(SIZES["12 MP"])] * 2}
        for name, pictures in added.items():
            taken[name] += list(times(ours, bodies("/v1/exemplars", map(fresh, pictures), label="extra")))
        ours.client.delete(f"/v1/classes/{ours.client.get('/v1/classes').json()['items'][0]['id']}")
        taken["peer, eight clients"].append(1 / throughput(busiest, queries[:32]))
        taken["eight clients"].append(1 / throughput(ours, queries * 2))
    return {name: np.array(each) for name, each in taken.items()}


def _swatches(role):
    """As 224 px JPEG files."""
    shots = read_suite(options.data / "suites" / "swatches.csv").having(role)
    return [suites.saved(ImageOps.fit(suites.opened(s), (224, 224)), kind="JPEG", quality=92).content for s in shots]


def http():
    """`swatches`, with half the classes left out."""
    exemplars, queries = _swatches("exemplar"), _swatches("query")
    trials = dict(_trials(queries))
    for (engine, threads), (latency, rate) in trials.items():
        print(f"The peer on {engine}, {threads} threads: {latency * 1e3:.0f} ms; {rate:.1f} searches a second")
    float32 = [each for each in trials if each[0] != "int8"]
    with (
        TemporaryDirectory() as folder,
        Service("--data", folder) as ours,
        _peer(*min(float32, key=lambda each: trials[each][0])) as quickest,
        _peer(*max(float32, key=lambda each: trials[each][1])) as busiest,
    ):
        taken = _rounds(ours, quickest, busiest, exemplars, queries)
    rate, peer_rate = (1 / taken.pop(name).mean() for name in ("eight clients", "peer, eight clients"))
    line("request", "mean ms", "median ms", "99th percentile ms", "mean speed-up", "99th percentile speed-up")
    for name, each in taken.items():
        mean, middle, tail = each.mean(), *np.percentile(each, [50, 99])
        ratios = taken["peer"].mean() / mean, np.percentile(taken["peer"], 99) / tail
        line(name, *(f"{t * 1e3:.1f}" for t in (mean, middle, tail)), *ratios)
    print(f"Eight clients: {rate:.0f} searches a second, the peer {peer_rate:.1f}: {rate / peer_rate:.1f} times")
    with TemporaryDirectory() as folder:
        (path := Path(folder) / "a.jpg").write_bytes(queries[0])
        command("add", path, "--data", folder)
        for words in (["--help"], ["list", "--data", folder], ["search", path, "--data", folder]):
            print(f"`anylight {words[0]}`: {median(lambda w: command(*w), [words] * 6):.2f} s")


def _operations(catalogue, client, folder, size):
    """For each operation: in Python, over HTTP, and on the command line."""
    exemplar, query, shots = picture(size), picture(size, Light(120, 50)), [picture(size, light, 5001) for light in RIG]

    def post(path, files, **fields):
        client.post(path, files=files, data=fields).raise_for_status()

    def get(path):
        client.get(path).raise_for_status()

    def run(*words):
        paths = [folder / f"{next(serial)}.jpg" if isinstance(word, bytes) else word for word in words]
        for path, word in zip(paths, words, strict=True):
            if isinstance(word, bytes):
                path.write_bytes(fresh(word))
        command(*paths, "--data", folder)

    yield (
        "add exemplar",
        lambda: catalogue.add_exemplar(fresh(exemplar), "a"),
        lambda: post("/v1/exemplars", {"image": fresh(exemplar)}, label="a"),
        lambda: run("add", exemplar, "--label", "a"),
    )
    for method in catalogue.methods:
        yield (
            f"search, `{method}`",
            lambda m=method: catalogue.search(query, method=m),
            lambda m=method: post("/v1/search", {"image": query}, method=m),
            lambda m=method: run("search", query, "--method", m),
        )
    yield (
        "compare",
        lambda: catalogue.compare(exemplar, query),
        lambda: post("/v1/compare", {"image_a": exemplar, "image_b": query}),
        lambda: run("compare", exemplar, query),
    )
    yield (
        "embed",
        lambda: catalogue.embed(query),
        lambda: post("/v1/embed", {"image": query}),
        lambda: run("embed", query),
    )
    yield (
        "search, four pictures",
        lambda: catalogue.search([query] * 4),
        lambda: post("/v1/search", [("images", query)] * 4),
        lambda: run("search", "--together", *[query] * 4),
    )
    newest = catalogue.samples().items[0].id
    yield (
        "explain",
        lambda: catalogue.explain(query, newest),
        lambda: post("/v1/explain", {"image": query}, sample_id=newest),
        None,
    )
    yield (
        "add set",
        lambda: catalogue.add_set(list(map(fresh, shots)), "b"),
        lambda: post("/v1/photometric-sets", [("images", fresh(s)) for s in shots], label="b"),
        lambda: run("add", "--set", *shots, "--label", "b"),
    )
    sets, relit = [sample.id for sample in catalogue.samples("b", limit=7).items], picture(size, Light(120, 50), 5001)
    last, untouched = sets[0], iter(sets)
    yield "search, a set's patch", lambda: catalogue.search(relit), lambda: post("/v1/search", {"image": relit}), None
    yield "relight", lambda: catalogue.relight(last, 30, 60), lambda: get(f"/v1/samples/{last}/relight"), None
    yield (
        "recover a surface and its roughness",
        lambda: catalogue.roughness(next(untouched)),
        lambda: get(f"/v1/samples/{next(untouched)}/roughness"),
        lambda: run("surface", last, "--out", folder / str(next(serial))),
    )
    added = iter(catalogue.samples().items)
    yield (
        "delete a set",
        lambda: catalogue.delete_sample(next(added).id),
        lambda: client.delete(f"/v1/samples/{next(added).id}").raise_for_status(),
        None,
    )


def operations():
    """Every operation among 1,000 classes, in milliseconds: Python / HTTP / command line."""
    table = {}

    def cell(*ways, repeats=3):
        found = [
            way and median(lambda _, way=way: way(), range(1 if n == 2 else repeats)) for n, way in enumerate(ways)
        ]
        return " / ".join("-" if t is None else f"{t * 1e3:,.0f}" for t in found)

    with copy_of(1000) as folder, Service("--data", folder) as service, Catalogue(folder) as catalogue:

        def call(path, method="GET", **json):
            return lambda: service.client.request(method, path, json=json or None).raise_for_status()

        def run(*words):
            return lambda: command(*words, "--data", folder)

        def merge_and_undo():
            call("/v1/classes/1/merge", "POST", class_ids=[2])()
            call("/v1/classes/1/unmerge", "POST")()

        others = {
            "list": cell(catalogue.samples, call("/v1/samples"), run("list")),
            "list, by text and `where`": cell(
                lambda: catalogue.materials("1", where="price<30"),
                call("/v1/classes?text=1&where=price<30"),
                run("list", "--where", "price<30"),
            ),
            "tags": cell(catalogue.tags, call("/v1/tags"), None),
            "other colours": cell(
                lambda: catalogue.similar(1, other_colours=True), call("/v1/samples/1/similar?other_colours=true"), None
            ),
            "edit a class": cell(
                lambda: catalogue.edit_class(1, tags="a"), call("/v1/classes/1", "PATCH", tags=["a"]), None
            ),
            "merge and undo": cell(lambda: (catalogue.merge(1, [2]), catalogue.unmerge(1)), merge_and_undo, None),
            "group": cell(catalogue.groups, call("/v1/groups"), run("group"), repeats=1),
            "export": cell(None, None, run("export", folder / "out")),
        }
        for size in SIZES.values():
            for name, *ways in _operations(catalogue, service.client, folder, size):
                table.setdefault(name, []).append(cell(*ways))
            for material in catalogue.materials(limit=2).items:
                if material.label in "ab":
                    catalogue.delete_class(material.id)
        print(f"The server's peak memory, with sets of four 12 MP pictures: {service.peak_mb()} MB")
    line("operation", *SIZES)
    for name, cells in (table | {name: [text, "", ""] for name, text in others.items()}).items():
        line(name, *cells)


def features():
    grey = to_grey(studio(generate(5000, 224), RIG[0], np.random.default_rng(0)))
    levels = cooccurrence.quantise(grey)

    def direct(_):
        return [
            [ndimage.convolve(reciprocal.derivative(grey, t), k).var() for k in reciprocal.kernels()]
            for t in reciprocal.TILTS
        ]

    def reference(_):
        matrices = graycomatrix(
            levels, cooccurrence.DISTANCES, np.radians(cooccurrence.DIRECTIONS), 32, symmetric=True, normed=True
        )
        return [graycoprops(matrices, name) for name in ("contrast", "homogeneity", "energy")]

    ours = median(lambda _: reciprocal.variances(grey, reciprocal.TILTS), range(20))
    print(f"`reciprocal`: {median(direct, range(2)) / ours:.0f} times as fast as direct filtering")
    ours = median(lambda _: cooccurrence.features(levels), range(9))
    print(f"`cooccurrence`: {median(reference, range(9)) / ours:.1f} times as fast as scikit-image")


def first_answer(folder):
    service = Service("--data", folder)
    search_times(service.__enter__(), large.queries(1))
    service.kill()


def _changes(service, pictures):
    """Seconds. What it adds it deletes."""
    delete, get = service.client.delete, service.client.get
    found = {"add": times(service, bodies("/v1/exemplars", pictures[:15])).mean()}
    added = [sample["id"] for sample in get("/v1/samples?limit=15").json()["items"]]
    found["the search after an add"] = search_times(service, pictures[:1])[0]
    found["delete"] = median(lambda n: delete(f"/v1/samples/{n}").raise_for_status(), added)
    found["the search after a delete"] = search_times(service, pictures[:1])[0]
    for name, fields in large.FILTERS.items():
        found[f"the first search after a change, {name}"] = search_times(service, pictures[:1], **fields)[0]
    lists = {"a page of the list": "samples?offset=900", "the list, by text": "classes?text=77", "the tags": "tags"}
    return found | {name: median(get, [f"/v1/{path}"] * 3) for name, path in lists.items()}


def scale():
    """Milliseconds over HTTP with default settings. Searches are means, unless they are named as one."""
    folders, pictures = [large.catalogue_of(size) for size in (1000, 100_000, 1_000_000)], large.queries(200)
    rows = {"start to first answer": [median(first_answer, [folder] * 2) for folder in folders]}
    with ExitStack() as stack:
        services = [stack.enter_context(Service("--data", folder)) for folder in folders]
        for name, fields in ({"no filter": {}} | large.FILTERS).items():
            for service in services:  # every worker, with other pictures than those that are timed
                throughput(service, large.queries(240)[200:], **fields)
            taken = in_turns(services, pictures, **fields)
            rows |= {f"search, {name}": taken.mean(axis=1), f"its 99th percentile, {name}": np.percentile(taken, 99, 1)}
        rows["search for an unknown material"] = in_turns(services, _swatches("query")[:100]).mean(axis=1)
        changes = [_changes(service, pictures) for service in services]
        rows |= {name: [each[name] for each in changes] for name in changes[0]}
        line("milliseconds", "1,000", "100,000", "1,000,000")
        for name, values in rows.items():
            line(name, *(f"{value * 1e3:,.{int(value < 0.1)}f}" for value in values))
        line("peak memory of all workers, MB", *(f"{service.peak_mb():,}" for service in services))


def recall():
    where = [[], ["price<30"], ["price<1"]]
    exact, found = large.exact_tops(large.catalogue_of(1_000_000), large.queries(1000)[600:], where)
    print(f"The same top class as brute force, of {len(exact)}, for {where}: {100 * (exact == found).mean(axis=0)}")
    print(f"The nearest of 999 others, described and made up: {list(large.variety(1_000_000))}")


PARTS = {part.__name__: part for part in (http, operations, features, scale, recall)}

if __name__ == "__main__":
    options = arguments(__doc__, PARTS)
    for name in options.parts:
        PARTS[name]()
