"""The graph that `langgraph dev` serves. It opens its catalog at the first run."""

import os
from functools import cache

from ..catalog.folder import demo_folder
from .agent import build_graph, make_parts
from .parts import Parts


@cache
def _parts() -> Parts:
    return make_parts(os.environ.get("RECHAIN_CATALOG") or demo_folder())


graph = build_graph(_parts).compile(name="rechain")
