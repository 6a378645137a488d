"""The agents that an evaluation can play: Rechain, its ablations, and the baselines."""

import pkgutil
from typing import Any, TypeAlias

from langchain_core.runnables import Runnable
from langgraph.checkpoint.memory import InMemorySaver

from ...errors import InputError
from ...graphs import build_agent
from ...graphs.components import Model
from ...recommenders import Engine
from .baselines import llm_alone, popularity_agent, random_agent
from .react import react_agent

AnyAgent: TypeAlias = Runnable[Any, Any]

ABLATIONS: dict[str, dict[str, Any]] = {
    "rechain": {},
    "fixed-demonstrations": {"examples": "fixed"},
    "no-demonstrations": {"examples": "none"},
    "no-reflection": {"reflection": "never", "rechains": 0},
}
NAMES = (*ABLATIONS, "react", "llm", "popularity", "random")
LANGUAGE_ONLY = ("react", "llm")


def make_agent(
    name: str,
    engine: Engine,
    model: Model = None,
    *,
    items: int = 5,
    **options: Any,
) -> AnyAgent:
    """`name` is one of `NAMES`, or `module:function` for a function from a catalog's folder to a
    graph. The other options are those of `build_agent`."""
    if name in ABLATIONS:
        options |= ABLATIONS[name] | {"items": items}
        return build_agent(engine, model, checkpointer=InMemorySaver(), **options)
    match name:
        case "react":
            return react_agent(engine, model, items)
        case "llm":
            return llm_alone(engine.catalog, model, items)
        case "popularity":
            return popularity_agent(engine, items)
        case "random":
            return random_agent(engine, items)
    if ":" not in name:
        raise InputError(f"{name!r} is no agent. Use {', '.join(NAMES)}, or module:function.")
    try:
        factory = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Cannot import {name!r}: {error}. Is it on PYTHONPATH?") from error
    if not callable(factory):
        raise InputError(f"{name!r} must be a function that takes a catalog folder.")
    return factory(engine.catalog.data.parent)  # pyright: ignore


__all__ = ["ABLATIONS", "LANGUAGE_ONLY", "NAMES", "AnyAgent", "make_agent"]
