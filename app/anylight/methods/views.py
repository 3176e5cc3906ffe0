"""The one view generator: real and predicted pictures of a sample at several scales and lights."""

import math
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from anylight.arrays import Array
from anylight.imaging.box import MIN_SIDE, Box
from anylight.imaging.colour import to_grey, to_srgb
from anylight.imaging.filters import box_blurred, turned
from anylight.imaging.picture import Picture
from anylight.surface.lights import Light
from anylight.surface.render import from_distance, render
from anylight.surface.stereo import Recovery

WORKING_SIDE = 224
CLOSEST = 2.9  # times the working scale
SET_BUDGET = 70  # views
VIRTUAL = [Light(tilt, 55) for tilt in (10, 100, 190, 280)]  # the second paper's
OTHER_LIGHTS = [
    Light(tilt, slant) for tilt, slant in zip((55, 145, 235, 325) * 2, (28, 70, 70, 28, 70, 28, 28, 70), strict=True)
]
FARTHER = (0.5, 0.707)  # times the working scale
TURNS = (22, 45)
BLURS = [(5, 5), (7, 1), (1, 7)]
CORNERS = [(0.0, 0.0), (1.0, 1.0), (1.0, 0.0), (0.0, 1.0)]


class Kind(IntEnum):
    PHOTO = 0  # a photograph at the working size, or at its own
    ZOOM = 1  # part of one at another scale
    RELIT = 2  # a render of the recovered surface
    BLURRED = 3  # part of a photograph as if out of focus, or shaken
    TURNED = 4  # part of one at an angle to the pixel grid, which the network is not quite blind to


class ViewSpec(NamedTuple):
    """All that is needed to make a view again. `scale` is view pixels per original pixel."""

    kind: int
    left: float
    top: float
    width: float
    height: float
    scale: float
    photo: int = 0
    tilt: float = math.nan
    slant: float = math.nan
    blur_down: float = 0  # the width of a box blur, in view pixels
    blur_across: float = 0
    turn: float = 0  # degrees anticlockwise

    @property
    def box(self) -> Box:
        return Box(self.left, self.top, self.width, self.height)


