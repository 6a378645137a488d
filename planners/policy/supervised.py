"""The first stage: cross-entropy on the acts that people chose."""

import random
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from statistics import mean

import torch
from torch import Tensor

from .labelled import Example
from .plugin import PlugIn

BATCH = 32


class Supervised:
    name = "supervised"

    def __init__(
        self,
        training: Sequence[Example],
        validation: Sequence[Example],
        epochs: int,
        batch: int = BATCH,
        head_rate: float = 3e-3,
        encoder_rate: float = 5e-5,
    ) -> None:
        self._training, self._validation = training, validation
        self.head_rate, self.encoder_rate = head_rate, encoder_rate
        self.examples_a_step = batch
        self.steps_a_round = -(-len(training) // batch)
        self.steps = epochs * self.steps_a_round
        self._counts = Counter(example.act for example in training)

    def loss(self, plugin: PlugIn, step: int, seed: int) -> Tensor:
        epoch, place = divmod(step, self.steps_a_round)
        order = _order(len(self._training), f"{seed} {epoch}")
        size = self.examples_a_step
        batch = [self._training[n] for n in order[place * size : (place + 1) * size]]
        scores, acts = plugin.train()([own.situation for own in batch]), plugin.design.acts
        wanted = torch.tensor([acts.index(own.act) for own in batch], device=scores.device)
        # Unweighted, a plug-in never picks the rare acts; fully balanced, it picks them too often.
        weights = scores.new_tensor([max(self._counts[act], 1) ** -0.5 for act in acts])
        return torch.nn.functional.nll_loss(scores, wanted, weights)

    def validate(self, plugin: PlugIn) -> tuple[float, dict[str, float]]:
        figures = agreement(predictions(plugin, self._validation), self._validation)
        return mean(figures.values()), figures


@lru_cache(maxsize=1)
def _order(count: int, seed: str) -> list[int]:
    return random.Random(seed).sample(range(count), count)


def predictions(plugin: PlugIn, examples: Sequence[Example]) -> list[str]:
    situations, chosen = [example.situation for example in examples], []
    with torch.no_grad():
        for start in range(0, len(situations), BATCH):
            chosen += plugin(situations[start : start + BATCH]).argmax(dim=1).tolist()
    return [plugin.design.acts[place] for place in chosen]


def agreement(chosen: Sequence[str], examples: Sequence[Example]) -> dict[str, float]:
    """Macro-F1 is over the acts that were labelled or chosen."""
    labelled, guessed = Counter(example.act for example in examples), Counter(chosen)
    right = Counter(act for act, own in zip(chosen, examples, strict=True) if act == own.act)
    each = (2 * right[act] / total for act, total in (labelled + guessed).items())
    return {"accuracy": right.total() / len(examples), "macro_f1": mean(each)}
