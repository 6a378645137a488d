"""The graph's input, state, output and settings. State holds plain JSON and owners' ids only."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, NotRequired

from langchain_core.messages import AnyMessage
from langgraph.channels import EphemeralValue
from pydantic import ConfigDict, Field, with_config
from typing_extensions import TypedDict

from ..planners.policy import Question
from ..replies import Correction, Evidence, ToolResult
from ..tools import Findings, Tracked
from .messages import merge_messages

Json = dict[str, Any]
Reflection = Literal["doubt", "always", "never"]
Messages = Annotated[list[AnyMessage], merge_messages]


@with_config(ConfigDict(coerce_numbers_to_str=True))
@dataclass(frozen=True)
class Context:
    """Settings of one run. What is left unset is as `build_agent` was told."""

    user: Annotated[str | None, Field(description="Whose profile and events to use")] = None
    reflection: Annotated[Reflection | None, Field(description="When the LLM critic runs")] = None
    items: Annotated[int | None, Field(ge=1, le=100, description="How many items a turn shows")] = (
        None
    )
    llm_replies: Annotated[bool | None, Field(description="If false, code writes replies")] = None
    where: Annotated[
        str | None, Field(description="A SQL condition that every item meets, whatever is asked")
    ] = None
    viewing: Annotated[str | None, Field(description='The id of the item that "this" means')] = None


class Input(TypedDict):
    messages: Messages
    # Ephemeral, so that the request of a failed turn cannot stand in for the next message.
    request: NotRequired[Annotated[Json | None, EphemeralValue]]


class Attempt(TypedDict):
    """A reading that was rejected."""

    form: Json | None
    tracker: list[Tracked]
    feedback: str


class Trace(TypedDict):
    form: Json | None
    search: list[str]
    """The search before the message, as commands."""
    tracker: list[Tracked]
    repairs: list[str]
    doubts: list[str]
    rechains: list[Attempt]
    unsolved: str
    unanswered: bool
    corrections: list[Correction]


class Turn(TypedDict, total=False):
    reply: str
    items: list[Json]
    act: str
    question: Question | None
    conditions: list[str]
    chips: list[str]
    unknown: list[str]
    relaxed: list[str]
    evidence: list[Evidence]
    trace: Trace
    usage: dict[str, int]
    seconds: float


class Output(Turn):
    messages: Messages


class State(Input, Turn, total=False):
    """Each `Json` is a dumped model, which `NodeContext` gives back typed.

    A checkpoint then names no class, and so outlives any change to the code's layout.
    """

    # Kept from turn to turn. `search` changes only when a turn has been answered.
    owner: str | None
    search: Json
    summary: str
    summarised: int
    language: str
    # The search of a thread without a version. Only its migration reads it.
    wishes: Json

    # The turn under way.
    started: float
    message: str
    typed: bool
    profile: Json
    reading: Json
    plan: Json
    bus: Findings
    dropped: list[str]
    results: list[ToolResult]
    feedback: str
    attempts: list[Attempt]
    rechains_left: int
    query_seconds: float
