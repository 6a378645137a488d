"""What a policy sees when it picks a dialogue act."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from typing_extensions import TypedDict

from .splits import Split


class Question(TypedDict):
    about: str
    options: list[str]
    requests: list[dict[str, Any]]
    """The typed request that each option means."""


@dataclass(frozen=True)
class Situation:
    """`dialogue`, `allowed` and `acts` hold for any task. Most others describe a candidate bus."""

    dialogue: tuple[tuple[str, str], ...]
    """(speaker, text) pairs, oldest first."""
    allowed: tuple[str, ...]
    """The acts that would not ignore the user. The first is the plainest."""
    candidates: int = 0
    confidence: float = 0.0
    """The share of the ranker's probability, among the best candidates, on those to be shown."""
    split: Split | None = None
    conditions: int = 0
    knows_taste: bool = False
    questions_asked: int = 0
    narrower: Split | None = None
    """Like `split`, for a list from which the shopper has named a value already."""
    acts: tuple[str, ...] = ()
    """The assistant's earlier acts on this subject, oldest first."""
    signals: Mapping[str, float] = field(default_factory=dict)
    """The task's numbers for a plug-in, each from 0 to about 1."""
    briefing: str = ""
    """The assistant's prompt in a task that has one, for policies that ask an LLM."""


@dataclass(frozen=True)
class Move:
    """More than an act, from a baseline that has words of its own."""

    act: str = ""
    instruction: str | None = None
    """In place of the act's."""
    reply: str = ""
    """In place of the responder's."""
    usage: Mapping[str, int] = field(default_factory=dict)


class Policy(Protocol):
    def choose(self, situation: Situation) -> str:
        """One of `situation.allowed`."""
        ...


class DialoguePolicy(Protocol):
    """What the proactive-dialogue graph takes. Every `Policy` is one."""

    def choose(self, situation: Situation) -> str | Move: ...
