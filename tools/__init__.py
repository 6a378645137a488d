"""The candidate bus and the six tools that narrow it."""

from .bus import Bus
from .cards import cards
from .recommend import Query, recommend
from .steps import Filter, LookUp, Rank, Search, Seed, Similar, Step, Steps, run_steps

__all__ = [
    "Bus",
    "Filter",
    "LookUp",
    "Query",
    "Rank",
    "Search",
    "Seed",
    "Similar",
    "Step",
    "Steps",
    "cards",
    "recommend",
    "run_steps",
]
