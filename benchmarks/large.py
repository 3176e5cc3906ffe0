"""Large catalogues, quickly: described generated surfaces, and perturbations of them.

A made-up sample is a mix of three described ones about their common mean, view by view, with weights whose squares
sum to one: so the made-up vectors have the covariance of the described ones. It has a colour drawn near that of a
fourth, no files, and empty rows for the other methods, so that a server does not try to recompute them.
"""

import shutil
from contextlib import closing

import numpy as np
import sqlalchemy as sa

import suites
from anylight import Catalogue, Settings
from anylight.catalogue.queries import QueryFile
from anylight.catalogue.rigs import Setup
from anylight.matching.calibration import calibration_of
from anylight.matching.ranking import rank
from anylight.methods.invariant import colour_vectors
from anylight.progress import in_threads
from anylight.store import tables, vectors
from anylight.store.database import FILE, Database
from anylight.store.filters import Filter
from peer import WORK

DESCRIBED = 1000
WEIGHTS = (0.8, 0.45, 0.4)
FILTERS = {"a tag on 1 in 100": {"tags": "hundredth"}, "`price<30`, 3 in 10": {"where": "price<30"}}


def _tags(number):
    return ["half"] * (number % 2 == 0) + ["hundredth"] * (number % 100 == 0)


def _metadata(number):
    return {"price": number * 7919 % 10_000 / 100}


def _describe(folder):
    suite = suites.generated(DESCRIBED, hand_held=False)
    (folder / "queries").mkdir(parents=True)
    for query in suite.having("query"):
        suites.opened(query).save(folder / "queries" / f"{query.label}.jpg", quality=92)
    with Catalogue(folder, Settings()) as catalogue:

        def add(shot):
            number = int(shot.label)
            catalogue.add_exemplar(shot.file, shot.label, tags=_tags(number), metadata=_metadata(number))

        list(in_threads(add, suite.having("exemplar"), catalogue.settings.threads, "describing"))


def _mixes(real, notes, rng, count):
    """Vectors, (count, views, size), and their view metadata."""
    parents, mean = rng.integers(len(real), size=(4, count)), real.mean(axis=0)
    mixed = mean + sum(np.float32(weight) * (real[own] - mean) for weight, own in zip(WEIGHTS, parents, strict=False))
    mixed[..., :-5] /= np.linalg.norm(mixed[..., :-5], axis=2, keepdims=True)
    dyed, colours = notes[parents[0]], notes["colour"][parents[3], 0].astype(np.float32)
    colours[:, :3] += rng.normal(0, 0.05, (count, 3))
    dyed["colour"], mixed[..., -5:] = colours[:, None], colour_vectors(colours)[:, None]
    return mixed.astype("<f2"), dyed


def _fill_other_methods(catalogue):
    with catalogue.database.write() as connection:
        for method in set(catalogue.methods.values()) - {catalogue.invariant}:
            connection.exec_driver_sql(
                "INSERT INTO vectors (sample_id, method, version, vectors, notes) "
                "SELECT id, ?, ?, x'', x'' FROM samples WHERE id > ?",
                (method.name, method.stored_version, DESCRIBED),
            )


def _perturb(folder, size):
    rng = np.random.default_rng(0)
    with Catalogue(folder, Settings()) as catalogue:
        method = catalogue.invariant
        with catalogue.database.read() as connection:
            stored = vectors.read(connection, range(1, DESCRIBED + 1), method)
            template = connection.execute(sa.select(tables.samples)).first()._asdict()
        usual = stored.where(stored.view_counts == (views := int(np.median(stored.view_counts))))
        real, notes = usual.vectors.reshape(-1, views, method.size), usual.metadata.reshape(-1, views)
        for first in range(DESCRIBED + 1, size + 1, 3000):
            ids = range(first, min(first + 3000, size + 1))
            made = zip(ids, *_mixes(real, notes, rng, len(ids)), strict=True)
            names = {"method": method.name, "version": method.stored_version}
            tags = [{"sample_id": n, "tag": tag} for n in ids for tag in _tags(n)]
            prices = {n: _metadata(n)["price"] for n in ids}
            rows = {
                tables.classes: [
                    {"id": n, "label": f"p{n}", "folded": f"p{n}", "cover_id": n, "refreshed": True} for n in ids
                ],
                tables.samples: [
                    template | {"id": n, "class_id": n, "digest": str(n), "metadata": _metadata(n)} for n in ids
                ],
                tables.tags: tags,
                tables.facets: [
                    {"sample_id": t["sample_id"], "name": "", "text": t["tag"], "number": None} for t in tags
                ]
                + [
                    {"sample_id": n, "name": "price", "text": str(price), "number": price}
                    for n, price in prices.items()
                ],
                tables.vectors: [
                    {"sample_id": n, "vectors": v.tobytes(), "notes": m.tobytes(), **names} for n, v, m in made
                ],
            }
            with catalogue.database.write() as connection:
                for table, values in rows.items():
                    connection.execute(table.insert(), values)
                catalogue.index.samples_changed(connection, [ids[-1]])
        _fill_other_methods(catalogue)
        catalogue.index.optimise(method)


