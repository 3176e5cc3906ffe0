"""The tables of docs/speed.md, as ratios from one run: python benchmarks/speed.py DATA [PARTS]"""

import io
import itertools
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.feature import graycomatrix, graycoprops

import large
import suites
from anylight import Catalogue, Settings
from anylight.evaluation.selection import RIG
from anylight.evaluation.suite import read_suite
from anylight.imaging.colour import to_grey, to_image
from anylight.methods import cooccurrence, reciprocal
from anylight.store import faiss_index
from anylight.surface.camera import studio
from anylight.surface.generate import generate
from anylight.surface.lights import Light
from measuring import arguments, line, median, search_times, seconds, throughput
from peer import ENGINES, Peer
from servers import Service

SIZES = {"200 px": (200, 200), "1 MP": (1155, 866), "12 MP": (4000, 3000)}
FILTERS = ("", "half", "hundredth")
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


@cache
def inference():
    """The peer's seconds for one picture on all cores, in float32 on its faster engine."""
    return min(median(Peer(engine).embed, [picture((224, 224))] * 15) for engine in ENGINES[:2])


def http():
    """Search among 1,000 generated classes and the 26 of `view`, with 224 px queries."""
    view = read_suite(options.data / "suites" / "view.csv")
    jpeg = lambda shot: suites.saved(suites.opened(shot).resize((224, 224)), kind="JPEG", quality=92).content  # noqa: E731
    kinds = {
        "photographs": [jpeg(shot) for shot in view.having("query")],
        "renders": large.queries(300),
        "unknown materials": [
            jpeg(shot) for shot in read_suite(options.data / "suites" / "distance.csv").having("query")
        ],
    }
    peers = {}
    for engine, threads in itertools.product(ENGINES, (Settings.threads, 1)):
        with Service(
            command=[sys.executable, Path(__file__).with_name("peer.py"), engine, "{port}", threads]
        ) as service:
            latency, rate = (
                np.median(search_times(service, kinds["photographs"][:25])),
                throughput(service, kinds["photographs"][:64]),
            )
        fastest = peers.get(engine, (np.inf, 0))
        peers[engine] = min(fastest[0], latency), max(fastest[1], rate)
    latency, rate = min(peers[e][0] for e in ENGINES[:2]), max(peers[e][1] for e in ENGINES[:2])
    line(
        "server", "median ms", "mean ms", "a second, 8 clients", "latency, times the peer", "throughput, times the peer"
    )
    for engine, (own_latency, own_rate) in peers.items():
        line(f"peer, {engine}", own_latency * 1e3, "", own_rate, latency / own_latency, own_rate / rate)

    def measure(name, service, pictures):
        times, own_rate = search_times(service, pictures), throughput(service, pictures)
        middle = np.median(times)
        line(f"anylight, {name}", middle * 1e3, times.mean() * 1e3, own_rate, latency / middle, own_rate / rate)

    with copy_of(1000) as folder, Service("--data", folder) as service:
        for shot in view.having("exemplar"):
            service.client.post("/v1/exemplars", files={"image": suites.content(shot)}).raise_for_status()
        for name, pictures in kinds.items():
            measure(name, service, pictures)
        with Service("--data", folder, "--workers", Settings.threads) as several:
            time.sleep(3)  # the first worker answers before the others have started
            throughput(several, kinds["photographs"][:32])
            measure("photographs, a worker for each core", several, kinds["photographs"])
        service.client.post("/v1/exemplars", files={"image": picture(SIZES["12 MP"])}).raise_for_status()
        big, small = (
            np.median(search_times(service, [picture(size, RIG[1])] * 9)) for size in (SIZES["12 MP"], (224, 224))
        )
        decoding = median(lambda data: Image.open(io.BytesIO(data)).load(), [picture(SIZES["12 MP"], RIG[1])] * 9)
        small = min(small, np.median(search_times(service, kinds["photographs"][:50])))
        print(f"A 12 MP search takes {big / (decoding + small):.2f} of a whole decode plus a small search")
    with TemporaryDirectory() as folder:
        for n, data in enumerate(large.queries(200)):
            Image.open(io.BytesIO(data)).crop((0, 0, 200, 200)).save(Path(folder) / f"{n}.jpg")
        adding = 200 / seconds(command, "add", folder, "--data", Path(folder) / ".data")
        print(f"Bulk add runs at {adding / rate:.2f} of the peer's pictures a second")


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
        "add set",
        lambda: catalogue.add_set(list(map(fresh, shots)), "b"),
        lambda: post("/v1/photometric-sets", [("images", fresh(s)) for s in shots], label="b"),
        lambda: run("add", "--set", *shots, "--label", "b"),
    )
    last, relit = catalogue.samples().items[0].id, picture(size, Light(120, 50), 5001)
    yield "search, a set's patch", lambda: catalogue.search(relit), lambda: post("/v1/search", {"image": relit}), None
    yield "relight", lambda: catalogue.relight(last, 30, 60), lambda: get(f"/v1/samples/{last}/relight"), None
    yield "similar", lambda: catalogue.similar(last), lambda: get(f"/v1/samples/{last}/similar"), None
    added = iter(catalogue.samples().items)
    yield (
        "delete a set",
        lambda: catalogue.delete_sample(next(added).id),
        lambda: client.delete(f"/v1/samples/{next(added).id}").raise_for_status(),
        None,
    )


