"""The calls that take pictures. Their work runs on a thread, once."""

from typing import Annotated, Any

from fastapi import APIRouter, File, Response
from fastapi.concurrency import run_in_threadpool

from anylight.api.forms import (
    CompareForm,
    ExemplarForm,
    ExplainForm,
    OpenCatalogue,
    PreviewForm,
    SearchForm,
    SetForm,
    upload,
)
from anylight.catalogue.results import AddedSample, Comparison, Explanation, Preview, SearchResult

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
async def search(form: Annotated[SearchForm, File()], catalogue: OpenCatalogue) -> SearchResult:
    return await run_in_threadpool(catalogue.search, upload(form.image), **form.options("image"))


@router.post("/compare", tags=["search"], summary="Tell whether two photographs show one material")
async def compare(form: Annotated[CompareForm, File()], catalogue: OpenCatalogue) -> Comparison:
    images = upload(form.image_a), upload(form.image_b)
    return await run_in_threadpool(catalogue.compare, *images, **form.options("image_a", "image_b"))


@router.post("/explain", tags=["search"], summary="Show why a query matched a sample")
async def explain(form: Annotated[ExplainForm, File()], catalogue: OpenCatalogue) -> Explanation:
    return await run_in_threadpool(catalogue.explain, upload(form.image), **form.options("image"))


@router.post("/preview", tags=["pictures"], summary="Show a TIFF or HEIC in a browser; nothing is stored")
async def preview(form: Annotated[PreviewForm, File()], catalogue: OpenCatalogue) -> Preview:
    return await run_in_threadpool(catalogue.preview, upload(form.image), form.orientation)


@router.post("/exemplars", summary="Add one photograph of a material", **ADDING)
async def add_exemplar(
    form: Annotated[ExemplarForm, File()], catalogue: OpenCatalogue, response: Response
) -> AddedSample:
    label, options = form.label if form.label.strip() else None, form.options("image", "label")
    return _added(await run_in_threadpool(catalogue.add_exemplar, upload(form.image), label, **options), response)


@router.post("/photometric-sets", summary="Add registered photographs under several lights", **ADDING)
async def add_set(form: Annotated[SetForm, File()], catalogue: OpenCatalogue, response: Response) -> AddedSample:
    """Four images with no lights are taken to have tilts 0, 90, 180 and 270 at slant 45."""
    images, lights = [upload(image) for image in form.images], upload(form.lights) if form.lights else None
    options = form.options("images", "lights")
    return _added(await run_in_threadpool(catalogue.add_set, images, lights=lights, **options), response)
