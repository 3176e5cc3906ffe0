"""The materials of the `tilt`, `selection` and `score` steps: generated ones, and variations of the `train` scans."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from anylight.arrays import Array
from anylight.surface.camera import photograph, random_light, read_surface
from anylight.surface.generate import generate, log_uniform
from anylight.surface.render import Surface


@dataclass(frozen=True)
class Material:
    surface: Surface
    gloss: float
    shininess: float

    def shoot(self, rng: np.random.Generator, size: int, zoom: float) -> Array:
        """Another patch under another light; a third of the pictures are turned."""
        light = random_light(rng)
        turn = rng.uniform(0, 360) if rng.random() < 1 / 3 else rng.normal(0, 2)
        zoom *= log_uniform(rng, 0.92, 1.09)
        finish = {"gloss": self.gloss, "shininess": self.shininess}
        return photograph(self.surface, light, rng, size, turn=turn, zoom=zoom, **finish)


def train_scans(surfaces: Path) -> list[Path]:
    with open(surfaces / "index.csv", newline="") as file:
        return [surfaces / row["id"] for row in csv.DictReader(file) if row["split"] == "train"]


def _resized(plane: Array, size: int) -> Array:
    return np.asarray(Image.fromarray(plane).resize((size, size), Image.Resampling.LANCZOS))


def _variation(scan: Surface, rng: np.random.Generator) -> Surface:
    """The scan at another scale, with deeper or flatter relief and stronger or weaker paint."""
    size = round(log_uniform(rng, 352, 800))
    height = _resized(scan.height, size) * (size / len(scan.height) * log_uniform(rng, 0.6, 2.5))
    albedo = np.stack([_resized(plane, size) for plane in np.moveaxis(scan.albedo, -1, 0)], axis=-1)
    albedo = np.maximum(albedo, 1e-3)
    mean = albedo.mean(axis=(0, 1))
    albedo = mean * (albedo / mean) ** rng.uniform(0.1, 1.1)
    turns = rng.integers(4)
    return Surface.from_height(np.rot90(height, turns)[:448, :448], np.rot90(albedo, turns)[:448, :448])


def material(number: int, scans: list[Path]) -> Material:
    """Every third material comes from a scan. Seeds start at a million: benchmarks and tests use lower ones."""
    rng = np.random.default_rng([number, 1])
    if number % 3:
        surface = generate(1_000_000 + number)
    else:
        surface = _variation(read_surface(scans[number // 3 % len(scans)]), rng)
    gloss = log_uniform(rng, 0.1, 4) * float(surface.albedo.mean()) * (rng.random() < 0.5)
    return Material(surface, gloss, log_uniform(rng, 6, 150))
