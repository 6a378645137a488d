"""The recommender graph."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias, cast

from langchain_core.tools import BaseTool
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.store.base import BaseStore
from langgraph.types import Checkpointer

from ..catalog.database import query_budget
from ..errors import InputError
from ..planners.migration import upgraded_thread
from ..planners.policy import Policy
from ..recommenders import Engine
from .components import Components, Examples, Model, make_components, restricted
from .context import NodeContext
from .limits import QUERY_SECONDS
from .nodes import call_tool, choose_act, execute, plan, rechain, reflect, remember, respond
from .state import Context, Input, Json, Output, Reflection, State

Agent: TypeAlias = CompiledStateGraph[State, Context, Input, Output]


def build_graph(components: Callable[[], Components]) -> StateGraph[State, Context, Input, Output]:
    graph = StateGraph(State, Context, input_schema=Input, output_schema=Output)
    for node in (remember, plan, execute, reflect, rechain, call_tool, choose_act, respond):
        graph.add_node(node.__name__, _in_context(node, components))
    graph.add_edge(START, "remember")
    graph.add_edge("remember", "plan")
    graph.add_edge("plan", "execute")
    graph.add_edge("execute", "reflect")
    graph.add_conditional_edges("reflect", after_reflect)
    graph.add_edge("rechain", "execute")
    graph.add_conditional_edges("call_tool", _after_call)
    graph.add_edge("choose_act", "respond")
    graph.add_conditional_edges("respond", _after_respond)
    return graph


def after_reflect(state: State) -> Literal["rechain", "call_tool", "choose_act"]:
    return _after_feedback(state) if state.get("feedback") else _after_call(state)


def _after_feedback(state: State) -> Literal["rechain", "choose_act"]:
    return "rechain" if state.get("rechains_left") else "choose_act"


def _after_call(state: State) -> Literal["call_tool", "choose_act"]:
    calls = upgraded_thread(state)["reading"].get("calls", [])
    return "call_tool" if len(state.get("results", [])) < len(calls) else "choose_act"


def _after_respond(state: State) -> Literal["rechain", "choose_act", "__end__"]:
    """Only where the critic always runs can a draft reply be sent back."""
    return _after_feedback(state) if state.get("feedback") else END  # pyright: ignore


def _in_context(node: Callable[[NodeContext], Json], components: Callable[[], Components]) -> Any:
    def run(state: State, runtime: Runtime[Context]) -> Json:
        context = NodeContext(cast(State, upgraded_thread(state)), components(), runtime)
        if where := context.settings.where:
            context = NodeContext(context.state, restricted(context.components, where), runtime)
        left = QUERY_SECONDS if node is remember else state.get("query_seconds", QUERY_SECONDS)
        with query_budget(left) as budget:
            update = node(context)
        # A step that ran out of time must not pass for one that found nothing.
        if budget.seconds <= 0:
            raise InputError("This search takes too long. Ask for less at once.")
        return update | {"query_seconds": budget.seconds}

    return run


def build_agent(
    catalog: str | Path | Engine,
    model: Model = None,
    *,
    checkpointer: Checkpointer = None,
    store: BaseStore | None = None,
    planner_model: Model = None,
    responder_model: Model = None,
    critic_model: Model = None,
    policy: Policy | str | Path | None = None,
    tools: Sequence[BaseTool] = (),
    where: str | None = None,
    demonstrations: str | Path | None = None,
    examples: Examples = "nearest",
    rechains: int = 2,
    reflection: Reflection = "doubt",
    items: int = 5,
    llm_replies: bool = True,
) -> Agent:
    """The compiled graph for a catalog folder.

    Args:
        model: A chat model or its name, by default RECHAIN_MODEL. It reads and it replies. Without
            one, the trained reader reads and the embedded LLM replies. "none" uses no LLM at all.
        checkpointer: Keeps conversations.
        store: Keeps shoppers' profiles.
        planner_model: What reads the shopper: a model, "reader" or "reader:FOLDER".
        responder_model: What words the replies, if not `model`.
        critic_model: What settles doubts, if not `model`.
        policy: What picks the dialogue act: a policy, its name or a plug-in's folder.
        tools: Your own, for the shopper to have called.
        where: A SQL condition that every item meets.
        demonstrations: A file that adds to the shipped ones.
        examples: Which demonstrations a prompt gets.
        rechains: How often a turn may plan again.
        reflection: When the LLM critic runs.
        items: How many to show.
        llm_replies: If false, code writes the replies.
    """
    options = {n: v for n, v in locals().items() if n not in ("checkpointer", "store")}
    return compile_agent(make_components(**options), checkpointer, store)


def compile_agent(
    components: Components, checkpointer: Checkpointer, store: BaseStore | None
) -> Agent:
    return build_graph(lambda: components).compile(checkpointer, store=store, name="rechain")
