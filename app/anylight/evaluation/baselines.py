"""Search as the first paper does for its baselines: by the nearest vector, with no score, verdict or light."""

import math
from collections.abc import Callable

import numpy as np

from anylight.catalogue.catalogue import Catalogue
from anylight.catalogue.presenting import lighting
from anylight.catalogue.results import Match, SearchResult
from anylight.imaging.upload import Upload
from anylight.matching.calibration import squared_distances
from anylight.matching.light import UNKNOWN
from anylight.store import vectors

TOP_K = 3  # as a search gives by default


def nearest(catalogue: Catalogue, method: str) -> Callable[[Upload], SearchResult]:
    """A search of all the views that the catalogue now holds, whose vectors have unit length."""
    ids = catalogue.sample_ids()
    with catalogue.database.read() as connection:
        stored = vectors.read(connection, ids, catalogue.methods[method])
    labels = {sample_id: catalogue.sample(sample_id).label for sample_id in ids}

    def search(image: Upload) -> SearchResult:
        query = catalogue.embed(image, method=method)
        distances = np.sqrt(squared_distances(np.array(query.vectors), stored.vectors).min(axis=0))
        order = np.argsort(distances, kind="stable")
        best = order[np.sort(np.unique(stored.classes[order], return_index=True)[1])[:TOP_K]]
        matches = [
            Match.model_construct(label=labels[n], sample_id=n, distance=distance, score=math.nan)
            for n, distance in zip(stored.samples[best].tolist(), distances[best].tolist(), strict=True)
        ]
        return SearchResult(
            verdict="ambiguous", matches=matches, light=lighting(UNKNOWN), region=query.region, warnings=[]
        )

    return search
