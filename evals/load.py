"""Many conversations at once against real server processes, whose LLM is a mock that only waits."""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import numpy as np
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ..catalog import Catalog, spoken_title
from ..errors import InputError
from ..graphs.state import Json

MOST_TRIES = 5
_REPLY = "You might like [1]."


class _MockLlm:
    """Gives the planner the commands that were written for its message."""

    def __init__(self, seconds: float) -> None:
        self.seconds, self.commands = seconds, dict[str, str]()

    async def complete(self, request: Request) -> Response:
        given = await request.json()
        await asyncio.sleep(self.seconds)
        asked = given["messages"][-1]["content"]
        commands = self.commands.get(asked.rpartition("Shopper: ")[2].strip('"'), '{"right": true}')
        message = {"role": "assistant", "content": _REPLY if "Task: " in asked else commands}
        return JSONResponse({"choices": [{"message": message, "finish_reason": "stop"}]})


def _scripts(catalog: Catalog, count: int, turns: int) -> list[list[tuple[str, str]]]:
    """Each conversation has a bound that no other has, and goes on with likes of its own."""
    column = next((c for c in catalog.schema.columns if c.kind == "number" and c.high), None)
    if column is None:
        raise InputError("The load benchmark needs a catalog with a number, such as a price.")
    titles = (
        spoken_title(own["title"]) for own in catalog.fetch(catalog.offered[: 20 * count * turns])
    )
    names = [title for title in titles if re.fullmatch(r"[A-Z][a-z]+( [A-Z][a-z]+)+", title)]
    scripts = []
    for number in range(count):
        bound = int(float(column.high or 0)) + 1 + number
        opening = f"want {column.name} < {bound}"
        script = [(f"I want one with a {column.name} under {bound}", opening)]
        for turn in range(1, turns):
            name = names[(number * turns + turn) % len(names)] if names and turn % 3 else None
            commands = f'liked "{name}"' if name else "more"
            script.append((f"I liked {name}" if name else "show me some others", commands))
        scripts.append(script)
    return scripts


@contextmanager
def _server(
    catalog: Path, state: str, llm: str, most_turns: int
) -> Iterator[subprocess.Popen[str]]:
    settings = {"RECHAIN_MODEL": "openai:mock", "OPENAI_BASE_URL": llm, "OPENAI_API_KEY": "none"}
    command = [sys.executable, "-m", "rechain.app", "serve", "--catalog", str(catalog)]
    with subprocess.Popen(
        [*command, "--port", "0", "--max-turns", str(most_turns)],
        env=os.environ | settings | {"RECHAIN_STATE": state},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def _address(process: subprocess.Popen[str]) -> str:
    lines = []
    for line in process.stderr or []:
        if found := re.search(r"Chat at (\S+)/", line):
            return found[1]
        lines.append(line)
    raise InputError(f"The server did not start. {''.join(lines[-3:]).strip()}")


@dataclass
class _Load:
    urls: list[str]
    llm_seconds: float
    waits: list[float] = field(default_factory=list)
    beyond: list[float] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    async def converse(self, client: httpx.AsyncClient, number: int, messages: list[str]) -> None:
        thread = f"/threads/{(await self._call(client, number, 'POST', '/threads'))['id']}"
        answered = []
        for place, text in enumerate(messages):
            started, key = time.perf_counter(), {"Idempotency-Key": str(place)}
            path = f"{thread}/messages?stream=true"
            turn = await self._call(client, number, "POST", path, json={"text": text}, headers=key)
            self.waits.append(time.perf_counter() - started)
            if turn:
                answered.append(turn)
                self.beyond.append(self.waits[-1] - turn["usage"]["llm_calls"] * self.llm_seconds)
                bounds = [label.split()[-1] for label in turn["conditions"]]
                self.counts["crossed"] += (turn["text"], bounds) != (text, messages[0].split()[-1:])
        kept = await self._call(client, number, "GET", thread)
        self.counts["lost"] += kept.get("turns") != answered
        await self._call(client, number, "DELETE", thread)

    async def _call(
        self, client: httpx.AsyncClient, number: int, method: str, path: str, **options: Json
    ) -> Json:
        """A client whose server is gone tries the next one."""
        for tries in range(MOST_TRIES):
            url = self.urls[(number + tries) % len(self.urls)]
            try:
                response = await client.request(method, url + path, **options)  # pyright: ignore
            except httpx.TransportError:
                self.counts["retries"] += 1
                continue
            if response.is_success and "stream" not in path:
                return response.json() if response.content else {}
            if response.is_success and (turn := _streamed_turn(response.text)):
                return turn
            break
        self.counts["errors"] += 1
        return {}


def _streamed_turn(text: str) -> Json | None:
    """None unless the events before the turn add up to it. A retry may get the turn alone."""
    events = [(name, json.loads(own)) for name, own in re.findall("event: (.*)\ndata: (.*)", text)]
    *before, (last, turn) = events or [("", {})]
    if last != "turn":
        return None
    reply = "".join(data["text"] for name, data in before if name == "reply")
    is_whole = not before or (before[0][1].get("items"), reply) == (turn["items"], turn["reply"])
    return turn if is_whole else None


def measure_load(
    catalog: Path,
    conversations: int = 50,
    turns: int = 10,
    state: str | None = None,
    processes: int = 1,
    llm_seconds: float = 0.5,
) -> Json:
    """With several processes, the first is killed once half of the turns are answered."""
    scripts, llm = _scripts(Catalog.open(catalog), conversations, turns), _MockLlm(llm_seconds)
    llm.commands = dict(turn for script in scripts for turn in script)
    with ExitStack() as stack:
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        state = state or f"{stack.enter_context(tempfile.TemporaryDirectory())}/threads.sqlite"
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        servers = [
            stack.enter_context(_server(catalog, state, url, conversations))
            for _ in range(processes)
        ]
        load = _Load(list(map(_address, servers)), llm_seconds)
        messages = [[text for text, _ in script] for script in scripts]
        seconds = asyncio.run(
            _run(load, messages, llm, listener, servers[0] if processes > 1 else None)
        )
    beyond = load.beyond or [float("nan")]
    return {name: load.counts[name] for name in ("errors", "crossed", "lost", "retries")} | {
        "turns": len(load.beyond),
        "turns_a_second": len(load.beyond) / seconds,
        "median_s": float(np.median(load.waits)),
        "p95_s": float(np.percentile(load.waits, 95)),
        "p95_beyond_llm_s": float(np.percentile(beyond, 95)),
    }


async def _run(
    load: _Load,
    messages: list[list[str]],
    llm: _MockLlm,
    listener: socket.socket,
    doomed: subprocess.Popen[str] | None,
) -> float:
    app = Starlette(routes=[Route("/v1/chat/completions", llm.complete, methods=["POST"])])
    mock = uvicorn.Server(uvicorn.Config(app, log_level="critical", ws="none"))
    serving, started = asyncio.create_task(mock.serve([listener])), time.perf_counter()
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=None)
    async with httpx.AsyncClient(timeout=120, limits=limits, trust_env=False) as client:
        talking = asyncio.gather(*(load.converse(client, *own) for own in enumerate(messages)))
        while doomed and not talking.done() and 2 * len(load.waits) < sum(map(len, messages)):
            await asyncio.sleep(0.02)
        if doomed:
            doomed.kill()
        await talking
    seconds, mock.should_exit = time.perf_counter() - started, True
    await serving
    return seconds
