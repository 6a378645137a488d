"""The routes."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from importlib import metadata
from pathlib import Path
from typing import Annotated

from fastapi import FastAPI, Header, HTTPException, Request
from fastapi import Path as InPath
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException as AnyHttpError
from starlette.types import ASGIApp

from ...catalog import Catalog
from ...errors import InputError, QueryError
from ...graphs.limits import LONGEST_MESSAGE
from ...graphs.state import Json
from ..state import THREADS
from .conversations import Conversations, NoSuchThreadError
from .guard import LARGEST_BODY, Access, Guard
from .problems import STATUSES, problem_of, refused
from .shapes import NewThread, Problem, Said, Thread, ThreadId, Turn
from .turns import TURN_SECONDS, Turns
from .welcome import starters_of, welcome

PAGE = Path(__file__).parent / "page"
EVENTS = "text/event-stream"
PROBE_SECONDS = 2

ThreadName = Annotated[str, InPath(alias="id")]
OptionalHeader = Annotated[str | None, Header(max_length=500)]


def make_app(
    conversations: Conversations,
    catalog: Catalog,
    access: Access,
    most_turns: int,
    turn_seconds: float = TURN_SECONDS,
) -> ASGIApp:
    app = FastAPI(
        title="Rechain",
        version=metadata.version("rechain"),
        # Those pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        max_body_size=LARGEST_BODY,
        responses={"4XX": {"model": Problem}, "5XX": {"model": Problem}},
    )
    turns, greeting = Turns(conversations, access, most_turns, turn_seconds), welcome(catalog)
    storage, prober = conversations.storage, ThreadPoolExecutor(1)

    @lru_cache(maxsize=256)
    def starters_within(where: str | None) -> list[Json]:
        return starters_of(catalog.restricted(where)) if where else greeting["starters"]

    def explain(_: Request, error: Exception) -> Response:
        return refused(*problem_of(error, access, storage))

    for kind in (AnyHttpError, RequestValidationError, *STATUSES, storage.outage, Exception):
        app.add_exception_handler(kind, explain)

    @app.get("/", include_in_schema=False)
    def page() -> Response:
        return FileResponse(PAGE / "index.html")

    @app.get("/health")
    async def health() -> Response:
        """503 while the database is away, or no further message can be taken."""
        probe = asyncio.get_running_loop().run_in_executor(prober, storage.store.get, THREADS, "")
        try:
            await asyncio.wait_for(probe, PROBE_SECONDS)
        except (TimeoutError, storage.outage):
            return JSONResponse({"status": "no database"}, 503)
        return JSONResponse({"status": turns.status}, 503 if turns.status == "busy" else 200)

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
        client: Request,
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
        return await turns.answer(client, _checked(thread), said, idempotency_key, streams)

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
