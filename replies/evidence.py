"""What a reply rests on."""

from dataclasses import dataclass
from typing import Literal

from typing_extensions import TypedDict

Kind = Literal["field", "passage", "page", "tool", "search"]


class Evidence(TypedDict):
    """As a turn's JSON gives it."""

    kind: Kind
    item: str | None
    """The id of the item that it is about."""
    source: str
    """The column, the page's title, or what was worked out."""
    text: str


@dataclass(frozen=True)
class Fact:
    """A piece of evidence as the LLM is told it and as a sentence is checked against it."""

    evidence: Evidence
    statement: str
    """A sentence in which a label such as [1] stands for each item."""
    label: str = ""
    """Of the item that it is about. A fact without one holds for any sentence."""
    whole: str = ""
    """If a sentence has this text's number, it must have all of it, as in "from $30"."""


def evidence(kind: Kind, source: str, text: str, item: str | None = None) -> Evidence:
    return Evidence(kind=kind, item=item, source=source, text=text)
