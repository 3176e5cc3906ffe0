"""What the training scripts share: their arguments, a process pool, and where results go."""

import argparse
import multiprocessing
import os
import pickle
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from anylight import fitted
from anylight.arrays import Array
from materials import train_scans


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Fit what anylight ships. See docs/training.md.")
    parser.add_argument("--surfaces", type=Path, required=True, help="a folder of scans with an index.csv")
    parser.add_argument("--work", type=Path, default=Path(".work"), help="where renders are kept between runs")
    parser.add_argument("--model", type=Path, help="a folder with model.safetensors")
    parser.add_argument("steps", nargs="*", help="which steps to run; all by default")
    options = parser.parse_args()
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


class Adam:
    """Changes the arrays in place."""

    def __init__(self, weights: dict[str, Array]) -> None:
        self.weights, self.steps = weights, 0
        self.means, self.squares = ({name: np.zeros_like(w) for name, w in weights.items()} for _ in range(2))

    def step(self, gradients: dict[str, Array], rate: float, decay: float = 0) -> None:
        self.steps += 1
        for name, gradient in gradients.items():
            self.means[name] += 0.1 * (gradient - self.means[name])
            self.squares[name] += 0.005 * (gradient**2 - self.squares[name])
            size = np.sqrt(self.squares[name] / (1 - 0.995**self.steps)) + 1e-7
            self.weights[name] -= rate * (self.means[name] / size + decay * self.weights[name])
