"""A real server in a thread of the tests' process."""

import socket
import threading
from contextlib import contextmanager

import httpx
import uvicorn
from rechain.app.opening import opened_agent
from rechain.app.server.api import make_app
from rechain.app.server.conversations import Conversations
from rechain.app.server.guard import Access
from rechain.app.server.limits import Limits
from rechain.app.server.live import Live
from rechain.app.server.turns import Turns


@contextmanager
def served(catalog, model, state=None, most_turns=8, seconds=60, **access):
    with (
        opened_agent(catalog, state and str(state), model, policy="rule") as opened,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        conversations = Conversations(Live(opened))
        app = make_app(Turns(conversations, Access(**access), Limits(most_turns, seconds)))
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none"))
        running = threading.Thread(target=server.run, args=([listener],))
        running.start()
        try:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                client.storage, client.conversations = opened.storage, conversations
                yield client
        finally:
            server.should_exit = True
            running.join()
