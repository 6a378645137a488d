"""PPDPP's plug-in: an encoder, and a head over a task's acts."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from ...errors import InputError
from ...llm.hardware import best_device
from .acts import Situation
from .design import DESIGN, WEIGHTS, Design
from .encoders import Encoder, frozen_encoder

ENCODER = "encoder"
HIDDEN = 64
TURNS_TOLD_APART = 10
_MASKED = -1e9
_OF_A_QUESTION = "question."


class PlugIn(nn.Module):
    """An act's score is a linear function of the text's vector plus a small network of the bus.

    A candidate question has its act's score, plus a network of the bus and its own signals.
    """

    def __init__(self, design: Design, folder: Path | None = None) -> None:
        """With a `folder` it has the weights saved there."""
        super().__init__()
        self.design = design
        # A tokenizer cannot serve two threads at once. A frozen encoder sees to that itself.
        self._lock = threading.Lock() if design.tuned else nullcontext()
        self.text = self.bus = self.question = self.encoder = None
        self._of_question = [name for name in design.signals if name.startswith(_OF_A_QUESTION)]
        self._of_bus = [name for name in design.signals if name not in self._of_question]
        if design.reads != "bus":
            if design.tuned:
                source = folder / ENCODER if folder else design.encoder
                self.encoder = Encoder(source, design.tokens, with_weights=not folder)
            else:
                self.encoder = frozen_encoder(design.encoder, design.tokens)
            self.text = _at_zero(nn.Linear(self.encoder.width, len(design.acts)))
        if design.reads != "text":
            width = len(self._numbers(Situation((), ())))
            self.bus = _network(width, len(design.acts))
            if self._of_question:
                self.question = _network(width + len(design.acts) + len(self._of_question), 1)
        # Another thread may be loading an LLM, which changes the default type.
        self.float()
        if folder:
            self.restore(folder)
        # A head alone is quicker where its inputs are made.
        self.to(best_device() if design.tuned else "cpu").eval()

    def outputs(self, situation: Situation) -> list[str]:
        """What each column of `forward` stands for."""
        return [*self.design.acts, *(situation.questions if self.question else ())]

    def choices(self, situation: Situation) -> list[str]:
        """Those of its outputs that are open."""
        open_now = situation.choices if self.question else situation.allowed
        return [own for own in self.outputs(situation) if own in open_now]

    def forward(self, situations: Sequence[Situation]) -> Tensor:
        """The log-probability of each output. One that is not open has none."""
        design = self.design
        scores = next(self.parameters()).new_zeros(len(situations), len(design.acts))
        if self.encoder and self.text:
            read = [[t for t in own.dialogue if t[0] in design.speakers] for own in situations]
            scores = scores + self.text(self.encoder(read))
        if self.bus:
            numbers = scores.new_tensor([self._numbers(situation) for situation in situations])
            scores = self._with_questions(scores + self.bus(numbers), numbers, situations)
        barred = np.full(scores.shape, _MASKED, np.float32)
        for row, situation in zip(barred, situations, strict=True):
            row[list(map(self.outputs(situation).index, self.choices(situation)))] = 0
        return (scores + scores.new_tensor(barred)).log_softmax(dim=1)

    def _with_questions(
        self, scores: Tensor, numbers: Tensor, situations: Sequence[Situation]
    ) -> Tensor:
        found = [
            (row, place, question)
            for row, situation in enumerate(situations)
            for place, question in enumerate(situation.questions.values())
        ]
        if not (self.question and found):
            return scores
        rows, places, questions = map(list, zip(*found, strict=True))
        acts = self.design.acts
        own = [
            [*_centred(q.signals, self._of_question), *(act == q.act for act in acts)]
            for q in questions
        ]
        gains = self.question(torch.cat([numbers[rows], numbers.new_tensor(own)], dim=1))[:, 0]
        table = scores.new_zeros(len(situations), max(places) + 1)
        table[rows, places] = gains + scores[rows, [acts.index(q.act) for q in questions]]
        return torch.cat([scores, table], dim=1)

    def choose(self, situation: Situation) -> str:
        known = self.choices(situation)
        if len(known) < 2:
            return known.pop() if known else situation.allowed[0]
        with self._lock, torch.no_grad():
            return self.outputs(situation)[int(self([situation]).argmax())]

    def _numbers(self, situation: Situation) -> list[float]:
        acts, earlier = self.design.acts, situation.acts
        last, second_last = [*earlier[::-1], None, None][:2]
        turn = min(len(earlier), TURNS_TOLD_APART - 1)
        return [
            *_centred(situation.signals, self._of_bus),
            *(turn == own for own in range(TURNS_TOLD_APART)),
            *(act == last for act in acts),
            *(act == second_last for act in acts),
            *(min(earlier.count(act), 4) / 2 for act in acts),
        ]

    def save(self, folder: Path) -> None:
        """The design comes last, so a folder that has one is whole."""
        if isinstance(self.encoder, Encoder) and not (folder / DESIGN).exists():
            self.encoder.save_without_weights(folder / ENCODER)
        write_tensors(self.state_dict(), folder / WEIGHTS)
        write_text(self.design.model_dump_json(indent=1) + "\n", folder / DESIGN)

    def restore(self, folder: Path) -> None:
        try:
            self.load_state_dict(load_file(folder / WEIGHTS))
        except (OSError, SafetensorError, RuntimeError) as error:
            raise InputError(f"The plug-in at {folder} has damaged weights.") from error


def _centred(signals: Mapping[str, float], names: list[str]) -> list[float]:
    """And spread, so that they weigh as much as indicators."""
    return [4 * signals.get(name, 0.5) - 2 for name in names]


def _network(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, HIDDEN), nn.Tanh(), _at_zero(nn.Linear(HIDDEN, outputs)))


def _at_zero(layer: nn.Linear) -> nn.Linear:
    """An untrained plug-in then favours no act."""
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def write_tensors(tensors: dict[str, Tensor], path: Path, **metadata: str) -> None:
    """A kill leaves no half of a file."""
    part = path.with_suffix(".part")
    # Copies, since safetensors refuses tied weights.
    copies = {name: own.to("cpu", copy=True).contiguous() for name, own in tensors.items()}
    part.write_bytes(save(copies, metadata))
    part.replace(path)


def write_text(text: str, path: Path) -> None:
    part = path.with_suffix(".part")
    part.write_text(text, encoding="utf-8")
    part.replace(path)
