"""`rechain chat`."""

import sys
import threading
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

from langchain_core.runnables import RunnableConfig

from ..errors import InputError, ModelError
from ..graphs.agent import Agent, compile_agent
from ..graphs.components import Components, make_components
from ..graphs.state import Context, Turn
from ..llm.calls import Speaker
from ..llm.embedded import EmbeddedChatModel
from ..llm.pairs import entailment
from ..planners.policy import Situation
from ..planners.reader import PromptedReader, TrainedReader
from ..planners.task import SearchState
from ..planners.task.view import view_of
from .display import err, out, show_cards, show_error, show_trace, text, write_json
from .state import THREADS, Storage, opened_state


class Opened(NamedTuple):
    graph: Agent
    components: Components
    storage: Storage
    make: Callable[[], Components]

    @classmethod
    def of(cls, components: Components, storage: Storage, make: Callable[[], Components]) -> Self:
        return cls(
            compile_agent(components, storage.saver, storage.store), components, storage, make
        )

    def reopened(self) -> Self:
        """With the catalog as its folder holds it now. The models are shared."""
        return self.of(self.make(), self.storage, self.make)

    def warm_up(self) -> None:
        """Load the models and indexes now, and not in the first shopper's turn."""
        catalog, reader = self.components.engine.catalog, self.components.planner.reader
        catalog.names.mentions("hello")
        compile_agent(self.components, None, None).invoke(
            {"messages": [], "request": {}}, context=Context(llm_replies=False)
        )
        self.components.engine.search.matches("hello", catalog.offered[:2])
        view = view_of(
            catalog, "hello", SearchState(), self.components.planner.own_tools.signatures
        )
        if isinstance(reader, PromptedReader):
            reader.demonstrations.nearest(view)
        else:
            reader.write(view, Counter(), None)
        self.components.policy.choose(
            Situation((("shopper", "hello"),), ("recommend", "ask_example"))
        )


@contextmanager
def opened_agent(
    catalog: Path, state: str | None, model: str | None, is_lazy: bool = False, **options: Any
) -> Iterator[Opened]:
    make = partial(make_components, catalog, model, **options)
    components = make()
    with opened_state(catalog, state) as storage:
        if not is_lazy:
            _load_models(components)
        yield Opened.of(components, storage, make)


def _load_models(components: Components) -> None:
    """The reader loads now. Items need no other model, so the responder loads meanwhile."""
    reader, responder = components.planner.reader, components.responder
    if isinstance(reader, TrainedReader):
        reader.load()
    elif isinstance(reader, PromptedReader) and isinstance(reader.speaker.model, EmbeddedChatModel):
        _load(reader.speaker.model)
    if responder:
        threading.Thread(target=_load_for_replies, args=(responder,), daemon=True).start()


def _load_for_replies(responder: Speaker) -> None:
    """If this fails, the first reply tries again and reports it."""
    with suppress(ModelError):
        if isinstance(responder.model, EmbeddedChatModel):
            responder.model.load()
        entailment(is_english=True).load()


def _load(model: EmbeddedChatModel) -> None:
    err.print(text(f"Loading {model.model_name}, which runs on this computer.", "dim"))
    model.load()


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
