"""One turn's meaning in the catalog's terms."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from ...catalog import Condition
from .form import Form, Intent

MOST_ITEMS = 20


class Request(BaseModel):
    """What changes in this turn. Given in place of a message, it skips the planner's LLM call."""

    model_config = ConfigDict(extra="forbid")

    intent: Intent = "refine"
    liked: list[str] = Field(default=[], description="Ids of items to resemble")
    disliked: list[str] = []
    seen: list[str] = []
    items: list[str] = Field(default=[], description="Ids to choose among, or to give facts on")
    conditions: list[Condition] = []
    drop: list[str] = Field(default=[], description="Labels of conditions to remove")
    others: bool = Field(default=False, description="Leave out the items shown so far")
    questions: bool | None = Field(default=None, description="Whether questions are welcome")
    description: str = ""
    order_by: str | None = None
    descending: bool = False
    count: int | None = Field(default=None, ge=1, le=MOST_ITEMS)
    within: bool = Field(default=False, description="Count within the current search")
    sql: str = ""


class Call(BaseModel):
    """Made once for each item asked about, or once in all if the tool takes no item."""

    tool: str
    arguments: dict[str, Any] = {}


class Reading(BaseModel):
    """A request, with what linking and checking found on the way to it."""

    request: Request = Request(intent="chat")
    form: Form | None = None
    unknown: list[str] = Field(default=[], description="Names that are not in the catalog")
    unchecked: list[str] = Field(default=[], description="Conditions that the catalog cannot test")
    call: Call | None = Field(default=None, description="Of one of the owner's tools")
    too_many: bool = Field(default=False, description="More were asked for than a turn shows")
    repairs: list[str] = Field(default=[], description="What code put right")
    faults: list[str] = Field(default=[], description="What is certainly wrong")
    doubts: list[str] = Field(default=[], description="Questions for the critic")

    @property
    def is_only_unknown(self) -> bool:
        """Whether nothing is left to go on once the unknown names are set aside."""
        request = self.request
        if request.intent in ("facts", "choose"):
            return bool(self.unknown) and not request.items
        return bool(self.unknown) and not (
            request.liked or request.conditions or request.description
        )
