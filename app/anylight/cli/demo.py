"""A catalogue of generated materials, and queries of them under other lights.

The queries are hard for the papers' methods, so each of those has a subfolder of queries within its assumptions.
"""

from pathlib import Path

import numpy as np

from anylight.api.site import DEMO_QUERIES
from anylight.catalogue.catalogue import Catalogue
from anylight.evaluation.selection import RIG
from anylight.imaging.colour import encode
from anylight.imaging.upload import Upload
from anylight.progress import in_threads
from anylight.surface.camera import studio
from anylight.surface.generate import generate
from anylight.surface.lights import Light
from anylight.surface.render import Surface

# Label, kind, seed and linear colour. The first three are photometric sets.
MATERIALS = [
    ("gravel", "grains", 3, (0.34, 0.30, 0.25)),
    ("leather", "cells", 3, (0.24, 0.08, 0.035)),
    ("plaster", "plaster", 2, (0.45, 0.40, 0.32)),
    ("denim", "weave", 2, (0.05, 0.11, 0.28)),
    ("corduroy", "ribs", 1, (0.12, 0.20, 0.10)),
    ("straw", "fibres", 1, (0.50, 0.34, 0.10)),
    ("canvas", "weave", 5, (0.46, 0.38, 0.26)),
    ("slate", "plaster", 7, (0.12, 0.14, 0.17)),
    ("terracotta", "grains", 8, (0.45, 0.15, 0.07)),
    ("knit", "ribs", 9, (0.35, 0.05, 0.07)),
    ("felt", "fibres", 11, (0.07, 0.22, 0.24)),
    ("foil", "cells", 4, (0.38, 0.39, 0.42)),
]
SETS = 3


def _make(catalogue: Catalogue, number: int, queries: Path) -> None:
    (label, kind, seed, colour), rng = MATERIALS[number], np.random.default_rng(number)
    made = generate(seed, 512, kind)
    albedo = made.albedo.mean(axis=2, keepdims=True) / made.albedo.mean() * np.array(colour, np.float32)
    surface = Surface(made.height, albedo, made.normals)

    def shot(part: Surface, light: Light) -> Upload:
        return Upload(
            f"{label}-{light.tilt:03.0f}.jpg", encode(studio(part, light, rng, gain=sum(colour) + 0.15), "JPEG", 93)
        )

    if number < SETS:
        catalogue.add_set(
            [shot(surface[:384, :384], light) for light in RIG],
            label,
            tilts=[light.tilt for light in RIG],
            slants=[55],
            tags=["demo", kind],
        )
    else:
        catalogue.add_exemplar(shot(surface[:300, :300], Light(30, 45)), label, tags=["demo", kind])
    start = 60 if number < SETS else 212
    query = shot(surface[start : start + 300, start : start + 300], Light((70 + 25 * number) % 360, 60))
    suited = {}
    if number < SETS:  # the second paper: a set's own patch, at its distance and slant, under another tilt
        suited = {"cooccurrence": shot(surface[:384, :384], Light(110 + 85 * number, 55))}
    elif kind not in ("ribs", "fibres"):  # the first: another tilt, on relief that a light from any side shows
        suited = {"reciprocal": shot(surface[:300, :300], Light((70 + 25 * number) % 360, 45))}
    for folder, picture in (suited | {"": query}).items():  # the last marks the material as done
        (queries / folder).mkdir(exist_ok=True)
        (queries / folder / f"{label}.jpg").write_bytes(b"".join(picture.chunks()))


def fill(catalogue: Catalogue) -> Path:
    """Add what is missing, and give the folder of queries."""
    queries = catalogue.settings.data / DEMO_QUERIES
    queries.mkdir(exist_ok=True)
    missing = [n for n, (label, *_) in enumerate(MATERIALS) if not (queries / f"{label}.jpg").exists()]
    list(
        in_threads(
            lambda number: _make(catalogue, number, queries), missing, catalogue.settings.threads, "making materials"
        )
    )
    return queries
