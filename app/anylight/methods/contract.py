"""What a method is: a name, a version, and fixed-size vectors compared by squared distance."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from anylight.arrays import Array
from anylight.imaging.box import Box
from anylight.imaging.picture import Picture
from anylight.methods.views import Kind, View

NO_COLOUR = np.full(3, np.nan, np.float32)


class Description(NamedTuple):
    vectors: Array  # (count, size)
    tilts: Array  # for each vector, the tilt of a query that matches it; NaN if that tells nothing
    colour: Array = NO_COLOUR
    cues: Array | None = None  # what the tilt estimator reads


class QueryRegion(NamedTuple):
    """One reading of a query: of a part of it, at some scale."""

    box: Box
    scale: float
    description: Description
    doubt: float = 0  # log odds against this being the right way to read the query


class Method(ABC):
    name: str
    version: str  # changes whenever vectors do, the views they are made from included
    size: int
    most_vectors = 128  # of one sample; a multiple of 8
    kinds: frozenset[Kind]  # the views that it indexes

    @abstractmethod
    def describe(self, view: View) -> Description: ...

    def looks(self, picture: Picture, view: View) -> Iterator[list[QueryRegion]]:
        """Rounds of looks at a query and its working view. A search stops asking once it is sure."""
        yield [QueryRegion(view.spec.box, view.spec.scale, self.describe(view))]
