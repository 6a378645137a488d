"""The server's stored conversations. Insights keep no copy, so what is erased is gone here too."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from ...graphs.state import Json
from ..state import Storage, alias_of, moment_of


class Said(NamedTuple):
    turn: Json
    screen: list[str]
    """The ids of the list that was on show before it."""

    @property
    def is_typed(self) -> bool:
        """By the shopper, and so no button."""
        return self.turn["trace"].get("form") is not None or bool(self.turn["trace"]["unsolved"])


class Action(NamedTuple):
    action: str
    item: str
    time: datetime


class Conversation(NamedTuple):
    user: str
    """A guest goes by a hash of the thread."""
    turns: list[Said]
    actions: list[Action]


def conversations_in(storage: Storage, since: datetime | None) -> Iterator[Conversation]:
    for record in storage.served_threads():
        turns, screen = [], []
        for stored in storage.stored_turns(record.key, record.value):
            turn = stored.value
            turns += [Said(turn, screen)] if not since or moment_of(stored) >= since else []
            if turn["items"] and not (screen and turn["act"] in ("answer", "explain")):
                screen = [item["id"] for item in turn["items"]]
        done = (Action(**own.value, time=moment_of(own)) for own in storage.actions(record.key))
        actions = [own for own in done if not since or own.time >= since]
        if turns or actions:
            user = record.value["user"] or f"guest-{alias_of(record.key)}"
            yield Conversation(user, turns, actions)
