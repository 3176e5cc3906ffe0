"""What a method is: a name, a version, and fixed-size vectors compared by squared distance."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from anylight.arrays import Array
from anylight.imaging.box import Box
from anylight.imaging.picture import Picture
from anylight.imaging.signature import NO_COLOUR
from anylight.methods.cores import ONE_CORE, Cores
from anylight.methods.views import Kind, View

# Goes up with every release that changes any stored vector, be it by decoding, views, a method or its view metadata.
# A process leaves the vectors of later revisions alone. tests/test_upgrades.py fails when it has been forgotten.
REVISION = 4


class Description(NamedTuple):
    """What a method makes of one view."""

    vectors: Array  # (count, size)
    tilts: Array  # (count,): the tilt of a query that matches each vector, in degrees; NaN if that tells nothing
    colour: Array = NO_COLOUR  # see `imaging.signature`
    spread: float = 1  # how far this view's vectors usually lie from other pictures of its material, about 1
    light: Array | None = None  # tilt features: the log-polar spectrum, and a last row of the network's guesses


class QueryRegion(NamedTuple):
    """A part of a query that may show one material. Its vectors are alternatives: the nearest one counts."""

    box: Box
    description: Description
    scales: Array  # (count,): each vector's view pixels per picture pixel
    weight: float = 1  # beside the other regions that are searched with it as one material
    mm_per_pixel: float = np.nan  # of the picture

    @classmethod
    def of(cls, view: View, description: Description) -> "QueryRegion":
        return cls(view.spec.box, description, np.full(len(description.vectors), view.spec.scale))


class Part(NamedTuple):
    """A guess at where a material lies in a query: one or more regions that are searched together."""

    regions: Sequence[QueryRegion]
    prominence: float = 0  # 0 for the whole picture; for a part, up to 1 where it is plainly the subject


class Method(ABC):
    name: str
    version: str  # of its own code and fitted numbers
    size: int
    colour_size = 0  # how many of a vector's last numbers hold colour, which only steers the index
    vectors_per_view = 1
    most_vectors = 128  # of one sample; a multiple of 8
    kinds: frozenset[Kind]  # the views that it indexes
    cores: Cores = ONE_CORE

    @property
    def stored_version(self) -> str:
        """What is written beside its vectors. Those of two versions are never compared."""
        return f"r{REVISION:03}-{zlib.crc32(self.version.encode()):08x}"

    @abstractmethod
    def describe(self, view: View) -> Description: ...

    def begin(self, views: Iterable[View]) -> Callable[[], list[Description]]:
        """Describe many views, perhaps leaving some work to other cores. Gives the function that waits for that."""
        described = self.cores.map(self.describe, views)
        return lambda: described

    def parts(self, picture: Picture, view: View, every_scale: bool = False) -> list[Part]:
        """Describe a query, given its working view: the whole of it, and then any parts that stand out.

        `every_scale` asks for vectors at other scales too, as its true scale is known.
        """
        return [Part([QueryRegion.of(view, self.describe(view))])]
