"""The simulator and evaluation graphs that `langgraph dev` serves. Each opens at its first run."""

from collections.abc import Callable
from functools import cache

from ..catalog import Catalog
from ..graphs.studio import catalog_folder
from .dialogues import build_evaluation, simulation_match
from .held_out import HeldOut
from .records import SoFar, Utterance
from .simulators import Simulator, llm_shopper, scripted_shopper, simulator_graph


def _opened_late(make: Callable[[Catalog], Simulator]) -> Simulator:
    opened = cache(lambda: make(Catalog.open(catalog_folder())))

    def next_utterance(so_far: SoFar) -> Utterance:
        return Utterance.model_validate(opened().invoke(so_far))

    return simulator_graph(make.__name__, next_utterance)


scripted = _opened_late(scripted_shopper)
llm = _opened_late(llm_shopper)
evaluation = build_evaluation(
    cache(lambda: simulation_match(HeldOut.of(catalog_folder()), "scripted"))
)
