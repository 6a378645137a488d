"""`rechain train policy`, and `rechain eval acts`."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ...catalog import read_manifest
from ...errors import InputError
from ...evals.dialogues.protocols import model_names
from ...evals.held_out import HeldOut
from ...evals.practice import Players, dialogue_practice, shopping_practice
from ...graphs.state import Json
from ...llm.cache import CallCache
from ...planners.policy import Task, read_task
from ...planners.policy.cases import read_cases
from ...planners.policy.design import Design, Reads
from ...planners.policy.labelled import joined, read_labelled, split_off
from ...planners.policy.plugin import PlugIn
from ...planners.policy.reinforce import Reinforce
from ...planners.policy.rollouts import Rollouts
from ...planners.policy.supervised import Supervised, agreement, predictions
from ...planners.policy.training import CURVE, Record, Stage, train
from ...recommenders.build import Progress
from ..display import out, progress, show_table, text, write_json

# On average a scripted shopper is met in two steps, with eight tries in each.
EPISODES_A_SHOPPER = 16
# A dialogue with all its rollouts costs about as much as so many episodes.
EPISODES_A_ROLLOUT = 6
LLM_EPISODES = 200
LLM_VALIDATION = 10
LLM_ROUNDS = 4


@dataclass(frozen=True)
class Training:
    """The command's options."""

    task: str
    labelled: list[Path] | None
    labelled_validation: Path | None
    epochs: int
    batch: int
    cases: Path | None
    validation_cases: Path | None
    catalog: list[Path] | None
    simulator: Literal["scripted", "llm"]
    episodes: int | None
    validate_on: int | None
    question_cost: float | None
    encoder: str | None
    tune: bool
    encoder_rate: float
    tokens: int | None
    reads: Reads | None
    model: str | None
    user_model: str | None
    judge_model: str | None
    samples: int
    cache: Path | None
    seed: int


def train_policy(options: Training, folder: Path, as_json: bool) -> None:
    task, stages = read_task(options.task), list[Stage]()
    if not (options.labelled or options.catalog or options.cases):
        raise InputError("There is nothing to learn from. Give --catalog, --cases or --labelled.")
    if options.catalog and task.name != "recommendation":
        raise InputError(f"--catalog is for recommendation, not for the task {task.name!r}.")
    if options.question_cost is not None and not options.catalog:
        raise InputError("--question-cost is for self-play on a --catalog.")
    if options.labelled_validation and not options.labelled:
        raise InputError("--labelled-validation needs --labelled to train on.")
    chosen = {"encoder": _encoder(options.encoder), "tokens": options.tokens}
    # A scripted shopper's words teach nothing about real ones.
    has_words = options.labelled or options.cases or options.simulator == "llm"
    reads = options.reads or ("both" if has_words or options.tune or options.encoder else "bus")
    design = Design.of(
        task,
        tuned=options.tune and reads != "bus",
        reads=reads,
        **{name: value for name, value in chosen.items() if value},
    )
    with progress() as report:
        stages += [_supervised(options, task)] if options.labelled else []
        stages += _shopping(options, task, report) if options.catalog else []
        stages += [_self_play(options, task, options.cases)] if options.cases else []
        record = train(design, stages, folder, options.seed, _settings(options, task), report)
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
    return Supervised(*examples, options.epochs, options.batch, encoder_rate=options.encoder_rate)


def _shopping(options: Training, task: Task, report: Progress) -> list[Stage]:
    scripted = options.simulator == "scripted"
    episodes = options.episodes or (80_000 if scripted else LLM_EPISODES)
    practice = shopping_practice(
        [HeldOut.of(folder, report) for folder in options.catalog or []],
        training=max(episodes // (EPISODES_A_SHOPPER if scripted else 4), 1),
        validation=options.validate_on or (1000 if scripted else LLM_VALIDATION),
        seed=options.seed,
        simulator=options.simulator,
        model=options.model,
        question_cost=options.question_cost,
    )
    rate, discount = options.encoder_rate / 6, task.reward.discount
    if not scripted:
        return [Reinforce(practice, episodes, discount, rounds=LLM_ROUNDS, encoder_rate=rate)]
    cases = min(64, -(-episodes // 400))
    return [
        Rollouts(practice, max(episodes // EPISODES_A_ROLLOUT, 1), cases, rate),
        Reinforce(practice, episodes, discount, cases, tries=8, head_rate=1e-3, encoder_rate=rate),
    ]


def _self_play(options: Training, task: Task, file: Path) -> Stage:
    models = options.model, options.user_model, options.judge_model
    players = Players.of(task, *models, CallCache(options.cache), options.samples)
    cases, count = read_cases(file, task), options.validate_on or LLM_VALIDATION
    others = read_cases(options.validation_cases, task) if options.validation_cases else []
    validation = others[:count] or cases[-count:]
    if not (training := [case for case in cases if case not in validation]):
        raise InputError(f"{file} has no case left beside the {count} to select on. Give more.")
    return Reinforce(
        dialogue_practice(players, training, validation),
        options.episodes or LLM_EPISODES,
        task.reward.discount,
        rounds=LLM_ROUNDS,
        encoder_rate=options.encoder_rate / 6,
    )


def _settings(options: Training, task: Task) -> Json:
    """What a resumed training must share. Data goes by its content, since paths differ."""

    def digests(*paths: Path | None) -> list[str]:
        return [hashlib.sha256(path.read_bytes()).hexdigest()[:12] for path in paths if path]

    settings: Json = {
        "labelled": digests(*(options.labelled or []), options.labelled_validation),
        "catalogs": [read_manifest(folder).data for folder in options.catalog or []],
    }
    settings |= {
        name: getattr(options, name)
        for name in ("simulator", "episodes", "validate_on", "batch", "encoder_rate")
    }
    if options.question_cost is not None:
        settings["question_cost"] = options.question_cost
    if options.cases:
        settings["cases"] = digests(options.cases, options.validation_cases)
        settings |= {"task_version": task.fingerprint, "samples": options.samples}
    if options.cases or options.simulator == "llm":
        roles = ("model", "user_model", "judge_model")
        settings |= model_names(**{role: getattr(options, role) or options.model for role in roles})
    return settings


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


def show_agreement(file: Path, folder: Path, task_name: str, as_json: bool) -> None:
    task = read_task(task_name)
    plugin, examples = PlugIn(Design.read(folder, task), folder), joined(read_labelled(file, task))
    ((commonest, _),) = Counter(example.act for example in examples).most_common(1)
    figures = agreement(predictions(plugin, examples), examples)
    majority = agreement([commonest] * len(examples), examples)
    if as_json:
        write_json(figures | {"turns": len(examples), "majority": majority | {"act": commonest}})
        return
    rows = [
        (name, *(f"{value:.3f}" for value in own.values()))
        for name, own in (("The plug-in", figures), (f"Always {commonest}", majority))
    ]
    show_table([f"{len(examples):,} turns", "Accuracy", "Macro-F1"], rows)
