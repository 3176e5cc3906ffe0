"""A sample's small grey photographs with their lights: what a query's light is measured against."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from anylight.arrays import Array
from anylight.imaging.box import Box
from anylight.imaging.colour import to_grey, to_linear, to_srgb
from anylight.imaging.filters import normalise_illumination, resized
from anylight.imaging.picture import Picture
from anylight.matching.registration import CHANCE_AGREEMENT, CLEAR_PEAK, Finder, Place
from anylight.methods.views import ViewSource
from anylight.surface.lights import Light

SIDE = 512
PROBE = 192  # the side of the query's middle that is looked for


class Overlap(NamedTuple):
    """A query found in the captured patch."""

    place: Box | None  # in the sample's pixels; None if the pattern repeats
    query: Array  # in linear light, over what the two have in common
    photos: Array
    log_odds: float  # that the query shows this very patch: from 0, as for a repeat of a pattern, to 10


@dataclass(frozen=True)
class ReferenceImages:
    levels: Array  # (photos, rows, columns), 8-bit sRGB grey, each stretched to the full range
    peaks: Array  # (photos,): what each one's white stands for, in linear light
    lights: list[Light]
    region: Box
    assumed: bool  # nobody stated the lights

    @classmethod
    def of(cls, source: ViewSource, assumed: bool) -> "ReferenceImages":
        greys = np.stack([to_linear(to_grey(photo.fitted(SIDE))) for photo in source.photos])
        peaks = np.maximum(greys.max(axis=(1, 2)), 0.01)
        levels = (to_srgb(greys / peaks[:, None, None]) * 255 + 0.5).astype(np.uint8)
        return cls(levels, peaks, list(source.lights), source.region, assumed)

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        np.savez(
            file, levels=self.levels, peaks=self.peaks, lights=self.lights, region=self.region, assumed=self.assumed
        )
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "ReferenceImages":
        arrays = np.load(io.BytesIO(data))
        return cls(
            arrays["levels"],
            arrays.get("peaks", np.ones(len(arrays["lights"]), np.float32)),  # the first format had none
            [Light(*row) for row in arrays["lights"].tolist()],
            Box(*arrays["region"].tolist()),
            bool(arrays["assumed"]),
        )

    @property
    def scale(self) -> float:
        return float(self.levels.shape[2] / self.region.width)

    @cached_property
    def photos(self) -> Array:
        return np.asarray(to_linear(np.arange(256, dtype=np.float32) / 255)[self.levels] * self.peaks[:, None, None])

    @cached_property
    def _finder(self) -> Finder:
        return Finder(np.stack([normalise_illumination(photo, 16) for photo in self.photos]))

    @cached_property
    def _rough_finder(self) -> Finder:
        rows, columns = (extent // 2 for extent in self.levels.shape[1:])
        return Finder(np.stack([normalise_illumination(resized(photo, rows, columns), 16) for photo in self.photos]))

    def _probe(self, query: Picture, zoom: float) -> Box:
        side = min(PROBE, *(0.8 * extent for extent in self.levels.shape[1:])) / (zoom * self.scale)
        return query.region.part(side, side)

    def _find(self, query: Picture, zoom: float, rough: bool = False) -> Place:
        pixels = query.window(self._probe(query, zoom), zoom * self.scale / (1 + rough))
        return (self._rough_finder if rough else self._finder).find(
            normalise_illumination(to_linear(to_grey(pixels)), 16)
        )

    def _zooms(self, query: Picture, hint: float | None) -> Iterator[float]:
        """Sample pixels per query pixel worth trying: the same scale, the same frame, and the likeliest near a hint."""
        across, down = self.region.width / query.region.width, self.region.height / query.region.height
        yield 1
        if abs(across / down - 1) < 0.02 and abs(across - 1) > 0.005:
            yield across
        if hint:
            strength, zoom = 0.0, hint
            for near in (hint * 1.06**step for step in sorted(range(-7, 8), key=abs)):
                strength, zoom = max((strength, zoom), (self._find(query, near, rough=True).light_peak_ratio, near))
                if strength > 10 * CLEAR_PEAK:
                    break
            if strength > 1.1:
                yield max(zoom * np.array([0.98, 1, 1.02]), key=lambda near: self._find(query, near).light_peak_ratio)

    def locate(self, query: Picture, hint: float | None) -> Overlap | None:
        tried = []
        for zoom in self._zooms(query, hint):
            if query.region.short * zoom < 2 * self.region.short:
                tried.append((found := self._find(query, zoom), zoom))
                if found.log_odds > 0:
                    return self._overlap(query, zoom, found)
        if hint and tried:  # in the best class, any repeat of a pattern tells the light
            found, zoom = max(tried, key=lambda each: each[0].light_peak_ratio)
            if found.light_peak_ratio >= CLEAR_PEAK and found.agreement > CHANCE_AGREEMENT:
                return self._overlap(query, zoom, found)._replace(place=None, log_odds=0)
        return None

    def _overlap(self, query: Picture, zoom: float, found: Place) -> Overlap:
        scale, probe, (rows, columns) = zoom * self.scale, self._probe(query, zoom), self.levels.shape[1:]
        whole = to_linear(to_grey(query.window(query.region, scale)))
        top = found.top - round((probe.top - query.region.top) * scale)
        left = found.left - round((probe.left - query.region.left) * scale)
        photos = self.photos[:, max(top, 0) : top + whole.shape[0], max(left, 0) : left + whole.shape[1]]
        shared = whole[max(-top, 0) :, max(-left, 0) :][: photos.shape[1], : photos.shape[2]]
        place = Box(max(left, 0), max(top, 0), *shared.shape[::-1]).scaled(1 / columns, 1 / rows)
        return Overlap(self.region.inner(place), shared, photos, found.log_odds)
