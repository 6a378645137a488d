"""The dialogue acts, and what a policy sees when it picks one."""

from dataclasses import dataclass
from typing import Literal, Protocol

Act = Literal["recommend", "ask_attribute", "ask_example", "answer", "relax", "clarify", "chat"]

# What each act adds to the responder's task.
INSTRUCTIONS: dict[Act, str] = {
    "recommend": "",
    "ask_attribute": "Then ask which {about} they prefer, such as {options}.",
    "ask_example": "Then ask for one {noun} that they have liked.",
    "answer": "",
    "relax": "These are only the nearest matches.",
    "clarify": "",
    "chat": "Answer in one friendly sentence, and offer help with {noun}s. Name none.",
}


@dataclass(frozen=True)
class Split:
    """A column, the values to offer, and the bits that an answer is expected to give."""

    column: str
    options: tuple[str, ...]
    bits: float


@dataclass(frozen=True)
class Situation:
    dialogue: tuple[tuple[str, str], ...]
    """(speaker, text) pairs, oldest first."""
    allowed: tuple[Act, ...]
    """The acts that would not ignore the shopper. The first is the plainest."""
    candidates: int = 0
    confidence: float = 0.0
    """The share of the ranker's probability, among the best candidates, on those to be shown."""
    split: Split | None = None
    conditions: int = 0
    knows_taste: bool = False
    questions_asked: int = 0


class Policy(Protocol):
    def choose(self, situation: Situation) -> Act:
        """One of `situation.allowed`."""
        ...
