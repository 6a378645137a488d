"""The candidate bus and the seven tools that narrow it."""

from .bus import Bus, Tracked
from .cards import cards
from .findings import Findings, findings
from .recommend import Query, recommend
from .steps import (
    Filter,
    GoesWith,
    LookUp,
    Order,
    Rank,
    Search,
    Seed,
    Similar,
    Step,
    Steps,
    run_steps,
)

__all__ = [
    "Bus",
    "Filter",
    "Findings",
    "GoesWith",
    "LookUp",
    "Order",
    "Query",
    "Rank",
    "Search",
    "Seed",
    "Similar",
    "Step",
    "Steps",
    "Tracked",
    "cards",
    "findings",
    "recommend",
    "run_steps",
]
