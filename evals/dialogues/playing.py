"""One dialogue between any agent graph and any simulator."""

import contextvars
import re
import time
from collections import Counter
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, convert_to_messages
from langchain_core.runnables import Runnable
from langgraph.checkpoint.base import BaseCheckpointSaver

from ...catalog import Catalog
from ...catalog.words import without_overlaps
from ...errors import InputError, ModelError
from ...graphs.state import Json
from ...llm.answers import count_tokens
from ..records import ITEMS, TURNS, Case, Ending, Exchange, Shown, Transcript, Utterance

_LISTED = re.compile(r"(?m)^\s*(?:\d+[.)]|[-*•])\s+(.+)")
_NOTES = (
    "act",
    "conditions",
    "unknown",
    "relaxed",
    "form",
    "doubts",
    "rechains",
    "corrections",
)


@dataclass(frozen=True)
class Player:
    agent: Runnable[Any, Any]
    simulator: Runnable[Any, Any]
    catalog: Catalog
    until_hit: bool = True

    def play(self, case: Case) -> Transcript:
        # Inside the evaluation graph, both would otherwise run as its subgraphs, in its thread.
        return contextvars.Context().run(self._play, case)

    def _play(self, case: Case) -> Transcript:
        exchanges: list[Exchange] = []
        thread = Thread(self.agent, f"evaluation-{case.id}-{case.seed}", self.catalog)
        ending: Ending = "turns"
        error = ""
        try:
            for _ in range(TURNS):
                so_far = {"case": case, "exchanges": exchanges}
                said = Utterance.model_validate(self.simulator.invoke(so_far))
                if said.ending:
                    ending = said.ending
                    break
                exchanges.append(exchange := Exchange(said=said))
                try:
                    exchanges[-1] = exchange = thread.exchange(said)
                except InputError as refusal:
                    ending, error = "refused", str(refusal)
                    break
                if self.until_hit and is_hit(exchange, case):
                    ending = "hit"
                    break
        except Exception as failure:
            if not _is_server_failure(failure):
                raise
            ending = "server"
            error = str(failure) if isinstance(failure, ModelError) else type(failure).__name__
        finally:
            thread.forget()
        titles = [r["title"] for r in self.catalog.fetch(self.catalog.rows_of(case.targets))]
        return Transcript(
            case=case, target_titles=titles, exchanges=exchanges, ending=ending, error=error
        )


def is_hit(exchange: Exchange, case: Case) -> bool:
    return any(item.id in case.targets for item in exchange.items[:ITEMS])


def _is_server_failure(error: Exception) -> bool:
    """Another agent's LLM fails with its provider's errors. Any other error is a bug to be seen."""
    named = re.search("Connect|Timeout", type(error).__name__)
    return isinstance(error, ModelError) or bool(named) or hasattr(error, "status_code")


class Thread:
    """A conversation with a graph that takes `messages`, with or without a checkpointer."""

    def __init__(self, agent: Runnable[Any, Any], name: str, catalog: Catalog) -> None:
        self._agent, self._name, self._catalog = agent, name, catalog
        saver = getattr(agent, "checkpointer", None)
        self._saver = saver if isinstance(saver, BaseCheckpointSaver) else None
        self._messages: list[BaseMessage] = []
        self.forget()

    def forget(self) -> None:
        if self._saver:
            self._saver.delete_thread(self._name)

    def exchange(self, said: Utterance) -> Exchange:
        started, message = time.perf_counter(), HumanMessage(said.text)
        given: Json = {"messages": [message] if self._saver else [*self._messages, message]}
        given |= {"request": said.request} if said.request is not None else {}
        options: Json = {"durability": "exit"} if self._saver else {}
        turn = self._agent.invoke(given, {"configurable": {"thread_id": self._name}}, **options)
        known, self._messages = len(self._messages), convert_to_messages(turn["messages"])
        reply = self._messages[-1].text
        usage = Counter[str](turn.get("usage") or {})
        for answer in self._messages[known:] if "usage" not in turn else []:
            if isinstance(answer, AIMessage) and answer.usage_metadata:
                usage["llm_calls"] += 1
                count_tokens(answer, usage)
        notes = turn | turn.get("trace", {})
        notes["rechains"] = [
            {"form": a["form"], "feedback": a["feedback"]} for a in notes.get("rechains", [])
        ]
        return Exchange(
            said=said,
            reply=reply,
            items=self._shown(turn["items"]) if "items" in turn else self._named(reply),
            question=turn.get("question"),
            notes={name: notes[name] for name in _NOTES if notes.get(name)},
            usage=dict(usage),
            seconds=round(time.perf_counter() - started, 4),
        )

    def _shown(self, items: list[Json]) -> list[Shown]:
        ids = [str(item["id"]) for item in items]
        return [
            Shown(id=own if own in self._catalog.row_of else None, title=item.get("title", own))
            for own, item in zip(ids, items, strict=True)
        ]

    def _named(self, reply: str) -> list[Shown]:
        """The lines of a list or, without one, the titles in the text."""
        spans = [own.span for own in self._catalog.names.mentions(reply)]
        # A sentence's first word has its capital anyway.
        named = [
            s for s in spans if re.search(r"[^.!?\s]\W+[A-Z]", reply[max(s.start - 4, 0) : s.end])
        ]
        titles = [reply[span.start : span.end] for span in without_overlaps(named)]
        lines = _LISTED.findall(reply) or [title for title in titles if not title[0].islower()]
        return list(map(self._linked, dict.fromkeys(lines)))

    def _linked(self, line: str) -> Shown:
        marked = re.match(r"\W*?(\*\*?|[\"“])(.+?)(\*|[\"”])(\W*\(\d{4}\))?", line)
        name = f"{marked[2]} {(marked[4] or '').lstrip('* ')}" if marked else line
        for reading in (name, re.split(r"\s[-–—]\s|\sby\s", name)[0]):
            if (row := self._catalog.names.link(reading)) is not None:
                return Shown(id=self._catalog.ids[row], title=name.strip())
        return Shown(id=None, title=name.strip())
