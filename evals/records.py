"""What a dialogue starts from and what is kept of it. Items are owners' ids."""

from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from ..graphs.state import Json

# Of a shopper's dialogue, and of the list that is judged in each turn.
TURNS = 5
ITEMS = 5

Ending = Literal["hit", "success", "turns", "patience", "done", "refused", "server"]


class Case(BaseModel):
    id: str = Field(pattern=r"^[\w-]+$")
    user: str = Field(default="", description="Cases of one user are not independent")
    targets: list[str] = Field(default=[], description="Ids of the items that count as a hit")
    history: list[str] = Field(default=[], description="Ids that the user liked, oldest first")
    seed: int = Field(default=0, description="Decides the persona")
    message: str = Field(default="", description="What a recorded shopper said")
    mentioned: list[str] = Field(default=[], description="Ids that are taken out of the answer")
    candidates: list[str] = Field(default=[], description="Ids to be ranked")
    facts: Json | None = Field(default=None, description="A task's case, in place of targets")

    @model_validator(mode="after")
    def _has_a_goal(self) -> Self:
        if not self.targets and self.facts is None:
            raise ValueError("a case needs a target")
        return self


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


class Judgement(BaseModel):
    value: float
    success: bool
    shares: list[float] = Field(description="Of the votes, by verdict. The rest were unreadable")
    price: float | None = None
    sl: float | None = Field(default=None, description="The deal's worth, in a task with prices")


class Exchange(BaseModel):
    """In self-play the reply comes first, and `said` answers it."""

    said: Utterance
    reply: str = ""
    items: list[Shown] = []
    question: Json | None = None
    notes: Json = Field(default={}, description="How the agent read the message")
    usage: dict[str, int] = {}
    seconds: float = 0.0
    judgement: Judgement | None = None


class Transcript(BaseModel):
    case: Case
    target_titles: list[str]
    opening: list[tuple[str, str]] = []
    exchanges: list[Exchange]
    ending: Ending
    error: str = ""


class SoFar(BaseModel):
    """A simulator's input. It holds no state of its own, so any dialogue can be continued."""

    case: Case
    exchanges: list[Exchange] = []
