"""A set's surface: recovered from its originals, measured, and written as files."""

import io
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from anylight.catalogue.capture import Reading
from anylight.catalogue.results import Roughness
from anylight.imaging.colour import encode, to_levels, to_srgb
from anylight.imaging.filters import stretched
from anylight.surface.render import Surface
from anylight.surface.roughness import roughness

MapName = Literal["normals", "albedo", "height"]
LARGEST_MAP, LARGEST_RELIT = 1 << 16, 2048  # pixels along the long side
WORKING_BYTES = 64  # for each pixel, to relight, measure or encode a surface
KEPT_PIXELS = 6e6  # of recent surfaces, at 28 bytes each


@dataclass(frozen=True)
class MeasuredSurface(Surface):
    """`height` is in `unit`, and so is `pixel_size`, the width of one pixel of the maps."""

    unit: Literal["mm", "px"]
    pixel_size: float

    @classmethod
    def of(cls, reading: Reading, mm_per_pixel: float | None) -> "MeasuredSurface":
        assert reading.source.recovery
        surface, size = reading.source.recovery.surface, mm_per_pixel / reading.scale if mm_per_pixel else 1.0
        unit: Literal["mm", "px"] = "mm" if mm_per_pixel else "px"
        return cls(surface.height * np.float32(size), surface.albedo, surface.normals, unit, size, sheen=surface.sheen)

    def in_pixels(self) -> Surface:
        return Surface(self.height / np.float32(self.pixel_size), self.albedo, self.normals, sheen=self.sheen)

    def copy(self) -> "MeasuredSurface":
        return replace(self, height=self.height.copy(), albedo=self.albedo.copy(), normals=self.normals.copy())

    def roughness(self, cutoff: float | None = None) -> Roughness:
        """`cutoff` is in `unit`; by default it is the map's short side."""
        found = roughness(self.height / np.float32(self.pixel_size), self.pixel_size, cutoff)
        rows, columns = self.height.shape
        return Roughness(unit=self.unit, pixel_size=self.pixel_size, width=columns, height=rows, **found._asdict())

    def file(self, name: MapName, tiff: bool) -> bytes:
        """A PNG to look at; or a float TIFF of the values, with the scale in its resolution tags where known."""
        values = getattr(self, name)
        if not tiff:
            if name == "height":
                return encode(stretched(values))
            # In strips, since floats of a whole map would be held several times over.
            strips = (to_srgb(each) if name == "albedo" else (each + 1) / 2 for each in np.array_split(values, 16))
            return encode(np.concatenate([to_levels(strip) for strip in strips]))
        import tifffile  # slow to import

        tifffile.imwrite(
            file := io.BytesIO(),
            values,
            photometric="rgb" if values.ndim == 3 else None,
            resolution=(10 / self.pixel_size,) * 2 if self.unit == "mm" else None,
            resolutionunit="CENTIMETER" if self.unit == "mm" else None,
            metadata={"unit": self.unit, "pixel_size": self.pixel_size},
        )
        return file.getvalue()


class RecentSurfaces:
    """A page asks for a set's maps together, and one recovery serves them all."""

    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, MeasuredSurface] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> MeasuredSurface | None:
        return self._kept.get(key)

    def make(self, key: Hashable, recover: Callable[[], MeasuredSurface]) -> MeasuredSurface:
        """Call this once admitted: whoever held the place before may have made it meanwhile."""
        surface = self.get(key) or recover()
        with self._lock:
            self._kept[key] = surface
            while sum(each.height.size for each in self._kept.values()) > KEPT_PIXELS:
                self._kept.popitem(last=False)
        return surface
