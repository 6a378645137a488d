"""The shape that every baseline has."""

from collections.abc import Callable
from typing import Any, NotRequired

from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph

from ...graphs.state import Json, Turn

Baseline = CompiledStateGraph[Any, Any, Any, Any]


class Talk(MessagesState, Turn):
    request: NotRequired[Json | None]
    shown: NotRequired[list[str]]


def baseline_graph(name: str, answer: Callable[[Talk], Json]) -> Baseline:
    def respond(state: Talk) -> Json:
        turn = answer(state)
        shown = [*state.get("shown", []), *(item["id"] for item in turn.get("items", []))]
        return turn | {"messages": [AIMessage(turn["reply"])], "shown": shown, "request": None}

    graph = StateGraph(Talk).add_node(respond).add_edge(START, "respond")
    return graph.compile(InMemorySaver(), name=name)
