"""What every answer gets: an id, safe headers, a line in the log and a place in the metrics."""

import logging
import os
import random
import re
import time
from functools import cache
from urllib.parse import quote

from prometheus_client import REGISTRY, CollectorRegistry, Histogram, generate_latest, multiprocess
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from anylight.api import bodies, problems
from anylight.settings import WORKERS_FOLDER, Settings
from anylight.timing import BUCKETS

log = logging.getLogger("anylight.requests")
_REQUESTS = Histogram("anylight_request_seconds", "Time to answer", ["operation", "status"], buckets=BUCKETS)
_histogram = cache(_REQUESTS.labels)
REQUEST_ID = re.compile(r"[\w-]{1,64}", re.ASCII)
SAFE_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (
        b"content-security-policy",
        b"default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
        b"frame-ancestors 'none'; base-uri 'none'",
    ),
]


def metrics() -> bytes:
    if WORKERS_FOLDER not in os.environ:
        return generate_latest(REGISTRY)
    multiprocess.MultiProcessCollector(registry := CollectorRegistry())  # type: ignore[no-untyped-call]
    return generate_latest(registry)


class Observe:
    """Wraps the whole app, so that it also sees the answers of the framework's outermost layers."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app = app
        self.too_large = problems.problem(
            413,
            f"The request is too large. Uploads may have {settings.max_upload_mb} MB (ANYLIGHT_MAX_UPLOAD_MB), "
            f"and JSON {bodies.text_limit(settings) >> 10} KB.",
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        given, start = Headers(scope=scope).get("x-request-id", ""), time.perf_counter()
        request_id = given if REQUEST_ID.fullmatch(given) else f"{random.getrandbits(64):016x}"
        status, replaced = 500, False

        async def sending(message: Message) -> None:
            nonlocal status, replaced
            if message["type"] == "http.response.start":
                status, headers = message["status"], message.get("headers", [])
                # The framework's own refusal of a large body is plain text.
                if replaced := status == 413 and Headers(raw=headers).get("content-type") != problems.MEDIA_TYPE:
                    (kept := MutableHeaders(raw=headers)).update(self.too_large.headers)
                    headers = kept.raw
                message["headers"] = [*headers, *SAFE_HEADERS, (b"x-request-id", request_id.encode())]
            await send({**message, "body": self.too_large.body} if replaced and "body" in message else message)

        try:
            return await self.app(scope, receive, sending)
        finally:
            seconds, operation = time.perf_counter() - start, getattr(scope.get("route"), "name", "other")
            _histogram(operation, status).observe(seconds)
            # The query string is left out: nothing that a user typed belongs in a log.
            level = logging.DEBUG if operation == "health" and status == 200 else logging.INFO
            if log.isEnabledFor(level):  # `log.log` would also search the stack for the caller
                values = (request_id, scope["method"], quote(scope["path"][:200]), status, seconds * 1e3)
                log.handle(log.makeRecord(log.name, level, "", 0, "%s %s %s %d %.1fms", values, None))
