"""The graph's input, state, output and settings. State holds plain JSON and owners' ids only."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, NotRequired

from langchain_core.messages import AnyMessage
from langgraph.channels import EphemeralValue
from langgraph.graph import add_messages
from pydantic import ConfigDict, Field, with_config
from typing_extensions import TypedDict

Json = dict[str, Any]
Reflection = Literal["doubt", "always", "never"]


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


class Input(TypedDict):
    messages: Annotated[list[AnyMessage], add_messages]
    # Ephemeral, so that the request of a failed turn cannot stand in for the next message.
    request: NotRequired[Annotated[Json | None, EphemeralValue]]


class Turn(TypedDict, total=False):
    reply: str
    items: list[Json]
    act: str
    question: Json | None
    conditions: list[str]
    unknown: list[str]
    relaxed: list[str]
    trace: Json
    usage: dict[str, int]
    seconds: float


class Output(Turn):
    messages: Annotated[list[AnyMessage], add_messages]


class State(Input, Turn, total=False):
    # Kept from turn to turn. `wishes` changes only when a turn has been answered.
    owner: str | None
    wishes: Json
    summary: str
    summarised: int

    # The turn under way.
    started: float
    message: str
    typed: bool
    profile: Json
    reading: Json
    plan: Json
    bus: Json
    dropped: list[str]
    feedback: str
    attempts: list[Json]
    rechains_left: int
