"""Pictures of a sample: originals, thumbnails, its surface, and why it matched."""

import base64
import io
import math
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property, lru_cache
from typing import IO, Literal

import numpy as np
import tifffile

from anylight.arrays import Array
from anylight.catalogue import inputs
from anylight.catalogue.capture import MODEL_SIDE
from anylight.catalogue.core import Core
from anylight.catalogue.results import Explanation, Preview
from anylight.catalogue.searching import QUERY_SIDE, read_query
from anylight.errors import InvalidInputError, NotFoundError, about
from anylight.imaging import decode
from anylight.imaging.colour import encode, to_srgb
from anylight.imaging.upload import Source, Upload
from anylight.matching import blind
from anylight.methods.reciprocal import derivative
from anylight.methods.views import Kind, View, ViewSource, ViewSpec
from anylight.surface.lights import Light
from anylight.surface.render import Surface, from_distance, render

MapName = Literal["normals", "albedo", "height"]
LARGEST_MAP = 2048
_recovering = threading.Lock()  # a page asks for a set's maps together, and one recovery serves them all


def _stretched(plane: Array) -> Array:
    low, high = np.percentile(plane, [0.5, 99.5])
    return np.asarray((plane - low) / (high - low + 1e-9))


def data_url(pixels: Array) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(encode(pixels, "JPEG")).decode()


def _in_words(spec: ViewSpec) -> str:
    size = f"at {spec.scale:.0%} of its size"
    if spec.kind == Kind.RELIT:
        return f"the surface relit from tilt {spec.tilt:.0f}° and slant {spec.slant:.0f}°, {size}"
    changes = {"out of focus": spec.blur, "under a lower light": spec.contrast != 1, "compressed": spec.quality}
    change = "".join(f", as if {words}" for words, applies in changes.items() if applies)
    return f"the photograph {size}{change}"


class Pictures(Core):
    def thumbnail(self, sample_id: int) -> bytes:
        with self._spool(sample_id, "thumbnail") as file:
            return file.read()

    def original(self, sample_id: int, position: int = 0) -> IO[bytes]:
        """An uploaded file, byte for byte. Close it after use."""
        return self._spool(sample_id, f"image{position}")

    def _source(self, sample_id: int, side: int = MODEL_SIDE) -> ViewSource:
        with ExitStack() as closing:
            files = self._stored_files(self.sample(sample_id), sample_id, closing)._replace(model_side=side)
            with self.capacity.admit(files.memory()):
                return files.read().source

    @cached_property
    def _recent_surface(self) -> Callable[[int, int], Surface]:
        return lru_cache(2)(self._surface)

    def _surface(self, sample_id: int, size: int) -> Surface:
        recovery = self._source(sample_id, size).recovery
        assert recovery
        return recovery.surface

    def surface(self, sample_id: int, size: int = MODEL_SIDE) -> Surface:
        """A set's height, albedo and normals, recovered from its originals with a long side of at most `size`."""
        inputs.count(size, LARGEST_MAP, "size", 64)
        if self.sample(sample_id).kind != "set":
            raise NotFoundError(f"Sample {sample_id} is one photograph. Only a photometric set has a surface.")
        with _recovering:
            return self._recent_surface(sample_id, size)

    def surface_map(self, sample_id: int, name: MapName, size: int = MODEL_SIDE, tiff: bool = False) -> bytes:
        """A PNG to look at, or a float TIFF of the values."""
        values: Array = getattr(self.surface(sample_id, size), name)
        with self.capacity.admit(values.size * 16, search=True):
            if tiff:
                tifffile.imwrite(file := io.BytesIO(), values, photometric="rgb" if values.ndim == 3 else None)
                return file.getvalue()
            return encode(
                _stretched(values) if name == "height" else to_srgb(values) if name == "albedo" else (values + 1) / 2
            )

    def relight(self, sample_id: int, tilt: float, slant: float, distance: float = 1, size: int = MODEL_SIDE) -> Array:
        """A set under another light, with cast shadows, from `distance` times as far away: sRGB floats."""
        light = Light(inputs.tilt(tilt) or 0, inputs.slant(slant) or 0)
        if not 1 <= distance <= 32:
            raise InvalidInputError("The distance is a multiple of the capture's: give from 1 to 32.")
        surface = self.surface(sample_id, size)
        with self.capacity.admit(surface.height.size * 44, search=True):
            return to_srgb(from_distance(render(surface, light, ambient=0.03), distance))

    def preview(self, image: Source, orientation: int | None = None) -> Preview:
        """`orientation` overrides the file's tag, as the first picture's does within a set."""
        header = self._inspect(upload := Upload.of(image))
        with self.capacity.admit(decode.memory(header, QUERY_SIDE), search=True), about(upload.filename):
            picture, tag = decode.decode(upload, header, QUERY_SIDE, orientation=orientation)
            (*_, width, height), shown = picture.covers.whole(), data_url(picture.within(picture.covers).fitted(800))
            return Preview(picture=shown, width=width, height=height, orientation=tag)

    def explain(
        self, image: Source, sample_id: int, view: int = 0, *, method: str = "invariant", crop: inputs.Crop = None
    ) -> Explanation:
        """The query beside a match's view, and each filtered along the other's light."""
        header, box = self._inspect(upload := Upload.of(image)), inputs.crop(crop)
        source = self._source(sample_id)
        with self.database.read() as connection:
            entries = self._entries(connection, [sample_id], self._method(method))
        if not 0 <= view < len(entries.notes):
            raise NotFoundError(f"Sample {sample_id} has no view {view}. Use the one that a search gave.")
        with self.capacity.admit(decode.memory(header, QUERY_SIDE, box), search=True):
            query, seen = read_query(upload, header, box)[2], source.view(entries.spec(view))
            return Explanation(
                query=data_url(query.pixels),
                view=data_url(seen.pixels),
                query_filtered=data_url(_stretched(derivative(query.grey, self._tilt(seen)))),
                view_filtered=data_url(_stretched(derivative(seen.grey, self._tilt(query)))),
                description=_in_words(seen.spec),
            )

    def _tilt(self, view: View) -> float:
        cues = self.invariant.describe(view).cues
        assert cues is not None
        return (blind.estimate(cues).tilt or 0) if math.isnan(view.spec.tilt) else view.spec.tilt
