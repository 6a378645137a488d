"""Runs the stages of a plug-in's training, keeps what validates best, and survives a kill."""

import json
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

import torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from torch import Tensor

from ...errors import InputError
from .curve import Point, plot
from .design import DESIGN, Design
from .plugin import PlugIn, write_tensors, write_text

RECORD = "training.json"
CURVE = "curve.svg"
CHECKPOINT = "checkpoint.safetensors"
SECONDS_BETWEEN_CHECKPOINTS = 20


class Stage(Protocol):
    name: str
    steps: int
    steps_a_round: int
    examples_a_step: int
    head_rate: float
    encoder_rate: float

    def loss(self, plugin: PlugIn, step: int, seed: int) -> Tensor:
        """Must depend on its arguments alone, so that a resumed run goes the same way."""
        ...

    def validate(self, plugin: PlugIn) -> tuple[float, dict[str, float]]:
        """The score to select by, and the figures to report."""
        ...


class Record(BaseModel):
    settings: dict[str, Any]
    points: list[Point] = []
    stage: int = 0
    step: int = 0
    finished: bool = False


def train(
    design: Design,
    stages: Sequence[Stage],
    folder: Path,
    seed: int = 0,
    settings: dict[str, Any] | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Record:
    """Each stage starts from the best of the one before. Only equal `settings` are continued."""
    own = {"seed": seed, "steps": {stage.name: stage.steps for stage in stages}}
    record = _started(folder, json.loads(json.dumps((settings or {}) | own | design.model_dump())))
    if record.finished:
        return record
    torch.manual_seed(seed)
    run = _Run(PlugIn(design), folder, record, seed, progress)
    try:
        moments = run.resume()
    except SafetensorError as error:
        raise InputError(f"{folder / CHECKPOINT} is damaged. Delete it to start again.") from error
    for stage in stages[run.record.stage :]:
        run.train(stage, moments)
        run.record.stage, run.record.step, moments = run.record.stage + 1, 0, {}
        run.checkpoint({})
    run.record.finished = True
    write_text(run.record.model_dump_json(indent=1) + "\n", folder / RECORD)
    (folder / CHECKPOINT).unlink()
    return run.record


def _started(folder: Path, settings: dict[str, Any]) -> Record:
    try:
        held = {path.name for path in folder.glob("*") if path.suffix != ".part"}
        if held and RECORD not in held:
            raise InputError(f"{folder} holds other files. Choose an empty --out.")
        # A record alone is that of a training that failed to start.
        if held <= {RECORD}:
            folder.mkdir(parents=True, exist_ok=True)
            write_text(Record(settings=settings).model_dump_json(indent=1), folder / RECORD)
        record = Record.model_validate_json((folder / RECORD).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error
    except ValidationError as error:
        raise InputError(f"{folder / RECORD} is damaged. Choose another --out.") from error
    for name in record.settings | settings:
        if (old := record.settings.get(name)) != (new := settings.get(name)):
            raise InputError(
                f"{folder} holds a training whose {name} is {json.dumps(old)}, not "
                f"{json.dumps(new)}. Choose another --out."
            )
    return record


class _Run:
    def __init__(
        self,
        plugin: PlugIn,
        folder: Path,
        record: Record,
        seed: int,
        progress: Callable[[str], None],
    ) -> None:
        self.plugin, self.folder, self.record = plugin, folder, record
        self._seed, self._progress, self._saved = seed, progress, time.monotonic()

    def train(self, stage: Stage, moments: dict[int, dict[str, Tensor]]) -> None:
        plugin, record = self.plugin, self.record
        named = [(name.startswith("encoder."), own) for name, own in plugin.named_parameters()]
        rates = {False: stage.head_rate, True: stage.encoder_rate}
        optimizer = torch.optim.AdamW(
            [{"params": [own for part, own in named if part == which]} for which in rates]
        )
        optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
        if record.step == 0:
            self._validate(stage)
        while record.step < stage.steps:
            done, total = (n * stage.examples_a_step for n in (record.step, stage.steps))
            self._progress(f"{stage.name.capitalize()}: {done:,} of {total:,}")
            for group, rate in zip(optimizer.param_groups, rates.values(), strict=True):
                group["lr"] = rate * (1 - record.step / stage.steps)
            torch.manual_seed(self._seed * 1_000_003 + record.step)
            optimizer.zero_grad()
            loss = stage.loss(plugin, record.step, self._seed)
            plugin.eval()
            if loss.requires_grad:
                loss.backward()
                torch.nn.utils.clip_grad_norm_(plugin.parameters(), 1.0)
                optimizer.step()
            record.step += 1
            ends_round = record.step % stage.steps_a_round == 0 or record.step == stage.steps
            if ends_round:
                self._validate(stage)
            if ends_round or time.monotonic() > self._saved + SECONDS_BETWEEN_CHECKPOINTS:
                self.checkpoint(optimizer.state_dict()["state"])
        plugin.restore(self.folder)

    def _validate(self, stage: Stage) -> None:
        record = self.record
        self._progress(f"{stage.name.capitalize()}: validating")
        score, figures = stage.validate(self.plugin)
        earlier = [point for point in record.points if point.stage == stage.name]
        kept = all(score >= point.score for point in earlier)
        if kept or not (self.folder / DESIGN).exists():
            self.plugin.save(self.folder)
        for point in earlier:
            point.kept &= not kept
        seen = record.step * stage.examples_a_step
        record.points.append(
            Point(stage=stage.name, seen=seen, score=score, figures=figures, kept=kept)
        )
        write_text(plot(record.points), self.folder / CURVE)

    def checkpoint(self, moments: dict[int, dict[str, Tensor]]) -> None:
        """One file holds the weights, the optimizer and the place, so they cannot disagree."""
        flat = {f"{n}/{name}": own for n, state in moments.items() for name, own in state.items()}
        tensors = self.plugin.state_dict() | flat
        write_tensors(tensors, self.folder / CHECKPOINT, record=self.record.model_dump_json())
        self._saved = time.monotonic()

    def resume(self) -> dict[int, dict[str, Tensor]]:
        moments: dict[int, dict[str, Tensor]] = {}
        if (self.folder / CHECKPOINT).exists():
            with safe_open(self.folder / CHECKPOINT, "pt") as saved:
                self.record = Record.model_validate_json(saved.metadata()["record"])
                tensors = {name: saved.get_tensor(name) for name in saved.keys()}  # noqa: SIM118
            for key in [key for key in tensors if "/" in key]:
                number, name = key.split("/")
                moments.setdefault(int(number), {})[name] = tensors.pop(key)
            self.plugin.load_state_dict(tensors)
        return moments
