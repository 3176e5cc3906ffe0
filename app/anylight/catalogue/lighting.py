"""Choose the best evidence there is for a query's light."""

import math
from collections.abc import Callable
from functools import cached_property, lru_cache

from anylight.catalogue.core import Core
from anylight.catalogue.entries import TILT
from anylight.catalogue.results import Lighting
from anylight.catalogue.scoring import Ranking
from anylight.imaging.box import Box
from anylight.imaging.colour import to_grey, to_linear
from anylight.imaging.picture import Picture
from anylight.matching import blind, side
from anylight.matching.estimate import Estimate
from anylight.matching.references import Overlap, ReferenceImages
from anylight.matching.solve import solve_light
from anylight.methods.contract import QueryRegion
from anylight.methods.views import Kind
from anylight.store import records
from anylight.surface.lights import angle_between
from anylight.surface.render import from_distance

UNKNOWN = Estimate(None, 0)


def lighting(estimate: Estimate, place: Box | None = None) -> Lighting:
    return Lighting(
        tilt=None if estimate.tilt is None else round(estimate.tilt, 1) % estimate.period,
        period=estimate.period,
        slant=None if estimate.slant is None else round(estimate.slant, 1),
        confidence=round(estimate.confidence, 3),
        place=list(place.whole()) if place else None,
    )


def from_method(look: QueryRegion, ranking: Ranking | None) -> Estimate:
    """What the method itself says: from the query alone, or from the vector that it met."""
    if look.description.cues is not None:
        return blind.estimate(look.description.cues)
    if not ranking or math.isnan(tilt := float(ranking.entries.notes[ranking.rows[0], TILT])):
        return UNKNOWN
    if len(look.description.tilts) == 1:  # the nearest view's light
        return Estimate(tilt, 0.5) if ranking.entries.spec(ranking.rows[0]).kind == Kind.RELIT else UNKNOWN
    # Two pictures under one light are alike along any shared direction, so such a pair says nothing.
    apart = angle_between(tilt, look.description.tilts[ranking.own_row], 180)
    return Estimate(tilt, 0.6 * math.sin(math.radians(apart))) if apart else UNKNOWN


class Lit(Core):
    @cached_property
    def _relief(self) -> Callable[[int], ReferenceImages | None]:
        @lru_cache(8)
        def read(sample_id: int) -> ReferenceImages | None:
            with self.database.read() as connection:
                data = b"".join(records.read_file(connection, sample_id, "relief"))
            return ReferenceImages.from_bytes(data) if data else None

        return read

    def _locate(self, picture: Picture, ranking: Ranking, position: int) -> Overlap | None:
        """Where the query lies in the set at this position. Only the best is searched at other distances."""
        row, sample_id = ranking.rows[position], ranking.sample(position)
        own = ranking.entries.notes[ranking.entries.samples == sample_id]
        if not (own[:, 0] == Kind.RELIT).any() or not (relief := self._relief(sample_id)):
            return None
        hint = None if position else ranking.look.scale / ranking.entries.spec(row).scale
        return relief.locate(picture, hint)

    def _light(self, picture: Picture, ranking: Ranking, overlap: Overlap | None) -> Lighting:
        """The default method's answer, using what is known of the matched sample's lights."""
        row, look = ranking.rows[0], ranking.look
        sample_id, guess = ranking.sample(0), from_method(look, ranking)
        place = overlap.place if overlap else None
        lit = not math.isnan(ranking.entries.spec(ranking.entries.first_row(sample_id)).tilt)
        if (
            not lit
            or not (overlap or ranking.verdict == "match")
            or not (relief := self._relief(sample_id))
            or relief.assumed
        ):
            return lighting(guess, place)
        if overlap and (solved := solve_light(overlap.query, overlap.photos, relief.lights)).confidence > 0.03:
            return lighting(solved, place)
        if guess.tilt is None or guess.confidence < 0.4:
            return lighting(guess, place)
        # Compare the two at the scale of the coarser.
        zoom = ranking.entries.spec(row).scale / relief.scale
        scale = look.scale / max(zoom, 1)
        query = to_linear(to_grey(picture.window(look.box.part(side.SIDE / scale, side.SIDE / scale), scale)))
        photos = [from_distance(photo[..., None], max(1 / zoom, 1))[..., 0] for photo in relief.photos]
        tilt = side.side(query, guess.tilt, photos, [light.tilt for light in relief.lights])
        return lighting(guess if tilt is None else Estimate(tilt, guess.confidence, 360), place)
