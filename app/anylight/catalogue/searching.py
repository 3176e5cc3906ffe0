"""A search: short list, rank, answer. Its queries come described."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from anylight.catalogue import presenting
from anylight.catalogue.queries import Query
from anylight.catalogue.results import Lighting, Match, OtherMatch, SearchResult
from anylight.matching import light, parts
from anylight.matching.calibration import POSSIBLE, SAME_TEXTURE, calibration_of
from anylight.matching.colour import same_colour
from anylight.matching.ranking import Candidates, Ranking, rank
from anylight.matching.references import Overlap, ReferenceImages
from anylight.methods import quality
from anylight.methods.contract import Method, QueryRegion
from anylight.methods.views import Kind
from anylight.settings import Settings
from anylight.store import filters, records, shortlist, vectors
from anylight.store.filters import EVERYTHING, Filter
from anylight.store.index import Index
from anylight.timing import stage

SETS_TRIED = 6  # how far down a ranking a query's very patch is looked for
WITHIN_REACH = 9  # and only in sets whose log odds against the best are under this


class Found(NamedTuple):
    """What one picture shows, whatever the filter."""

    regions: Sequence[QueryRegion]  # of the part that it is answered for
    ranking: Ranking | None
    others: Sequence[Ranking] = ()
    overlaps: Mapping[int, Overlap] = {}  # by sample: where the query lies in a set's very patch


@dataclass(frozen=True)
class Searcher:
    """One call's view of the catalogue."""

    connection: sa.Connection
    index: Index
    method: Method
    settings: Settings
    colour: bool
    references: Callable[[sa.Connection, int], ReferenceImages | None]

    def ranked(
        self,
        regions: Sequence[QueryRegion],
        top_k: int = 1,
        wanted: Filter = EVERYTHING,
        log_odds: Mapping[int, float] | None = None,
        unfiltered: Ranking | None = None,
    ) -> Ranking | None:
        def ranking(candidates: Candidates) -> Ranking:
            return rank(regions, candidates, calibration_of(self.method.name), self.colour, log_odds, unfiltered)

        return shortlist.ranked(self.connection, self.index, self.method, regions, ranking, top_k, wanted, self.colour)

    def find(self, query: Query, top_k: int = 1) -> Found:
        rankings = [ranking for part in query.parts if (ranking := self.ranked(part.regions, top_k))]
        if len(rankings) < len(query.parts):
            return Found(query.parts[0].regions, None)
        first, others = parts.choose(query.parts, rankings)
        overlaps = self.overlaps(query, rankings[0])
        if log_odds := patch_odds([overlaps]):
            whole = rankings[0]
            again = rank(whole.regions, whole.candidates, whole.calibration, self.colour, log_odds)
            if not first or parts.choose(query.parts, [again, *rankings[1:]])[0] == 0:
                return Found(again.regions, again, (), overlaps)
        return Found(rankings[first].regions, rankings[first], [rankings[n] for n in others], {} if first else overlaps)

    def overlaps(self, query: Query, ranking: Ranking) -> dict[int, Overlap]:
        """Look for the query in each likely set. Only the best is searched at other distances too."""
        relit, found = ranking.candidates.metadata["kind"] == Kind.RELIT, {}
        if ranking.regions[0].description.light is None or not relit.any():
            return {}
        behind = (ranking.log_distances - ranking.log_distances[0]) * ranking.calibration.sharpness
        for position in np.flatnonzero(behind[:SETS_TRIED] < WITHIN_REACH).tolist():
            sample_id, met = ranking.sample(position), ranking.candidates.metadata[ranking.rows[position]]
            if sample_id in ranking.candidates.samples[relit] and (
                images := self.references(self.connection, sample_id)
            ):
                zoom = ranking.regions[0].scales[ranking.query_rows[position]] / met["scale"]
                with stage("register"):
                    if overlap := images.locate(query.sent, zoom if behind[position] < 2 else None):
                        found[sample_id] = overlap
        return found

    def light(self, query: Query, found: Found, ranking: Ranking | None) -> Lighting:
        """`ranking` is the answer's, whose best sample may have known lights."""
        own = found.ranking
        if ranking and own and found.regions[0].description.light is not None:
            sample_id = ranking.sample(0)
            overlap, lit = found.overlaps.get(sample_id), ~np.isnan(ranking.candidates.metadata["tilt"])
            known = (
                own.sample(0) == sample_id
                and ranking.verdict == "match"
                and sample_id in ranking.candidates.samples[lit]
            )
            if (overlap or known) and (images := self.references(self.connection, sample_id)):
                estimate = light.from_references(query.picture, own, images, overlap)
                return presenting.lighting(estimate, overlap.place if overlap else None)
        return presenting.lighting(light.from_method(found.regions[0], own))

    def matches(self, ranking: Ranking | None, positions: Sequence[int]) -> list[Match]:
        if not ranking:
            return []
        positions = [n for n in positions if n < len(ranking.rows)]
        rows = records.samples_by_id(self.connection, [ranking.sample(n) for n in positions])
        return presenting.matches(ranking, positions, rows, self.settings)

    def search(self, queries: Sequence[Query], top_k: int, wanted: Filter) -> SearchResult:
        """One answer for pictures of one material. Scores are those of the whole catalogue, whatever the filter."""
        wanted.check(self.connection)
        each = [self.find(query, 1 if wanted else top_k) for query in queries]
        regions, log_odds = [r for found in each for r in found.regions], patch_odds([f.overlaps for f in each])
        unfiltered = ranking = each[0].ranking if len(each) == 1 else self.ranked(regions, top_k, log_odds=log_odds)
        if wanted and unfiltered:
            ranking = self.ranked(regions, top_k, wanted, log_odds, unfiltered)
        with stage("light"):
            lights = [self.light(query, found, unfiltered) for query, found in zip(queries, each, strict=True)]
        matches = self.matches(ranking, range(top_k))
        # The best may have been deleted just now.
        verdict = ranking.verdict if ranking and matches and matches[0].sample_id == ranking.sample(0) else "no_match"
        matched = bool(unfiltered and unfiltered.verdict == "match")
        sharp = float(unfiltered.candidates.metadata["sharpness"][unfiltered.rows[0]]) if unfiltered else 1
        warnings = list(dict.fromkeys(text for q in queries for text in quality.warnings(q.view, matched, sharp)))
        filtered_out = bool(
            unfiltered
            and unfiltered.scores[0] >= POSSIBLE
            and not (ranking and ranking.classes[0] == unfiltered.classes[0])
        )
        if filtered_out:
            warnings.append("The likeliest class was left out by the filter.")
        if wanted and not ranking:
            warnings.insert(0, " ".join(["No sample passes the filter.", *filters.hints(self.connection, wanted)]))
        missing, newer = vectors.left_out(self.connection, self.method)
        if missing:
            cause = (
                "a newer anylight made their vectors, so upgrade this one" if newer else "they await `anylight reindex`"
            )
            verdict, warnings = "ambiguous", [*warnings, f"{missing} samples were not searched: {cause}."]
        whole_patch = ranking and ranking.sample(0) in each[0].overlaps
        return SearchResult(
            verdict=verdict,
            matches=matches,
            light=lights[0],
            region=list((queries[0].sent.region if whole_patch else regions[0].box).whole()),
            warnings=warnings,
            others=self._others(each[0].others, wanted),
            lights=lights,
            best_filtered_out=filtered_out,
        )

    def _others(self, rankings: Sequence[Ranking], wanted: Filter) -> list[OtherMatch]:
        return [
            OtherMatch(**dict(match), region=list(ranking.regions[0].box.whole()))
            for ranking in rankings
            if vectors.classes_of(self.connection, [ranking.sample(0)], wanted)
            for match in self.matches(ranking, [0])
        ]

    def similar(
        self, regions: Sequence[QueryRegion], top_k: int, wanted: Filter, other_colours: bool, without_class: int = 0
    ) -> list[Match]:
        """The classes most like some regions; or only those with the same texture in another colour."""
        wanted.check(self.connection)
        searcher = replace(self, colour=False) if other_colours else self

        def without_own(ranking: Ranking | None, unfiltered: Ranking | None = None) -> Ranking | None:
            if not ranking or not (rest := ranking.candidates.classes != without_class).any():
                return None
            return rank(regions, ranking.candidates.where(rest), ranking.calibration, searcher.colour, None, unfiltered)

        count, unfiltered = (
            (4 if other_colours else 1) * top_k + 1,
            without_own(searcher.ranked(regions)) if wanted else None,
        )
        if not (ranking := without_own(searcher.ranked(regions, count, wanted), unfiltered)):
            return []
        shown = np.ones(len(ranking.rows), bool)
        if other_colours:
            shown = (ranking.texture_scores >= SAME_TEXTURE) & ~same_colour(*ranking.colours)
        return self.matches(ranking, np.flatnonzero(shown)[:top_k].tolist())


def patch_odds(overlaps: Sequence[Mapping[int, Overlap]]) -> dict[int, float]:
    """Each set's best evidence, from any of the pictures, that the query shows its very patch."""
    found = sorted((overlap.log_odds, sample_id) for each in overlaps for sample_id, overlap in each.items())
    return {sample_id: odds for odds, sample_id in found if odds > 0}
