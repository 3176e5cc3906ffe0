"""A sample's pictures."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.responses import StreamingResponse

from anylight.api.forms import OpenCatalogue
from anylight.catalogue.capture import MODEL_SIDE
from anylight.catalogue.results import Roughness
from anylight.catalogue.surfaces import LARGEST_MAP, LARGEST_RELIT, MapName
from anylight.imaging.colour import encode

router = APIRouter(prefix="/v1/samples/{sample_id}", tags=["pictures"])
Size = Annotated[int, Query(ge=64, le=LARGEST_RELIT, description="The most pixels along the long side.")]
OwnSize = Annotated[
    int | None,
    Query(ge=64, le=LARGEST_MAP, description="The most pixels along the long side; by default the capture's own."),
]
Format = Annotated[Literal["png", "tiff"], Query(description="`png` to look at; `tiff` for the values as floats.")]
# Briefly, since another catalogue may soon be served at this address. Surfaces change with their lights.
BRIEFLY, ANEW = {"Cache-Control": "private, max-age=60", "Vary": "Authorization"}, {"Cache-Control": "no-store"}


def _giving(*media_types: str) -> dict[str, Any]:
    # Client generators know `application/octet-stream` as bytes, and warn about picture types alone.
    content = {
        kind: {"schema": {"type": "string", "format": "binary"}} for kind in ("application/octet-stream", *media_types)
    }
    return {"response_class": Response, "responses": {200: {"description": "The picture", "content": content}}}


@router.get("/thumbnail", summary="A small JPEG, with no metadata", **_giving("image/jpeg"))
def get_thumbnail(catalogue: OpenCatalogue, sample_id: int, request: Request) -> Response:
    """The search key may see only covers."""
    data = catalogue.thumbnail(sample_id, covers_only=getattr(request.state, "search_key", False))
    return Response(data, headers=BRIEFLY, media_type="image/jpeg")


@router.get("/images/{position}", summary="An original, byte for byte", **_giving("image/*"))
def get_original(
    catalogue: OpenCatalogue, sample_id: int, position: Annotated[int, Path(description="From 0, in upload order.")]
) -> Response:
    images, file = catalogue.sample(sample_id).images, catalogue.original(sample_id, position)

    def chunks() -> Iterator[bytes]:
        with file:
            yield from iter(lambda: file.read(1 << 20), b"")

    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(images[position].filename, safe='')}",
        "Content-Length": str(images[position].bytes),
    }
    return StreamingResponse(chunks(), headers=headers, media_type=images[position].media_type)


def _surface_route(name: MapName, summary: str) -> None:
    @router.get(f"/{name}", name=f"get_{name}", summary=summary, **_giving("image/png", "image/tiff"))
    def get_map(catalogue: OpenCatalogue, sample_id: int, size: OwnSize = None, format: Format = "png") -> Response:
        return Response(
            catalogue.surface_map(sample_id, name, size, format == "tiff"),
            headers=ANEW,
            media_type=f"image/{format}",
        )


_surface_route("normals", "A set's normals: x right, y up, z to the camera")
_surface_route("albedo", "A set's colour without shading")
_surface_route("height", "A set's height, in millimetres if its scale is known, else in pixels of this map")


@router.get("/roughness", summary="A set's Sa, Sq, Ssk and Sku")
def get_roughness(
    catalogue: OpenCatalogue,
    sample_id: int,
    cutoff: Annotated[float | None, Query(gt=0, description="In the answer's unit; by default the short side.")] = None,
    size: OwnSize = None,
) -> Roughness:
    return catalogue.roughness(sample_id, cutoff, size)


@router.get("/relight", summary="A set under another light, with cast shadows", **_giving("image/jpeg"))
def relight(
    catalogue: OpenCatalogue,
    sample_id: int,
    tilt: Annotated[float, Query(description="Degrees anticlockwise from the picture's right.")] = 135,
    slant: Annotated[float, Query(ge=0, lt=90, description="Degrees from the camera axis.")] = 55,
    distance: Annotated[float, Query(ge=1, le=32, description="As a multiple of the capture's distance.")] = 1,
    size: Size = MODEL_SIDE,
) -> Response:
    pixels = catalogue.relight(sample_id, tilt, slant, distance, size)
    return Response(encode(pixels, "JPEG", 93), headers=ANEW, media_type="image/jpeg")
