"""Large catalogues, quickly: described generated surfaces, and perturbations of them.

A perturbed sample is a real one moved part of the way towards two others, so its views keep their shape and
the whole keeps the spread of real vectors. It has no files, and only the default method's vectors.
"""

import shutil
from contextlib import closing

import numpy as np
import sqlalchemy as sa
from anylight.catalogue.entries import COLOUR

import suites
from anylight import Catalogue, Settings
from anylight.evaluation.run import in_threads
from anylight.store import tables
from anylight.store.database import FILE, Database
from peer import WORK

DESCRIBED = 1000


def _tags(number):
    return ["half"] * (number % 2 == 0) + ["hundredth"] * (number % 100 == 0)


def _describe(folder):
    suite = suites.generated(DESCRIBED, hand_held=False)
    (folder / "queries").mkdir(parents=True)
    for query in suite.having("query"):
        suites.opened(query).save(folder / "queries" / f"{query.label}.jpg", quality=92)
    with Catalogue(folder, Settings()) as catalogue:
        add = lambda shot: catalogue.add_exemplar(shot.file, shot.label, tags=_tags(int(shot.label)))  # noqa: E731
        list(in_threads(add, suite.having("exemplar"), catalogue.settings.threads, "describing"))


def _perturb(folder, size):
    rng = np.random.default_rng(0)
    with Catalogue(folder, Settings()) as catalogue:
        with catalogue.database.write() as connection:
            real = catalogue._entries(connection, list(range(1, DESCRIBED + 1)), catalogue.invariant)
            starts = np.flatnonzero(np.diff(real.samples, prepend=0))
            vectors, notes = np.split(real.vectors, starts[1:]), np.split(real.notes, starts[1:])
            template = connection.execute(sa.select(tables.samples)).first()._asdict()
            for first in range(DESCRIBED + 1, size + 1, 1000):
                ids, rows = range(first, first + 1000), []
                for number in ids:
                    own, *others = rng.choice(DESCRIBED, 3, replace=False)
                    moved = 0.62 * (vectors[own] + vectors[others[0]][0]) + 0.45 * vectors[others[1]][0]
                    dyed = notes[own].copy()
                    dyed[:, COLOUR] = notes[others[0]][0, COLOUR] + rng.normal(0, 0.03, 3)
                    rows.append(
                        {"sample_id": number, "vectors": moved.astype("<f2").tobytes(), "notes": dyed.tobytes()}
                    )
                connection.execute(
                    tables.classes.insert(), [{"id": n, "label": f"p{n}", "folded": f"p{n}"} for n in ids]
                )
                connection.execute(
                    tables.samples.insert(), [template | {"id": n, "class_id": n, "digest": str(n)} for n in ids]
                )
                connection.execute(
                    tables.tags.insert(), [{"sample_id": n, "tag": tag} for n in ids for tag in _tags(n)]
                )
                connection.execute(
                    tables.vectors.insert().values(method="invariant", version=catalogue.invariant.version), rows
                )
            catalogue.index.changed(connection, [size])
        catalogue.index.optimise(catalogue.invariant)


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


def queries(count):
    """Other patches of the described surfaces under random light, as 224 px JPEG files."""
    return [(catalogue_of(DESCRIBED) / "queries" / f"{n}.jpg").read_bytes() for n in range(count)]
