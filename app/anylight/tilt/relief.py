"""A sample's small grey photographs with their lights: what a query's light is measured against."""

import io
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from anylight.arrays import Array
from anylight.imaging.box import Box
from anylight.imaging.colour import to_grey, to_linear
from anylight.imaging.filters import flatten
from anylight.imaging.picture import Picture
from anylight.methods.views import Subject
from anylight.surface.lights import Light
from anylight.tilt.place import Finder

SIDE = 512
PROBE = 192  # the side of the query's middle that is looked for
CERTAIN = 2.2  # a place's strength; unrelated pictures stay under 1.5


class Overlap(NamedTuple):
    """A query found in the captured patch."""

    place: Box  # in the sample's pixels
    query: Array  # in linear light, over what the two have in common
    photos: Array


@dataclass(frozen=True)
class Relief:
    levels: Array  # (photos, rows, columns), 8-bit sRGB grey
    lights: list[Light]
    region: Box
    assumed: bool  # nobody stated the lights

    @classmethod
    def of(cls, subject: Subject, assumed: bool) -> "Relief":
        greys = [to_grey(photo.fitted(SIDE)) for photo in subject.photos]
        levels = np.array([grey * (255 / max(grey.max(), 0.25)) + 0.5 for grey in greys], np.uint8)
        return cls(levels, list(subject.lights), subject.region, assumed)

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        np.savez(file, levels=self.levels, lights=self.lights, region=self.region, assumed=self.assumed)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Relief":
        arrays = np.load(io.BytesIO(data))
        return cls(
            arrays["levels"],
            [Light(*row) for row in arrays["lights"].tolist()],
            Box(*arrays["region"].tolist()),
            bool(arrays["assumed"]),
        )

    @property
    def scale(self) -> float:
        return float(self.levels.shape[2] / self.region.width)

    @cached_property
    def photos(self) -> Array:
        return np.asarray(to_linear(np.arange(256, dtype=np.float32) / 255)[self.levels])

    @cached_property
    def _finder(self) -> Finder:
        return Finder(np.stack([flatten(photo, 16) for photo in self.photos]))

    def zooms(self, query: Box, hint: float | None) -> list[float]:
        """Sample pixels per query pixel worth trying: the same scale, the same frame, and near a hint."""
        zooms = [1.0]
        across, down = self.region.width / query.width, self.region.height / query.height
        if abs(across / down - 1) < 0.02 and abs(across - 1) > 0.005:
            zooms.append(across)
        if hint:
            zooms += [hint * 1.035**step for step in sorted(range(-6, 7), key=abs)]
        return zooms

    def locate(self, query: Picture, zoom: float) -> Overlap | None:
        scale, (rows, columns) = zoom * self.scale, self.levels.shape[1:]
        side = min(PROBE, 0.8 * rows, 0.8 * columns) / scale
        if max(query.region.width, query.region.height) * scale > 2 * max(rows, columns):
            return None
        probe = query.region.part(side, side)
        found = self._finder.find(flatten(to_linear(to_grey(query.window(probe, scale))), 16))
        if not found or found.strength < CERTAIN:
            return None
        whole = to_linear(to_grey(query.window(query.region, scale)))
        top = found.top - round((probe.top - query.region.top) * scale)
        left = found.left - round((probe.left - query.region.left) * scale)
        photos = self.photos[:, max(top, 0) : top + whole.shape[0], max(left, 0) : left + whole.shape[1]]
        shared = whole[max(-top, 0) :, max(-left, 0) :][: photos.shape[1], : photos.shape[2]]
        place = Box(max(left, 0), max(top, 0), *shared.shape[::-1]).scaled(1 / columns, 1 / rows)
        return Overlap(self.region.inner(place), shared, photos)
