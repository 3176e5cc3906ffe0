"""The default method: the network's vector, rotation-invariant statistics of the spectrum, and colour."""

import math
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from anylight import fitted
from anylight.arrays import Array, unit
from anylight.imaging.box import WHOLE, Box
from anylight.imaging.filters import cut
from anylight.imaging.picture import Picture
from anylight.imaging.regions import largest_box
from anylight.imaging.signature import CHROMA, signature
from anylight.methods import quality, segments, spectrum
from anylight.methods.contract import Description, Method, Part, QueryRegion
from anylight.methods.cores import gathered
from anylight.methods.network import CELL, FILES, Cells, Network
from anylight.methods.query import LONGEST, close_view, tile_view, view_of
from anylight.methods.views import WORKING_SIDE, Kind, View

SPECTRUM_WEIGHT = 0.45  # the length of the spectrum's block beside the network's
MOST_PARTS = 4
DISTINCT = 0.55  # parts whose vectors lie nearer than this squared distance show one material
CLOSE_WEIGHT = 0.6  # of the close view of a fine texture, beside the whole
# A cell's chroma counts in full, and its lightness, which shading changes too, far less.
_CELL_COLOUR = (30 * (np.eye(3) - 0.85 / 3)).astype(np.float32)
_CELL_MEAN = np.tile(np.eye(3, dtype=np.float32), (CELL, 1)) / (4 * CELL)  # from the sums of four of its rows
_COLOUR_TURNS = np.array([5, 7], np.float32)  # radians for each unit of chroma
_APART = (np.arange(72)[:, None] * 5 - np.arange(spectrum.DIRECTIONS) * 180 / spectrum.DIRECTIONS + 90) % 180 - 90
_TO_DIRECTIONS = np.maximum(1 - np.abs(_APART) / 7.5, 0) / np.maximum(1 - np.abs(_APART) / 7.5, 0).sum(axis=0)


class _Statistics(NamedTuple):
    """What is measured without the network."""

    spectrum: Array  # `spectrum.log_polar`
    invariants: Array
    colour: Array

    @classmethod
    def of(cls, view: View, box: Box = WHOLE) -> "_Statistics":
        logs = spectrum.log_polar(cut(view.grey, box))
        colour = signature(cut(view.pixels, box)) if view.colour is None else view.colour
        return cls(logs, spectrum.invariants(logs), colour)


class _Area(NamedTuple):
    """Some cells of a pass, and the statistics of a rectangle of the same view."""

    view: View
    cells: Cells
    mask: Array
    statistics: _Statistics
    box: Box = WHOLE  # in fractions of the view


def texture_vectors(network: Array, invariants: Array, projection: Mapping[str, Array]) -> Array:
    """Unit vectors from the network's, (views, 256), and the spectrum's statistics, (views, 142)."""
    spectral = unit((invariants - projection["spectrum_mean"]) @ projection["spectrum"])
    return unit(np.concatenate([network @ projection["network"], SPECTRUM_WEIGHT * spectral], axis=1))


def colour_vectors(signatures: Array) -> Array:
    """Mean chroma as five numbers of one length, so that a query with zeros there is equally far from all colours."""
    angles, vectors = signatures[:, CHROMA] * _COLOUR_TURNS, np.zeros((len(signatures), 5), np.float32)
    vectors[:, :2], vectors[:, 2:4] = np.cos(angles), np.sin(angles)
    vectors[np.isnan(angles[:, 0])] = 0, 0, 0, 0, math.sqrt(2)
    return vectors * math.sqrt(1 / 8)


def _axis_guesses(log_odds: Array) -> Array:
    """From the network's 72 tilts to the log chances of the spectrum's directions: (views, DIRECTIONS)."""
    chances = np.exp(log_odds - log_odds.max(axis=1, keepdims=True)) @ _TO_DIRECTIONS
    return np.asarray(np.log(chances / chances.sum(axis=1, keepdims=True) + 1e-3), np.float32)


