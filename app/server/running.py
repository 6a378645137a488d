"""Starts the server."""

import gc
import logging
import socket
from pathlib import Path
from typing import Any

import uvicorn

from ...errors import InputError
from ..chat import opened_agent
from ..display import err, text
from .api import make_app
from .conversations import Conversations
from .guard import Access

# After a signal, so long is left to the turns that are running.
STOP_SECONDS = 8


def serve(
    catalog: Path,
    state: str | None,
    model: str | None,
    access: Access,
    port: int,
    most_turns: int,
    turn_seconds: float,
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
        conversations = Conversations(opened.graph, opened.storage)
        app = make_app(
            conversations, opened.components.engine.catalog, access, most_turns, turn_seconds
        )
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
