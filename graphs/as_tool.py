"""The agent as a tool of another agent."""

from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import BaseTool, tool

from ..planners.migration import move_tool_memory
from .agent import Agent
from .context import OWN_HISTORY
from .state import Json


def as_tool(agent: Agent, name: str = "recommend") -> BaseTool:
    """The turn's JSON is the tool message's artifact.

    Build the agent with `checkpointer=True` to keep its memory in the calling graph's thread.
    """

    @tool(name, response_format="content_and_artifact")
    def recommend(message: str) -> tuple[str, Json]:
        """Recommend items from the catalog, or answer a question about them.

        Pass on the shopper's own words. Earlier conditions are remembered.
        """
        turn = dict(agent.invoke({"messages": [("user", message)]}, _own_memory(agent, name)))  # pyright: ignore
        del turn["messages"]
        listed = (f"- {item['title']} (id {item['id']})" for item in turn["items"])
        return "\n".join([turn["reply"], *listed]), turn

    return recommend


def _own_memory(agent: Agent, name: str) -> RunnableConfig:
    """LangGraph keeps a subgraph's memory under the calling node's name, which all tools share."""
    config = ensure_config()
    given: Json = config.get("configurable", {}) | {OWN_HISTORY: True}
    if agent.checkpointer is True and (saver := given.get("__pregel_checkpointer")):
        move_tool_memory(saver, given["thread_id"], given["checkpoint_ns"], name)
        given["checkpoint_ns"] += f"|{name}"
    return config | {"configurable": given}
