"""The calls that take pictures. Their work runs on a thread, once."""

from typing import Annotated, Any

from fastapi import APIRouter, File, Response
from fastapi.concurrency import run_in_threadpool

from anylight.api import forms
from anylight.api.forms import OpenCatalogue
from anylight.catalogue.results import (
    AddedSample,
    Comparison,
    Embedding,
    Explanation,
    Match,
    Preview,
    Rig,
    SearchResult,
)
from anylight.errors import InvalidInputError

router = APIRouter(prefix="/v1")
ADDING: dict[str, Any] = {
    "tags": ["add"],
    "status_code": 201,
    "responses": {200: {"model": AddedSample, "description": "The class had these files and this crop already"}},
}


def _added(sample: AddedSample, response: Response) -> AddedSample:
    response.status_code = 201 if sample.created else 200
    return sample


@router.post("/search", tags=["search"], summary="Find a photograph's material and light")
async def search(form: Annotated[forms.SearchForm, File()], catalogue: OpenCatalogue) -> SearchResult:
    options = form.options()
    image, images = options.pop("image"), options.pop("images")
    if bool(image) == bool(images):
        raise InvalidInputError("Send a multipart form with either `image` or `images`: curl -F image=@photo.jpg.")
    return await run_in_threadpool(catalogue.search, image or images, **options)


@router.post("/similar", tags=["search"], summary="Find what is like a photograph, or its texture in other colours")
async def similar_to_image(form: Annotated[forms.SimilarForm, File()], catalogue: OpenCatalogue) -> list[Match]:
    return await run_in_threadpool(catalogue.similar_to_image, **form.options())


@router.post("/compare", tags=["search"], summary="Tell whether two photographs show one material")
async def compare(form: Annotated[forms.CompareForm, File()], catalogue: OpenCatalogue) -> Comparison:
    return await run_in_threadpool(catalogue.compare, **form.options())


@router.post("/explain", tags=["search"], summary="Show why a query did or did not match a sample")
async def explain(form: Annotated[forms.ExplainForm, File()], catalogue: OpenCatalogue) -> Explanation:
    return await run_in_threadpool(catalogue.explain, **form.options())


@router.post("/embed", tags=["search"], summary="Turn a photograph into vectors; nothing is stored")
async def embed(form: Annotated[forms.EmbedForm, File()], catalogue: OpenCatalogue) -> Embedding:
    return await run_in_threadpool(catalogue.embed, **form.options())


@router.post("/preview", tags=["pictures"], summary="Show a TIFF or HEIC in a browser; nothing is stored")
async def preview(form: Annotated[forms.PreviewForm, File()], catalogue: OpenCatalogue) -> Preview:
    return await run_in_threadpool(catalogue.preview, **form.options())


@router.post("/exemplars", summary="Add one photograph of a material", **ADDING)
async def add_exemplar(
    form: Annotated[forms.ExemplarForm, File()], catalogue: OpenCatalogue, response: Response
) -> AddedSample:
    options: dict[str, Any] = form.options() | {"label": form.label.strip() or None}
    return _added(await run_in_threadpool(catalogue.add_exemplar, **options), response)


@router.post("/photometric-sets", summary="Add registered photographs under several lights", **ADDING)
async def add_set(form: Annotated[forms.SetForm, File()], catalogue: OpenCatalogue, response: Response) -> AddedSample:
    """Four images with no lights are taken to have tilts 0, 90, 180 and 270 at slant 45."""
    options: dict[str, Any] = form.options() | {"label": form.label.strip() or None}
    return _added(await run_in_threadpool(catalogue.add_set, **options), response)


@router.post("/rigs", tags=["rigs"], summary="Save a rig, replacing any of that name", status_code=201)
async def save_rig(form: Annotated[forms.RigForm, File()], catalogue: OpenCatalogue) -> Rig:
    return await run_in_threadpool(catalogue.save_rig, **form.options())
