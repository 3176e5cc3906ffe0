"""The tables of docs/speed.md, as ratios from one run: python benchmarks/speed.py DATA [PARTS]"""

import itertools
import sys
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import ImageOps
from scipy import ndimage
from skimage.feature import graycomatrix, graycoprops

import large
import suites
from anylight.evaluation.selection import RIG
from anylight.evaluation.suite import read_suite
from anylight.imaging.colour import to_grey
from anylight.methods import cooccurrence, reciprocal
from anylight.settings import cores
from anylight.surface.camera import studio
from anylight.surface.generate import generate
from measuring import arguments, bodies, in_turns, line, median, search_times, throughput, times
from operations import SIZES, command, fresh, picture
from peer import ENGINES
from servers import Service

ROUNDS = 6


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


PARTS = {part.__name__: part for part in (http, features, scale, recall)}

if __name__ == "__main__":
    options = arguments(__doc__, PARTS)
    for name in options.parts:
        PARTS[name]()