@dataclass(frozen=True)
class View:
    spec: ViewSpec
    pixels: Array  # sRGB
    reliable: Array | None = None
    colour: Array | None = None  # the signature that it shares with its photograph; its pixels may then be grey

    @cached_property
    def grey(self) -> Array:
        return to_grey(self.pixels)

    @cached_property
    def steps(self) -> list[tuple[Array, float]]:
        """Down and across the middle: the mean step between neighbours at each position, and over four pixels."""
        grey = self.grey[len(self.grey) // 32 * 8 :, self.grey.shape[1] // 32 * 8 :][:129, :129]
        lines = grey[:, ::3].copy(), grey[::3].T.copy()
        return [(np.abs(g[1:] - g[:-1]).mean(axis=1), np.abs(g[4:] - g[:-4]).mean() + 1e-6) for g in lines]

    @property
    def tilts(self) -> Array:
        return np.array([self.spec.tilt])

    def in_steps_of(self, step: int) -> "View":
        """Most of it, with sides that are multiples of `step`. A side of under two steps is made up by mirroring."""
        shape = self.pixels.shape[:2]
        rows, columns = (max(2, extent // step) * step for extent in shape)
        if (rows, columns) == shape:
            return self
        # The network learnt to ignore JPEG's blocks where they lie on its own grid.
        top, left = (max(0, own - new) // 16 * 8 for own, new in zip(shape, (rows, columns), strict=True))
        pixels = self.pixels[top : top + rows, left : left + columns]
        if pixels.shape[:2] != (rows, columns):
            pixels = np.pad(pixels, [(0, rows - len(pixels)), (0, columns - pixels.shape[1]), (0, 0)], "symmetric")
        kept = Box(left, top, min(columns, shape[1]), min(rows, shape[0])).scaled(1 / shape[1], 1 / shape[0])
        box = self.spec.box.inner(kept)
        return View(self.spec._replace(**box._asdict()), pixels, colour=self.colour)


def working_scale(region: Box) -> float:
    return min(1, WORKING_SIDE / region.short)


def _spec(kind: Kind, region: Box, scale: float, side: int, place: Iterable[float] = (), **more: Any) -> ViewSpec:
    return ViewSpec(kind, *region.part(side / scale, side / scale, *place), scale)._replace(**more)


def _steps(low: float, high: float) -> list[float]:
    """Scales above `low`, about half an octave apart, that end at `high`."""
    count = round(2 * math.log2(high / low))
    return [low * (high / low) ** (step / count) for step in range(1, count + 1)]


@dataclass(frozen=True)
class ViewSource:
    """A sample's photographs, with their lights where known, and for a set its surface over the same region."""

    photos: Sequence[Picture]
    lights: Sequence[Light]
    recovery: Recovery | None = None
    _renders: dict[Light, Array] = field(default_factory=dict, repr=False)
    _rendering: threading.Lock = field(default_factory=threading.Lock, repr=False)

    @property
    def region(self) -> Box:
        return self.photos[0].region

    def specs(self) -> list[ViewSpec]:
        """The views to index. The first is the first photograph at the working size."""
        region, native = self.region, self.photos[0].resolution
        working = working_scale(region)
        farther = [s for s in working * np.array(FARTHER) if s * region.short >= MIN_SIDE]
        # Past its own resolution a photograph still serves queries taken from closer by.
        closest = max(CLOSEST * working, WORKING_SIDE / region.short)
        closer = _steps(working, native) + _steps(native, closest)
        specs = [_spec(Kind.PHOTO, region, working, 288, photo=n, **self._light(n)) for n in range(len(self.photos))]
        relit_up_to = self.recovery.reliable.shape[1] / region.width if self.recovery else 0
        for n, scale in enumerate(farther + closer):
            own = math.isclose(scale, native)
            if scale > relit_up_to or own:
                photo, kind = n % len(self.photos), Kind.PHOTO if own else Kind.ZOOM
                side = WORKING_SIDE if own or scale < working else 160
                specs.append(_spec(kind, region, scale, side, photo=photo, **self._light(photo)))
        if self.recovery:
            return specs + self._relit([*farther, working, *_steps(working, relit_up_to)], SET_BUDGET - len(specs))
        for scale in working * np.array([2, 3.2]):
            if scale <= native * 1.1:  # a crop may come from anywhere
                specs += [_spec(Kind.ZOOM, region, scale, 160, 0.15 + 0.7 * np.array(at)) for at in CORNERS]
        blurred, aslant = _spec(Kind.BLURRED, region, working, 144), _spec(Kind.TURNED, region, working, 206)
        specs += [blurred._replace(blur_down=down, blur_across=across) for down, across in BLURS]
        return specs + [aslant._replace(turn=turn) for turn in TURNS if working * region.short >= 2 * MIN_SIDE]

    def _light(self, photo: int) -> dict[str, Any]:
        return self.lights[photo]._asdict() if self.lights else {}

    def _relit(self, scales: list[float], budget: int) -> list[ViewSpec]:
        """The paper's four lights at every distance; then other lights, on other parts, while views are left."""
        specs = [_spec(Kind.RELIT, self.region, s, 160, **light._asdict()) for s in scales for light in VIRTUAL]
        places = cycle([*CORNERS, (0.5, 0.5)])
        for turn in range(len(OTHER_LIGHTS)):
            for n, scale in enumerate(reversed(scales)):
                light = OTHER_LIGHTS[(turn + 3 * n) % len(OTHER_LIGHTS)]
                specs.append(_spec(Kind.RELIT, self.region, scale, 160, next(places), **light._asdict()))
        return specs[:budget]

    def view(self, spec: ViewSpec, colour: Array | None = None) -> View:
        """`colour` is a signature to give it in place of its own."""
        if spec.kind == Kind.RELIT:
            return replace(self._rendered(spec), colour=colour)
        pixels = self.photos[int(spec.photo)].window(spec.box, spec.scale, colour is None)
        if spec.turn:
            pixels = turned(pixels, spec.turn, int(min(pixels.shape[:2]) * 0.7))
        if spec.blur_down:
            pixels = box_blurred(pixels, int(spec.blur_down), int(spec.blur_across))
        return View(spec, pixels, colour=colour)

    def _rendered(self, spec: ViewSpec) -> View:
        assert self.recovery
        light, mask = Light(spec.tilt, spec.slant), self.recovery.reliable
        with self._rendering:
            if light not in self._renders:
                self._renders[light] = render(self.recovery.surface, light, ambient=0.03)
        scale = mask.shape[1] / self.region.width
        moved = spec.box._replace(left=spec.left - self.region.left, top=spec.top - self.region.top)
        left, top, width, height = moved.scaled(scale, scale).whole()
        part = np.s_[top : top + height, left : left + width]
        pixels = to_srgb(from_distance(self._renders[light][part], scale / spec.scale))
        if mask[part].mean() > 0.5:
            trusted = from_distance(mask[part][..., None].astype(np.float32), scale / spec.scale)[..., 0]
            return View(spec, pixels, trusted > 0.5)
        return View(spec, pixels)
