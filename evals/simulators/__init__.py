"""Shoppers as graphs. Each takes a case and the exchanges so far, and gives its next utterance."""

from .graph import Simulator, simulator_graph
from .persona import Traits
from .recorded import recorded_shopper
from .scripted import scripted_shopper
from .written import llm_shopper, one_turn_shopper

__all__ = [
    "Simulator",
    "Traits",
    "llm_shopper",
    "one_turn_shopper",
    "recorded_shopper",
    "scripted_shopper",
    "simulator_graph",
]