def operations():
    """Every operation among 1,000 classes, in the peer's inferences: Python / HTTP / command line."""
    unit, table = inference(), {}
    print(f"One inference of the peer: {unit * 1e3:.0f} ms")

    def cell(*ways, repeats=3):
        times = [
            way and median(lambda _, way=way: way(), range(1 if n == 2 else repeats)) / unit
            for n, way in enumerate(ways)
        ]
        return " / ".join("-" if t is None else f"{t:.2f}" if t < 1 else f"{t:.1f}" for t in times)

    with copy_of(1000) as folder, Service("--data", folder) as service, Catalogue(folder) as catalogue:
        get = lambda path: service.client.get(path).raise_for_status()  # noqa: E731
        others = {
            "list": cell(catalogue.samples, lambda: get("/v1/samples"), None),
            "group": cell(
                catalogue.groups, lambda: get("/v1/groups"), lambda: command("group", "--data", folder), repeats=1
            ),
            "start-up": cell(
                lambda: Catalogue(folder).close(), lambda: first_answer(folder), lambda: command("--help"), repeats=1
            ),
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
    """Milliseconds, and megabytes."""
    with copy_of(size) as folder:
        times = {"start to first answer": median(first_answer, [folder] * 3)}
        with Service("--data", folder) as service:
            for tag in FILTERS:
                times[f"search{tag and f', a tag on one {tag}'}"] = np.median(search_times(service, pictures, tags=tag))
            times["search, the quickest quarter"] = np.percentile(search_times(service, pictures), 25)
            post, delete, get = service.client.post, service.client.delete, service.client.get
            times["add"] = median(lambda data: post("/v1/exemplars", files={"image": data}), pictures[:15])
            times["delete"] = median(lambda n: delete(f"/v1/samples/{size + n}").raise_for_status(), range(1, 16))
            times["a page of the list"] = median(get, ["/v1/samples?offset=900"] * 5)
            return {f"{name}, ms": t * 1e3 for name, t in times.items()} | {"peak memory, MB": service.peak_mb()}


def scale():
    pictures = large.queries(200)
    results = [_at_size(size, pictures) for size in (1000, 100_000)]
    line("measure", "1,000", "100,000", "ratio")
    for name in results[0]:
        line(name, f"{results[0][name]:.1f}", f"{results[1][name]:.1f}", results[1][name] / results[0][name])

    def tops(folder):
        with Catalogue(folder) as catalogue:
            return np.array(
                [[catalogue.search(data, tags=tag).matches[0].class_id for data in pictures[:100]] for tag in FILTERS]
            )

    with copy_of(100_000) as folder:
        compressed = tops(folder)
        shutil.rmtree(folder / "index")
        faiss_index.EXACT_UP_TO = 10**9
        print(
            f"The same top class as exact search, for tags {FILTERS}: {100 * (tops(folder) == compressed).mean(axis=1)}"
        )


PARTS = {part.__name__: part for part in (http, operations, features, scale)}

if __name__ == "__main__":
    options = arguments(__doc__, PARTS)
    for name in options.parts:
        PARTS[name]()
