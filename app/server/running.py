"""Starts the server, on a port or on standard input and output."""

import gc
import logging
import socket
from pathlib import Path
from typing import Any

import uvicorn

from ...errors import InputError
from ..display import err, text
from ..opening import opened_agent
from .api import make_app
from .conversations import Conversations
from .guard import Access
from .limits import Limits
from .live import Live
from .mcp_tools import mcp_server
from .turns import Turns
from .upkeep import upkeep

# After a signal, so long is left to the turns that are running.
STOP_SECONDS = 8


def serve(
    catalog: Path,
    state: str | None,
    model: str | None,
    access: Access,
    port: int,
    limits: Limits,
    **options: Any,
) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    family = socket.AF_INET6 if ":" in access.bind else socket.AF_INET
    try:
        listener = socket.create_server((access.bind, port), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {access.bind}, port {port}: {error.strerror}. Try another --port."
        ) from error
    with listener, opened_agent(catalog, state, model, **options) as opened:
        opened.warm_up()
        app = make_app(Turns(Conversations(Live(opened)), access, limits))
        # A full collection would walk all of torch and transformers, and stop every turn meanwhile.
        gc.collect()
        gc.freeze()
        gc.set_threshold(20_000)
        host = f"[{access.bind}]" if family == socket.AF_INET6 else access.bind
        err.print(text(f"Chat at http://{host}:{listener.getsockname()[1]}/  Ctrl-C stops."))
        # A path holds a thread's id, which is its credential, so requests are not logged.
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=STOP_SECONDS,
        )
        uvicorn.Server(config).run([listener])


def serve_stdio(catalog: Path, state: str | None, model: str | None, **options: Any) -> None:
    """A client waits only seconds for its first answer, so the models load at their first use."""
    with opened_agent(catalog, state, model, is_lazy=True, **options) as opened:
        # That load must not count against a turn, and guests' threads are the server's to expire.
        limits = Limits(turn_seconds=3600, guest_days=0)
        turns = Turns(Conversations(Live(opened, is_warm=False)), Access(), limits)
        with upkeep(turns.conversations, limits, turns.metrics):
            mcp_server(turns).run("stdio")
