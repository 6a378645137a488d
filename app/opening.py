"""Opens the agent with its storage and models, for a chat or a server."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

from ..errors import ModelError
from ..graphs.agent import Agent, compile_agent
from ..graphs.components import Components, make_components
from ..graphs.state import Context
from ..llm.calls import Speaker
from ..llm.embedded import EmbeddedChatModel
from ..llm.pairs import entailment
from ..planners.policy import Situation
from ..planners.reader import PromptedReader, TrainedReader
from ..planners.task import SearchState
from ..planners.task.view import view_of
from .display import err, text
from .state import Storage, opened_state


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
