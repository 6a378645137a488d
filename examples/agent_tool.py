"""Rechain as a tool of a LangChain agent, whose model must be able to call tools.

RECHAIN_MODEL=openai:NAME python examples/agent_tool.py shop/ "a warm jacket" "cheaper ones"
"""

import sys
from typing import Any

from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from rechain.graphs import as_tool, build_agent
from rechain.llm.models import chat_model


def build(catalog: str, model: Any = None, host_model: Any = None) -> Any:
    # The host writes the reply, so Rechain need not ask an LLM for one.
    recommender = build_agent(catalog, model, checkpointer=True, llm_replies=False)
    return create_agent(
        chat_model(host_model),
        [as_tool(recommender)],
        system_prompt="You serve a shop's customers. Use the recommend tool for any product.",
        checkpointer=InMemorySaver(),
    )


if __name__ == "__main__":
    agent, thread = build(sys.argv[1]), {"configurable": {"thread_id": "1"}}
    for message in sys.argv[2:]:
        print(agent.invoke({"messages": [("user", message)]}, thread)["messages"][-1].text)
