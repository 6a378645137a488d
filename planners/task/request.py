"""One turn's meaning in the catalog's terms."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from ...catalog import Condition
from ...tools import Order

MOST_ITEMS = 20

Search = Literal["find", "refine", "swap", "more"]
Question = Literal["facts", "compare", "why", "choose", "count", "values"]
Intent = Literal[Search, Question, "chat", "done", "unclear"]
SEARCHES = ("find", "refine", "swap", "more")
# These are answered without a ranked list.
ANSWERS = ("facts", "compare", "why", "count", "values")


class Request(BaseModel):
    """What changes in this turn. Given in place of a message, it needs no reader."""

    model_config = ConfigDict(extra="forbid")

    intent: Intent = "refine"
    liked: list[str] = Field(default=[], description="Ids of items to resemble, kept as likes")
    similar: list[str] = Field(default=[], description="Ids of items to resemble, this once")
    goes_with: list[str] = Field(default=[], description="Ids of items to complement")
    disliked: list[str] = []
    seen: list[str] = []
    unrated: list[str] = Field(default=[], description="Ids whose like or dislike is taken back")
    items: list[str] = Field(default=[], description="Ids to choose among, or to give facts on")
    about: list[str] = Field(default=[], description="The columns or topics asked about")
    conditions: list[Condition] = []
    drop: list[str] = Field(default=[], description="Labels or ids of conditions to remove")
    any_value: list[str] = Field(default=[], description="Columns not to ask about")
    forget: list[Literal["sort", "describe", "similar"]] = []
    undo: bool = Field(default=False, description="First go back to the search before this one")
    others: bool = Field(default=False, description="Leave out the items shown so far")
    questions: bool | None = Field(default=None, description="Whether questions are welcome")
    description: str = ""
    wording: str = Field(default="", description="The whole sentence that `description` sums up")
    order_by: str | None = None
    descending: bool = False
    then_by: list[Order] = Field(default=[], description="What settles ties of `order_by`")
    count: int | None = Field(default=None, ge=1, le=MOST_ITEMS)
    within: bool = Field(default=False, description="Count within the current search")
    sql: str = ""

    @property
    def orders(self) -> list[Order]:
        first = [Order(column=self.order_by, descending=self.descending)] if self.order_by else []
        return [*first, *self.then_by]

    @property
    def named(self) -> list[str]:
        rated = [*self.liked, *self.disliked, *self.seen, *self.unrated]
        return [*rated, *self.similar, *self.goes_with, *self.items]

    def drops(self, condition: Condition) -> bool:
        return condition.id in self.drop or condition.label in self.drop


class Call(BaseModel):
    """One run of an owner's tool."""

    tool: str
    item: str | None = None
    arguments: dict[str, Any] = {}
    unsaid: list[str] = Field(default=[], description="Those whose value the shopper never typed")


class Reading(BaseModel):
    """The linked commands of a message, with what was found on the way to them."""

    commands: list[str] | None = Field(default=None, description="None for a typed request")
    reader: Literal["trained", "prompted"] | None = None
    confidence: float | None = None
    language: str = ""
    request: Request = Request(intent="chat")
    asked: list[Request] = Field(default=[], description="Further questions about items")
    calls: list[Call] = []
    beyond: list[str] = Field(default=[], description="Topics that the shop has nothing on")
    unknown: list[str] = Field(default=[], description="Names that are not in the catalog")
    too_many: bool = Field(default=False, description="More were asked for than a turn shows")
    declined: bool = Field(default=False, description="The LLM would not read the message")
    faults: list[str] = Field(default=[], description="What is certainly wrong")
    doubts: list[str] = Field(default=[], description="Questions for the critic")
    hints: list[str] = Field(default=[], description="What an LLM is told once, to look again")

    @property
    def form(self) -> dict[str, Any] | None:
        """As a turn's trace shows it."""
        shown = self.model_dump(include={"commands", "reader", "confidence"}, exclude_none=True)
        return shown or None

    @property
    def is_only_unknown(self) -> bool:
        """Whether nothing is left to go on once the unknown names are set aside."""
        request = self.request
        if not self.unknown or self.calls:
            return False
        if request.intent not in SEARCHES:
            return not (request.items or request.conditions)
        examples = request.liked or request.similar or request.goes_with
        return not (examples or request.conditions or request.description)
