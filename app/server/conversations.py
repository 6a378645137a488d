"""The server's threads. A turn counts only once its record is written."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from langgraph.store.base import GetOp, PutOp

from ...errors import BusyError, InputError, RechainError
from ...graphs.agent import Agent
from ...graphs.context import HELD_WRITES
from ...graphs.state import Json, Turn
from ...llm.deadline import Deadline
from ..state import THREADS, TURNS, Storage
from .pacing import Pace, Places

MOST_TURNS = 200


class NoSuchThreadError(RechainError):
    def __init__(self) -> None:
        super().__init__("There is no such conversation. Start a new one.")


@dataclass(frozen=True)
class Conversations:
    agent: Agent
    storage: Storage
    places: Places = field(default_factory=Places)

    def start(self, user: str | None, where: str | None) -> str:
        thread = secrets.token_urlsafe(24)
        record = {"user": user, "where": where, "turns": 0, "head": None, "keys": {}}
        self.storage.store.put(THREADS, thread, record, index=False)
        return thread

    def turns(self, thread: str) -> list[Json]:
        wanted = [GetOp(TURNS, f"{thread}/{n}") for n in range(self._record(thread)["turns"])]
        found: list[Any] = self.storage.store.batch(wanted)
        return [item.value for item in found if item]

    def fixed_condition(self, thread: str) -> str | None:
        return self._record(thread)["where"]

    def delete(self, thread: str) -> None:
        with self._held(thread):
            self.storage.delete_thread(thread)

    def restart(self, thread: str) -> str:
        """A shopper who starts over keeps what the owner fixed."""
        with self._held(thread) as record:
            new = self.start(record["user"], record["where"])
            self.storage.delete_thread(thread)
            return new

    def answer(
        self,
        thread: str,
        text: str,
        request: Json | None,
        key: str | None,
        emit: Callable[[str, Json], None] | None,
        deadline: Deadline,
    ) -> Json:
        """An earlier turn's `key` marks a retry, and gets that turn again."""
        store = self.storage.store
        with deadline.applied(), self._held(thread) as record:
            count, keys = record["turns"], record["keys"]
            if key in keys and (earlier := store.get(TURNS, f"{thread}/{keys[key]}")):
                return earlier.value
            if count >= MOST_TURNS:
                raise InputError(f"A conversation has at most {MOST_TURNS} turns. Start a new one.")
            turn, head, writes = self._run(thread, record, text, request, emit)
            deadline.check_wanted()
            # A lock is lost with its connection to the database.
            if self._record(thread) != record:
                raise BusyError("Another message was answered meanwhile. Send this one again.")
            record |= {
                "turns": count + 1,
                "head": head,
                "keys": keys | ({key: count} if key else {}),
            }
            store.batch(
                [
                    PutOp(TURNS, f"{thread}/{count}", turn, index=False),
                    PutOp(THREADS, thread, record, index=False),
                    *writes,
                ]
            )
            with suppress(self.storage.outage):
                self.storage.keep_only(thread, head)
            return turn

    def _run(
        self,
        thread: str,
        record: Json,
        text: str,
        request: Json | None,
        emit: Callable[[str, Json], None] | None,
    ) -> tuple[Json, str, list[PutOp]]:
        """Goes on from the last answered turn's checkpoint, whatever was saved after it."""
        own = {"thread_id": thread} | ({"user": record["user"]} if record["user"] else {})
        # Checkpoints sort by time, and two machines' clocks differ, so this finds the new one.
        mark = {"turn": secrets.token_hex(8)}
        if not record["head"]:
            self.storage.saver.delete_thread(thread)
        given: Any = {"messages": [("user", text)] if text else [], "request": request}
        # A button is answered at once, in code's words.
        context: Any = {"where": record["where"], "llm_replies": None if request is None else False}
        head = {"checkpoint_id": record["head"]} if record["head"] else {}
        pace, state, writes = Pace(self.places), Json(), list[PutOp]()
        events: Any = self.agent.stream(
            given,
            {
                "configurable": own | head | {HELD_WRITES: writes},
                "metadata": mark,
                "callbacks": [pace],
            },
            context=context,
            # With the first two, every node is handed to another thread.
            stream_mode=["custom", "messages", "values"] if emit else ["values"],
            durability="exit",
        )
        with pace:
            for mode, event in events:
                if mode == "values":
                    state = event
                elif emit and mode == "custom":
                    emit("items", event)
                elif emit:
                    emit("reply", {"text": event[0].text})
            (saved,) = self.storage.saver.list({"configurable": own}, filter=mark, limit=1)
        turn = {"text": text} | {name: state[name] for name in Turn.__annotations__}
        return turn, saved.checkpoint["id"], writes

    @contextmanager
    def _held(self, thread: str) -> Iterator[Json]:
        # An id that is no thread must not leave a lock behind.
        self._record(thread)
        with self.storage.locks.held(thread):
            yield self._record(thread)

    def _record(self, thread: str) -> Json:
        if not (found := self.storage.store.get(THREADS, thread)):
            raise NoSuchThreadError
        return found.value
