"""The one retrieve-then-re-rank path: the index gives a short list, and its stored vectors decide."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import sqlalchemy as sa

from anylight.catalogue.core import Core, calibration
from anylight.catalogue.entries import Entries
from anylight.catalogue.results import Match
from anylight.catalogue.scoring import RIVALS, Calibration, Ranking, chance, squared_distances
from anylight.methods.contract import Method, QueryRegion
from anylight.store import records
from anylight.timing import stage

FIRST_HITS = 64  # vectors asked of the index
MOST_HITS = 4096  # past this, only a want of `top_k` classes widens the list
MOST_OF_A_CLASS = 32  # samples that are re-ranked


def best_of(fit: Calibration, looks: Sequence[QueryRegion], entries: Entries, colour: bool) -> Ranking:
    """Of many looks, only the few that come nearest to anything are ranked in full."""
    if len(looks) > 3:
        near = squared_distances(np.concatenate([look.description.vectors[:1] for look in looks]), entries.vectors)
        looks = [looks[n] for n in np.argsort(near.min(axis=1))[:3]]
    return max((fit.rank(look, entries, colour) for look in looks), key=lambda ranking: ranking.merit)


def _settled(rankings: Sequence[Ranking]) -> bool:
    """A match ends the looks. So does a whole picture that plainly shows a known texture, whatever its rivals."""
    plain = len(rankings) > 1 and chance(rankings[-1].alone) > 0.9
    return plain or any(ranking.verdict == "match" for ranking in rankings)


def until_sure(
    rounds: Iterable[list[QueryRegion]], rank: Callable[[list[QueryRegion]], Ranking | None]
) -> tuple[QueryRegion, Ranking | None]:
    """The look that decides, and its ranking; None if there is nothing to rank."""
    rankings: list[Ranking] = []
    remaining = iter(rounds)
    while not _settled(rankings):
        with stage("describe_query"):
            looks = next(remaining, None)
        if looks is None:
            break
        if (ranking := rank(looks)) is None:
            return looks[0], None
        rankings.append(ranking)
    best = max(rankings, key=lambda ranking: ranking.merit)
    return best.look, best


def _thinned(connection: sa.Connection, nearest: list[int]) -> list[int]:
    """A long list, with only the nearest few samples of each class."""
    if len(nearest) <= 4 * MOST_OF_A_CLASS:
        return nearest
    classes, kept = records.classes_of(connection, nearest), defaultdict(list)
    for sample_id in nearest:
        kept[classes.get(sample_id)].append(sample_id)
    return [sample_id for each in kept.values() for sample_id in each[:MOST_OF_A_CLASS]]


class Matching(Core):
    def _rank(
        self,
        connection: sa.Connection,
        method: Method,
        looks: Sequence[QueryRegion],
        top_k: int,
        tags: Sequence[str] = (),
        colour: bool = True,
        without_class: int = 0,
    ) -> Ranking | None:
        """Widen the short list until it has enough classes, and none outside it could win on colour."""
        hits, fit = FIRST_HITS, calibration(method.name)
        while True:
            with stage("index"):
                queries = np.concatenate([look.description.vectors for look in looks])
                nearest = self.index.nearest(connection, method, queries, hits // min(len(looks), 4), tags)
            with stage("rerank"):
                entries = self._entries(connection, _thinned(connection, nearest.samples), method)
                entries = entries.where(entries.classes != without_class) if without_class else entries
                best = best_of(fit, looks, entries, colour) if len(entries.samples) else None
            if best and len(looks) > 1:  # the list was shared: settle the winner on one of its own
                looks = [best.look]
                continue
            found, capped = len(best.rows) if best else 0, hits >= MOST_HITS
            filled = found >= max(top_k, 0 if capped else RIVALS + 2)
            if not filled and hits > FIRST_HITS:  # a few classes with many samples each
                filled = not records.has_other_class(connection, tags, [without_class, *set(entries.classes.tolist())])
            if nearest.complete or (filled and (capped or not best or best.distances[0] <= nearest.reach)):
                return best
            hits *= 4

    def _matches(self, connection: sa.Connection, ranking: Ranking, top_k: int) -> list[Match]:
        """A sample deleted just now is left out."""
        ids = ranking.entries.samples[ranking.rows[:top_k]].tolist()
        rows = records.samples_by_id(connection, ids)
        return [
            Match(
                label=row.label,
                class_id=row.class_id,
                sample_id=row.id,
                view=int(ranking.rows[n]) - ranking.entries.first_row(row.id),
                score=round(float(ranking.scores[n]), 4),
                distance=float(f"{ranking.distances[n]:.5g}"),
                tags=records.tags_of(row),
                metadata=row.metadata,
                thumbnail_url=self._thumbnail_url(row.id),
            )
            for n, sample_id in enumerate(ids)
            if (row := rows.get(sample_id))
        ]
