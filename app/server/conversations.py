"""The server's threads. A turn counts only once its record is written."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from langgraph.store.base import GetOp, PutOp

from ...errors import InputError, RechainError
from ...graphs.agent import Agent
from ...graphs.state import Json, Turn
from ..state import THREADS, TURNS, Storage

MOST_TURNS = 200


class NoSuchThreadError(RechainError):
    def __init__(self) -> None:
        super().__init__("There is no such conversation. Start a new one.")


@dataclass(frozen=True)
class Conversations:
    agent: Agent
    storage: Storage

    def start(self, user: str | None, where: str | None) -> str:
        thread = secrets.token_urlsafe(24)
        record = {"user": user, "where": where, "turns": 0, "head": None, "key": None}
        self.storage.store.put(THREADS, thread, record, index=False)
        return thread

    def turns(self, thread: str) -> list[Json]:
        wanted = [GetOp(TURNS, f"{thread}/{n}") for n in range(self._record(thread)["turns"])]
        found: list[Any] = self.storage.store.batch(wanted)
        return [item.value for item in found if item]

    def delete(self, thread: str) -> None:
        with self.storage.locks.held(thread):
            self._record(thread)
            self.storage.delete_thread(thread)

    def answer(
        self,
        thread: str,
        text: str,
        request: Json | None,
        key: str | None,
        emit: Callable[[str, Json], None],
    ) -> Json:
        """The same `key` as the last turn's is a retry, and gets that turn again."""
        store = self.storage.store
        with self.storage.locks.held(thread):
            record = self._record(thread)
            count = record["turns"]
            if key and key == record["key"] and (last := store.get(TURNS, f"{thread}/{count - 1}")):
                return last.value
            if count >= MOST_TURNS:
                raise InputError(f"A conversation has at most {MOST_TURNS} turns. Start a new one.")
            turn, head = self._run(thread, record, text, request, emit)
            record |= {"turns": count + 1, "head": head, "key": key}
            store.batch(
                [
                    PutOp(TURNS, f"{thread}/{count}", turn, index=False),
                    PutOp(THREADS, thread, record, index=False),
                ]
            )
            return turn

    def _run(
        self,
        thread: str,
        record: Json,
        text: str,
        request: Json | None,
        emit: Callable[[str, Json], None],
    ) -> tuple[Json, str]:
        """Goes on from the last answered turn's checkpoint, whatever was saved after it."""
        own = {"thread_id": thread} | ({"user": record["user"]} if record["user"] else {})
        if not record["head"]:
            self.storage.saver.delete_thread(thread)
        given: Any = {"messages": [("user", text)] if text else [], "request": request}
        # A button is answered at once, in code's words.
        context: Any = {"where": record["where"], "llm_replies": None if request is None else False}
        events: Any = self.agent.stream(
            given,
            {"configurable": own | ({"checkpoint_id": record["head"]} if record["head"] else {})},
            context=context,
            stream_mode=["custom", "messages", "values"],
            durability="exit",
        )
        state: Json = {}
        for mode, event in events:
            if mode == "custom":
                emit("items", event)
            elif mode == "messages":
                emit("reply", {"text": event[0].text})
            else:
                state = event
        saved: Any = self.storage.saver.get_tuple({"configurable": own})
        turn = {"text": text} | {name: state[name] for name in Turn.__annotations__}
        return turn, saved.checkpoint["id"]

    def _record(self, thread: str) -> Json:
        if not (found := self.storage.store.get(THREADS, thread)):
            raise NoSuchThreadError
        return found.value
