"""All that a reply may rest on."""

from dataclasses import dataclass

from typing_extensions import TypedDict

from ..catalog import Catalog, Condition, Record
from ..planners.policy import Question
from ..planners.task import Reading, SearchState
from ..planners.task.search import names_a_kind
from ..tools import Findings


class ToolResult(TypedDict):
    """Of one run of an owner's tool."""

    item: str | None
    text: str | None
    missing: list[str]
    failed: bool


@dataclass(frozen=True)
class Outcome:
    catalog: Catalog
    message: str
    typed: bool
    understood: bool
    reading: Reading
    search: SearchState
    """With this turn's changes."""
    met: list[Condition]
    dropped: list[str]
    """The labels of the conditions that no item could meet."""
    findings: Findings
    results: list[ToolResult]
    act: str
    question: Question | None

    @property
    def wished(self) -> list[Condition]:
        """Met or not. A choice among items has conditions of its own."""
        every = [*self.search.in_force(self.catalog.schema), *self.reading.request.conditions]
        return list({condition.label: condition for condition in every}.values())

    @property
    def not_found(self) -> str:
        """A description that nothing is close to. Beside a kind or an item, one only ranks."""
        search = self.search
        is_alone = not (search.examples or search.goes_with)
        is_alone &= not names_a_kind(self.met, self.catalog.schema)
        return search.description if is_alone and not self.findings.get("is_close", True) else ""

    def records(self, ids: list[str]) -> list[Record]:
        return self.catalog.fetch(self.catalog.rows_of(ids))
