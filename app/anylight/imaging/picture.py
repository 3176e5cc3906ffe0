"""A decoded picture, from which any part can be taken at any scale."""

from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image

from anylight.arrays import Array
from anylight.imaging.box import Box
from anylight.imaging.colour import to_srgb
from anylight.imaging.filters import stacked

REACH = 10  # pixels beyond a window that its resampling may read


@dataclass(frozen=True)
class Picture:
    """Boxes are in the pixels of the original as displayed, however far `planes` were reduced."""

    planes: list[Image.Image]  # one 8-bit image, or a float image per channel
    white: float  # the value of white in `planes`
    covers: Box  # what `planes` show
    region: Box  # the part that counts
    linear: bool = False  # `planes` are proportional to light, not sRGB
    _halves: dict[int, list[Image.Image]] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, pixels: Array) -> "Picture":
        """From sRGB floats, (rows, columns, 3)."""
        box = Box(0, 0, pixels.shape[1], pixels.shape[0])
        return cls([Image.fromarray(plane) for plane in np.moveaxis(pixels, -1, 0)], 1, box, box)

    @property
    def resolution(self) -> float:
        """Kept pixels per original pixel."""
        return self.planes[0].width / self.covers.width

    def within(self, region: Box) -> "Picture":
        return replace(self, region=region)

    def _halved(self, times: int) -> list[Image.Image]:
        if times and times not in self._halves:
            self._halves[times] = [plane.reduce(2) for plane in self._halved(times - 1)]
        return self._halves[times] if times else self.planes

    def window(self, box: Box, scale: float, colour: bool = True) -> Array:
        """The part `box` with `scale` pixels per original pixel: sRGB floats, (rows, columns, 3).

        If `colour` is not needed, there may be one grey channel instead, which takes under half the time.
        """
        size = (max(1, round(box.width * scale)), max(1, round(box.height * scale)))
        times = max(0, int(np.log2(self.resolution / scale / 2)))
        planes, full = self._halved(times), self.planes[0]
        moved = Box(box.left - self.covers.left, box.top - self.covers.top, box.width, box.height)
        inside = moved.scaled(full.width / self.covers.width, full.height / self.covers.height)
        limits = planes[0].size * 2
        left, top, right, bottom = (
            min(max(edge / 2**times, 0), limit) for edge, limit in zip(inside.corners, limits, strict=True)
        )
        if abs(right - left - size[0]) < 1 and abs(bottom - top - size[1]) < 1:
            # At the kept resolution, half a pixel's shift would only blur.
            left, top = (max(0, min(round(left), limits[0] - size[0])), max(0, min(round(top), limits[1] - size[1])))
            right, bottom = min(left + size[0], limits[0]), min(top + size[1], limits[1])
        if not (colour or self.linear or full.mode == "F"):
            x, y = (max(0, int(edge) - REACH) for edge in (left, top))
            kept = x, y, min(int(right) + REACH, limits[0]), min(int(bottom) + REACH, limits[1])
            planes, left, top, right, bottom = (
                [planes[0].crop(kept).convert("F")],
                left - x,
                top - y,
                right - x,
                bottom - y,
            )
        parts = [plane.resize(size, Image.Resampling.BICUBIC, (left, top, right, bottom)) for plane in planes]
        pixels = np.multiply(stacked(parts), np.float32(1 / self.white), dtype=np.float32)
        if planes[0].mode == "F":
            np.clip(pixels, 0, 1, out=pixels)
        if self.linear:
            pixels = to_srgb(pixels)
        return pixels if pixels.shape[2] == 3 or not colour else np.repeat(pixels, 3, axis=2)

    def fitted(self, long_side: int) -> Array:
        """The whole region, shrunk if larger to this long side."""
        return self.window(self.region, min(1, long_side / max(self.region.width, self.region.height)))
