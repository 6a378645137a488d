"""Rechain as a node of a graph that has its own state and context.

python examples/subgraph.py shop/ "a warm jacket" "cheaper ones"
"""

import sys
from dataclasses import dataclass
from typing import Any

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.runtime import Runtime
from rechain.graphs import build_agent


class Store(MessagesState):
    items: list[dict[str, Any]]  # Name any field of a turn, and Rechain fills it.
    impressions: list[str]


@dataclass
class Visit:
    campaign: str


def count_impressions(state: Store, runtime: Runtime[Visit]) -> dict[str, Any]:
    shown = [f"{runtime.context.campaign}/{item['id']}" for item in state["items"]]
    return {"impressions": [*state.get("impressions", []), *shown]}


def build(catalog: str, model: Any = None) -> Any:
    graph = StateGraph(Store, Visit)
    # With checkpointer=True its conditions last from turn to turn, in the parent's thread.
    graph.add_node("recommend", build_agent(catalog, model, checkpointer=True))
    graph.add_node(count_impressions)
    graph.add_edge(START, "recommend").add_edge("recommend", "count_impressions")
    return graph.compile(InMemorySaver())


if __name__ == "__main__":
    store, thread = build(sys.argv[1]), {"configurable": {"thread_id": "1"}}
    for message in sys.argv[2:]:
        state = store.invoke({"messages": [("user", message)]}, thread, context=Visit("spring"))
        print(state["messages"][-1].text, state["impressions"])
