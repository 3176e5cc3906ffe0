"""From rows and rankings to the objects that callers get."""

import base64
import math
from collections.abc import Mapping, Sequence
from datetime import UTC

import numpy as np

from anylight.arrays import Array
from anylight.catalogue.results import Lighting, Match, Material, Sample
from anylight.imaging.box import Box
from anylight.imaging.colour import encode
from anylight.matching.estimate import Estimate
from anylight.matching.ranking import Ranking
from anylight.settings import Settings
from anylight.store import records
from anylight.store.records import Row


def _thumbnail_url(sample_id: int, settings: Settings) -> str:
    return f"{settings.root_path.rstrip('/')}/v1/samples/{sample_id}/thumbnail"


def data_url(pixels: Array) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(encode(pixels, "JPEG")).decode()


def rounded(value: float, digits: int = 1) -> float | None:
    return None if math.isnan(value) else round(float(value), digits)


def sample(row: Row, settings: Settings) -> Sample:
    return Sample(
        **row.capture,
        id=row.id,
        class_id=row.class_id,
        label=row.label,
        key=row.key,
        tags=records.own_tags(row),
        metadata=row.metadata,
        created_at=row.created_at.replace(tzinfo=UTC),
        thumbnail_url=_thumbnail_url(row.id, settings),
    )


def material(row: Row, settings: Settings) -> Material:
    return Material(
        **row._asdict(), cover=row.cover_id, thumbnail_url=_thumbnail_url(row.cover_id or row.first_id, settings)
    )


def lighting(estimate: Estimate, place: Box | None = None) -> Lighting:
    return Lighting(
        tilt=None if estimate.tilt is None else round(estimate.tilt, 1) % estimate.period,
        period=estimate.period,
        slant=None if estimate.slant is None else round(estimate.slant, 1),
        confidence=round(estimate.confidence, 3),
        place=list(place.whole()) if place else None,
    )


def matches(ranking: Ranking, positions: Sequence[int], rows: Mapping[int, Row], settings: Settings) -> list[Match]:
    """`rows` are the samples' by id, read after the ranking: a sample may have gone or been merged since."""
    found: dict[int, Match] = {}
    differences, distances, likeness = ranking.colour_differences, ranking.distances, ranking.likeness
    for n in positions:
        if (row := rows.get(ranking.sample(n))) and row.class_id not in found and not row.discontinued:
            found[row.class_id] = Match(
                label=row.label,
                class_id=row.class_id,
                sample_id=row.id,
                view=int(ranking.rows[n] - np.argmax(ranking.candidates.samples == row.id)),
                score=round(float(ranking.scores[n]), 4),
                distance=float(f"{distances[n]:.5g}"),
                **records.details(row)._asdict(),
                thumbnail_url=_thumbnail_url(row.cover_id or row.id, settings),
                key=row.key,
                texture_score=round(float(ranking.texture_scores[n]), 4),
                colour_difference=rounded(differences[n]),
                likeness=round(float(likeness[n]), 3),
            )
    return list(found.values())
