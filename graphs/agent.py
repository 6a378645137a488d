"""The recommender graph."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import BaseTool, tool
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.store.base import BaseStore
from langgraph.types import Checkpointer

from ..llm.calls import Speaker
from ..llm.models import chat_model
from ..planners.policy import Policy, load_policy
from ..planners.task import Demonstrations, Planner, read_demonstrations
from ..planners.task.critic import Critic
from ..planners.task.own_tools import OwnTools
from ..recommenders import Engine
from ..tools.langchain import catalog_tools
from .acting import choose_act
from .parts import Parts, Scene, checked, restricted
from .planning import execute, plan, rechain, reflect
from .remembering import remember
from .responding import respond
from .state import Context, Input, Json, Output, Reflection, State

Agent: TypeAlias = CompiledStateGraph[State, Context, Input, Output]
Model: TypeAlias = BaseChatModel | str | None


def build_graph(parts: Callable[[], Parts]) -> StateGraph[State, Context, Input, Output]:
    graph = StateGraph(State, Context, input_schema=Input, output_schema=Output)
    for node in (remember, plan, execute, reflect, rechain, choose_act, respond):
        graph.add_node(node.__name__, _staged(node, parts))
    graph.add_edge(START, "remember")
    graph.add_edge("remember", "plan")
    graph.add_edge("plan", "execute")
    graph.add_edge("execute", "reflect")
    graph.add_conditional_edges("reflect", after_reflect)
    graph.add_edge("rechain", "execute")
    graph.add_edge("choose_act", "respond")
    graph.add_conditional_edges("respond", _after_respond)
    return graph


def after_reflect(state: State) -> Literal["rechain", "choose_act"]:
    return "rechain" if state.get("feedback") and state.get("rechains_left") else "choose_act"


def _after_respond(state: State) -> Literal["rechain", "choose_act", "__end__"]:
    """Only where the critic always runs can a draft reply be sent back."""
    return after_reflect(state) if state.get("feedback") else END  # pyright: ignore


def _staged(node: Callable[[Scene], Json], parts: Callable[[], Parts]) -> Any:
    def run(state: State, runtime: Runtime[Context]) -> Json:
        scene = Scene(state, parts(), runtime)
        if where := scene.settings.where:
            scene = Scene(state, restricted(scene.parts, where), runtime)
        return node(scene)

    return run


def make_parts(
    catalog: str | Path | Engine,
    model: Model = None,
    *,
    planner_model: Model = None,
    responder_model: Model = None,
    critic_model: Model = None,
    policy: Policy | str | Path | None = None,
    demonstrations: str | Path | None = None,
    examples: Literal["nearest", "fixed", "none"] = "nearest",
    reflection: Reflection = "doubt",
    rechains: int = 2,
    items: int = 5,
    llm_replies: bool = True,
    where: str | None = None,
    tools: Sequence[BaseTool] = (),
) -> Parts:
    defaults = checked({"reflection": reflection, "items": items, "llm_replies": llm_replies})
    engine = catalog if isinstance(catalog, Engine) else Engine.open(catalog)
    engine, own_tools = engine.restricted(where) if where else engine, OwnTools.of(tools)
    own = (planner_model, responder_model, critic_model)
    shared = None if all(own) else Speaker(chat_model(model))
    planner, responder, critic = (
        shared if shared and not role else Speaker(chat_model(role)) for role in own
    )
    shown = read_demonstrations() + (read_demonstrations(demonstrations) if demonstrations else [])
    if examples != "nearest":
        shown = [one for one in shown if one.fixed and examples == "fixed"]
    return Parts(
        engine=engine,
        tools=catalog_tools(engine),
        planner=Planner(engine.catalog, planner, Demonstrations(engine.catalog, shown), own_tools),
        critic=Critic(critic),
        responder=responder,
        policy=load_policy(policy),
        defaults=defaults,
        rechains=rechains,
    )


def build_agent(
    catalog: str | Path | Engine,
    model: Model = None,
    *,
    checkpointer: Checkpointer = None,
    store: BaseStore | None = None,
    **options: Any,
) -> Agent:
    """The compiled graph for a catalog folder.

    `model` is a chat model or its name. Left out, it is RECHAIN_MODEL or else the embedded model.
    A `checkpointer` keeps conversations, and a `store` shoppers' profiles. The options are
    `planner_model`, `responder_model`, `critic_model`, `policy` (one, its name or a plug-in's
    folder), `tools` (your own, for the planner to call), `where` (a SQL condition that every item
    meets), `demonstrations` (a file that adds to the shipped ones), `examples` (which of them a
    prompt gets), `rechains` (how often a turn may plan again), and the defaults of `Context`:
    `reflection`, `items`, `llm_replies`.
    """
    return compile_agent(make_parts(catalog, model, **options), checkpointer, store)


def compile_agent(parts: Parts, checkpointer: Checkpointer, store: BaseStore | None) -> Agent:
    return build_graph(lambda: parts).compile(checkpointer, store=store, name="rechain")


def as_tool(agent: Agent, name: str = "recommend") -> BaseTool:
    """The agent as a tool for another one. The turn's JSON is the tool message's artifact.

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
    """LangGraph keeps a subgraph's memory under the calling node's name, which all tools share.

    A thread that already has its memory there, as those of 0.1.0 do, goes on with it.
    """
    config = ensure_config()
    given = config.get("configurable", {})
    if agent.checkpointer is not True or not (saver := given.get("__pregel_checkpointer")):
        return config
    shared = "|".join(part.partition(":")[0] for part in given["checkpoint_ns"].split("|"))
    if saver.get_tuple(
        {"configurable": {"thread_id": given["thread_id"], "checkpoint_ns": shared}}
    ):
        return config
    return config | {"configurable": given | {"checkpoint_ns": f"{given['checkpoint_ns']}|{name}"}}
