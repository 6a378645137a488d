"""A recommendation from the tools alone."""

from pydantic import BaseModel, ConfigDict, Field

from ..catalog import Condition, Record
from ..errors import InputError
from ..recommenders import Engine
from .cards import cards
from .steps import Filter, GoesWith, Rank, Search, Similar, Step, run_steps


class Query(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    liked: list[str] = Field(default=[], description="Ids, oldest first")
    disliked: list[str] = []
    like: list[str] = Field(default=[], description="Ids of items to resemble")
    goes_with: list[str] = Field(default=[], description="Ids of items to complement")
    where: str | None = None
    conditions: list[Condition] = []
    description: str | None = None
    k: int = Field(default=10, ge=0)

    def steps(self) -> list[Step]:
        # One like is no history to predict from. It reads as "more like this", as in a chat.
        is_one_like = len(set(self.liked)) == 1 and not self.goes_with
        examples = self.like or (self.liked if is_one_like else [])
        # Only the top k are wanted, so no earlier step needs a cut.
        uncut = {"most": 2**62, "share": 1.0}
        steps: list[Step] = []
        if self.where or self.conditions:
            steps.append(Filter(where=self.where or "", conditions=self.conditions))
        if self.goes_with:
            steps.append(GoesWith(ids=self.goes_with, **uncut))
        if self.description:
            steps.append(Search(description=self.description, **uncut))
        if examples:
            steps.append(Similar(ids=examples, **uncut))
        return [*steps, Rank(liked=self.liked, in_order=True, disliked=self.disliked, k=self.k)]


def recommend(engine: Engine, query: Query) -> list[Record]:
    bus = run_steps(engine, query.steps())
    if bus.error:
        raise InputError(bus.error)
    return cards(engine, bus, query.k)
