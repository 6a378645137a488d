"""A case gives the fields that a task's texts refer to."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from string import Template
from typing import Any

from pydantic import RootModel

from ...catalog.settings import read_lines
from ...errors import InputError
from .tasks import Task

Facts = dict[str, Any]
Dialogue = Sequence[tuple[str, str]]


def filled(text: str, facts: Facts) -> str:
    """A field's value is never read as a template."""
    try:
        return Template(text).substitute(facts).strip()
    except KeyError as error:
        raise InputError(f"The case lacks the field {error}.") from error


def opening_of(task: Task, facts: Facts) -> list[tuple[str, str]]:
    lines = [(task.speaker(line.speaker), filled(line.text, facts)) for line in task.opening]
    try:
        recorded = facts["dialog"][: task.recorded_turns] if task.recorded_turns else []
        return lines + [(task.speaker(own["speaker"]), str(own["text"])) for own in recorded]
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(
            "The case needs a `dialog`: a list of turns, each with a `speaker` of this task and "
            "a `text`."
        ) from error


def checked_case(task: Task, facts: Facts) -> Facts:
    """Only the fields that the task uses, so that the rest of a recorded dialogue cannot leak."""
    texts = list(_texts(task))
    for text in texts:
        filled(text, facts)
    opening_of(task, facts)
    kept = {name: facts[name] for text in texts for name in Template(text).get_identifiers()}
    if price := task.judge and task.judge.price:
        ends = {name: facts.get(name) for name in (price.worst, price.best)}
        if not all(isinstance(end, int | float) for end in ends.values()):
            raise InputError(f"The case needs numbers for {' and '.join(ends)}.")
        if ends[price.worst] == ends[price.best]:
            raise InputError(f"The case's {' and '.join(ends)} are equal.")
        kept |= ends
    return kept | (
        {"dialog": facts["dialog"][: task.recorded_turns]} if task.recorded_turns else {}
    )


def read_cases(path: Path, task: Task) -> list[Facts]:
    cases = []
    for number, line in enumerate(read_lines(path, RootModel[Facts]), 1):
        try:
            cases.append(checked_case(task, line.root))
        except InputError as error:
            raise InputError(f"Case {number} of {path} is not for {task.name}. {error}") from error
    if not cases:
        raise InputError(f"{path} holds no case.")
    return cases


def as_script(dialogue: Dialogue) -> str:
    """A turn to a line, so that no speaker's text can pose as another's turn."""
    return "\n".join(f"{name.capitalize()}: {' '.join(text.split())}" for name, text in dialogue)


def _texts(task: Task) -> Iterator[str]:
    yield from (task.introduction, task.assistant.prompt, task.user.prompt, *task.acts.values())
    yield from (line.text for line in task.opening)
    if judge := task.judge:
        yield from (judge.prompt, judge.question, judge.price.question if judge.price else "")
        yield from (text for own in judge.verdicts for text in (own.says, own.needs))
