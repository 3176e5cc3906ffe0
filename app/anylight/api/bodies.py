"""Bounds on the time, the memory and the open files that requests take while their bodies arrive."""

import asyncio
import sys
import time
from contextlib import ExitStack, suppress
from typing import BinaryIO
from weakref import WeakSet

import starlette.requests
from fastapi import FastAPI
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, Headers
from starlette.formparsers import MultiPartParser
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from anylight.errors import StalledError, TooLargeError, UnavailableError
from anylight.settings import Settings
from anylight.waiting import BUSY

SLOWEST = 500  # bytes a second
SPOOL = 1 << 20  # bytes of an uploaded file that may stay in memory
MOST_IN_MEMORY = 64  # uploaded files, of all requests together; the others go straight to disk
MOST_ON_DISK = 4096
ALWAYS_TAKEN = 2  # files of each form, so that sets cannot crowd out searches
FORM_TEXT = 256 << 10  # bytes of a form's fields, besides one of the largest size and its files' names
_in_memory: WeakSet[BinaryIO] = WeakSet()
_on_disk: WeakSet[BinaryIO] = WeakSet()


def text_limit(settings: Settings) -> int:
    """The most bytes in a body that is held in memory, which is any but a multipart form."""
    return settings.max_metadata_kb + 1024 << 10


def _has_room(files: WeakSet[BinaryIO], most: int) -> bool:
    if len(files) >= most:
        files -= [file for file in files if file.closed]
    return len(files) < most


class FormParser(MultiPartParser):
    """Starlette's parser keeps up to 1 MB of every part in memory, however many parts and forms there are."""

    _text = 0

    async def parse(self) -> FormData:
        self._files = ExitStack()
        try:
            return await super().parse()
        except Exception:
            await run_in_threadpool(self._files.close)  # deleting large files would hold up the event loop
            raise

    def on_headers_finished(self) -> None:
        fits = _has_room(_in_memory, MOST_IN_MEMORY)
        self.spool_max_size = SPOOL if fits else 1
        super().on_headers_finished()
        if upload := self._current_part.file:
            self._files.enter_context(self._files_to_close_on_error.pop())
            if not (fits or self._current_files <= ALWAYS_TAKEN or _has_room(_on_disk, MOST_ON_DISK)):
                raise UnavailableError(BUSY)
            (_in_memory if fits else _on_disk).add(upload.file)

    def on_part_end(self) -> None:
        part = self._current_part
        self._text += len(part.data) + sum(len(name) + len(value) for name, value in part.item_headers)
        if self._text > (most := self.max_part_size + FORM_TEXT + 512 * self._current_files):
            raise TooLargeError(f"The form's fields have more than {most >> 10} KB of text. Send less.")
        super().on_part_end()


class Paced:
    """Refuses a body that stops for `max_wait_s`, or falls that far behind `SLOWEST`. A steady one may take hours."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app, self.patience, self.text_limit = app, settings.max_wait_s, text_limit(settings)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        allowance, received, complete = float(self.patience), 0, False

        async def receiving() -> Message:
            nonlocal allowance, received, complete
            if complete:
                return await receive()
            start = time.monotonic()
            try:
                async with asyncio.timeout(allowance):
                    message = await receive()
            except TimeoutError:
                raise StalledError(
                    f"The upload stalled for {self.patience} s (ANYLIGHT_MAX_WAIT_S). Send it again."
                ) from None
            size, complete = len(message.get("body", b"")), not message.get("more_body")
            allowance = min(self.patience, allowance - (time.monotonic() - start) + size / SLOWEST)
            if received <= self.text_limit < (received := received + size):
                kind = Headers(scope=scope).get("content-type", "")
                if not kind.lower().startswith("multipart/form-data"):
                    raise TooLargeError(
                        f"A body that is not a multipart form may have {self.text_limit >> 10} KB. "
                        "Send a picture as a file: curl -F image=@photo.jpg."
                    )
            return message

        return await self.app(scope, receiving, send)


def install(app: FastAPI, settings: Settings) -> None:
    starlette.requests.MultiPartParser = FormParser  # type: ignore[attr-defined]  # it has no other way to take one
    app.add_middleware(Paced, settings=settings)
    if sys.platform != "win32":
        import resource

        # The usual limits, 256 and 1024, are too few for the files of a few large sets.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            wanted = max(soft, 2 * MOST_ON_DISK)
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (wanted if hard == resource.RLIM_INFINITY else min(wanted, hard), hard)
            )
