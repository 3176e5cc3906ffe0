"""Every operation through Python, HTTP and the command line, in milliseconds: python benchmarks/operations.py

`initdb` must be on the PATH.
"""

import itertools
import shutil
import subprocess
import sys
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

import large
import suites
from anylight import Catalogue
from anylight.evaluation.selection import RIG
from anylight.exchange.export import export
from anylight.exchange.products import put_product
from anylight.exchange.sync import sync
from anylight.imaging.colour import to_image
from anylight.surface.camera import studio
from anylight.surface.generate import generate
from anylight.surface.lights import Light
from measuring import line, median, seconds
from servers import Postgres, Service

SIZES = {"200 px": (200, 200), "1 MP": (1155, 866), "12 MP": (4000, 3000)}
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


class Interfaces:
    """Three ways to one catalogue."""

    def __init__(self, catalogue, service, folder):
        self.catalogue, self.client, self.folder = catalogue, service.client, folder

    def post(self, path, files, verb="POST", **fields):
        self.client.request(verb, f"/v1/{path}", files=files, data=fields).raise_for_status()

    def call(self, path, method="GET", **json):
        self.client.request(method, f"/v1/{path}", json=json or None).raise_for_status()

    def run(self, *words):
        """Bytes among the words are given as files."""
        paths = [self.folder / f"{next(serial)}.jpg" if isinstance(word, bytes) else word for word in words]
        for path, word in zip(paths, words, strict=True):
            if isinstance(word, bytes):
                path.write_bytes(fresh(word))
        command(*paths, "--data", self.folder)


@contextmanager
def opened(folder):
    with Service("--data", folder) as service, Catalogue(folder) as catalogue:
        yield Interfaces(catalogue, service, folder)


def on_pictures(to, size):
    """For each operation: its name, and how it is done in Python, over HTTP and on the command line."""
    exemplar, query, shots = picture(size), picture(size, Light(120, 50)), [picture(size, light, 5001) for light in RIG]
    catalogue, post, run = to.catalogue, to.post, to.run
    yield (
        "add an exemplar",
        lambda: catalogue.add_exemplar(fresh(exemplar), "a"),
        lambda: post("exemplars", {"image": fresh(exemplar)}, label="a"),
        partial(run, "add", exemplar, "--label", "a"),
    )
    yield (
        "replace a product's picture",
        lambda: put_product(catalogue, "p", [fresh(exemplar)]),
        lambda: post("products/p", {"images": fresh(exemplar)}, "PUT"),
        None,
    )
    for method in catalogue.methods:
        yield (
            f"search, `{method}`",
            partial(catalogue.search, query, method=method),
            partial(post, "search", {"image": query}, method=method),
            partial(run, "search", query, "--method", method),
        )
    yield (
        "search, four pictures",
        partial(catalogue.search, [query] * 4),
        partial(post, "search", [("images", query)] * 4),
        partial(run, "search", "--together", *[query] * 4),
    )
    for name, work in {"similar": catalogue.similar_to_image, "embed": catalogue.embed}.items():
        yield name, partial(work, query), partial(post, name, {"image": query}), partial(run, name, query)
    yield (
        "compare",
        partial(catalogue.compare, exemplar, query),
        partial(post, "compare", {"image_a": exemplar, "image_b": query}),
        partial(run, "compare", exemplar, query),
    )
    newest = catalogue.samples().items[0].id
    explain = partial(post, "explain", {"image": query}, sample_id=newest)
    yield "explain", partial(catalogue.explain, query, newest), explain, None
    yield "preview", partial(catalogue.preview, query), partial(post, "preview", {"image": query}), None
    yield (
        "save a rig with a blank card",
        lambda: catalogue.save_rig("r", cards=[fresh(exemplar)]),
        lambda: post("rigs", {"cards": fresh(exemplar)}, name="r"),
        partial(run, "rig", "save", "r", "--cards", exemplar),
    )
    yield (
        "add a set",
        lambda: catalogue.add_set(list(map(fresh, shots)), "b"),
        lambda: post("photometric-sets", [("images", fresh(shot)) for shot in shots], label="b"),
        partial(run, "add", "--set", *shots, "--label", "b"),
    )
    sets = [sample.id for sample in catalogue.samples().items if sample.kind == "set"]
    last, unread, undeleted, relit = sets[0], iter(sets), iter(sets), picture(size, Light(120, 50), 5001)
    yield (
        "search, a set's patch",
        partial(catalogue.search, relit),
        partial(post, "search", {"image": relit}),
        partial(run, "search", relit),
    )
    yield (
        "recover a surface, for its roughness",
        lambda: catalogue.roughness(next(unread)),
        lambda: to.call(f"samples/{next(unread)}/roughness"),
        partial(run, "surface", last),
    )
    yield "relight again", partial(catalogue.relight, last, 30, 60), partial(to.call, f"samples/{last}/relight"), None
    yield (
        "correct a set's lights",
        partial(catalogue.edit_sample, last, slants=[50]),
        partial(to.call, f"samples/{last}", "PATCH", slants=[55]),
        partial(run, "edit", "--sample", last, "--slants", 50),
    )
    yield (
        "delete a set",
        lambda: catalogue.delete_sample(next(undeleted)),
        lambda: to.call(f"samples/{next(undeleted)}", "DELETE"),
        lambda: run("delete", "--sample", next(undeleted), "--yes"),
    )


