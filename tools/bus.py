"""The candidates of one turn, and the record of how they came to be."""

from dataclasses import dataclass, field, replace
from typing import NotRequired

import numpy as np
from typing_extensions import TypedDict

from ..catalog import Catalog, Floats, Record, Rows


class Tracked(TypedDict):
    """One step, as the tracker records it."""

    tool: str
    input: Record
    before: int
    after: int
    error: str | None
    seconds: float
    # Of an owner's tool alone.
    missing: NotRequired[list[str]]
    failed: NotRequired[bool]


def _no_rows() -> Rows:
    return np.empty(0, np.int64)


@dataclass(frozen=True, repr=False)
class Bus:
    """Starts as every item on offer. Each tool gives a new bus, never a larger one."""

    rows: Rows
    scores: Floats | None = None
    matched: int = 0
    seeded: bool = False
    where: str = "true"
    facts: list[Record] | None = None
    tracker: tuple[Tracked, ...] = ()

    # What the cards' reasons are made from.
    met: tuple[str, ...] = ()
    examples: Rows = field(default_factory=_no_rows)
    liked: Rows = field(default_factory=_no_rows)
    companions: Rows = field(default_factory=_no_rows)
    description: str = ""
    is_close: bool = True
    order: str = ""
    preferred: dict[str, Rows] = field(default_factory=dict)

    @classmethod
    def full(cls, catalog: Catalog) -> "Bus":
        return cls(catalog.offered, matched=len(catalog.offered))

    @property
    def error(self) -> str | None:
        return self.tracker[-1]["error"] if self.tracker else None

    def keep(self, places: np.ndarray) -> "Bus":
        """The candidates at these positions, or under this mask."""
        scores = None if self.scores is None else self.scores[places]
        return replace(self, rows=self.rows[places], scores=scores)

    def adding(self, scores: Floats) -> "Bus":
        return replace(self, scores=scores if self.scores is None else self.scores + scores)

    def __repr__(self) -> str:
        return f"Bus({len(self.rows)} candidates after {len(self.tracker)} steps)"
