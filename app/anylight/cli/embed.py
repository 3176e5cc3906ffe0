"""`anylight embed`."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from anylight.arrays import Array
from anylight.catalogue.catalogue import Catalogue
from anylight.catalogue.results import Embedding
from anylight.cli.opening import scratch_unless
from anylight.cli.options import camera, chosen, pictures
from anylight.cli.output import note, printable
from anylight.cli.upkeep import bring_up_to_date
from anylight.errors import InvalidInputError
from anylight.exchange.sheets import as_csv
from anylight.progress import in_threads
from anylight.settings import Settings
from anylight.store import records


def _save(path: Path, vectors: Array, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, vectors)
    (beside := path.with_suffix(".rows.csv")).write_text(",".join(columns) + "\n" + as_csv(rows), "utf-8", newline="")
    note(f"Wrote {len(vectors)} vectors to {path}, and what each is to {beside}.")


def _stored(catalogue: Catalogue, options: Namespace) -> None:
    bring_up_to_date(catalogue)
    (ids, vectors), version = catalogue.vectors(options.method), catalogue.methods[options.method].stored_version
    with catalogue.database.read() as connection:
        found = records.samples_by_id(connection, ids.tolist())
    kept = np.isin(ids, list(found))  # some may have been deleted meanwhile
    rows = [(n, found[n].class_id, found[n].key, found[n].label, version) for n in ids[kept].tolist()]
    _save(options.out, vectors[kept], ("sample_id", "class_id", "key", "label", "version"), rows)


def _embedded(catalogue: Catalogue, paths: Sequence[Path], options: Namespace) -> Iterator[tuple[str, Embedding]]:
    given = chosen(options, "method", "crop") | camera(options)

    def attempt(path: Path) -> Embedding | None:
        try:
            return catalogue.embed(path, **given)
        except InvalidInputError as error:
            note(f"failed: {error}")
            return None

    answers = zip(paths, in_threads(attempt, paths, catalogue.settings.threads, "embedding"), strict=True)
    return ((printable(path), found) for path, found in answers if found)


def embed(options: Namespace, settings: Settings) -> int:
    if bool(options.paths) == options.catalogue:
        raise InvalidInputError("Name either pictures or --catalogue.")
    if (options.out and options.out.suffix != ".npy") or (options.catalogue and not options.out):
        raise InvalidInputError("Name the array with --out FILE.npy. Without --out, pictures give JSON Lines.")
    with (
        scratch_unless(bool(options.rig or options.catalogue), settings) as used,
        Catalogue(settings=used) as catalogue,
    ):
        if options.catalogue:
            _stored(catalogue, options)
            return 0
        (paths, unreadable), done, rows = pictures(options.paths), 0, list[tuple[str, str]]()
        vectors = [np.empty((0, catalogue.methods[options.method].size), np.float32)]
        for name, found in _embedded(catalogue, paths, options):
            done += 1
            if options.out:
                vectors.append(np.array(found.vectors, np.float32))
                rows += [(name, found.version)] * len(found.vectors)
            else:
                tqdm.write(json.dumps({"file": name, **found.model_dump()}), sys.stdout)
    if options.out:
        _save(options.out, np.concatenate(vectors), ("file", "version"), rows)
    return unreadable + len(paths) - done
