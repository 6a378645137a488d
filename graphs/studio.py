"""The graphs that `langgraph dev` serves. They open their catalog or task at the first run."""

import os
from functools import cache
from pathlib import Path

from ..catalog.folder import demo_folder
from .agent import build_graph
from .components import Components, make_components
from .proactive import casting, dialogue_graph


def catalog_folder() -> Path:
    return Path(os.environ.get("RECHAIN_CATALOG") or demo_folder())


@cache
def _components() -> Components:
    return make_components(catalog_folder())


graph = build_graph(_components).compile(name="rechain")
dialogue = dialogue_graph(casting("bargaining", None, "standard")).compile(
    name="proactive_dialogue"
)
