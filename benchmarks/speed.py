"""The tables of docs/speed.md, as ratios from one run: python benchmarks/speed.py DATA [PARTS]"""

import itertools
import shutil
import subprocess
import sys
from contextlib import contextmanager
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
from measuring import arguments, bodies, line, median, search_times, throughput, times
from peer import ENGINES
from servers import Service

SIZES = {"200 px": (200, 200), "1 MP": (1155, 866), "12 MP": (4000, 3000)}
FILTERS = {
    "a tag on 1 in 100": {"tags": "hundredth"},
    "`price<30`, 3 in 10": {"where": "price<30"},
}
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


def _peer(pictures):
    """For each engine: its latencies and its searches a second, each at its best number of threads."""
    found = {}
    for engine, threads in itertools.product(ENGINES, (cores(), 1)):
        script = Path(__file__).with_name("peer.py")
        with Service(command=[sys.executable, script, engine, "{port}", threads]) as service:
            latencies = search_times(service, pictures[: 63 if threads > 1 else 10])[3:]
            rate, (best, best_rate) = throughput(service, pictures[:48]), found.get(engine, (latencies, 0))
        found[engine] = min(best, latencies, key=np.mean), max(rate, best_rate)
    return found


def http():
    """`swatches` at 224 px, with half the classes left out."""

    def jpeg(shot):
        return suites.saved(ImageOps.fit(suites.opened(shot), (224, 224)), kind="JPEG", quality=92).content

    suite = read_suite(options.data / "suites" / "swatches.csv")
    exemplars, queries = ([jpeg(shot) for shot in suite.having(role)] for role in ("exemplar", "query"))
    peers = _peer(queries)
    peer, peer_rate = min((peers[e][0] for e in ENGINES[:2]), key=np.mean), max(peers[e][1] for e in ENGINES[:2])
    line(
        "request",
        "mean ms",
        "median ms",
        "99th percentile ms",
        "mean, times the peer",
        "99th percentile, times the peer",
    )

    def report(name, taken):
        mean, middle, tail = taken.mean(), *np.percentile(taken, [50, 99])
        line(
            name, *(f"{t * 1e3:.1f}" for t in (mean, middle, tail)), peer.mean() / mean, np.percentile(peer, 99) / tail
        )

    for engine, (latencies, _) in peers.items():
        report(f"peer, {engine}", latencies)
    with TemporaryDirectory() as folder, Service("--data", folder) as service:
        report("add", times(service, bodies("/v1/exemplars", exemplars[::2]))[2:])
        search_times(service, queries[:20])
        report("search, known", search_times(service, queries[::2] * 4))
        report("search, unknown", search_times(service, queries[1::2] * 4))
        rate = throughput(service, queries * 5)
        pairs = [{"image_a": a, "image_b": b} for a, b in zip(exemplars, queries, strict=True)]
        report("compare", times(service, bodies("/v1/compare", pairs)))
        report(
            "add, 12 MP",
            times(service, bodies("/v1/exemplars", [fresh(picture(SIZES["12 MP"])) for _ in range(11)]))[1:],
        )
        report("search, 12 MP", search_times(service, [picture(SIZES["12 MP"], RIG[1])] * 21)[1:])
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
    print(f"`reciprocal`: {median(direct, range(2)) / ours:.0f} times direct filtering")
    ours = median(lambda _: cooccurrence.features(levels), range(9))
    print(f"`cooccurrence`: {median(reference, range(9)) / ours:.1f} times scikit-image")


def first_answer(folder):
    service = Service("--data", folder)
    search_times(service.__enter__(), large.queries(1))
    service.kill()


def _at_size(size, pictures):
    """Mean milliseconds, and megabytes. What it adds it deletes."""
    found = {"start to first answer": median(first_answer, [folder := large.catalogue_of(size)] * 2)}
    with Service("--data", folder) as service:
        search_times(service, pictures)  # until the pages that are read are in the system's cache
        found["search"] = (plain := search_times(service, pictures)).mean()
        found["search, 99th percentile"] = np.percentile(plain, 99)
        for name, fields in FILTERS.items():
            first = search_times(service, pictures, **fields)[0]
            found[f"search, {name}"] = search_times(service, pictures, **fields).mean()
            found[f"the first search, {name}"] = first
        delete, get = service.client.delete, service.client.get
        found["add"] = times(service, bodies("/v1/exemplars", pictures[:15])).mean()
        added = [sample["id"] for sample in get("/v1/samples?limit=15").json()["items"]]
        found["delete"] = median(lambda n: delete(f"/v1/samples/{n}").raise_for_status(), added)
        found["the search after a delete"] = search_times(service, pictures[:1])[0]
        found["a page of the list"] = median(get, ["/v1/samples?offset=900"] * 5)
        return {f"{name}, ms": t * 1e3 for name, t in found.items()} | {"peak memory, MB": service.peak_mb()}


def scale():
    results = [_at_size(size, large.queries(60)) for size in (1000, 100_000, 1_000_000)]
    line("measure", "1,000", "100,000", "1,000,000")
    for name in results[0]:
        line(name, *(f"{each[name]:,.1f}" for each in results))


def recall():
    where = [[], ["price<30"], ["price<1"]]
    exact, found = large.exact_tops(large.catalogue_of(1_000_000), large.queries(100), where)
    print(f"The same top class as brute force, of {len(exact)}, for {where}: {100 * (exact == found).mean(axis=0)}")
    print(f"The nearest of 999 others, described and made up: {list(large.variety(1_000_000))}")


PARTS = {part.__name__: part for part in (http, operations, features, scale, recall)}

if __name__ == "__main__":
    options = arguments(__doc__, PARTS)
    for name in options.parts:
        PARTS[name]()
