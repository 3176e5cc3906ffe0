"""A query's light, from the best evidence that there is."""

import math

from anylight.imaging.colour import to_grey, to_linear
from anylight.imaging.picture import Picture
from anylight.matching import axis, side
from anylight.matching.estimate import Estimate
from anylight.matching.ranking import Ranking
from anylight.matching.references import Overlap, ReferenceImages
from anylight.matching.solve import solve_light
from anylight.methods.contract import QueryRegion
from anylight.methods.views import Kind
from anylight.surface.lights import angle_between
from anylight.surface.render import from_distance

UNKNOWN = Estimate(None, 0)


def from_method(region: QueryRegion, ranking: Ranking | None) -> Estimate:
    """What the method itself says: from the query alone, or from the stored vector that it met."""
    if region.description.light is not None:
        return axis.estimate(region.description.light)
    met = ranking.candidates.metadata[ranking.rows[0]] if ranking else None
    if not ranking or met is None or math.isnan(tilt := float(met["query_tilt"])):
        return UNKNOWN
    if len(region.description.tilts) == 1:  # the nearest view's light
        own = ranking.candidates.entry(ranking.sample(0)).metadata  # one photograph is nearest under any light
        return Estimate(tilt, 0.5) if (own["kind"] == Kind.RELIT).any() else UNKNOWN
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
    if (
        overlap
        and (solved := solve_light(overlap.query, overlap.photos, references.lights, picture.linear)).confidence > 0.03
    ):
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
