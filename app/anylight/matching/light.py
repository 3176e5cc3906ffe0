"""A query's light, from the best evidence that there is."""

import math

import numpy as np

from anylight.arrays import Array
from anylight.imaging.colour import to_grey, to_linear
from anylight.imaging.picture import Picture
from anylight.matching import side
from anylight.matching.estimate import Estimate
from anylight.matching.ranking import Ranking
from anylight.matching.references import Overlap, ReferenceImages
from anylight.matching.solve import solve_light
from anylight.methods.contract import QueryRegion
from anylight.methods.views import Kind
from anylight.surface.lights import angle_between
from anylight.surface.render import from_distance

UNKNOWN = Estimate(None, 0)


def from_network(log_odds: Array) -> Estimate:
    """The light's axis, from the log odds of tilts at even steps round the circle.

    The network's guess at the side is hardly better than a coin, so it is dropped. The confidence is the chance of
    being right to 15°, scaled so that a blind guess has 0.
    """
    chances = np.exp(log_odds - log_odds.max()).reshape(2, -1).sum(axis=0)
    step = 180 / len(chances)
    axes, chances = np.arange(len(chances)) * step, chances / chances.sum()
    tilt = axes[np.convolve(np.tile(chances, 3), np.ones(5), "same")[len(axes) : -len(axes)].argmax()]
    for _ in range(2):
        apart = (axes - tilt + 90) % 180 - 90
        near = np.clip((30 - np.abs(apart)) / step + 0.5, 0, 1) * chances
        tilt += near @ apart / near.sum()
    within = np.clip((15 - np.abs((axes - tilt + 90) % 180 - 90)) / step + 0.5, 0, 1) @ chances
    confidence = max(0.0, (float(within) - 1 / 6) * 6 / 5)
    return Estimate(float(tilt % 180) if confidence > 0.04 else None, confidence)


def from_method(region: QueryRegion, ranking: Ranking | None) -> Estimate:
    """What the method itself says: from the query alone, or from the stored vector that it met."""
    if region.description.light is not None:
        return from_network(region.description.light)
    met = ranking.candidates.metadata[ranking.rows[0]] if ranking else None
    if not ranking or met is None or math.isnan(tilt := float(met["query_tilt"])):
        return UNKNOWN
    if len(region.description.tilts) == 1:  # the nearest view's light
        return Estimate(tilt, 0.5) if met["kind"] == Kind.RELIT else UNKNOWN
    # Two pictures under one light are alike along any shared direction, so such a pair says nothing.
    apart = angle_between(tilt, region.description.tilts[ranking.query_rows[0]], 180)
    return Estimate(tilt, 0.6 * math.sin(math.radians(apart))) if apart else UNKNOWN


def from_references(
    picture: Picture, ranking: Ranking, references: ReferenceImages, overlap: Overlap | None
) -> Estimate:
    """Better the network's axis with the best sample's photographs, whose lights are known.

    `overlap` is where the query lies in them, if it shows their very patch.
    """
    region = ranking.regions[0]
    guess = from_method(region, ranking)
    if references.assumed:
        return guess
    if overlap and (solved := solve_light(overlap.query, overlap.photos, references.lights)).confidence > 0.03:
        return solved
    if guess.tilt is None or guess.confidence < 0.4:
        return guess
    # Compare the two at the scale of the coarser.
    zoom = ranking.candidates.metadata["scale"][ranking.rows[0]] / references.scale
    scale = region.scales[ranking.query_rows[0]] / max(zoom, 1)
    query = to_linear(to_grey(picture.window(region.box.part(side.SIDE / scale, side.SIDE / scale), scale)))
    photos = [from_distance(photo[..., None], max(1 / zoom, 1))[..., 0] for photo in references.photos]
    tilt = side.side(query, guess.tilt, photos, [light.tilt for light in references.lights])
    return guess if tilt is None else Estimate(tilt, guess.confidence, 360)
