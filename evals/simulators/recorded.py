"""A shopper that says once what a real one did."""

from ..records import SoFar, Utterance
from .graph import Simulator, simulator_graph


def recorded_shopper() -> Simulator:
    def next_utterance(so_far: SoFar) -> Utterance:
        return Utterance(ending="done") if so_far.exchanges else Utterance(text=so_far.case.message)

    return simulator_graph("recorded_shopper", next_utterance)
