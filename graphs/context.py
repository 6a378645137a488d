"""What a node is handed: the components, the run's settings, and the state with its types."""

from collections import Counter
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import pairwise

from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage
from langgraph.config import get_config
from langgraph.graph.message import push_message
from langgraph.runtime import Runtime
from langgraph.store.base import BaseStore, PutOp

from ..catalog import Catalog
from ..llm.calls import Usage
from ..planners.task import Plan, Profile, Reading, Request, SearchState
from ..tools import Bus, Findings, Step
from ..tools.langchain import call_tools
from .components import Components, checked
from .state import Context, State

# Set by a caller that passes on the latest message alone, though the agent runs inside its graph.
OWN_HISTORY = "rechain_own_history"
# A list, set by a caller that stores a turn's writes itself, once the turn counts.
HELD_WRITES = "rechain_held_writes"


@dataclass(frozen=True)
class NodeContext:
    state: State
    components: Components
    runtime: Runtime[Context]

    @property
    def catalog(self) -> Catalog:
        return self.components.engine.catalog

    @property
    def store(self) -> BaseStore | None:
        return self.runtime.store

    def run(self, steps: list[Step]) -> Bus:
        return call_tools(self.components.tools, Bus.full(self.catalog), steps)

    def write(self, writes: list[PutOp]) -> None:
        if (held := get_config().get("configurable", {}).get(HELD_WRITES)) is not None:
            held += writes
        elif self.store and writes:
            self.store.batch(writes)

    def say(self, piece: AIMessageChunk) -> None:
        push_message(piece, state_key=None)

    @cached_property
    def settings(self) -> Context:
        # Inside another graph the context is the parent's, so these can also be configurable.
        configurable = get_config().get("configurable", {})
        given = {name: configurable.get(name) for name in ("user", "where")}
        if isinstance(context := self.runtime.context, Context):
            given |= {name: value for name, value in asdict(context).items() if value is not None}
            if context.where and (other := configurable.get("where")):
                given["where"] = f"({other}) AND ({context.where})"
        return checked(
            asdict(self.components.defaults) | {n: v for n, v in given.items() if v is not None}
        )

    @property
    def parent_owns_messages(self) -> bool:
        configurable = get_config().get("configurable", {})
        return "|" in configurable.get("checkpoint_ns", "") and not configurable.get(OWN_HISTORY)

    @cached_property
    def usage(self) -> Usage:
        return Counter(self.state.get("usage", {}))

    @property
    def message(self) -> str:
        return self.state.get("message", "")

    @cached_property
    def answered(self) -> list[str]:
        """The shopper's earlier messages. One that a failed turn left behind does not count."""
        return [
            message.text
            for message, following in pairwise(self.state["messages"])
            if isinstance(message, HumanMessage) and isinstance(following, AIMessage)
        ]

    @property
    def findings(self) -> Findings:
        assert "bus" in self.state, "The plan has not run yet."
        return self.state["bus"]

    @cached_property
    def reading(self) -> Reading:
        return Reading.model_validate(self.state.get("reading", {}))

    @cached_property
    def plan(self) -> Plan:
        return Plan.model_validate(self.state.get("plan", {}))

    @cached_property
    def own_search(self) -> SearchState:
        """As this thread left it after its last turn."""
        return SearchState.model_validate(self.state.get("search", {}))

    @cached_property
    def profile(self) -> Profile:
        return Profile.model_validate(self.state.get("profile", {}))

    @cached_property
    def search(self) -> SearchState:
        """The thread's own, with the shopper's profile."""
        return self.own_search.with_profile(self.profile, self.catalog.schema)

    @cached_property
    def new_search(self) -> SearchState:
        return self.search_after(self.reading.request)

    def search_after(self, request: Request) -> SearchState:
        own, schema = self.own_search, self.catalog.schema
        return own.after(request, schema).with_profile(
            self.profile.after(request, schema, own), schema
        )
