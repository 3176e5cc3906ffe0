"""The page, the API's documentation, and the calls that operators use."""

import base64
import mimetypes
from importlib.resources import files
from pathlib import Path
from typing import Literal

from anyio import move_on_after, to_thread
from fastapi import APIRouter, FastAPI, Response
from fastapi.responses import FileResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

from anylight.api import observe
from anylight.api.forms import OpenCatalogue
from anylight.errors import UnavailableError

WEB = Path(str(files("anylight.web")))
DEMO_QUERIES = "queries"  # the folder that `anylight demo` leaves in its data folder
HEALTH_S = 3
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}
router = APIRouter(tags=["service"])


class Health(BaseModel):
    status: Literal["ready"]


@router.get("/healthz", summary="Ready, or 503", openapi_extra={"security": []})
async def health(catalogue: OpenCatalogue) -> Health:
    with move_on_after(HEALTH_S):
        await to_thread.run_sync(catalogue.database.check, abandon_on_cancel=True)
        return Health(status="ready")
    raise UnavailableError(f"The database did not answer within {HEALTH_S} s.")


@router.get("/metrics", summary="Prometheus metrics", response_class=PlainTextResponse)
def metrics() -> Response:
    return PlainTextResponse(observe.metrics())


@router.get("/", include_in_schema=False)
def page() -> Response:
    return FileResponse(WEB / "index.html")


@router.get("/docs", include_in_schema=False)
def docs() -> Response:
    return FileResponse(WEB / "docs.html")


@router.get("/demo-queries", include_in_schema=False)
def demo_queries(catalogue: OpenCatalogue) -> dict[str, str]:
    """File names and their JPEG bytes in base 64."""
    paths = sorted((catalogue.settings.data / DEMO_QUERIES).glob("*.jpg"))[:12]
    return {path.name: base64.b64encode(path.read_bytes()).decode() for path in paths}


def mount_assets(app: FastAPI) -> None:
    """Pages name their assets by relative addresses, so they work offline and behind a path prefix."""
    for suffix, media_type in MEDIA_TYPES.items():  # Windows may register others, and browsers then refuse the files
        mimetypes.add_type(media_type, suffix)
    app.mount("/static", StaticFiles(directory=WEB))
    app.mount("/swagger", StaticFiles(packages=[("fastapi_swagger", "resources")]))
