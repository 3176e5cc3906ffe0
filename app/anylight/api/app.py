"""Put the service together."""

import gc
import os
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from anyio import to_thread
from fastapi import Depends, FastAPI
from fastapi.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from anylight.api import bodies, keys, pictures, problems, products, records, site, uploads
from anylight.api.access import Access
from anylight.api.catch_up import catch_up
from anylight.api.gate import Gate
from anylight.api.observe import Observe
from anylight.catalogue.catalogue import Catalogue
from anylight.settings import WORKERS_FOLDER, Settings

DESCRIPTION = """Find a material from one photograph under any light, and tell where the light came from.

**Tilt** is in degrees anticlockwise from the right of the picture as displayed: 0 right, 90 top.
**Slant** is in degrees from the camera axis. Errors are RFC 9457 problems."""


def _complete(schema: dict[str, Any]) -> None:
    """Add what lives outside the routes: the errors' shape and the key."""
    schema["components"]["schemas"]["Problem"] = problems.Problem.model_json_schema()
    key = {"type": "http", "scheme": "bearer", "description": "Not needed on loopback, unless one is set."}
    schema["components"]["securitySchemes"] = {"key": key}
    schema["security"] = [{"key": []}, {}]


def create_app(catalogue: Catalogue | None = None) -> ASGIApp:
    """Serve a catalogue, by default that of the `ANYLIGHT_*` variables, and close it on shutdown."""
    served = catalogue or Catalogue(settings=Settings.load())
    settings = served.settings
    served.invariant.load()
    if folder := os.environ.get(WORKERS_FOLDER):
        served.capacity.workers_folder = Path(folder)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        # `Gate` bounds the threads of each route. A common bound would let one route's queue hold up the others.
        to_thread.current_default_thread_limiter().total_tokens = sys.maxsize
        gc.freeze()  # a full collection would stop every request for 0.1 s, to look through the libraries' objects
        gc.set_threshold(700)  # the default, which the command line raised for a quick start
        stopping = threading.Event()
        (upgrade := threading.Thread(target=catch_up, args=(served, stopping))).start()
        yield
        stopping.set()
        upgrade.join()
        served.close()

    app = FastAPI(
        title="anylight",
        version=version("anylight"),
        description=DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        dependencies=[Depends(Gate(settings))],
        responses=problems.RESPONSES,
        separate_input_output_schemas=False,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False},
        form_limits={
            "max_files": settings.max_set_images + 1,
            "max_fields": 2 * settings.max_set_images + settings.max_tags + 16,
            "max_part_size": settings.max_metadata_kb + 1 << 10,
        },
    )
    app.state.catalogue = served
    for router in (uploads.router, products.router):
        app.include_router(router, max_body_size=settings.max_upload_mb << 20)
    for router in (records.router, pictures.router, site.router):
        app.include_router(router, max_body_size=bodies.text_limit(settings))
    site.mount_assets(app)
    problems.install(app)
    bodies.install(app, settings)
    app.add_middleware(Access, settings=settings, full_key=keys.full_key_digest(settings))
    if settings.allowed_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.allowed_origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Retry-After"],
        )
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        _complete(schema := generate())
        return schema

    app.openapi = openapi  # type: ignore[method-assign]
    return Observe(app, settings)
