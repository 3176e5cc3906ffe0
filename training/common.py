"""What the training scripts share: their arguments, a process pool, and where results go."""

import argparse
import multiprocessing
import os
import pickle
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from anylight import fitted
from anylight.arrays import Array
from materials import train_scans


def arguments(steps: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Fit what anylight ships. See docs/development.md.")
    parser.add_argument("--surfaces", type=Path, required=True, help="a folder of scans with an index.csv")
    parser.add_argument("--work", type=Path, default=Path(".work"), help="where renders are kept between runs")
    parser.add_argument("--suites", type=Path, help="a folder of suites of photographs, for the `evidence` step")
    parser.add_argument("steps", nargs="*", default=steps, help=f"any of {', '.join(steps)}; all by default")
    options = parser.parse_args()
    if unknown := set(options.steps) - set(steps):
        parser.error(f"there is no step {unknown.pop()!r}")
    if "evidence" in options.steps and not options.suites:
        parser.error("the `evidence` step needs --suites")
    options.scans = train_scans(options.surfaces)
    options.work.mkdir(exist_ok=True)
    return options


def in_parallel(work: Callable[[Any], Any], items: Iterable[Any], title: str) -> list[Any]:
    items = list(items)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with multiprocessing.get_context("spawn").Pool() as pool:
        return list(tqdm(pool.imap(work, items, 4), title, len(items), disable=None))


def kept(path: Path, make: Callable[[], Any]) -> Any:
    """Finished work is skipped. Delete the work folder after changing the renderer or the method."""
    if not path.exists():
        path.write_bytes(pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


def ship(name: str, arrays: dict[str, Array]) -> None:
    small = {key: a.astype(np.float16) if a.size > 5000 and a.dtype.kind == "f" else a for key, a in arrays.items()}
    np.savez_compressed(fitted.FOLDER / f"{name}.npz", **small)
    fitted.load.cache_clear()


def amend(name: str, arrays: dict[str, Array]) -> None:
    """Replace some of a shipped file's arrays."""
    ship(name, (fitted.load(name) if (fitted.FOLDER / f"{name}.npz").exists() else {}) | arrays)
