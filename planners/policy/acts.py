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
class Candidate:
    """A question about one column."""

    act: str
    split: Split
    signals: Mapping[str, float]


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
    questions: Mapping[str, Candidate] = field(default_factory=dict)
    """By name, such as "ask_attribute:price". An act alone stands for its first."""

    def resolved(self, choice: str) -> tuple[str, Split | None]:
        """The act that a policy's choice means, and what it asks about."""
        if choice not in self.allowed and choice not in self.questions:
            known = (*self.allowed, *self.questions)
            raise ValueError(f"The policy chose {choice!r}, but only {known} are allowed.")
        of_act = (own for own in self.questions.values() if own.act == choice)
        question = self.questions.get(choice) or next(of_act, None)
        return (question.act, question.split) if question else (choice, None)

    @property
    def choices(self) -> list[str]:
        """Every different thing to do, once."""
        asking = {own.act for own in self.questions.values()}
        return [*(act for act in self.allowed if act not in asking), *self.questions]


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
        """One of `situation.allowed`, or the name of one of `situation.questions`."""
        ...


class DialoguePolicy(Protocol):
    """What the proactive-dialogue graph takes. Every `Policy` is one."""

    def choose(self, situation: Situation) -> str | Move: ...
