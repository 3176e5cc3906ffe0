"""What requests carry."""

from typing import Annotated, Any

from fastapi import Depends, Request, UploadFile
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from anylight.catalogue import inputs
from anylight.catalogue.catalogue import Catalogue
from anylight.catalogue.results import Encoding, MethodName
from anylight.imaging.upload import Upload


async def _catalogue(request: Request) -> Catalogue:
    catalogue: Catalogue = request.app.state.catalogue
    return catalogue


OpenCatalogue = Annotated[Catalogue, Depends(_catalogue)]
# Swagger UI fills an optional field with a made-up value and sends it, unless its example is empty.
_BLANK: dict[str, Any] = {"json_schema_extra": {"example": ""}}
_ANGLE = BeforeValidator(lambda text: inputs.number(text, "angle") if isinstance(text, str) else text)
Angle = Annotated[float | SkipJsonSchema[None], _ANGLE, Field(**_BLANK)]
Angles = Annotated[list[float], BeforeValidator(lambda texts: inputs.numbers(map(str, texts), "angle"))]
Crop = Annotated[str, Field(description="`left,top,width,height` in displayed pixels, such as `10,20,300,200`.")]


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

    def options(self, *without: str) -> dict[str, Any]:
        return {name: value for name, value in self if name not in without}


class SampleForm(Form):
    crop: Crop = ""
    tags: list[str] = []
    """Repeated, or parted by commas."""
    metadata: str = ""
    """A JSON object, such as `{"sku": "P-114"}`. Searches give it back."""


class ExemplarForm(SampleForm):
    image: UploadFile
    label: str = ""
    """The class to add to. Without one, the sample gets a class of its own, named after its file."""
    tilt: Angle = None
    """Where the light came from, if known: degrees anticlockwise from the picture's right."""
    slant: Angle = None
    """Degrees between the light and the camera axis, if known."""


class SetForm(SampleForm):
    images: list[UploadFile]
    """Three or more registered photographs, each under another light."""
    label: str = Field(examples=["plaster"])
    tilts: Angles = []
    """Degrees anticlockwise from the picture's right, one for each image: repeated, or as `0,90,180,270`."""
    slants: Angles = []
    """Degrees from the camera axis: one for all images, or one for each."""
    lights: UploadFile | SkipJsonSchema[None] = None
    """An `.lp` file, instead of tilts and slants."""
    encoding: Encoding = "srgb"
    """`linear` for cameras whose values are proportional to light."""


class PreviewForm(Form):
    image: UploadFile
    orientation: int = Field(0, ge=0, le=8)
    """An EXIF orientation to use instead of the file's own."""


class QueryForm(Form):
    image: UploadFile
    method: MethodName = "invariant"
    crop: Crop = ""


class SearchForm(QueryForm):
    top_k: int = Field(3, ge=1)
    """How many classes to rank."""
    tags: list[str] = []
    """Only samples with all of these are searched."""
    colour: bool = True
    """Let colour re-rank what texture finds."""


class ExplainForm(QueryForm):
    sample_id: int = Field(examples=[12])
    view: int = 0
    """From the match. Give the search's `region` as the crop."""


class CompareForm(Form):
    image_a: UploadFile
    image_b: UploadFile
    method: MethodName = "invariant"
    colour: bool = True
    tilt_a: Angle = None
    """Degrees. With all four angles, `reciprocal` filters along the known lights."""
    slant_a: Angle = None
    tilt_b: Angle = None
    slant_b: Angle = None


class SampleEdit(Input):
    """What is given replaces what was there."""

    label: str | None = Field(None, examples=["plaster"])
    """Moves the sample to this class, making it if need be."""
    tags: list[str] | None = Field(None, examples=[["wall"]])
    metadata: dict[str, Any] | None = Field(None, examples=[{"sku": "P-114"}])


class ClassEdit(Input):
    label: str = Field(examples=["lime plaster"])


class Merge(Input):
    class_ids: list[int] = Field(examples=[[8, 9]], max_length=10_000)
    """The classes whose samples move. They are deleted."""
