"""What stands between a parsed request and its route: a check of its query, and a queue that needs no thread."""

import asyncio
import time
from contextlib import AsyncExitStack, suppress

from fastapi import Request, params
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException

from anylight.catalogue.capacity import LONGEST_QUEUE
from anylight.errors import InvalidInputError, UnavailableError
from anylight.settings import Settings
from anylight.waiting import BUSY, CALLER, Caller, stop_if_abandoned

WATCH_AFTER_S = 0.05  # a request that ends sooner is spared the cost of watching its connection


def _takes_form(route: APIRoute) -> bool:
    return route.body_field is not None and isinstance(route.body_field.field_info, params.Form)


def _refuse_unknown_parameters(request: Request, route: APIRoute) -> None:
    """A filter that is misspelt or misplaced would otherwise be ignored, and the answer would look right."""
    known = [field.alias for field in get_flat_params(route.dependant) if isinstance(field.field_info, params.Query)]
    for name in request.query_params:
        if name not in known:
            hint = f"It takes {', '.join(f'`{each}`' for each in known)}." if known else "It takes none."
            if route.body_field:
                hint += " Send options as form fields, as with curl -F." if _takes_form(route) else " Send JSON."
            raise InvalidInputError(f"This call has no query parameter `{name[:60]}`. {hint}")


async def _watch(request: Request, caller: Caller) -> None:
    with suppress(HTTPException, InvalidInputError):  # of a body that the route does not read
        while (await request.receive())["type"] != "http.disconnect":
            pass
        caller.gone = True


class Gate:
    """A dependency of every route. Each route has its own places, so a flood of one leaves the others quick."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._places: dict[str, asyncio.Semaphore] = {}

    def _places_of(self, route: APIRoute) -> asyncio.Semaphore:
        if route.unique_id not in self._places:
            # Pictures go on to the queues of `Capacity`, which lets small ones pass large ones.
            queued = 2 * LONGEST_QUEUE if _takes_form(route) else 0
            self._places[route.unique_id] = asyncio.Semaphore(2 * self._settings.threads + 2 + queued)
        return self._places[route.unique_id]

    async def _wait(self, places: asyncio.Semaphore, caller: Caller) -> None:
        start = time.monotonic()
        try:
            async with asyncio.timeout(self._settings.max_wait_s):
                await places.acquire()
        except TimeoutError:
            raise UnavailableError(BUSY) from None
        caller.waited = time.monotonic() - start

    async def __call__(self, request: Request) -> None:
        route: APIRoute = request.scope["route"]
        if request.scope["query_string"] and route.path.startswith("/v1/"):
            _refuse_unknown_parameters(request, route)
        # FastAPI unwinds this when the route returns. A dependency that yields does the same, but more slowly.
        afterwards: AsyncExitStack = request.scope["fastapi_function_astack"]
        CALLER.set(caller := Caller())
        loop, places = asyncio.get_running_loop(), self._places_of(route)

        def watch() -> None:
            afterwards.callback(loop.create_task(_watch(request, caller)).cancel)

        afterwards.callback(loop.call_later(WATCH_AFTER_S, watch).cancel)
        await (self._wait(places, caller) if places.locked() else places.acquire())
        afterwards.callback(places.release)
        stop_if_abandoned()
