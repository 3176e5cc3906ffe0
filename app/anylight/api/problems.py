"""Every error as one JSON shape: RFC 9457."""

import errno
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from anylight import errors

MEDIA_TYPE = "application/problem+json"
STATUS = {
    errors.StalledError: 408,
    errors.TooLargeError: 413,
    errors.InvalidInputError: 422,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.DiskFullError: 507,
    errors.AnylightError: 503,
}
MEANINGS = {
    400: "The request body cannot be parsed",
    401: "The key is missing or wrong",
    403: "This key or web site may not do that",
    404: "There is no such thing",
    408: "The upload stalled",
    409: "The change clashes with what is stored",
    413: "The input is past a limit",
    422: "The input cannot be used",
    429: "This client of the search key calls too often: try again after `Retry-After` seconds",
    503: "Busy, or the database cannot be used: try again after `Retry-After` seconds",
    507: "The disk is full",
}
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 408: {"Connection": "close"}, 503: {"Retry-After": "2"}}
# As OpenAPI's `responses`. `model` would list the schema under the success's media type.
RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"description": text, "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}}
    for status, text in MEANINGS.items()
}


class Problem(BaseModel):
    """An error. `detail` names the cause and the remedy."""

    type: str = Field(examples=["about:blank"])
    title: str = Field(examples=["Unprocessable Entity"])
    status: int = Field(examples=[422])
    detail: str = Field(examples=["a.jpg: The picture is black. Take it again with more light."])


def problem(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    headers = (headers or {}) | HEADERS.get(status, {})
    printable = detail.encode(errors="replace").decode()
    body = Problem(type="about:blank", title=HTTPStatus(status).phrase, status=status, detail=printable)
    return JSONResponse(body.model_dump(), status, headers, MEDIA_TYPE)


def _field_fault(fault: dict[str, Any]) -> str:
    name = next((str(part) for part in fault["loc"][1:] if isinstance(part, str)), "body")[:60]
    if fault["type"] == "extra_forbidden":
        return f"There is no field `{name}`. See /docs for the fields."
    if "UploadFile" in fault["msg"]:
        return f"`{name}` must be a file. With curl, write -F {name}=@photo.jpg."
    return f"`{name}`: {fault['msg']}."


async def _answer(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException) and isinstance(error.__cause__, errors.AnylightError):
        error = error.__cause__  # FastAPI wraps whatever is raised while it reads a body
    if isinstance(error, RequestValidationError):
        sent, route = request.headers.get("content-type", ""), request.scope["route"]
        form = route.body_field and "multipart" in route.body_field.field_info.media_type
        if form and "multipart" not in sent:
            return problem(422, "Send a multipart form with the picture as a file: curl -F image=@photo.jpg.")
        if route.body_field and not form and "json" not in sent:
            return problem(422, "Send JSON, with the header `Content-Type: application/json`.")
        return problem(422, " ".join(map(_field_fault, error.errors()[:5])))
    codes = (getattr(error, "errno", 0), getattr(error.__cause__, "errno", 0))
    if errno.EMFILE in codes:
        return problem(503, "The service has too many files open. Try again, or raise its `ulimit -n`.")
    if errno.ENOSPC in codes:
        return problem(507, "The disk for temporary files is full. Nothing was stored. Free some space.")
    if isinstance(error, HTTPException) and error.status_code == 413:
        return Response(status_code=413)  # `Observe` words every refusal of a large body
    if isinstance(error, HTTPException):
        return problem(
            error.status_code, f"{str(error.detail).rstrip('.')}. See /docs for the calls.", dict(error.headers or {})
        )
    if isinstance(error, ClientDisconnect):
        return problem(400, "The upload was cut off. Send it again.")
    if isinstance(error, MemoryError):
        return problem(503, "The service ran out of memory. Try again, or lower ANYLIGHT_MEMORY_MB.")
    if isinstance(error, errors.AnylightError):
        return problem(next(status for kind, status in STATUS.items() if isinstance(error, kind)), str(error))
    return problem(
        500, "Something went wrong inside anylight. The log has the cause, under this answer's X-Request-ID."
    )


def install(app: FastAPI) -> None:
    for kind in (errors.AnylightError, RequestValidationError, HTTPException, ClientDisconnect, MemoryError, Exception):
        app.add_exception_handler(kind, _answer)
