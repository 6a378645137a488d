"""`rechain chat`."""

import sys
import uuid
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from langchain_core.runnables import RunnableConfig

from ...errors import InputError, ModelError
from ...graphs.state import Turn
from ..display import err, out, show_cards, show_error, show_trace, text, write_json
from ..opening import Opened
from ..state import THREADS


class Chat:
    """Each way of chatting returns whether every message was answered."""

    def __init__(self, agent: Opened, thread: str | None, user: str | None) -> None:
        self._graph, self._schema = agent.graph, agent.components.engine.catalog.schema
        self._storage = agent.storage
        self._thread = thread or uuid.uuid4().hex[:12]
        # The user goes into each checkpoint's metadata, by which `profile --erase` finds threads.
        self._config: RunnableConfig = {"configurable": {"thread_id": self._thread}}
        if user:
            self._config["configurable"]["user"] = user

    def in_json(self) -> bool:
        answered = True
        for message in filter(None, map(str.strip, sys.stdin)):
            try:
                turn = self._graph.invoke(_input(message), self._config, durability="exit")
                self._tidy()
                write_json(
                    {name: turn[name] for name in Turn.__annotations__} | {"thread": self._thread}
                )
            except InputError as error:
                write_json({"error": str(error)})
                answered = False
        return answered

    def in_terminal(self, trace: bool) -> bool:
        typing, answered = sys.stdin.isatty(), True
        if typing:
            with suppress(ImportError):
                import readline  # noqa: F401  Line editing, where the platform has it.
        opening = f"Ask about {self._schema.noun}s. Ctrl-D ends; --thread {self._thread} continues."
        out.print(text(opening, "dim"), soft_wrap=True)
        with suppress(EOFError):
            while True:
                message = input("\nyou> ").strip()
                out.print(text("" if typing else f"{message}\n"), end="\n", soft_wrap=True)
                try:
                    if message:
                        self._show_turn(message, trace)
                except (InputError, ModelError) as error:
                    show_error(error)
                    answered = typing
        out.print()
        return answered

    def _show_turn(self, message: str, trace: bool) -> None:
        turn: Any = None
        events: Iterator[Any] = self._graph.stream(
            _input(message),
            self._config,
            stream_mode=["custom", "messages", "values"],
            durability="exit",
        )
        with err.status("Thinking") as status:
            for mode, event in events:
                if mode == "custom":
                    status.stop()
                    show_cards(event["items"], self._schema)
                elif mode == "messages":
                    out.print(text(event[0].text), end="", soft_wrap=True)
                else:
                    turn = event
        out.print()
        self._tidy()
        if trace:
            show_trace(turn)

    def _tidy(self) -> None:
        # A served thread goes on from the checkpoint that its record names.
        is_served = self._storage.store.get(THREADS, self._thread)
        if not is_served and (latest := self._storage.saver.get(self._config)):
            self._storage.keep_only(self._thread, latest["id"])


def _input(message: str) -> Any:
    return {"messages": [("user", message)]}
