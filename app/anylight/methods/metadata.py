"""A sample's vectors, and the view metadata that is stored beside each."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, tee
from typing import Any, NamedTuple

import numpy as np

from anylight.arrays import Array
from anylight.imaging.signature import NO_COLOUR, signature
from anylight.methods import quality
from anylight.methods.contract import Description, Method, QueryRegion
from anylight.methods.network import CELL
from anylight.methods.views import View, ViewSource, ViewSpec

VIEW_METADATA = np.dtype(
    [
        ("kind", "u1"),
        ("photo", "u1"),
        *((name, "<f4") for name in ("left", "top", "width", "height", "scale", "tilt", "slant")),
        *((name, "u1") for name in ("blur_down", "blur_across", "turn")),
        ("sharpness", "<f2"),  # of the sample's photograph: see `quality.sharpness`
        ("query_tilt", "<f4"),  # of a query that matches this vector
        ("spread", "<f2"),
        ("mm_per_pixel", "<f4"),  # of the view; NaN if the sample's scale is not known
        ("colour", "<f2", len(NO_COLOUR)),
    ]
)


def spec_of(row: Any) -> ViewSpec:
    """From one row of view metadata."""
    return ViewSpec(**{name: row[name].item() for name in ViewSpec._fields})


class Entry(NamedTuple):
    """One sample under one method, a row a vector."""

    vectors: Array  # (rows, size)
    metadata: Array  # (rows,) of `VIEW_METADATA`

    @classmethod
    def of(
        cls,
        described: Sequence[tuple[ViewSpec, Description]],
        mm_per_pixel: float | None = None,
        sharpness: float = math.nan,
    ) -> "Entry":
        rows = []
        for spec, found in described:
            scale = (mm_per_pixel or math.nan) / spec.scale
            more = {"spread": found.spread, "mm_per_pixel": scale, "colour": found.colour}
            rows += [spec._asdict() | more | {"query_tilt": tilt, "sharpness": sharpness} for tilt in found.tilts]
        metadata = np.array([tuple(row[name] for name in VIEW_METADATA.names or ()) for row in rows], VIEW_METADATA)
        return cls(np.concatenate([found.vectors for _, found in described]), metadata)

    def as_query(self) -> QueryRegion:
        """The first view, which is the sample's photograph."""
        first = self.metadata[0]
        rows = np.logical_and.reduce(
            [self.metadata[name] == first[name] for name in ("kind", "photo", "scale", "left")]
        )
        colour, scale = first["colour"].astype(np.float32), float(first["scale"])
        description = Description(self.vectors[rows], self.metadata["query_tilt"][rows], colour)
        return QueryRegion(
            spec_of(first).box, description, np.full(rows.sum(), scale), 1, first["mm_per_pixel"] * scale
        )


def describe_sample(
    source: ViewSource, methods: Sequence[Method], mm_per_pixel: float | None = None
) -> dict[Method, Entry]:
    """Make each view once, and describe it by every method that indexes it."""
    first, *others = (spec for spec in source.specs() if any(spec.kind in method.kinds for method in methods))
    photo = source.view(first)
    photo = replace(photo, colour=signature(photo.in_steps_of(CELL).pixels))
    sharpness = quality.sharpness(photo)

    def make(spec: ViewSpec) -> View:
        # Views of much the same area share the photograph's colour: each chance to differ would favour impostors.
        return source.view(spec, photo.colour if spec.width * spec.height > first.width * first.height / 4 else None)

    # Views are made one by one, so that the network can start on the first.
    views = tee(chain([photo], map(make, others)), len(methods))
    begun = [m.begin(v for v in own if v.spec.kind in m.kinds) for m, own in zip(methods, views, strict=True)]
    entries = {}
    for method, finish in zip(methods, begun, strict=True):
        specs = [spec for spec in (first, *others) if spec.kind in method.kinds]
        entries[method] = Entry.of(list(zip(specs, finish(), strict=True)), mm_per_pixel, sharpness)
    return entries
