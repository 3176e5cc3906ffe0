"""What the catalogue answers. The HTTP API gives the same objects as JSON."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

MethodName = Literal["invariant", "reciprocal", "cooccurrence"]
Encoding = Literal["srgb", "linear"]
Verdict = Literal["match", "ambiguous", "no_match"]
Rectangle = Annotated[list[int], Field(min_length=4, max_length=4, examples=[[0, 0, 640, 480]])]


class Result(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, json_schema_serialization_defaults_required=True)


class Image(Result):
    """An original file, and its light if that is known."""

    filename: str = Field(examples=["plaster.jpg"])
    media_type: str = Field(examples=["image/jpeg"])
    bytes: int
    tilt: float | None = None
    """Degrees anticlockwise from the picture's right: 0 right, 90 top."""
    slant: float | None = None
    """Degrees between the light and the camera axis."""


class Fit(Result):
    """How well a matt surface under distant lamps explains a photometric set."""

    residual: float | None
    """Median misfit as a share of the albedo: under 0.03 is good. Three images leave none."""
    reliable: float
    """The share of pixels with three or more lit readings."""
    integrability: float
    """1 if the slopes are those of a true surface; 0.5 if they are noise."""


class Capture(Result):
    """A sample's originals and how they are read."""

    kind: Literal["exemplar", "set"]
    images: list[Image]
    crop: Rectangle | None = None
    """As given: left, top, width, height in displayed pixels."""
    region: Rectangle = Field(default=[0, 0, 0, 0])
    """The part that is indexed, once borders and transparency are left out."""
    encoding: Encoding = "srgb"
    lights_assumed: bool = False
    fit: Fit | None = None


class Sample(Capture):
    id: int = Field(examples=[12])
    class_id: int = Field(examples=[7])
    label: str = Field(examples=["plaster"])
    tags: list[str] = Field(examples=[["wall", "matt"]])
    metadata: dict[str, Any] = Field(examples=[{"sku": "P-114"}])
    created_at: datetime
    thumbnail_url: str = Field(examples=["/v1/samples/12/thumbnail"])


class AddedSample(Sample):
    created: bool
    """False if the class had these files and this crop already."""
    warnings: list[str]


class Material(Result):
    """A class of samples."""

    id: int = Field(examples=[7])
    label: str = Field(examples=["plaster"])
    sample_count: int
    thumbnail_url: str


class SamplePage(Result):
    items: list[Sample]
    total: int
    """How many pass the filters, on all pages."""


class MaterialPage(Result):
    items: list[Material]
    total: int
    """How many pass the filters, on all pages."""


class Match(Result):
    label: str = Field(examples=["plaster"])
    class_id: int = Field(examples=[7])
    sample_id: int = Field(examples=[12])
    """The class's nearest sample."""
    view: int
    """Which of that sample's views matched, for `/v1/explain`."""
    score: float = Field(examples=[0.97])
    """The chance that the query shows this class, if half of all queries show something in the catalogue."""
    distance: float = Field(examples=[0.31])
    """Smaller is nearer. Comparable only within one method."""
    tags: list[str]
    metadata: dict[str, Any] = Field(examples=[{"sku": "P-114"}])
    thumbnail_url: str = Field(examples=["/v1/samples/12/thumbnail"])


class Lighting(Result):
    """Where a picture's light came from."""

    tilt: float | None = Field(examples=[37.2])
    """Degrees anticlockwise from the picture's right; null if the picture shows no direction."""
    period: int = Field(examples=[180])
    """180 means at `tilt` or opposite; 360 means at `tilt`."""
    slant: float | None
    """Degrees from the camera axis; known only when the query shows a photometric set's own patch."""
    confidence: float = Field(examples=[0.9])
    """From 0 (a guess) to 1."""
    place: Rectangle | None = None
    """Where the query lies in the matched set, in that set's pixels."""


class SearchResult(Result):
    verdict: Verdict
    matches: list[Match]
    """One for each class, best first, whatever the verdict."""
    light: Lighting
    region: Rectangle
    """The part of the query that was used: left, top, width, height in displayed pixels."""
    warnings: list[str]


class Comparison(Result):
    verdict: Verdict
    score: float
    """The chance that both pictures show one material, on the scale of a search's."""
    distance: float
    known_lights: bool
    """True if `distance` is that of reciprocal filtering along the given lights, which has its own scale."""
    light_a: Lighting
    light_b: Lighting
    warnings: list[str]


class Explanation(Result):
    """Four pictures as `data:` addresses."""

    query: str
    view: str
    query_filtered: str
    """The query, differentiated along the view's light."""
    view_filtered: str
    """The view, differentiated along the query's light."""
    description: str = Field(examples=["the photograph at 71% of its size"])


class Preview(Result):
    """A picture in a form that any browser shows."""

    picture: str
    """A `data:` address of a small copy."""
    width: int
    """Of the original, in displayed pixels."""
    height: int
    orientation: int
    """The file's EXIF orientation, from 1 to 8."""


class Group(Result):
    """Classes that seem to show one material."""

    classes: list[Material]
