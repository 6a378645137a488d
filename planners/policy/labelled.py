"""Reads dialogues whose acts people labelled: JSON Lines as PPDPP has them, IARD and INSPIRED."""

import csv
import io
import json
import random
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import InputError
from .acts import Situation
from .tasks import Task

VALIDATION_SHARE = 0.15
LONGEST_DIALOGUE = 24


class Example(NamedTuple):
    situation: Situation
    act: str


class _Turn(NamedTuple):
    by_assistant: bool
    text: str
    labels: list[str]


def read_labelled(path: Path, task: Task) -> list[list[Example]]:
    """By dialogue. A turn whose label is no act of the task is only context for later ones."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    is_table = "expert_label" in text.partition("\n")[0].split("\t")
    reader = _inspired if is_table else _iard if '"dialogue_info"' in text else _json_lines
    try:
        dialogues = [_examples(turns, task) for turns in reader(text, task)]
    except (ValueError, LookupError, TypeError, AttributeError, csv.Error) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"Cannot read labelled dialogues from {path}: {cause}.") from error
    if not any(dialogues):
        raise InputError(
            f"No label in {path} is an act of the task {task.name!r}: {', '.join(task.acts)}."
        )
    return list(filter(None, dialogues))


def split_off(dialogues: Sequence[list[Example]]) -> tuple[list[Example], list[Example]]:
    """Training and validation examples, from different dialogues."""
    if len(dialogues) < 2:
        raise InputError("One dialogue is too few to train and validate on.")
    mixed = random.Random(0).sample(dialogues, len(dialogues))
    count = max(1, round(VALIDATION_SHARE * len(mixed)))
    return joined(mixed[count:]), joined(mixed[:count])


def joined(dialogues: Sequence[list[Example]]) -> list[Example]:
    return [example for dialogue in dialogues for example in dialogue]


def _examples(turns: list[_Turn], task: Task) -> list[Example]:
    names = {label.casefold(): act for label, act in task.labels.items()}
    names |= {act.casefold(): act for act in task.acts}
    examples, said, acts = [], [], []
    for turn in turns:
        known = (names.get(label.strip().casefold()) for label in turn.labels)
        if turn.by_assistant and (act := next(filter(None, known), None)):
            dialogue = tuple(said[-LONGEST_DIALOGUE:])
            examples.append(Example(Situation(dialogue, tuple(task.acts), acts=tuple(acts)), act))
            acts.append(act)
        said.append(((task.assistant if turn.by_assistant else task.user).name, turn.text))
    return examples


def _json_lines(text: str, task: Task) -> Iterator[list[_Turn]]:
    """A `strategy` beside the `dialog` is that of the assistant's next turn.

    Lines of that kind are one dialogue for as long as each goes on from the one before.
    """

    def turn(given: dict[str, Any]) -> _Turn:
        by_assistant = task.speaker(given["speaker"]) == task.assistant.name
        return _Turn(by_assistant, str(given["text"]), [given.get("strategy") or ""])

    held: list[_Turn] = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            given = json.loads(line)
        except ValueError as error:
            raise ValueError(f"line {number} is not JSON") from error
        turns = [*map(turn, given["dialog"]), _Turn(True, "", [given.get("strategy") or ""])]
        # An opening is given, not chosen.
        turns[0] = turns[0]._replace(labels=[])
        same = all(old[:2] == new[:2] for old, new in zip(held[:-1], turns, strict=False))
        if same and given.get("strategy") and len(turns) > len(held):
            turns[: len(held)] = [
                new._replace(labels=old.labels) for old, new in zip(held, turns, strict=False)
            ]
        else:
            yield held
        held = turns
    yield held


def _iard(text: str, _: Task) -> Iterator[list[_Turn]]:
    for dialogue in json.loads(text).values():
        turns = sorted(dialogue["dialogue_info"].values(), key=lambda turn: turn["utterance_pos"])
        yield [
            _Turn(
                turn["role"] == "recommender",
                re.sub(r"@\d+ <([^>]*)>", r"\1", turn["utterance_text"]),
                turn["sub-intent/action"],
            )
            for turn in turns
        ]


def _inspired(text: str, _: Task) -> Iterator[list[_Turn]]:
    rows = csv.DictReader(io.StringIO(text), delimiter="\t")
    for _name, own in groupby(rows, key=lambda row: row["dialog_id"]):
        yield [
            _Turn(row["speaker"] == "RECOMMENDER", row["text"], [row["expert_label"] or ""])
            for row in own
        ]
