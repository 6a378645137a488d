"""The proactive-dialogue graph, for any task: choose an act, then respond under its instruction."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, NotRequired, TypeAlias

from langchain_core.messages import (
    AIMessage,
    AnyMessage,
    HumanMessage,
    SystemMessage,
    merge_message_runs,
)
from langgraph.graph import START, StateGraph, add_messages
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import Checkpointer
from pydantic import Field
from typing_extensions import TypedDict

from .. import prompts
from ..errors import InputError, ModelError
from ..llm.calls import USAGE_KEYS, Usage
from ..llm.models import chat_model
from ..llm.voices import Voice
from ..planners.policy import DialoguePolicy, Move, Situation, Task, read_task
from ..planners.policy.cases import Dialogue, Facts, filled
from ..planners.policy.loading import load_dialogue_policy
from ..planners.policy.tasks import Role
from .agent import Model
from .state import Json

UTTERANCE_TOKENS = 80


@dataclass(frozen=True)
class DialogueContext:
    """Settings of one run. What is left unset is as `build_dialogue_agent` was told."""

    task: Annotated[
        str | None, Field(description="bargaining, support, tutoring or a task file")
    ] = None
    policy: Annotated[
        str | None, Field(description="standard, another baseline, or a plug-in's folder")
    ] = None


class Input(TypedDict):
    messages: Annotated[list[AnyMessage], add_messages]
    case: NotRequired[Annotated[Json, Field(description="Default: the task's example")]]
    acts: NotRequired[Annotated[list[str], Field(description="The assistant's acts so far")]]


class State(Input, total=False):
    act: str
    instruction: str
    reply: str
    usage: dict[str, int]


@dataclass(frozen=True)
class Cast:
    task: Task
    policy: DialoguePolicy
    voice: Voice


DialogueAgent: TypeAlias = CompiledStateGraph[State, DialogueContext, Input, State]


def dialogue_graph(
    cast_for: Callable[[DialogueContext], Cast],
) -> StateGraph[State, DialogueContext, Input, State]:
    def staged(node: Callable[[State, Cast], Json]) -> Any:
        def run(state: State, runtime: Runtime[DialogueContext]) -> Json:
            # Inside another graph the context is the parent's.
            own = isinstance(runtime.context, DialogueContext)
            return node(state, cast_for(runtime.context if own else DialogueContext()))

        return run

    graph = StateGraph(State, DialogueContext, input_schema=Input)
    graph.add_sequence([(node.__name__, staged(node)) for node in (choose_act, respond)])
    return graph.add_edge(START, "choose_act")


def choose_act(state: State, cast: Cast) -> Json:
    task, facts, dialogue = cast.task, _facts(state, cast), _dialogue(state, cast.task)
    situation = Situation(
        tuple(dialogue),
        allowed=tuple(task.acts),
        acts=tuple(state.get("acts", [])),
        briefing=filled(task.assistant.prompt, facts),
    )
    chosen = cast.policy.choose(situation)
    move = chosen if isinstance(chosen, Move) else Move(chosen)
    if move.act and move.act not in task.acts:
        raise ValueError(f"The policy chose {move.act!r}, which is no act of {task.name}.")
    own = filled(task.acts.get(move.act, ""), facts)
    return {
        "act": move.act,
        "instruction": own if move.instruction is None else move.instruction,
        "reply": move.reply,
        "usage": dict(move.usage),
    }


def respond(state: State, cast: Cast) -> Json:
    task, usage, act = cast.task, Counter(state.get("usage", {})), state.get("act", "")
    reply = state.get("reply") or next_line(
        cast.voice,
        task.assistant,
        _facts(state, cast),
        _dialogue(state, task),
        usage,
        state.get("instruction", ""),
    )
    return {
        "reply": reply,
        "messages": [AIMessage(reply)],
        "acts": [*state.get("acts", []), *filter(None, [act])],
        "usage": {key: usage[key] for key in USAGE_KEYS},
    }


def next_line(
    voice: Voice, role: Role, facts: Facts, dialogue: Dialogue, usage: Usage, instruction: str = ""
) -> str:
    """The instruction comes last, so that a server's cache holds all before it."""
    rules = f"{filled(role.prompt, facts)}\n{prompts.render('role', role=role.name)}"
    turns = [(AIMessage if name == role.name else HumanMessage)(text) for name, text in dialogue]
    if instruction or not turns or isinstance(turns[-1], AIMessage):
        turns.append(HumanMessage(f"\n(Note to the {role.name}: {instruction or 'Your turn.'})"))
    if isinstance(turns[0], AIMessage):
        # Some chat templates refuse to start with the model's own turn.
        turns.insert(0, HumanMessage("(The conversation begins.)"))
    said = voice.say([SystemMessage(rules), *merge_message_runs(turns)], usage, UTTERANCE_TOKENS)
    # A small model names its role, goes on to play the other one, or is cut off in a sentence.
    said = re.sub(r"^\s*\(Note to[^)]*\)", "", said)
    said = re.sub(rf"(?i)^\W*{re.escape(role.name)}\W*:\W*?\s", "", said)
    names = "|".join(map(re.escape, {role.name, *(name for name, _ in dialogue)}))
    said = " ".join(re.split(rf"(?i)\n\W*(?:{names})\W*:|\(Note to", said)[0].split())
    whole = re.match(r"(.*[.!?][\"”)]?)(\s|$)", said) if len(said) > 3 * UTTERANCE_TOKENS else None
    if not said:
        raise ModelError(
            f"The {role.name}'s LLM gave an empty answer. Try again, or another model."
        )
    return whole[1] if whole else said


def _facts(state: State, cast: Cast) -> Facts:
    return state.get("case") or cast.task.example


def _dialogue(state: State, task: Task) -> list[tuple[str, str]]:
    return [
        ((task.user if isinstance(message, HumanMessage) else task.assistant).name, message.text)
        for message in state["messages"]
        if isinstance(message, HumanMessage | AIMessage)
    ]


def dialogue_task(name: str | Path | Task) -> Task:
    task = read_task(name)
    if not task.assistant.prompt:
        raise InputError(
            f"The task {task.name!r} has no prompt for its assistant. To recommend, use a catalog."
        )
    return task


def casting(
    task: str | Path | Task, model: Model, policy: str | Path | DialoguePolicy
) -> Callable[[DialogueContext], Cast]:
    @cache
    def cast_for(context: DialogueContext) -> Cast:
        own, voice = dialogue_task(context.task or task), Voice(chat_model(model))
        return Cast(own, load_dialogue_policy(context.policy or policy, own, voice), voice)

    return cast_for


def build_dialogue_agent(
    task: str | Path | Task,
    model: Model = None,
    *,
    policy: str | Path | DialoguePolicy = "standard",
    checkpointer: Checkpointer = None,
) -> DialogueAgent:
    """The compiled graph for a shipped task's name, or a task file."""
    cast_for = casting(task, model, policy)
    cast_for(DialogueContext())
    return dialogue_graph(cast_for).compile(checkpointer, name="proactive_dialogue")
