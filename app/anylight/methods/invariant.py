"""The default method: spectrum and shape statistics, projected so that light hardly moves them."""

import zlib
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from anylight.arrays import Array
from anylight.imaging.box import WHOLE, Box
from anylight.imaging.colour import signature
from anylight.imaging.filters import centre, cut, flatten
from anylight.imaging.picture import Picture
from anylight.methods import spectrum
from anylight.methods.contract import Description, Look, Method
from anylight.methods.network import Network
from anylight.methods.query import working_view
from anylight.methods.views import WORKING_SIDE, Kind, View

GLANCE = 144  # the side of the first look, at the middle of the working view
# Half-size parts, each with the doubt that it, and not the whole, shows the material.
TILES = {WHOLE.part(0.5, 0.5, x, y): 1.5 if x == y == 0.5 else 2 for x in (0, 0.5, 1) for y in (0, 0.5, 1)}
_FLOOR = 1e-5  # of power density: about what rounding to 8 bits adds


def measure(network: Network, grey: Array, parts: Sequence[Box] = (WHOLE,)) -> tuple[Array, Array]:
    """For each part, the network's features and the polar power spectrum."""
    flat = flatten(grey)
    polar = [spectrum.polar(spectrum.power(cut(flat, part))) for part in parts]
    return network.features(flat, parts), np.array(polar) + _FLOOR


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

    def _describe(self, pixels: Array, grey: Array, parts: Sequence[Box]) -> list[Description]:
        features, polar = measure(self.network, grey, parts)
        values, light = discriminants(features, polar, self.projection)
        vectors = values @ self.projection["mix"]
        cues = np.hstack([np.log(polar).reshape(len(parts), -1), light])
        return [
            Description(vectors[n : n + 1], np.full(1, np.nan), signature(cut(pixels, part)), cues[n])
            for n, part in enumerate(parts)
        ]

    def describe(self, view: View) -> Description:
        return self._describe(view.pixels, view.grey, [WHOLE])[0]

    def _look(self, view: View, doubts: Mapping[Box, float], cues: Array | None = None) -> list[Look]:
        looks = []
        for part, found in zip(doubts, self._describe(view.pixels, view.grey, list(doubts)), strict=True):
            shared = found._replace(cues=cues) if cues is not None and part == WHOLE else found
            looks.append(Look(view.plan.box.inner(part), view.plan.scale, shared, doubts[part]))
        return looks

    def looks(self, picture: Picture, view: View) -> Iterator[list[Look]]:
        """The middle; then the whole, its tiles for a swatch on a desk, and half size for a close-up."""
        cues = None  # the light is read from the middle, so that it does not depend on how sure the search was
        if max(view.grey.shape) > 1.15 * GLANCE:
            box = view.plan.box.part(GLANCE / view.plan.scale, GLANCE / view.plan.scale)
            middle = self._describe(centre(view.pixels, GLANCE), centre(view.grey, GLANCE), [WHOLE])[0]
            cues = middle.cues
            yield [Look(box, view.plan.scale, middle, doubt=2)]
        if min(view.grey.shape) < 128:
            yield self._look(view, {WHOLE: 0}, cues)
        else:
            yield self._look(view, {WHOLE: 0} | TILES, cues)
            yield self._look(working_view(picture, WORKING_SIDE / 2), {WHOLE: 1.5}, cues)
