"""A tool of the owner's that the planner may call, and a condition that no plan can relax.

python examples/stock_check.py shop/ "price < 500" "a snowboard" "is the first in stock in Leeds?"
"""

import sys
from typing import Any

from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from rechain.graphs import build_agent

STORES = {"Leeds": 3, "York": 0}


@tool
def check_stock(item_id: str, town: str) -> str:
    """Tell whether an item is in stock at the store in a town."""
    left = STORES.get(town.title())
    return "We have no store there" if left is None else f"{left} left in {town.title()}"


def build(catalog: str, where: str, model: Any = None) -> Any:
    return build_agent(
        catalog, model, checkpointer=InMemorySaver(), tools=[check_stock], where=where
    )


if __name__ == "__main__":
    agent, thread = build(sys.argv[1], sys.argv[2]), {"configurable": {"thread_id": "1"}}
    for message in sys.argv[3:]:
        print(agent.invoke({"messages": [("user", message)]}, thread)["reply"])
