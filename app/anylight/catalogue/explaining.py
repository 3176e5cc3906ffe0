"""Why a query did or did not match a sample."""

import math

import numpy as np

from anylight.arrays import Array
from anylight.catalogue import presenting
from anylight.catalogue.presenting import data_url
from anylight.catalogue.queries import Query
from anylight.catalogue.results import Explanation
from anylight.catalogue.searching import Searcher, patch_odds
from anylight.errors import NotFoundError
from anylight.imaging.filters import centre, resized, stretched
from anylight.imaging.signature import LIGHTNESS
from anylight.matching import axis, parts
from anylight.matching.calibration import MATCH, POSSIBLE, calibration_of
from anylight.matching.colour import ALIKE, ANOTHER_COLOUR
from anylight.matching.ranking import rank
from anylight.methods.invariant import Invariant
from anylight.methods.metadata import spec_of
from anylight.methods.query import view_of
from anylight.methods.reciprocal import derivative
from anylight.methods.views import Kind, View, ViewSource, ViewSpec
from anylight.store import records, vectors


def _view_in_words(spec: ViewSpec) -> str:
    size = f"at {spec.scale:.0%} of its size"
    if spec.kind == Kind.RELIT:
        return f"the surface relit from tilt {spec.tilt:.0f}° and slant {spec.slant:.0f}°, {size}"
    changes = {Kind.BLURRED: ", as if blurred", Kind.TURNED: f", turned by {spec.turn}°"}
    return f"the photograph {size}" + changes.get(Kind(spec.kind), "")


def _summary(texture: float, colour: float | None, lighter: float, gap: float | None, runner_up: str | None) -> str:
    said = [
        "The texture is " + ("the same." if texture >= MATCH else "alike." if texture >= POSSIBLE else "different.")
    ]
    if colour is not None:
        shade = "is the same" if colour < ALIKE else "differs a little" if colour < ANOTHER_COLOUR else "is different"
        said.append(f"The colour {shade}" + (", but one is far lighter." if abs(lighter) > 0.7 else "."))
    if gap is not None:
        lead = "nearer" if gap < 0 else "nearly as near" if gap < 2 else "well behind"
        said.append(f"The nearest other material, {runner_up}, is {lead}.")
    return " ".join(said)


def _shaded(query: Query, method: Invariant, vector: Array, scale: float) -> Array:
    """The query, darkened where it is unlike a stored vector. `scale` is that of the part that was compared."""
    region = query.picture.region
    view = view_of(query.picture, region, min(scale, 448 / max(region.width, region.height)))
    box, distances = method.likeness_map(view, vector)
    pixels = query.picture.window(box, min(query.picture.resolution, view.spec.scale))
    seen = resized(np.clip((1.25 - distances) / 0.4, 0, 1).astype(np.float32), *pixels.shape[:2])
    return np.asarray(pixels * (0.2 + 0.8 * seen[..., None].clip(0, 1)))


def _tilt(view: View, default: Invariant) -> float:
    features = default.describe(view).light if math.isnan(view.spec.tilt) else None
    return view.spec.tilt if features is None else axis.estimate(features).tilt or 0


def explain(
    searcher: Searcher, query: Query, source: ViewSource, sample_id: int, view: int | None, default: Invariant
) -> Explanation:
    """Compare the query's nearest part with one view of a sample: `view`, or by default its nearest."""
    own = vectors.read_one(searcher.connection, sample_id, searcher.method)
    if view is not None and not 0 <= view < len(own.samples):
        raise NotFoundError(f"Sample {sample_id} has no view {view}. Use the one that a search gave.")
    calibration, shown = calibration_of(searcher.method.name), own if view is None else own.where(np.array([view]))
    rankings = [rank(part.regions, shown, calibration, searcher.colour) for part in query.parts]
    pair = rankings[parts.nearest(query.parts, rankings)[0]]

    everything = searcher.ranked(pair.regions, 2)
    nearby = everything.candidates if everything else own
    joined = own.joined(nearby.where(nearby.classes != own.classes[0]))
    is_whole = pair.regions is query.parts[0].regions
    log_odds = patch_odds([searcher.overlaps(query, everything)]) if everything and is_whole else None
    among = rank(pair.regions, joined, calibration, searcher.colour, log_odds)
    position, gap, runner_up = among.classes.tolist().index(own.classes[0]), None, None
    if len(among.rows) > 1:
        other = int(position == 0)
        gap = round(float(among.log_distances[other] - among.log_distances[position]) * calibration.sharpness, 2)
        runner_up = records.sample(searcher.connection, among.sample(other)).label

    region, scale = pair.regions[0], float(pair.regions[0].scales[pair.query_rows[0]])
    asked, seen = view_of(query.picture, region.box, scale), source.view(spec_of(shown.metadata[pair.rows[0]]))
    side = min(*asked.grey.shape, *seen.grey.shape)  # equal squares, so that the two are shown at one scale
    texture, colour = float(among.texture_scores[position]), presenting.rounded(pair.colour_differences[0])
    is_default = searcher.method is default
    return Explanation(
        query=data_url(centre(asked.pixels, side)),
        view=data_url(centre(seen.pixels, side)),
        query_filtered=data_url(stretched(derivative(centre(asked.grey, side), _tilt(seen, default)))),
        view_filtered=data_url(stretched(derivative(centre(seen.grey, side), _tilt(asked, default)))),
        description=_view_in_words(seen.spec),
        summary=_summary(texture, colour, pair.colours[0][LIGHTNESS] - pair.colours[1][0, LIGHTNESS], gap, runner_up),
        map=data_url(_shaded(query, default, shown.vectors[pair.rows[0]], scale)) if is_default else None,
        region=list(region.box.whole()),
        score=round(float(among.scores[position]), 4),
        texture_score=round(texture, 4),
        colour_difference=colour,
        runner_up=runner_up,
        gap=gap,
    )
