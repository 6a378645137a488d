"""What the nodes share, and their typed view of one step's state."""

from collections import Counter
from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise

from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage
from langchain_core.tools import BaseTool
from langgraph.config import get_config
from langgraph.graph.message import push_message
from langgraph.runtime import Runtime
from langgraph.store.base import BaseStore
from pydantic import TypeAdapter, ValidationError

from ..catalog import Catalog
from ..catalog.settings import first_problem
from ..errors import InputError
from ..llm.calls import Speaker, Usage
from ..planners.policy import Policy
from ..planners.task import Plan, Planner, Reading, Wishes
from ..planners.task.critic import Critic
from ..planners.task.wishes import Profile
from ..recommenders import Engine
from ..tools import Bus, Step
from ..tools.langchain import call_tools, catalog_tools
from .state import Context, Json, State

_CONTEXT = TypeAdapter(Context)


@dataclass(frozen=True, eq=False)
class Parts:
    engine: Engine
    tools: dict[str, BaseTool]
    planner: Planner
    critic: Critic
    responder: Speaker
    policy: Policy
    defaults: Context
    rechains: int


@lru_cache(maxsize=32)
def restricted(parts: Parts, where: str) -> Parts:
    engine = parts.engine.restricted(where)
    planner = replace(parts.planner, catalog=engine.catalog)
    return replace(parts, engine=engine, tools=catalog_tools(engine), planner=planner)


@dataclass(frozen=True)
class Scene:
    state: State
    parts: Parts
    runtime: Runtime[Context]

    @property
    def catalog(self) -> Catalog:
        return self.parts.engine.catalog

    @property
    def store(self) -> BaseStore | None:
        return self.runtime.store

    def run(self, steps: list[Step]) -> Bus:
        return call_tools(self.parts.tools, Bus.full(self.catalog), steps)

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
            asdict(self.parts.defaults) | {n: v for n, v in given.items() if v is not None}
        )

    @cached_property
    def usage(self) -> Usage:
        return Counter(self.state.get("usage", {}))

    @property
    def message(self) -> str:
        return self.state.get("message", "")

    @cached_property
    def answered(self) -> list[str]:
        """The shopper's earlier messages. One that a failed turn left behind does not count."""
        messages = self.state["messages"]
        return [
            message.text
            for message, following in pairwise(messages)
            if isinstance(message, HumanMessage) and isinstance(following, AIMessage)
        ]

    @cached_property
    def reading(self) -> Reading:
        return Reading.model_validate(self.state.get("reading", {}))

    @cached_property
    def plan(self) -> Plan:
        return Plan.model_validate(self.state.get("plan", {}))

    @cached_property
    def own_wishes(self) -> Wishes:
        """As this thread left them after its last turn."""
        return Wishes.model_validate(self.state.get("wishes", {}))

    @cached_property
    def wishes(self) -> Wishes:
        """Those, and the shopper's profile."""
        profile = Profile.model_validate(self.state.get("profile", {}))
        return self.own_wishes.with_profile(profile, self.catalog.schema)

    @cached_property
    def new_wishes(self) -> Wishes:
        return self.wishes.after(self.reading.request, self.catalog.schema)


def checked(settings: Json) -> Context:
    try:
        return _CONTEXT.validate_python(settings)
    except ValidationError as error:
        raise InputError(f"A setting is not valid: {first_problem(error)}") from error
