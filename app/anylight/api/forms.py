"""What requests carry."""

from typing import Annotated, Any

from fastapi import Depends, Request, UploadFile
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from anylight.catalogue import inputs
from anylight.catalogue.catalogue import Catalogue
from anylight.catalogue.results import Encoding
from anylight.imaging.upload import Upload
from anylight.methods.names import MethodName


async def _catalogue(request: Request) -> Catalogue:
    catalogue: Catalogue = request.app.state.catalogue
    return catalogue


OpenCatalogue = Annotated[Catalogue, Depends(_catalogue)]
# Swagger UI fills an optional field with a made-up value and sends it, unless its example is empty.
_BLANK: dict[str, Any] = {"json_schema_extra": {"example": ""}}
_ANGLE = BeforeValidator(lambda text: inputs.number(text, "angle") if isinstance(text, str) else text)
Angle = Annotated[float | SkipJsonSchema[None], _ANGLE, Field(**_BLANK)]
Number = Annotated[int | SkipJsonSchema[None], Field(**_BLANK)]
Angles = Annotated[list[float], BeforeValidator(lambda texts: inputs.numbers(map(str, texts), "angle"))]
Crop = Annotated[str, Field(description="`left,top,width,height` in displayed pixels, such as `10,20,300,200`.")]


Scale = Annotated[
    float | SkipJsonSchema[None],
    BeforeValidator(lambda text: inputs.number(text, "scale") if isinstance(text, str) else text),
    Field(description="The width of one pixel on the surface, in millimetres.", **_BLANK),
]
Curve = Annotated[
    Encoding | SkipJsonSchema[None], Field(description="`linear` for cameras whose values are proportional to light.")
]
RigName = Annotated[str, Field(description="A rig that gives the lights, encoding, scale and blank cards.")]
WHERE = "Repeatable, and all must hold: `price<30`, `family=linen|hemp`, `colour!=red`."


def upload(file: UploadFile) -> Upload:
    return Upload(file.filename or "picture", file.file)


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Form(Input):
    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, fields: Any) -> Any:
        """Browsers send fields that were left empty, and file fields with no file."""
        return {name: value for name, value in fields.items() if value != "" and getattr(value, "filename", "x") != ""}

    def options(self) -> dict[str, Any]:
        """The fields as keyword arguments of the catalogue's call."""
        return {name: _plain(value) for name, value in self}


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return upload(value) if hasattr(value, "filename") else value


class SampleForm(Form):
    label: str = ""
    """The class to add to. With no label, key or class id, the sample gets a class of its own, named after its file."""
    key: str = ""
    """The class to add to, by your own key. A new key makes a new class."""
    class_id: Number = None
    """The class to add to, by its id."""
    crop: Crop = ""
    tags: list[str] = []
    """Repeated, or comma-separated."""
    metadata: str = ""
    """A JSON object, such as `{"sku": "P-114"}`. Searches give it back."""
    rig: RigName = ""
    encoding: Curve = None
    mm_per_pixel: Scale = None


class ExemplarForm(SampleForm):
    image: UploadFile
    tilt: Angle = None
    """Where the light came from, if known: degrees anticlockwise from the picture's right."""
    slant: Angle = None
    """Degrees between the light and the camera axis, if known."""


class LightsForm(Form):
    tilts: Angles = []
    """Degrees anticlockwise from the picture's right, one for each image: repeated, or as `0,90,180,270`."""
    slants: Angles = []
    """Degrees from the camera axis: one for all images, or one for each."""
    lights: UploadFile | SkipJsonSchema[None] = None
    """An `.lp` file, instead of tilts and slants."""


class SetForm(LightsForm, SampleForm):
    images: list[UploadFile]
    """Three or more registered photographs, each under another light."""
    label: str = Field("", examples=["plaster"])
    """The class to add to. A set needs this, a key or a class id."""


class RigForm(LightsForm):
    name: str = Field(examples=["bench-2"])
    encoding: Curve = None
    mm_per_pixel: Scale = None
    cards: list[UploadFile] = []
    """A picture of a blank, matt card under each lamp, in order."""


class PreviewForm(Form):
    image: UploadFile
    orientation: int = Field(0, ge=0, le=8)
    """An EXIF orientation to use instead of the file's own."""


class PictureForm(Form):
    method: MethodName = "invariant"
    rig: RigName = ""
    encoding: Curve = None
    mm_per_pixel: Scale = None


class EmbedForm(PictureForm):
    image: UploadFile
    crop: Crop = ""


class RankingForm(PictureForm):
    crop: Crop = ""
    top_k: int = Field(3, ge=1)
    """How many classes to rank."""
    tags: list[str] = []
    """Only samples with all of these are searched."""
    where: list[str] = Field([], description=WHERE)
    colour: bool = True
    """Weigh colour beside texture."""


class SearchForm(RankingForm):
    image: UploadFile | SkipJsonSchema[None] = None
    images: list[UploadFile] = []
    """Several pictures of one material, in place of `image`."""


class SimilarForm(RankingForm):
    image: UploadFile
    other_colours: bool = False
    """Only the same texture in other colours."""


class ExplainForm(EmbedForm):
    sample_id: int = Field(examples=[12])
    view: Number = None
    """From the match; by default the sample's nearest."""
    colour: bool = True


class CompareForm(PictureForm):
    image_a: UploadFile
    image_b: UploadFile
    colour: bool = True
    tilt_a: Angle = None
    """Degrees. With all four angles, `reciprocal` filters along the known lights."""
    slant_a: Angle = None
    tilt_b: Angle = None
    slant_b: Angle = None


class DetailsEdit(Input):
    tags: list[str] | None = Field(None, examples=[["wall"]])
    metadata: dict[str, Any] | None = Field(None, examples=[{"sku": "P-114"}])
    update_metadata: dict[str, Any] | None = Field(None, examples=[{"price": 12.5}])
    """Sets these fields and keeps the others. Null removes a field."""


class CaptureEdit(Input):
    tilts: list[float] | None = Field(None, examples=[None], max_length=10_000)
    """One for each image."""
    slants: list[float] | None = Field(None, examples=[None], max_length=10_000)
    """One for all images, or one for each."""
    encoding: Encoding | None = None
    mm_per_pixel: float | None = Field(None, examples=[None])


class SampleEdit(DetailsEdit, CaptureEdit):
    """What is given replaces what was there. New lights, encoding or scale have the sample worked out again."""

    label: str | None = Field(None, examples=["plaster"])
    """Moves the sample to this class, making it if need be."""
    class_id: int | None = Field(None, examples=[None])
    """Moves the sample to this class."""


class ClassEdit(DetailsEdit):
    """What is given replaces what was there."""

    label: str | None = Field(None, examples=["lime plaster"])
    key: str | None = Field(None, examples=["P-114"])
    """An empty text removes it."""
    cover: int | None = Field(None, examples=[None])
    """One of its samples."""
    discontinued: bool | None = None


class Merge(Input):
    class_ids: list[int] = Field(examples=[[8, 9]], max_length=10_000)
    """The classes whose samples move. They are gone until the merge is undone."""
    label: str | None = Field(None, examples=["lime plaster"])
    """A new name for the merged class."""