def variety(size):
    """Median squared distance to the nearest of 999 others: among described samples, and among made-up ones."""
    with Catalogue(catalogue_of(size), Settings()) as catalogue, catalogue.database.read() as connection:
        for first in (1, DESCRIBED + 1):
            stored = vectors.read(connection, range(first, first + DESCRIBED), catalogue.invariant)
            photos = stored.vectors[np.flatnonzero(np.diff(stored.samples, prepend=0)), :-5]
            yield float(np.median(np.sort(2 - 2 * photos @ photos.T, axis=1)[:, 1]))


def catalogue_of(size):
    """The data folder of a catalogue of this many thousands of classes. It is kept for later runs."""
    folder, partial = WORK / f"catalogue-{size}", WORK / f"catalogue-{size}.partial"
    if not (folder / FILE).exists():
        shutil.rmtree(partial, ignore_errors=True)
        if size == DESCRIBED:
            _describe(partial)
        else:
            with closing(Database(Settings(data=catalogue_of(DESCRIBED)))) as database:
                database.backup(partial)
            _perturb(partial, size)
        partial.rename(folder)
    return folder


def exact_tops(folder, pictures, where):
    """The top class for each picture and filter by brute force, (pictures, filters), and the same by search.

    Colour only lengthens a distance, so a sample that is farther by texture alone than the class that was found is out.
    """
    with Catalogue(folder, Settings()) as catalogue, catalogue.database.read() as connection:
        method, fit = catalogue.invariant, calibration_of("invariant")
        results = [[catalogue.search(data, where=each).matches[0] for each in where] for data in pictures]
        files = (QueryFile.of(data, None, Setup(), catalogue.settings) for data in pictures)
        parts = [file.read(method).parts for file in files]
        whole = [n for n, each in enumerate(parts) if len(each) == len(each[0].regions) == 1]
        queries = [parts[n][0].regions[0].description.vectors[:, :-5] for n in whole]
        starts = np.cumsum([0, *map(len, queries)])[:-1]
        # A view's spread may shorten its distance by a fifth.
        reach = 1.2 * np.array([[match.distance for match in results[n]] for n in whole]) + 0.01
        passing = [np.array(connection.scalars(Filter.of(where=each).passing()).all()) for each in where]
        ids, least, exact = catalogue.sample_ids(), np.full(reach.shape, np.inf), np.zeros(reach.shape, int)
        for first in range(0, len(ids), 20_000):
            stored = vectors.read(connection, ids[first : first + 20_000], method)
            products = np.concatenate(queries) @ stored.vectors[:, :-5].T
            allowed = [np.isin(stored.samples, each) for each in passing]
            for n, own in enumerate(np.split(products, starts[1:])):
                distances = 2 - 2 * own.max(axis=0)
                for k in range(len(where)):
                    if len(rows := np.flatnonzero((distances < reach[n, k]) & allowed[k])):
                        best = rank(parts[whole[n]][0].regions, stored.where(rows), fit)
                        if best.log_distances[0] < least[n, k]:
                            least[n, k], exact[n, k] = best.log_distances[0], best.classes[0]
    return exact, np.array([[match.class_id for match in results[n]] for n in whole])


def queries(count):
    """Other patches of the described surfaces under random light, as 224 px JPEG files."""
    return [(catalogue_of(DESCRIBED) / "queries" / f"{n}.jpg").read_bytes() for n in range(count)]
