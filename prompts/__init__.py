"""Prompt and demonstration files."""

from functools import cache
from importlib import resources
from string import Template


@cache
def read(name: str) -> str:
    return resources.files(__name__).joinpath(name).read_text(encoding="utf-8")


def render(name: str, **values: object) -> str:
    """A prompt file with its `$names` filled in. The values are never read as a template."""
    return Template(read(f"{name}.txt")).substitute(values).strip()