def _cell_colours(pixels: Array) -> Array:
    """The log of each cell's mean sRGB, (rows, columns, 3), for a picture of whole cells."""
    rows, columns, _ = pixels.shape
    sampled = pixels.reshape(rows // CELL, CELL, -1)[:, 2::4].sum(axis=1).reshape(rows // CELL, columns // CELL, -1)
    return np.asarray(np.log(sampled @ _CELL_MEAN + 0.04))


class Invariant(Method):
    name, size, colour_size = "invariant", 256, 5
    kinds = frozenset(Kind)

    def __init__(self, network: Network) -> None:
        self.network, self.projection = network, fitted.load("projection")
        checksum = 0
        for name in (*FILES, "projection.npz"):
            checksum = zlib.crc32((fitted.FOLDER / name).read_bytes(), checksum)
        self.version = f"{checksum:08x}"

    def load(self) -> None:
        """Now, rather than in the first calls."""
        self.network.load()
        spectrum.load(LONGEST)

    def _begin_pass(self, view: View, one_of_many: bool = False) -> Callable[[], _Area]:
        view = view.in_steps_of(CELL)
        get_cells, statistics = self.network.begin(view.grey, self.cores, one_of_many), _Statistics.of(view)
        return lambda: _Area(view, cells := get_cells(), np.ones(cells.weights.shape, bool), statistics)

    def _describe(self, areas: Sequence[_Area]) -> list[Description]:
        means = np.concatenate([area.cells.means(area.mask[None]) for area in areas])
        outputs = self.network.head(means, np.array([np.count_nonzero(area.mask) for area in areas]))
        spectra, invariants, colours = map(np.array, zip(*(area.statistics for area in areas), strict=True))
        texture = texture_vectors(outputs.vectors, invariants.astype(np.float32), self.projection)
        vectors = np.concatenate([texture, colour_vectors(colours)], axis=1, dtype=np.float32)
        lights = np.concatenate([spectra, _axis_guesses(outputs.lights)[:, None]], axis=1)
        return [
            Description(vector[None], np.full(1, np.nan), colour, float(spread), light)
            for vector, colour, spread, light in zip(vectors, colours, outputs.spreads, lights, strict=True)
        ]

    def describe(self, view: View) -> Description:
        return self._describe([self._begin_pass(view)()])[0]

    def begin(self, views: Iterable[View]) -> Callable[[], list[Description]]:
        passes = [self._begin_pass(view, one_of_many=True) for view in views]
        return lambda: self._describe(gathered(passes)) if passes else []

    def parts(self, picture: Picture, view: View, every_scale: bool = False) -> list[Part]:
        first_pass = self._begin_pass(gridded := view.in_steps_of(CELL))
        # While the network runs:
        tile, blurred, colours = tile_view(picture, view), quality.lacks_detail(view), _cell_colours(gridded.pixels)
        masks = self._masks(whole := first_pass(), colours)
        areas = [whole, *gathered([self._begin_part(picture, whole, mask) for mask in masks])]
        regions = [QueryRegion.of(area.view, each) for area, each in zip(areas, self._describe(areas), strict=True)]
        parts = [Part(self._other_scales(picture, view, regions[0], every_scale, bool(masks), blurred, tile))]
        for region, area, mask in zip(regions[1:], areas[1:], masks, strict=True):
            down, across = (np.flatnonzero(mask.any(axis=axis)).tolist() for axis in (1, 0))
            bounds = Box(across[0], down[0], across[-1] + 1 - across[0], down[-1] + 1 - down[0])
            box = whole.view.spec.box.inner(bounds.scaled(1 / mask.shape[1], 1 / len(mask)))
            prominence = 0 if segments.is_label(cut(area.view.grey, area.box)) else segments.prominence(mask)
            parts.append(Part([region._replace(box=box)], prominence))
        return parts

    def _masks(self, whole: _Area, log_colours: Array) -> list[Array]:
        """The cells of each material in the picture; nothing if there is only one."""
        axes = self.projection["cells"]
        texture = np.sqrt(whole.cells.features[..., : len(axes)] + 1e-3) @ axes
        values = np.concatenate([texture, log_colours @ _CELL_COLOUR], axis=2)
        waiting, masks = [whole.mask], list[Array]()
        while waiting:
            mask = waiting.pop(0)
            part = segments.split(values, mask) if len(masks) + len(waiting) + 2 <= MOST_PARTS else None
            if part is not None and self._distinct(whole.cells, log_colours, part, mask & ~part):
                waiting += [part, mask & ~part]
            else:
                masks.append(mask)
        return masks if len(masks) > 1 else []

    def _distinct(self, cells: Cells, log_colours: Array, *masks: Array) -> bool:
        """Whether two parts differ by more than light does: a hot spot or a shadow stands out too."""
        inner = np.array([segments.interior(mask) for mask in masks])
        a, b = self.network.head(cells.means(inner), inner.sum(axis=(1, 2))).vectors
        shift = log_colours[inner[0]].mean(axis=0) - log_colours[inner[1]].mean(axis=0)
        return bool(((a - b) ** 2).sum() + 2 * shift.std() > DISTINCT)

    def _begin_part(self, picture: Picture, whole: _Area, mask: Array) -> Callable[[], _Area]:
        """A compact part gets a pass of its own, at its own working size. A background is pooled from the first."""
        box, spec, (rows, columns) = largest_box(mask), whole.view.spec, mask.shape
        if box.width * box.height < 0.45 * mask.mean() or min(box.width * columns, box.height * rows) < 3:
            return lambda: _Area(whole.view, whole.cells, segments.interior(mask), _Statistics.of(whole.view, box), box)
        inner, margin = spec.box.inner(box), 0.7 * CELL / spec.scale
        side = inner.short * math.sqrt(mask.mean() / (box.width * box.height))
        inner = inner.part(inner.width - margin, inner.height - margin)
        scale = max(spec.scale, min(picture.resolution, WORKING_SIDE / side))
        return self._begin_pass(view_of(picture, inner, scale), one_of_many=True)

    def _other_scales(
        self,
        picture: Picture,
        view: View,
        whole: QueryRegion,
        every_scale: bool,
        has_parts: bool,
        lacks_detail: bool,
        tile: View | None,
    ) -> list[QueryRegion]:
        """Add what the working size lacks: one tile of a repeat, a fine weave, or coarse detail."""
        octaves: list[float] = [-2, -1, 1, 2, 3, 4] if every_scale else []
        if not (every_scale or has_parts) and (picture.resolution > 1.5 * view.spec.scale or lacks_detail):
            octaves = [-0.85]
        scales = [view.spec.scale * 2**octave for octave in octaves]
        usable = [s for s in scales if s <= picture.resolution and s * picture.region.short >= 4 * CELL]
        others = [view_of(picture, picture.region, scale, WORKING_SIDE, whole.description.colour) for scale in usable]
        others += [tile] if tile else []
        close = None if tile or every_scale or has_parts else close_view(picture, view, whole.description.colour)
        if not (others or close):
            return [whole]
        found = self.begin([*others, close] if close else others)()
        vectors = np.concatenate([each.vectors for each in (whole.description, *found[: len(others)])])
        description = whole.description._replace(vectors=vectors, tilts=np.full(len(vectors), np.nan))
        regions = [whole._replace(description=description, scales=np.r_[whole.scales, [v.spec.scale for v in others]])]
        if close:
            regions.append(QueryRegion.of(close, found[-1])._replace(weight=CLOSE_WEIGHT))
        return regions

    def likeness_map(self, view: View, vector: Array) -> tuple[Box, Array]:
        """Where a view resembles a stored vector: the part that is mapped, and each cell's squared distance."""
        area = self._begin_pass(view)()
        down, across = (np.abs(np.subtract.outer(*[np.arange(n)] * 2)) <= 1 for n in area.mask.shape)
        masks = (down[:, None, :, None] & across[None, :, None, :]).reshape(-1, *area.mask.shape)
        local = self.network.head(area.cells.means(masks), masks.sum(axis=(1, 2))).vectors @ self.projection["network"]
        cosines = unit(local) @ unit(vector[: local.shape[1]])
        return area.view.spec.box, (2 - 2 * cosines).reshape(area.mask.shape)
