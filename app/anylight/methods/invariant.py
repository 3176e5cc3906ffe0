"""The default method: spectrum and shape statistics, projected so that light hardly moves them."""

import zlib
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from anylight.arrays import Array
from anylight.imaging.box import WHOLE, Box
from anylight.imaging.colour import signature
from anylight.imaging.filters import centre, cut, normalise_illumination
from anylight.imaging.picture import Picture
from anylight.methods import spectrum
from anylight.methods.contract import Description, Method, QueryRegion
from anylight.methods.network import Network
from anylight.methods.query import working_view
from anylight.methods.views import WORKING_SIDE, Kind, View

GLANCE = 144  # the side of the first look, at the middle of the working view
# Half-size parts, each with the doubt that it, and not the whole, shows the material.
TILES = {WHOLE.part(0.5, 0.5, x, y): 1.5 if x == y == 0.5 else 2 for x in (0, 0.5, 1) for y in (0, 0.5, 1)}
_FLOOR = 1e-5  # of power density: about what rounding to 8 bits adds


def polar_spectrum(flat: Array) -> Array:
    """(1, rings, directions) of a picture over its local mean."""
    return np.asarray(spectrum.polar(spectrum.power(flat))[None] + _FLOOR)


def spectral_features(polar: Array) -> Array:
    """Log power in 12 rings by 12 directions."""
    pooled = 2 * polar[..., ::2] + polar[..., 1::2] + np.roll(polar[..., 1::2], 1, axis=-1)
    return np.asarray(np.log(pooled / 4).reshape(len(polar), -1))


def discriminants(features: Array, polar: Array, fit: Mapping[str, Array]) -> tuple[Array, Array]:
    """Both blocks with the light taken out; and the network's guess at that light, as cos and sin of twice its tilt."""
    shape, light = np.split((features - fit["shape_mean"]) @ fit["shape"], [-2], axis=1)
    shape /= np.linalg.norm(shape, axis=1, keepdims=True)
    return np.hstack([shape, (spectral_features(polar) - fit["spectrum_mean"]) @ fit["spectrum"]]), light


class Invariant(Method):
    name, size = "invariant", 256
    kinds = frozenset(Kind)

    def __init__(self, network: Network, projection: Mapping[str, Array]) -> None:
        self.network, self.projection = network, projection
        self.version = f"1-{zlib.crc32(projection['mix'].tobytes()):08x}"

    def _describe(self, pixels: Array, flat: Array, features: Array) -> Description:
        polar = polar_spectrum(flat)
        values, light = discriminants(features, polar, self.projection)
        cues = np.append(np.log(polar), light)
        return Description(values @ self.projection["mix"], np.full(1, np.nan), signature(pixels), cues)

    def _parts(self, view: View, parts: Sequence[Box] = (WHOLE,)) -> Iterator[Description]:
        """One pass of the network serves them all; the rest of each is done when it is asked for."""
        flat = normalise_illumination(view.grey)
        for part, features in zip(parts, self.network.features(flat, parts), strict=True):
            yield self._describe(cut(view.pixels, part), cut(flat, part), features[None])

    def describe(self, view: View) -> Description:
        return next(self._parts(view))

    def looks(self, picture: Picture, view: View) -> Iterator[list[QueryRegion]]:
        """The middle; the whole; its tiles, for a swatch on a desk; and half size, for a close-up."""
        box, scale, middle = view.spec.box, view.spec.scale, None
        if max(view.grey.shape) > 1.15 * GLANCE:
            middle = self.describe(View(view.spec, centre(view.pixels, GLANCE)))
            yield [QueryRegion(box.part(GLANCE / scale, GLANCE / scale), scale, middle, doubt=2)]
        parts = self._parts(view, [WHOLE, *TILES])
        whole = next(parts)
        # The light is read from the middle, so that it does not depend on how sure the search was.
        cues = (middle or whole).cues
        yield [QueryRegion(box, scale, whole._replace(cues=cues))]
        if min(view.grey.shape) >= 128:
            yield [
                QueryRegion(box.inner(tile), scale, found, TILES[tile])
                for tile, found in zip(TILES, parts, strict=True)
            ]
            half = working_view(picture, WORKING_SIDE / 2)
            yield [QueryRegion(half.spec.box, half.spec.scale, self.describe(half)._replace(cues=cues), doubt=1.5)]
