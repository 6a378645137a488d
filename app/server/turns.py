"""Runs turns in workers, and hands their events to the client for as long as it listens."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse, Response
from fastapi.sse import EventSourceResponse, format_sse_event

from ...errors import BusyError, ModelError
from ...graphs.state import Json
from ...llm.deadline import Deadline
from .conversations import Conversations
from .guard import Access
from .limits import Limits
from .metrics import Metrics
from .problems import problem_of, refused
from .shapes import Said

# For so long after an LLM has failed a turn, and answered none, the server says so.
DEGRADED_SECONDS = 60

Event = tuple[str, Any]


class Turns:
    """Buttons have places of their own, since they wait for no LLM."""

    def __init__(self, conversations: Conversations, access: Access, limits: Limits) -> None:
        self.conversations, self.access, self.limits = conversations, access, limits
        self.metrics, most = Metrics(), limits.most_turns
        self._free = {"message": most, "button": most}
        self._workers, self._degraded_until = ThreadPoolExecutor(2 * most), 0.0

    @property
    def status(self) -> str:
        if not self._free["message"]:
            return "busy"
        return "degraded" if time.monotonic() < self._degraded_until else "ok"

    def problem(self, error: BaseException) -> tuple[int, str]:
        return problem_of(error, self.access, self.conversations.storage)

    async def whole(self, thread: str, said: Said) -> Json:
        """The turn, for a caller that takes no stream. If it is cancelled, so is the turn."""
        deadline, events = Deadline(self.limits.turn_seconds), asyncio.Queue[Event]()
        self._start(thread, said, None, deadline, events, streams=False)
        try:
            name, data = await events.get()
        finally:
            deadline.is_abandoned = True
        if name == "error":
            raise HTTPException(*data)
        return data

    async def answer(
        self, client: Request, thread: str, said: Said, key: str | None, streams: bool
    ) -> Response:
        deadline, events = Deadline(self.limits.turn_seconds), asyncio.Queue[Event]()
        self._start(thread, said, key, deadline, events, streams)
        first, left = asyncio.ensure_future(events.get()), asyncio.ensure_future(client.receive())
        try:
            # Its body is read, so all that can still come from the client is its leaving.
            await asyncio.wait([first, left], return_when=asyncio.FIRST_COMPLETED)
        finally:
            deadline.is_abandoned = not first.done()
            first.cancel()
            left.cancel()
        if deadline.is_abandoned:
            return Response(status_code=499)
        # Until something is sent, a failure can still have its own status.
        name, data = first.result()
        if name == "error":
            return refused(*data)
        if not streams:
            return JSONResponse(data)
        unbuffered = {"X-Accel-Buffering": "no"}
        return EventSourceResponse(_sent((name, data), events, deadline), headers=unbuffered)

    def _start(
        self,
        thread: str,
        said: Said,
        key: str | None,
        deadline: Deadline,
        events: asyncio.Queue[Event],
        streams: bool,
    ) -> None:
        kind, loop = "button" if said.request else "message", asyncio.get_running_loop()
        if not self._free[kind]:
            raise BusyError("The assistant is busy. Try again in a moment.")
        self._free[kind] -= 1
        metrics, started = self.metrics, time.monotonic()
        metrics.running.inc()

        def emit(name: str, data: Any) -> None:
            loop.call_soon_threadsafe(events.put_nowait, (name, data))

        def finish(done: asyncio.Future[Json]) -> None:
            self._free[kind] += 1
            metrics.running.dec()
            error = done.exception()
            if kind == "message" and (error is None or isinstance(error, ModelError)):
                self._degraded_until = time.monotonic() + DEGRADED_SECONDS if error else 0
            if error:
                events.put_nowait(("error", problem := self.problem(error)))
                metrics.failures.labels(problem[0]).inc()
            else:
                metrics.turns.labels(kind, done.result()["act"]).inc()
                metrics.seconds.labels(kind).observe(time.monotonic() - started)
                events.put_nowait(("turn", done.result()))

        given = (thread, said, key, emit if streams else None, deadline)
        loop.run_in_executor(self._workers, self.conversations.answer, *given).add_done_callback(
            finish
        )


async def _sent(
    event: Event, more: asyncio.Queue[Event], deadline: Deadline
) -> AsyncIterator[bytes]:
    try:
        while True:
            name, data = event
            body = json.dumps({"error": data[1]} if name == "error" else data)
            yield format_sse_event(event=name, data_str=body)
            if name in ("turn", "error"):
                return
            event = await more.get()
    finally:
        deadline.is_abandoned = True
