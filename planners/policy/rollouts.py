"""Expert iteration: tries every choice of a turn, and learns the one that ends best."""

import random
from collections.abc import Iterator
from statistics import fmean
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .acts import Situation
from .episodes import Practice
from .plugin import PlugIn

ROUNDS = 6
ENTROPY = 0.005


class _Follower:
    """Makes the choices that it is given, and then the plug-in's."""

    def __init__(self, plugin: PlugIn) -> None:
        self._plugin, self._favourites = plugin, dict[int, tuple[Situation, str]]()
        self.start([])

    def start(self, given: list[str]) -> "_Follower":
        self._given, self.path = iter(given), list[tuple[Situation, str]]()
        return self

    def choose(self, situation: Situation) -> str:
        if not (choice := next(self._given, "")):
            if id(situation) not in self._favourites:
                self._favourites[id(situation)] = situation, self._plugin.choose(situation)
            choice = self._favourites[id(situation)][1]
        self.path.append((situation, choice))
        return choice


class Rollouts:
    """For a world that answers the same choices in the same way, as the scripted shopper does.

    The plug-in never sees a case's target, so it learns what pays over all who seem alike.
    """

    name = "rollouts"
    head_rate = 5e-3

    def __init__(self, practice: Practice, dialogues: int, cases: int, encoder_rate: float) -> None:
        self._practice, self.examples_a_step, self.encoder_rate = practice, cases, encoder_rate
        self.steps = -(-dialogues // cases)
        self.steps_a_round = -(-self.steps // ROUNDS)

    def loss(self, plugin: PlugIn, step: int, seed: int) -> Tensor:
        draw = random.Random(f"rollouts {seed} {step}")
        cases = draw.choices(self._practice.training, k=self.examples_a_step)
        if not (tried := [own for case in cases for own in self._advantages(plugin, case)]):
            return torch.zeros(())
        scores = plugin([situation for situation, _ in tried])
        table = pad_sequence([scores.new_tensor(row) for _, row in tried], batch_first=True)
        worth = table - ENTROPY * (1 - step / self.steps) * scores
        return -(scores.exp() * worth).sum() / len(cases)

    def _advantages(self, plugin: PlugIn, case: Any) -> Iterator[tuple[Situation, list[float]]]:
        follower, play = _Follower(plugin), self._practice.rollout
        play(follower, case)
        path = follower.path
        for turn, (situation, _) in enumerate(path):
            if len(choices := plugin.choices(situation)) > 1:
                before = [choice for _, choice in path[:turn]]
                ends = {c: sum(play(follower.start([*before, c]), case).rewards) for c in choices}
                mean = fmean(ends.values())
                yield situation, [ends.get(own, mean) - mean for own in plugin.outputs(situation)]

    def validate(self, plugin: PlugIn) -> tuple[float, dict[str, float]]:
        return self._practice.validate(plugin)
