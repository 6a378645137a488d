"""`rechain train policy`."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..catalog import read_manifest
from ..errors import InputError
from ..evals.held_out import HeldOut
from ..evals.practice import shopping_practice
from ..graphs.state import Json
from ..planners.policy import Task, read_task
from ..planners.policy.design import Design, Reads
from ..planners.policy.labelled import joined, read_labelled, split_off
from ..planners.policy.reinforce import Reinforce
from ..planners.policy.supervised import Supervised
from ..planners.policy.training import CURVE, Record, Stage, train
from ..recommenders.build import Progress
from .display import out, progress, show_table, text, write_json

# On average a scripted shopper is met in two steps, with eight tries in each.
EPISODES_A_SHOPPER = 16


@dataclass(frozen=True)
class Training:
    """The command's options."""

    task: str
    labelled: list[Path] | None
    labelled_validation: Path | None
    epochs: int
    catalog: list[Path] | None
    simulator: Literal["scripted", "llm"]
    episodes: int | None
    validate_on: int | None
    encoder: str | None
    tune: bool
    encoder_rate: float
    tokens: int | None
    reads: Reads
    model: str | None
    seed: int


def train_policy(options: Training, folder: Path, as_json: bool) -> None:
    task, stages = read_task(options.task), list[Stage]()
    if not (options.labelled or options.catalog):
        raise InputError("There is nothing to learn from. Give --catalog, --labelled or both.")
    if options.catalog and task.name != "recommendation":
        raise InputError(f"--catalog is for recommendation, not for the task {task.name!r}.")
    chosen = {"encoder": _encoder(options.encoder), "tokens": options.tokens}
    design = Design.of(
        task,
        tuned=options.tune and options.reads != "bus",
        reads=options.reads,
        **{name: value for name, value in chosen.items() if value},
    )
    with progress() as report:
        stages += [_supervised(options, task)] if options.labelled else []
        stages += [_shopping(options, task, report)] if options.catalog else []
        record = train(design, stages, folder, options.seed, _settings(options), report)
    _show(record, folder, as_json)


def _encoder(name: str | None) -> str | None:
    """A frozen encoder's folder must be found again from anywhere."""
    return str(Path(name).resolve()) if name and Path(name).is_dir() else name


def _supervised(options: Training, task: Task) -> Stage:
    dialogues = [own for path in options.labelled or [] for own in read_labelled(path, task)]
    if options.labelled_validation:
        examples = joined(dialogues), joined(read_labelled(options.labelled_validation, task))
    else:
        examples = split_off(dialogues)
    return Supervised(*examples, options.epochs, encoder_rate=options.encoder_rate)


def _shopping(options: Training, task: Task, report: Progress) -> Stage:
    scripted = options.simulator == "scripted"
    episodes = options.episodes or (80_000 if scripted else 200)
    practice = shopping_practice(
        [HeldOut.of(folder, report) for folder in options.catalog or []],
        training=max(episodes // (EPISODES_A_SHOPPER if scripted else 4), 1),
        validation=options.validate_on or (1000 if scripted else 10),
        seed=options.seed,
        simulator=options.simulator,
        model=options.model,
    )
    step = {"cases": min(64, -(-episodes // 400)), "tries": 8} if scripted else {}
    rate = options.encoder_rate / 6
    return Reinforce(practice, episodes, task.reward.discount, encoder_rate=rate, **step)


def _settings(options: Training) -> Json:
    """What a resumed training must share. Data goes by its content, since paths differ."""
    files = [*(options.labelled or []), *filter(None, [options.labelled_validation])]
    return {
        "labelled": [hashlib.sha256(path.read_bytes()).hexdigest()[:12] for path in files],
        "catalogs": [read_manifest(folder).data for folder in options.catalog or []],
    } | {
        name: getattr(options, name)
        for name in ("simulator", "validate_on", "encoder_rate", "model")
    }


def _show(record: Record, folder: Path, as_json: bool) -> None:
    if as_json:
        write_json(record.model_dump(include={"settings", "points"}))
        return
    rows = [
        (
            point.stage,
            f"{point.seen:,}",
            ", ".join(f"{name} {value:.3f}" for name, value in point.figures.items()),
            "kept" if point.kept else "",
        )
        for point in record.points
    ]
    show_table(["Stage", "Seen", "Validation", ""], rows)
    lines = f"\nLearning curve: {folder / CURVE}\nUse it with:    --policy {folder}"
    out.print(text(lines), soft_wrap=True)
