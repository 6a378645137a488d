"""The `choose_act` node asks the policy what the assistant does next."""

from langchain_core.messages import HumanMessage

from ...planners.policy import Situation
from ...planners.policy.shopping import only_act, question_for, situation_of
from ..context import NodeContext
from ..state import Json

SPOKEN_TURNS = 12


def choose_act(context: NodeContext) -> Json:
    now = situation(context)
    return acted(context, now, context.components.policy.choose(now))


def situation(context: NodeContext) -> Situation:
    state, search, found = context.state, context.new_search, context.findings
    dialogue = tuple(
        ("shopper" if isinstance(message, HumanMessage) else "assistant", message.text)
        for message in state["messages"][-SPOKEN_TURNS:]
    )
    only = only_act(context.reading, search, found, bool(state.get("dropped")))
    forced = "clarify" if state.get("feedback") else only
    return situation_of(dialogue, context.catalog, search, found, forced)


def acted(context: NodeContext, now: Situation, choice: str) -> Json:
    act, split = now.resolved(choice)
    return {"act": act, "question": question_for(act, split, context.findings["items"])}
