"""The last stage: REINFORCE in self-play."""

import random
from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .acts import Situation
from .episodes import Practice
from .plugin import PlugIn

ROUNDS = 10
ENTROPY = 0.01


class _Episode(NamedTuple):
    case: int
    choices: list[tuple[Situation, str]]
    returns: list[float]


class _Explorer:
    """Samples each act from the plug-in, and notes what it chose."""

    def __init__(self, plugin: PlugIn, draw: random.Random) -> None:
        self._plugin, self._draw = plugin, draw
        self._chances: dict[int, tuple[Situation, list[float]]] = {}
        self.choices: list[tuple[Situation, str]] = []

    def choose(self, situation: Situation) -> str:
        act = situation.allowed[0]
        if len(situation.allowed) > 1:
            # Tries of one case often meet the very same situation.
            if id(situation) not in self._chances:
                with torch.no_grad():
                    chances = self._plugin([situation])[0].exp().tolist()
                self._chances[id(situation)] = situation, chances
            (act,) = self._draw.choices(
                self._plugin.outputs(situation), self._chances[id(situation)][1]
            )
        self.choices.append((situation, act))
        return act


class Reinforce:
    """A step plays `cases` cases, each `tries` times."""

    name = "self-play"

    def __init__(
        self,
        practice: Practice,
        episodes: int,
        discount: float,
        cases: int = 4,
        tries: int = 2,
        rounds: int = ROUNDS,
        head_rate: float = 3e-3,
        encoder_rate: float = 1e-6,
    ) -> None:
        self._practice, self._discount, self._cases, self._tries = practice, discount, cases, tries
        self.head_rate, self.encoder_rate = head_rate, encoder_rate
        self.examples_a_step = cases * tries
        self.steps = -(-episodes // self.examples_a_step)
        self.steps_a_round = -(-self.steps // rounds)

    def loss(self, plugin: PlugIn, step: int, seed: int) -> Tensor:
        episodes = self._play(plugin, random.Random(f"{seed} {step}"))
        situations: dict[int, Situation] = {}
        weights: dict[int, list[float]] = {}
        for episode, advantages in zip(episodes, _advantages(episodes), strict=True):
            for (situation, act), advantage in zip(episode.choices, advantages, strict=True):
                if len(situation.allowed) > 1:
                    situations[id(situation)] = situation
                    outputs = plugin.outputs(situation)
                    row = weights.setdefault(id(situation), [0.0] * len(outputs))
                    row[outputs.index(act)] += advantage
        if not situations:
            return torch.zeros(())
        scores = plugin(list(situations.values()))
        table = pad_sequence([scores.new_tensor(row) for row in weights.values()], batch_first=True)
        gain = (scores * table).sum() / len(episodes)
        entropy = -(scores.exp() * scores).sum(dim=1).mean()
        return -gain - ENTROPY * (1 - step / self.steps) * entropy

    def _play(self, plugin: PlugIn, draw: random.Random) -> list[_Episode]:
        cases, explorer, episodes = self._practice.training, _Explorer(plugin, draw), []
        for case in draw.choices(range(len(cases)), k=self._cases):
            for _ in range(self._tries):
                explorer.choices = []
                rewards = self._practice.rollout(explorer, cases[case]).rewards
                returns = accumulate(reversed(rewards), lambda g, r: r + self._discount * g)
                episodes.append(_Episode(case, explorer.choices, list(returns)[::-1]))
        return episodes

    def validate(self, plugin: PlugIn) -> tuple[float, dict[str, float]]:
        return self._practice.validate(plugin)


def _advantages(episodes: list[_Episode]) -> list[list[float]]:
    """Each return less the mean of the other episodes' at that turn, of the same case if any.

    Standardising within one episode, as PPDPP's code does, would erase whether it was won.
    """
    sums: dict[tuple[int | None, int], list[float]] = {}
    for episode in episodes:
        for turn, value in enumerate(episode.returns):
            for case in (episode.case, None):
                total = sums.setdefault((case, turn), [0.0, 0])
                total[:] = total[0] + value, total[1] + 1

    def advantage(case: int, turn: int, value: float) -> float:
        for total, count in (sums[case, turn], sums[None, turn]):
            if count > 1:
                return value - (total - value) / (count - 1)
        return value

    return [[advantage(e.case, *own) for own in enumerate(e.returns)] for e in episodes]
