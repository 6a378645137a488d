"""The routes."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, Header, HTTPException, Request
from fastapi import Path as InPath
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, JSONResponse, Response, StreamingResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException as AnyHttpError
from starlette.types import ASGIApp

from ...catalog import Catalog
from ...errors import BusyError, InputError, ModelError, QueryError
from ...graphs.nodes.remember import LONGEST_MESSAGE
from ...graphs.state import Json
from .conversations import Conversations, NoSuchThreadError
from .guard import Access, Guard
from .shapes import NewThread, Problem, Said, Thread, ThreadId, Turn
from .welcome import starters_of, welcome

PAGE = Path(__file__).parent / "page"
EVENTS = "text/event-stream"
_STATUS = {NoSuchThreadError: 404, BusyError: 429, InputError: 400, QueryError: 400}
_LOG = logging.getLogger("rechain")

ThreadName = Annotated[str, InPath(alias="id")]
OptionalHeader = Annotated[str | None, Header(max_length=500)]


def make_app(
    conversations: Conversations, catalog: Catalog, access: Access, most_turns: int
) -> ASGIApp:
    app = FastAPI(
        title="Rechain",
        version=metadata.version("rechain"),
        # Those pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        responses={"4XX": {"model": Problem}, "5XX": {"model": Problem}},
    )
    turns, greeting = _Turns(conversations, access, most_turns), welcome(catalog)

    @lru_cache(maxsize=256)
    def starters_within(where: str | None) -> list[Json]:
        return starters_of(catalog.restricted(where)) if where else greeting["starters"]

    @app.exception_handler(AnyHttpError)
    @app.exception_handler(RequestValidationError)
    @app.exception_handler(NoSuchThreadError)
    @app.exception_handler(BusyError)
    @app.exception_handler(InputError)
    @app.exception_handler(QueryError)
    @app.exception_handler(Exception)
    def explain(_: Request, error: Exception) -> Response:
        return _refused(*_problem(error, access))

    @app.get("/", include_in_schema=False)
    def page() -> Response:
        return FileResponse(PAGE / "index.html")

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/catalog")
    async def about_the_catalog() -> Json:
        """What the page needs to draw cards and a greeting."""
        return greeting

    @app.post("/threads")
    def start(given: NewThread | None = None, authorization: OptionalHeader = None) -> ThreadId:
        """Start a conversation. The token goes in `Authorization: Bearer ...`."""
        given = given or NewThread()
        is_guest = access.admits_guests and given.user is None and given.where is None
        if not (is_guest or access.is_owner(authorization)):
            raise HTTPException(401, "This needs the owner's token, which RECHAIN_TOKEN sets.")
        # This refuses a condition that cannot run.
        starters_within(given.where)
        return ThreadId(id=conversations.start(given.user, given.where))

    @app.get("/threads/{id}", response_model=Thread)
    def read(thread: ThreadName) -> Json:
        where, starters = conversations.fixed_condition(_checked(thread)), []
        # A rebuilt catalog may lack the condition's column, and the turns can still be read.
        with suppress(InputError, QueryError):
            starters = starters_within(where)
        return {"id": thread, "turns": conversations.turns(thread), "starters": starters}

    @app.post("/threads/{id}/restart")
    def restart(thread: ThreadName) -> ThreadId:
        """Delete a conversation, and start one with the same user and fixed condition."""
        return ThreadId(id=conversations.restart(_checked(thread)))

    @app.delete("/threads/{id}", status_code=204)
    def delete(thread: ThreadName) -> None:
        conversations.delete(_checked(thread))

    @app.post(
        "/threads/{id}/messages", response_model=Turn, responses={200: {"content": {EVENTS: {}}}}
    )
    async def send(
        thread: ThreadName,
        said: Said,
        stream: bool = False,
        accept: OptionalHeader = None,
        idempotency_key: OptionalHeader = None,
    ) -> Response:
        """Answer a message.

        With `Accept: text/event-stream` or `?stream=true`, the events are `items`, then `reply`
        for each sentence, then `turn` or `error`. A retry with the same `Idempotency-Key` gets
        the same turn.
        """
        if len(said.text) > LONGEST_MESSAGE:
            raise HTTPException(413, f"A message can have at most {LONGEST_MESSAGE:,} characters.")
        streams = stream or EVENTS in (accept or "")
        return await turns.answer(_checked(thread), said, idempotency_key, streams)

    app.mount("/page", StaticFiles(directory=PAGE))
    # CORS is outermost, so that a storefront can read a refusal too.
    return CORSMiddleware(
        Guard(app, access),
        allow_origins=access.origins,
        allow_methods=["GET", "POST", "DELETE"],
        allow_headers=["Content-Type", "Idempotency-Key"],
    )


def _checked(thread: str) -> str:
    if not (thread.isascii() and thread.isprintable()):
        raise NoSuchThreadError
    return thread


class _Turns:
    """Runs each turn in a worker, to its end even if the client leaves."""

    def __init__(self, conversations: Conversations, access: Access, most: int) -> None:
        self._conversations, self._access, self._free = conversations, access, most
        self._workers = ThreadPoolExecutor(most)

    async def answer(self, thread: str, said: Said, key: str | None, streams: bool) -> Response:
        if not self._free:
            raise BusyError("The assistant is busy. Try again in a moment.")
        self._free -= 1
        loop, events = asyncio.get_running_loop(), asyncio.Queue[tuple[str, Any]]()

        def emit(name: str, data: Any) -> None:
            loop.call_soon_threadsafe(events.put_nowait, (name, data))

        def finish(done: asyncio.Future[Json]) -> None:
            self._free += 1
            if error := done.exception():
                events.put_nowait(("error", _problem(error, self._access)))
            else:
                events.put_nowait(("turn", done.result()))

        request = said.request and said.request.model_dump(mode="json", exclude_defaults=True)
        work = (
            self._conversations.answer,
            thread,
            said.text,
            request,
            key,
            emit if streams else None,
        )
        loop.run_in_executor(self._workers, *work).add_done_callback(finish)
        # Until something is sent, a failure can still have its own status.
        name, data = first = await events.get()
        if name == "error":
            return _refused(*data)
        if not streams:
            return JSONResponse(data)
        unbuffered = {"X-Accel-Buffering": "no"}
        return StreamingResponse(_sent(first, events), media_type=EVENTS, headers=unbuffered)


async def _sent(event: tuple[str, Any], more: asyncio.Queue[tuple[str, Any]]) -> AsyncIterator[str]:
    while True:
        name, data = event
        body = json.dumps({"error": data[1]} if name == "error" else data)
        yield f"event: {name}\ndata: {body}\n\n"
        if name in ("turn", "error"):
            return
        event = await more.get()


def _problem(error: BaseException, access: Access) -> tuple[int, str]:
    """A status and a message. A shopper is not told where the LLM is, or why it failed."""
    if isinstance(error, AnyHttpError):
        return error.status_code, error.detail
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return (
            422,
            f"{'.'.join(map(str, first['loc']))}: {first['msg']}. Send JSON as in /openapi.json.",
        )
    if status := _STATUS.get(type(error)):
        return status, str(error)
    if isinstance(error, ModelError):
        _LOG.error("%s", error)
        return 502, str(
            error
        ) if access.is_private else "The assistant cannot answer now. Try again."
    _LOG.error("A request failed.", exc_info=error)
    return 500, "Something went wrong. Try again."


def _refused(status: int, message: str) -> Response:
    headers = {429: {"Retry-After": "1"}, 401: {"WWW-Authenticate": "Bearer"}}.get(status)
    return JSONResponse({"error": message}, status, headers)
