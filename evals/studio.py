"""The simulator and evaluation graphs that `langgraph dev` serves. Each opens at its first run."""

from collections.abc import Callable
from functools import cache

from ..catalog import Catalog
from ..graphs.proactive import DialogueContext, dialogue_task
from ..graphs.studio import catalog_folder
from ..planners.policy import DialoguePolicy
from ..planners.policy.loading import load_dialogue_policy
from .dialogues import build_evaluation, simulation_match
from .held_out import HeldOut
from .practice import Players, self_play_graph
from .records import SoFar, Utterance
from .simulators import Simulator, llm_shopper, scripted_shopper, simulator_graph


def _opened_late(make: Callable[[Catalog], Simulator]) -> Simulator:
    opened = cache(lambda: make(Catalog.open(catalog_folder())))

    def next_utterance(so_far: SoFar) -> Utterance:
        return Utterance.model_validate(opened().invoke(so_far))

    return simulator_graph(make.__name__, next_utterance)


@cache
def _stage(context: DialogueContext) -> tuple[Players, DialoguePolicy]:
    players = Players.of(dialogue_task(context.task or "bargaining"))
    name = context.policy or "standard"
    return players, load_dialogue_policy(name, players.task, players.assistant)


self_play = self_play_graph(_stage)
scripted = _opened_late(scripted_shopper)
llm = _opened_late(llm_shopper)
evaluation = build_evaluation(
    cache(lambda: simulation_match(HeldOut.of(catalog_folder()), "scripted"))
)
