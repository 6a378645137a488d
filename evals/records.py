"""What a dialogue starts from and what is kept of it. Items are owners' ids."""

from typing import Literal

from pydantic import BaseModel, Field

from ..graphs.state import Json

Ending = Literal["hit", "turns", "patience", "done", "refused", "server"]


class Case(BaseModel):
    id: str = Field(pattern=r"^[\w-]+$")
    user: str = Field(default="", description="Cases of one user are not independent")
    targets: list[str] = Field(min_length=1, description="Ids of the items that count as a hit")
    history: list[str] = Field(default=[], description="Ids that the user liked, oldest first")
    seed: int = Field(default=0, description="Decides the persona")
    message: str = Field(default="", description="What a recorded shopper said")
    mentioned: list[str] = Field(default=[], description="Ids that are taken out of the answer")
    candidates: list[str] = Field(default=[], description="Ids to be ranked")


class Utterance(BaseModel):
    """A shopper's turn. An agent that takes a typed `request` need not read the text."""

    text: str = ""
    request: Json | None = None
    ending: Ending | None = None
    usage: dict[str, int] = {}


class Shown(BaseModel):
    """Without an id, it is a name that the catalog does not have."""

    id: str | None
    title: str


class Exchange(BaseModel):
    said: Utterance
    reply: str = ""
    items: list[Shown] = []
    question: Json | None = None
    notes: Json = Field(default={}, description="How the agent read the message")
    usage: dict[str, int] = {}
    seconds: float = 0.0


class Transcript(BaseModel):
    case: Case
    target_titles: list[str]
    exchanges: list[Exchange]
    ending: Ending
    error: str = ""


class SoFar(BaseModel):
    """A simulator's input. It holds no state of its own, so any dialogue can be continued."""

    case: Case
    exchanges: list[Exchange] = []
