"""A sample's vectors, and the view metadata that is stored beside each."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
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
    source: ViewSource,
    methods: Iterable[Method],
    mm_per_pixel: float | None = None,
    spread_out: Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]] = lambda work, items: list(map(work, items)),
) -> dict[Method, Entry]:
    """Make each view once, and describe it by every method that indexes it. `spread_out` may map in parallel."""
    methods = list(methods)
    specs = [spec for spec in source.specs() if any(spec.kind in method.kinds for method in methods)]

    photo = source.view(specs[0])
    colour = signature(photo.in_steps_of(CELL).pixels)

    def view_of(spec: ViewSpec) -> View:
        # Views of much the same area share the photograph's colour: each chance to differ would favour impostors.
        shared = spec.width * spec.height > photo.spec.width * photo.spec.height / 4
        return replace(photo, colour=colour) if spec is specs[0] else source.view(spec, colour if shared else None)

    def describe(batch: Sequence[int]) -> dict[tuple[Method, int], Description]:
        views, found = {n: view_of(specs[n]) for n in batch}, dict[tuple[Method, int], Description]()
        for method in methods:
            if own := [n for n in batch if specs[n].kind in method.kinds]:
                found |= zip([(method, n) for n in own], method.describe_all([views[n] for n in own]), strict=True)
        return found

    count = max(2, len(specs) // 8 * 2)
    batches = spread_out(describe, [range(first, len(specs), count) for first in range(count)])
    found = {key: each for batch in batches for key, each in batch.items()}
    return {
        method: Entry.of(
            [(spec, found[method, n]) for n, spec in enumerate(specs) if (method, n) in found],
            mm_per_pixel,
            quality.sharpness(photo),
        )
        for method in methods
    }
