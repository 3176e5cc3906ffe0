"""What a shop's nightly sync costs. Run it as `python benchmarks/shop.py --products 10000`."""

import argparse
import csv
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from anylight import Catalogue, Settings
from anylight.exchange.sync import sync
from anylight.imaging.colour import encode
from anylight.surface.camera import studio
from anylight.surface.generate import generate
from anylight.surface.lights import Light
from measuring import line

SIDE = 96  # small pictures make the first run quick, which is the hard case for the ratio


def _write_pictures(folder, count):
    rng = np.random.default_rng(0)
    photos = [studio(generate(seed, 256), Light(30, 45), rng) for seed in range(10)]
    for n in range(count):
        top, left = rng.integers(0, 256 - SIDE, 2)
        pixels = photos[n % len(photos)][top : top + SIDE, left : left + SIDE] * rng.uniform(0.7, 1, 3)
        (folder / f"{n}.jpg").write_bytes(encode(pixels, "JPEG"))


def _write_sheet(folder, count, dearer=()):
    rows = [(f"{n:06}", f"Product {n}", f"{n}.jpg", "cloth", f"{n % 90 + (n in dearer)},50") for n in range(count)]
    with (folder / "products.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("key", "label", "file", "tags", "price"), *rows])


def nightly(folder, count):
    """Each run opens the catalogue anew, as the command does."""

    def run(name, action, expected, first=None):
        wall, cpu = time.perf_counter(), time.process_time()
        with Catalogue(folder / "data", Settings()) as catalogue:
            report = sync(catalogue, folder / "products.csv")
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        assert (report.counts[action], report.failures) == (expected, [])
        line(name, wall, cpu, 100 * cpu / (first or cpu))
        return cpu

    _write_pictures(folder, count)
    _write_sheet(folder, count)
    line(f"{count} products", "seconds", "CPU seconds", "% of the first run's CPU")
    first = run("first run", "added", count)
    run("unchanged", "unchanged", count, first)
    _write_sheet(folder, count, dearer := range(0, count, 100))
    run("one price in a hundred changed", "changed", len(dearer), first)
    for path in folder.glob("*.jpg"):
        os.utime(path)
    run("every picture saved again, unchanged", "unchanged", count, first)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--products", type=int, default=10_000)
    with TemporaryDirectory() as scratch:
        nightly(Path(scratch), parser.parse_args().products)
