"""What the catalogue answers. The HTTP API gives the same objects as JSON."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from anylight.matching.calibration import Verdict

Encoding = Literal["srgb", "linear"]
Rectangle = Annotated[list[int], Field(min_length=4, max_length=4, examples=[[0, 0, 640, 480]])]


class Result(BaseModel):
    model_config = ConfigDict(
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
        defer_build=True,  # a command uses few of them
    )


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
    rig: str | None = None
    """The rig that it was captured with. Its values were copied then, and do not follow later edits of the rig."""
    mm_per_pixel: float | None = None
    cards: list[str] = []
    """For each image, the SHA-256 of a blank card's picture under the same lamp."""


class Rig(Result):
    """A camera and its lamps, calibrated once."""

    name: str = Field(examples=["bench-2"])
    tilts: list[float]
    """One for each lamp, in the order of the pictures."""
    slants: list[float]
    encoding: Encoding | None
    """Null leaves it to each set's pictures to show."""
    mm_per_pixel: float | None
    cards: list[str]
    """For each lamp, the SHA-256 of a blank card's picture; or none."""


class Sample(Capture):
    id: int = Field(examples=[12])
    class_id: int = Field(examples=[7])
    label: str = Field(examples=["plaster"])
    key: str | None = Field(examples=["P-114"])
    """Its class's."""
    tags: list[str] = Field(examples=[["wall", "matt"]])
    """Its own, as is `metadata`. Filters and matches also count what it inherits."""
    metadata: dict[str, Any] = Field(examples=[{"sku": "P-114"}])
    created_at: datetime
    thumbnail_url: str = Field(examples=["/v1/samples/12/thumbnail"])


class AddedSample(Sample):
    created: bool
    """False if the class had these files and this crop already."""
    warnings: list[str]


class Material(Result):
    """A class of samples: in a shop, a product."""

    id: int = Field(examples=[7])
    label: str = Field(examples=["plaster"])
    sample_count: int
    thumbnail_url: str
    key: str | None = Field(examples=["P-114"])
    """A unique text of your own, such as a SKU."""
    tags: list[str]
    """Its samples inherit these, and `metadata`."""
    metadata: dict[str, Any] = Field(examples=[{"price": 12.5}])
    cover: int | None
    """The sample that is shown, and the only one that the search key may see."""
    synced: bool
    """A sync made it, and later ones may change it."""
    discontinued: bool
    """Left out of searches and lists, with nothing deleted."""
    merges: int
    """How many merges into it can be undone."""


class Tag(Result):
    tag: str = Field(examples=["linen"])
    classes: int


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
    """The class's and the sample's."""
    metadata: dict[str, Any] = Field(examples=[{"sku": "P-114"}])
    """The class's, under the sample's own."""
    thumbnail_url: str = Field(examples=["/v1/samples/12/thumbnail"])
    """Of the class's cover."""
    key: str | None = Field(examples=["P-114"])
    texture_score: float = Field(examples=[0.98])
    """The chance of the same texture, whatever the colour."""
    colour_difference: float | None = Field(examples=[2.4])
    """CIELAB units at equal lightness: under 5 looks alike, over 15 is another colour. Null if either is grey."""
    likeness: float = Field(examples=[0.8])
    """From 1 for the same picture to 0 for one as far off as unrelated materials are."""


class OtherMatch(Match):
    """Another catalogued material in the picture."""

    region: Rectangle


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
    others: list[OtherMatch] = []
    """Other catalogued materials seen in the picture. Empty for one material."""
    lights: list[Lighting] = []
    """One for each picture sent. `light`, `region` and `others` are those of the first."""
    best_filtered_out: bool = False
    """The query probably shows a class that the filter left out."""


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
    texture_score: float
    """The chance of the same texture, whatever the colour."""
    colour_difference: float | None
    """As in a match."""


class Explanation(Result):
    """Why a sample did or did not match. Pictures are `data:` addresses."""

    query: str
    """The part of the query that was compared."""
    view: str
    """The sample's view, at the same scale."""
    query_filtered: str
    """The query, differentiated along the view's light: what `reciprocal` compares."""
    view_filtered: str
    """The view, differentiated along the query's light."""
    description: str = Field(examples=["the photograph at 71% of its size"])
    """What the view is."""
    summary: str = Field(examples=["The texture is the same, and so is the colour."])
    map: str | None
    """The query, darkened where it does not show the material. Only the default method gives one."""
    region: Rectangle
    """Where `query` lies in the picture."""
    score: float
    texture_score: float
    colour_difference: float | None
    runner_up: str | None
    """The label of the nearest other class."""
    gap: float | None
    """The natural log of the odds on this class against that one: negative if that one is nearer."""


class Embedding(Result):
    """Vectors for an index of your own. Compare them by cosine, and only within one version."""

    method: str = Field(examples=["invariant"])
    version: str = Field(examples=["r003-0a1b2c3d"])
    vectors: list[list[float]]
    """Of unit length. The default method gives one; `reciprocal` gives nine, of which the nearest pair counts."""
    region: Rectangle


class Roughness(Result):
    """A set's areal surface texture by ISO 25178, after levelling and a Gaussian filter."""

    unit: Literal["mm", "px"]
    """Of every length here and in the height map: millimetres where the scale is known, else pixels of the map."""
    pixel_size: float
    width: int
    """Of the map, in its pixels."""
    height: int
    cutoff: float
    """Longer wavelengths count as waviness, and are left out."""
    sa: float
    sq: float
    ssk: float
    sku: float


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
