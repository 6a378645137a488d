"""PPDPP's plug-in: an encoder, and a head over a task's acts."""

import threading
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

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


class PlugIn(nn.Module):
    """An act's score is a linear function of the text's vector plus a small network of the bus."""

    def __init__(self, design: Design, folder: Path | None = None) -> None:
        """With a `folder` it has the weights saved there."""
        super().__init__()
        self.design = design
        # A tokenizer cannot serve two threads at once. A frozen encoder sees to that itself.
        self._lock = threading.Lock() if design.tuned else nullcontext()
        self.text = self.bus = self.encoder = None
        if design.reads != "bus":
            if design.tuned:
                source = folder / ENCODER if folder else design.encoder
                self.encoder = Encoder(source, design.tokens, with_weights=not folder)
            else:
                self.encoder = frozen_encoder(design.encoder, design.tokens)
            self.text = _at_zero(nn.Linear(self.encoder.width, len(design.acts)))
        if design.reads != "text":
            self.bus = nn.Sequential(
                nn.Linear(len(self._numbers(Situation((), ()))), HIDDEN),
                nn.Tanh(),
                _at_zero(nn.Linear(HIDDEN, len(design.acts))),
            )
        if folder:
            self.restore(folder)
        # A head alone is quicker where its inputs are made.
        self.to(best_device() if design.tuned else "cpu").eval()

    def forward(self, situations: Sequence[Situation]) -> Tensor:
        """The log-probability of each act. One that is not allowed has none."""
        design, device = self.design, next(self.parameters()).device
        barred = [[act not in own.allowed for act in design.acts] for own in situations]
        scores = _MASKED * torch.tensor(barred, dtype=torch.float32, device=device)
        if self.encoder and self.text:
            read = [[t for t in own.dialogue if t[0] in design.speakers] for own in situations]
            scores = scores + self.text(self.encoder(read))
        if self.bus:
            numbers = [self._numbers(situation) for situation in situations]
            scores = scores + self.bus(torch.tensor(numbers, dtype=torch.float32, device=device))
        return scores.log_softmax(dim=1)

    def choose(self, situation: Situation) -> str:
        known = set(situation.allowed) & set(self.design.acts)
        if len(known) < 2:
            return known.pop() if known else situation.allowed[0]
        with self._lock, torch.no_grad():
            return self.design.acts[int(self([situation]).argmax())]

    def _numbers(self, situation: Situation) -> list[float]:
        acts, earlier = self.design.acts, situation.acts
        last, second_last = [*earlier[::-1], None, None][:2]
        turn = min(len(earlier), TURNS_TOLD_APART - 1)
        return [
            # Centred and spread, so that they weigh as much as the indicators below.
            *(4 * situation.signals.get(name, 0.5) - 2 for name in self.design.signals),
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
