"""Sync one product at a time, by the shop's own key."""

from typing import Annotated

from fastapi import APIRouter, File, Response, UploadFile
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from anylight.api.forms import Form, OpenCatalogue
from anylight.catalogue.results import Material
from anylight.exchange import products

router = APIRouter(prefix="/v1", tags=["products"])


class ProductForm(Form):
    images: list[UploadFile] = Field([])
    """All of its pictures, the cover first. With none, it keeps those that it has."""
    label: str = ""
    """By default the one that it has, or else its key."""
    tags: list[str] = Field([])
    """Repeated, or comma-separated. They replace the product's, as `metadata` does."""
    metadata: str = ""
    """A JSON object, such as `{"price": 12.5}`."""


@router.get("/products/{key:path}", summary="Read a class by its key")
def get_product(catalogue: OpenCatalogue, key: str) -> Material:
    return products.get_product(catalogue, key)


@router.put(
    "/products/{key:path}",
    summary="Add or replace a product, as a sheet's row does",
    responses={201: {"model": Material, "description": "The product is new"}},
)
async def put_product(
    form: Annotated[ProductForm, File()], catalogue: OpenCatalogue, key: str, response: Response
) -> Material:
    """Only new pictures are described. Those that people added are kept, and a discontinued product comes back."""
    change = await run_in_threadpool(products.put_product, catalogue, key, **form.options())
    response.status_code = 201 if change.action == "added" else 200
    return await run_in_threadpool(products.get_product, catalogue, key)


@router.delete("/products/{key:path}", summary="Discontinue a synced product; nothing is deleted", status_code=204)
def discontinue(catalogue: OpenCatalogue, key: str) -> None:
    products.discontinue(catalogue, key)
