"""Prompt and demonstration files."""

import json
from functools import cache
from importlib import resources
from string import Template
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage


@cache
def read(name: str) -> str:
    return resources.files(__name__).joinpath(name).read_text(encoding="utf-8")


def records(name: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in read(f"{name}.jsonl").splitlines()]


def render(name: str, **values: object) -> str:
    """A prompt file with its `$names` filled in. The values are never read as a template."""
    return Template(read(f"{name}.txt")).substitute(values).strip()


def with_examples(name: str, question: str, **values: object) -> list[BaseMessage]:
    """A prompt's rules, its examples as turns of a chat, and the question."""
    turns: list[BaseMessage] = [SystemMessage(render(name, **values))]
    for example in records(name):
        turns += [HumanMessage(example["question"]), AIMessage(example["answer"])]
    return [*turns, HumanMessage(question)]
