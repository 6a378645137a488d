"""The graph's nodes without LangGraph, so that training can try several acts from one state."""

from collections.abc import Callable
from functools import cached_property
from typing import cast

from langchain_core.messages import AIMessageChunk, HumanMessage
from langgraph.runtime import Runtime

from ...graphs.agent import after_reflect
from ...graphs.components import Components
from ...graphs.context import NodeContext
from ...graphs.nodes import execute, plan, rechain, reflect, remember, respond
from ...graphs.nodes.choose_act import acted, situation
from ...graphs.state import Context, Json, State
from ...planners.policy import Situation
from ...tools import Bus, Step, run_steps


class _Offstage(NodeContext):
    @cached_property
    def settings(self) -> Context:
        return self.components.defaults

    def run(self, steps: list[Step]) -> Bus:
        return run_steps(self.components.engine, steps)

    def say(self, piece: AIMessageChunk) -> None:
        pass


class Rehearsal:
    """No state is changed: each step gives a new one."""

    def __init__(self, components: Components) -> None:
        self._components = components

    def hear(self, state: Json, text: str, request: Json | None) -> tuple[Json, Situation]:
        """The turn up to its act. A conversation starts from an empty state."""
        messages = [*state.get("messages", []), HumanMessage(text)]
        state = state | {"messages": messages, "request": request}
        state = self._after(state, remember, plan, execute, reflect)
        while after_reflect(cast(State, state)) == "rechain":
            state = self._after(state, rechain, execute, reflect)
        now = situation(self._context(state))
        # Training keeps very many of these states, and the rest of the turn needs no candidates.
        return state | {"bus": state["bus"] | {"candidates": [], "chances": []}}, now

    def answer(self, state: Json, now: Situation, choice: str) -> Json:
        after = self._after(state | acted(self._context(state), now, choice), respond)
        return after | {"messages": [*state["messages"], *after["messages"]]}

    def _context(self, state: Json) -> NodeContext:
        return _Offstage(
            cast(State, state), self._components, Runtime(context=self._components.defaults)
        )

    def _after(self, state: Json, *nodes: Callable[[NodeContext], Json]) -> Json:
        for node in nodes:
            state = state | node(self._context(state))
        return state
