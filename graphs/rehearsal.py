"""The graph's nodes without LangGraph, so that training can try several acts from one state."""

from collections.abc import Callable
from functools import cached_property
from typing import cast

from langchain_core.messages import AIMessageChunk, HumanMessage
from langgraph.runtime import Runtime

from ..planners.policy import Situation
from ..tools import Bus, Step, run_steps
from .acting import acted, situation_of
from .agent import after_reflect
from .parts import Parts, Scene
from .planning import execute, plan, rechain, reflect
from .remembering import remember
from .responding import respond
from .state import Context, Json, State


class _Offstage(Scene):
    @cached_property
    def settings(self) -> Context:
        return self.parts.defaults

    def run(self, steps: list[Step]) -> Bus:
        return run_steps(self.parts.engine, steps)

    def say(self, piece: AIMessageChunk) -> None:
        pass


class Rehearsal:
    """No state is changed: each step gives a new one."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    def hear(self, state: Json, text: str, request: Json | None) -> tuple[Json, Situation]:
        """The turn up to its act. A conversation starts from an empty state."""
        messages = [*state.get("messages", []), HumanMessage(text)]
        state = state | {"messages": messages, "request": request}
        state = self._after(state, remember, plan, execute, reflect)
        while after_reflect(cast(State, state)) == "rechain":
            state = self._after(state, rechain, execute, reflect)
        situation = situation_of(self._scene(state))
        # Training keeps very many of these states, and the rest of the turn needs no candidates.
        return state | {"bus": state["bus"] | {"candidates": [], "chances": []}}, situation

    def answer(self, state: Json, situation: Situation, act: str) -> Json:
        after = self._after(state | acted(self._scene(state), situation, act), respond)
        return after | {"messages": [*state["messages"], *after["messages"]]}

    def _scene(self, state: Json) -> Scene:
        return _Offstage(cast(State, state), self._parts, Runtime(context=self._parts.defaults))

    def _after(self, state: Json, *nodes: Callable[[Scene], Json]) -> Json:
        for node in nodes:
            state = state | node(self._scene(state))
        return state
