"""The routes."""

import asyncio
import json
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Annotated

from fastapi import FastAPI, Header, HTTPException, Request
from fastapi import Path as InPath
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from mcp.server.transport_security import TransportSecuritySettings
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException as AnyHttpError
from starlette.types import ASGIApp

from ...errors import InputError, QueryError
from ...graphs.limits import LONGEST_MESSAGE
from ...graphs.state import Json
from ..state import THREADS
from .details import Details, NoSuchItemError, details_of
from .guard import LARGEST_BODY, NEEDS_TOKEN, Guard
from .mcp_tools import mcp_server
from .problems import STATUSES, refused
from .shapes import Action, NewThread, Problem, Said, Thread, ThreadId, Turn
from .turns import Turns
from .upkeep import upkeep

PAGE = Path(__file__).parent / "page"
EVENTS = "text/event-stream"
SCRIPT = "text/javascript"
PROBE_SECONDS = 2

ThreadName = Annotated[str, InPath(alias="id")]
OptionalHeader = Annotated[str | None, Header(max_length=500)]


def make_app(turns: Turns) -> ASGIApp:
    access, tools = turns.access, mcp_server(turns)
    over_http = tools.streamable_http_app(
        json_response=True,
        stateless_http=True,
        max_request_body_size=LARGEST_BODY,
        # The guard checks hosts and origins for every route.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with upkeep(turns.conversations, turns.limits, turns.metrics):
            async with tools.session_manager.run():
                yield

    app = FastAPI(
        title="Rechain",
        version=metadata.version("rechain"),
        # Those pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        max_body_size=LARGEST_BODY,
        responses={"4XX": {"model": Problem}, "5XX": {"model": Problem}},
    )

    def explain(_: Request, error: Exception) -> Response:
        return refused(*turns.problem(error))

    outage = turns.conversations.storage.outage
    for kind in (AnyHttpError, RequestValidationError, *STATUSES, outage, Exception):
        app.add_exception_handler(kind, explain)
    _add_shop(app, turns)
    _add_threads(app, turns)
    app.add_route("/mcp", over_http, ["POST"], include_in_schema=False)  # pyright: ignore
    app.mount("/page", StaticFiles(directory=PAGE))
    # CORS is outermost, so that a storefront can read a refusal too.
    return CORSMiddleware(
        Guard(app, access, turns.limits, turns.metrics),
        allow_origins=access.origins,
        allow_methods=["GET", "POST", "DELETE"],
        allow_headers=["Content-Type", "Idempotency-Key"],
    )


def _add_shop(app: FastAPI, turns: Turns) -> None:
    live, storage = turns.conversations.live, turns.conversations.storage
    prober = ThreadPoolExecutor(1)
    turns.metrics.items.set_function(lambda: len(live.edition.catalog.offered))

    @app.get("/", include_in_schema=False)
    def page() -> Response:
        return FileResponse(PAGE / "index.html")

    @app.get("/widget.js", include_in_schema=False)
    def widget() -> Response:
        script = (PAGE / "widget.js").read_text(encoding="utf-8")
        look = json.dumps(live.edition.welcome["assistant"])
        return Response(
            f"(() => {{\nconst assistant = {look};\n{script}}})();\n", 200, None, SCRIPT
        )

    @app.get("/health")
    async def health() -> Response:
        """503 while the database is away, or no further message can be taken."""
        probe = asyncio.get_running_loop().run_in_executor(prober, storage.store.get, THREADS, "")
        try:
            await asyncio.wait_for(probe, PROBE_SECONDS)
        except (TimeoutError, storage.outage):
            return JSONResponse({"status": "no database"}, 503)
        return JSONResponse({"status": turns.status}, 503 if turns.status == "busy" else 200)

    @app.get("/metrics", response_class=Response)
    def metrics(authorization: OptionalHeader = None) -> Response:
        """In Prometheus's format. It needs the token."""
        if not turns.access.is_owner(authorization):
            raise HTTPException(401, NEEDS_TOKEN)
        return Response(generate_latest(turns.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/catalog")
    async def about_the_catalog() -> Json:
        """What the page needs to draw cards and a greeting."""
        return live.edition.welcome


def _add_threads(app: FastAPI, turns: Turns) -> None:
    conversations, access = turns.conversations, turns.access
    live = conversations.live

    @app.post("/threads")
    def start(given: NewThread | None = None, authorization: OptionalHeader = None) -> ThreadId:
        """Start a conversation. The token goes in `Authorization: Bearer ...`."""
        given = given or NewThread()
        is_guest = access.admits_guests and given.user is None and given.where is None
        if not (is_guest or access.is_owner(authorization)):
            raise HTTPException(401, NEEDS_TOKEN)
        live.within(given.where)
        return ThreadId(id=conversations.start(given.user, given.where))

    @app.get("/threads/{id}", response_model=Thread)
    def read(thread: ThreadName) -> Json:
        where, starters = conversations.fixed_condition(thread), []
        # A rebuilt catalog may lack the condition's column, and the turns can still be read.
        with suppress(InputError, QueryError):
            starters = live.within(where)[1]
        return {"id": thread, "turns": conversations.turns(thread), "starters": starters}

    @app.post("/threads/{id}/restart")
    def restart(thread: ThreadName) -> ThreadId:
        """Empty a conversation. It keeps its id, its user and its fixed condition."""
        conversations.restart(thread)
        return ThreadId(id=thread)

    @app.delete("/threads/{id}", status_code=204)
    def delete(thread: ThreadName) -> None:
        conversations.delete(thread)

    @app.get("/threads/{id}/item")
    def item(thread: ThreadName, item: str) -> Details:
        """An item's description and variants in stock, within the thread's fixed condition."""
        return details_of(live.within(conversations.fixed_condition(thread))[0], item)

    @app.post("/threads/{id}/actions", status_code=204)
    def act(thread: ThreadName, given: Action) -> None:
        """Record that an item was opened or put in the cart, for `rechain insights`."""
        if given.item not in live.within(conversations.fixed_condition(thread))[0].row_of:
            raise NoSuchItemError
        conversations.record(thread, given.action, given.item)
        turns.metrics.actions.labels(given.action).inc()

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
        return await turns.answer(client, thread, said, idempotency_key, streams)