def on_records(to):
    catalogue, call, run = to.catalogue, to.call, to.run
    yield "list a page; on the command line, all", catalogue.materials, partial(call, "classes"), partial(run, "list")
    yield (
        "list by text and `where`",
        partial(catalogue.materials, "777", where="price<30"),
        partial(call, "classes?text=777&where=price<30"),
        partial(run, "list", "--text", 777, "--where", "price<30"),
    )
    yield "tags", catalogue.tags, partial(call, "tags"), partial(run, "list", "tags")
    yield "thumbnail", partial(catalogue.thumbnail, 1), partial(call, "samples/1/thumbnail"), None
    yield (
        "other colours",
        partial(catalogue.similar, 1, other_colours=True),
        partial(call, "samples/1/similar?other_colours=true"),
        partial(run, "similar", "--sample", 1, "--other-colours"),
    )
    yield (
        "edit a class",
        partial(catalogue.edit_class, 1, tags="a"),
        partial(call, "classes/1", "PATCH", tags=["a"]),
        partial(run, "edit", "--class", 1, "--tags", "a"),
    )
    yield (
        "merge and undo",
        lambda: (catalogue.merge(1, [2]), catalogue.unmerge(1)),
        lambda: (call("classes/1/merge", "POST", class_ids=[2]), call("classes/1/unmerge", "POST")),
        lambda: (run("merge", 1, 2), run("merge", "--undo", 1)),
    )


def on_everything(to, count):
    """Each is done once, starting from an empty catalogue."""
    catalogue, run, sheet = to.catalogue, to.run, to.folder / "sheet.csv"
    queries = large.catalogue_of(large.DESCRIBED).resolve() / "queries"
    sheet.write_text("key,file\n" + "".join(f"{n},{queries / f'{n}.jpg'}\n" for n in range(count)))
    afresh = partial(command, "sync", sheet, "--key", "key", "--data", to.folder / "other")
    yield "sync", partial(sync, catalogue, sheet), None, afresh
    yield "sync, unchanged", partial(sync, catalogue, sheet), None, afresh
    yield "group", catalogue.groups, partial(to.call, "groups"), partial(run, "group")
    yield "export", partial(export, catalogue, to.folder / "a"), None, partial(run, "export", to.folder / "b")
    yield "all vectors", catalogue.vectors, None, partial(run, "embed", "--catalogue", "--out", to.folder / "a.npy")
    yield "backup", None, None, partial(run, "backup", to.folder / "c")
    yield "reindex", None, None, partial(run, "reindex", "--all")
    with Postgres() as postgres:
        yield "move to PostgreSQL", None, None, partial(run, "move", "--database-url", postgres.new_database())
    rows = (f"{role},{n},{queries / f'{n}.jpg'}\n" for n in range(count) for role in ("exemplar", "query"))
    (suite := to.folder / "suite.csv").write_text("role,label,file\n" + "".join(rows))
    yield "evaluate, a query for each", None, None, partial(command, "evaluate", suite)


def column(operations, repeats):
    """Python and HTTP are the median of `repeats` after one more to warm up. The command line is run once."""

    def timed(work, repeats):
        return f"{1e3 * (median(lambda _: work(), range(repeats + 1)) if repeats else seconds(work)):,.0f}"

    return {
        name: " / ".join(timed(way, repeats * (n < 2)) if way else "-" for n, way in enumerate(ways))
        for name, *ways in operations
    }


def table(columns):
    line("operation", *columns)
    for name in next(iter(columns.values())):
        line(name, *(each[name] for each in columns.values()))


if __name__ == "__main__":
    by_picture, by_catalogue, by_sheet = {}, {}, {}
    for name, size in SIZES.items():
        with copy_of(1000) as folder, opened(folder) as to:
            by_picture[name] = column(on_pictures(to, size), 3)
    table(by_picture)
    for size in (1000, 100_000):
        with copy_of(size) as folder, opened(folder) as to:
            by_catalogue[f"{size:,} classes"] = column(on_records(to), 3)
    table(by_catalogue)
    for count in (50, 500):
        with TemporaryDirectory() as folder, opened(Path(folder)) as to:
            by_sheet[f"{count} products"] = column(on_everything(to, count), 0)
    table(by_sheet)
