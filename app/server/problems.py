"""What a client is told of a failure."""

import logging

from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from starlette.exceptions import HTTPException

from ...errors import AbandonedError, BusyError, InputError, LateError, ModelError, QueryError
from ..state import Storage
from .conversations import NoSuchThreadError
from .details import NoSuchItemError
from .guard import Access

STATUSES = {
    NoSuchThreadError: 404,
    NoSuchItemError: 404,
    BusyError: 429,
    InputError: 400,
    QueryError: 400,
    AbandonedError: 499,
}
_LOG = logging.getLogger("rechain")


def problem_of(error: BaseException, access: Access, storage: Storage) -> tuple[int, str]:
    """A status and a message. A shopper is not told where the LLM is, or why it failed."""
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        return 422, f"{place}: {first['msg']}. Send JSON as in /openapi.json."
    if status := STATUSES.get(type(error)):
        return status, str(error)
    if isinstance(error, ModelError):
        _LOG.error("%s", error)
        told = str(error) if access.is_private else "The assistant cannot answer now. Try again."
        return 504 if isinstance(error, LateError) else 502, told
    if isinstance(error, storage.outage):
        _LOG.error("The conversations' database failed: %s", error)
        return 503, "Conversations cannot be kept just now. Try again."
    _LOG.error("A request failed.", exc_info=error)
    return 500, "Something went wrong. Try again."


def refused(status: int, message: str) -> Response:
    headers = {429: {"Retry-After": "1"}, 401: {"WWW-Authenticate": "Bearer"}}.get(status)
    return JSONResponse({"error": message}, status, headers)
