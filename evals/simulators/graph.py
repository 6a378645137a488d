"""The shape that every simulator graph has."""

from collections.abc import Callable
from typing import Any, TypeAlias

from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from ...graphs.state import Json
from ..records import SoFar, Utterance

Simulator: TypeAlias = CompiledStateGraph[Any, Any, Any, Any]


class _State(SoFar, Utterance):
    pass


def simulator_graph(name: str, next_utterance: Callable[[SoFar], Utterance]) -> Simulator:
    def speak(state: SoFar) -> Json:
        return next_utterance(state).model_dump(mode="json")

    graph = StateGraph(_State, input_schema=SoFar, output_schema=Utterance)
    graph.add_node("speak", speak, input_schema=SoFar)
    graph.add_edge(START, "speak")
    return graph.compile(name=name)
