"""The server's threads. A turn counts only once its record is written."""

import json
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from threading import Event
from typing import Any

from langgraph.store.base import Item, PutOp

from ...errors import BusyError, InputError, RechainError
from ...graphs.context import HELD_WRITES
from ...graphs.state import Json, Turn
from ...llm.deadline import Deadline
from ..state import THREADS, TURNS, Storage, actions_of, moment_of
from .live import Live
from .pacing import Pace, Places
from .shapes import Said

MOST_TURNS = 200
_EMPTY: Json = {"turns": 0, "head": None, "keys": {}}


class NoSuchThreadError(RechainError):
    def __init__(self) -> None:
        super().__init__("There is no such conversation. Start a new one.")


@dataclass(frozen=True)
class Conversations:
    live: Live
    places: Places = field(default_factory=Places)

    @property
    def storage(self) -> Storage:
        return self.live.storage

    def start(self, user: str | None, where: str | None) -> str:
        thread = secrets.token_urlsafe(24)
        record = {"user": user, "where": where, "may_expire": True} | _EMPTY
        self.storage.store.put(THREADS, thread, record, index=False)
        return thread

    def turns(self, thread: str) -> list[Json]:
        return self.storage.turns_of(thread, self._record(thread))

    def fixed_condition(self, thread: str) -> str | None:
        return self._record(thread)["where"]

    def record(self, thread: str, action: str, item: str) -> None:
        """Each action on an item counts once in a thread."""
        store, done = self.storage.store, {"action": action, "item": item}
        store.put(actions_of(thread), json.dumps([action, item]), done, index=False)
        # This takes no lock, so that it need not wait for a turn. A deletion may have come between.
        if not store.get(THREADS, thread):
            self.storage.delete_thread(thread)

    def delete(self, thread: str) -> None:
        with self._held(thread):
            self.storage.delete_thread(thread)

    def restart(self, thread: str) -> None:
        """A shopper who starts over keeps what the owner fixed, and the link that led here."""
        with self._held(thread) as record:
            self.storage.empty_thread(thread, record | _EMPTY)

    def expire(self, age: timedelta, earlier_too: bool, stopped: Event) -> None:
        """Delete the threads of guests who have been away so long.

        Those without `may_expire` were stored by a release that promised to keep them.
        """
        store, oldest = self.storage.store, datetime.now(UTC) - age

        def is_due(item: Item | None) -> bool:
            if not item or item.value["user"] or item.value["where"]:
                return False
            return moment_of(item) < oldest and (earlier_too or "may_expire" in item.value)

        for item in filter(is_due, self.storage.served_threads()):
            if stopped.is_set():
                return
            with suppress(BusyError, NoSuchThreadError), self._held(item.key):
                if is_due(store.get(THREADS, item.key)):
                    self.storage.delete_thread(item.key)

    def answer(
        self,
        thread: str,
        said: Said,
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
            turn, head, writes = self._run(thread, record, said, emit)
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
        said: Said,
        emit: Callable[[str, Json], None] | None,
    ) -> tuple[Json, str, list[PutOp]]:
        """Goes on from the last answered turn's checkpoint, whatever was saved after it."""
        own = {"thread_id": thread} | ({"user": record["user"]} if record["user"] else {})
        # Checkpoints sort by time, and two machines' clocks differ, so this finds the new one.
        mark = {"turn": secrets.token_hex(8)}
        if not record["head"]:
            self.storage.saver.delete_thread(thread)
        text = said.text
        request = said.request and said.request.model_dump(mode="json", exclude_defaults=True)
        given: Any = {"messages": [("user", text)] if text else [], "request": request}
        # A button is answered at once, in code's words.
        context: Any = {"where": record["where"], "llm_replies": None if request is None else False}
        context["viewing"] = said.viewing
        head = {"checkpoint_id": record["head"]} if record["head"] else {}
        pace, state, writes = Pace(self.places), Json(), list[PutOp]()
        events: Any = self.live.edition.agent.graph.stream(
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
        turn = {"number": record["turns"], "text": text, "request": request}
        turn |= {name: state[name] for name in Turn.__annotations__}
        return turn, saved.checkpoint["id"], writes

    @contextmanager
    def _held(self, thread: str) -> Iterator[Json]:
        # An id that is no thread must not leave a lock behind.
        self._record(thread)
        with self.storage.locks.held(thread):
            yield self._record(thread)

    def _record(self, thread: str) -> Json:
        is_an_id = thread.isascii() and thread.isprintable()
        if not (is_an_id and (found := self.storage.store.get(THREADS, thread))):
            raise NoSuchThreadError
        return found.value
