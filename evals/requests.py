"""Plays shoppers' requests through the agent, and checks the last turn of each in SQL."""

import re
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean, median
from typing import Any

from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel, ConfigDict, Field

from ..catalog import Catalog
from ..catalog.settings import read_lines
from ..catalog.sql import checked_condition
from ..graphs import build_agent
from ..graphs.state import Json
from ..recommenders import Engine

_DENIAL = re.compile(r"(?i)\b(no|not|none|nothing|cannot)\b|n['’]t\b")


class Case(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: str
    catalog: str = Field(description="The name of a catalog folder")
    turns: list[str] = Field(min_length=1)
    all: str = Field(default="", description="SQL that every item meets, with nothing relaxed")
    most: str = Field(default="", description="SQL that more than half of the items meet")
    min: int | None = None
    max: int = 10
    fresh: bool = Field(default=False, description="No item of an earlier turn comes back")
    unmet: bool = Field(default=False, description="Nothing matches, and the reply says so")
    unknown: str = ""
    says: str = Field(default="", description="A pattern that the reply holds")


def faults(case: Case, turns: Sequence[Json], catalog: Catalog) -> Iterator[str]:
    last = turns[-1]
    shown = [item["id"] for item in last["items"]]

    def passing(condition: str) -> int:
        rows = catalog.matching(checked_condition(condition, catalog.schema))
        return len(set(shown) & set(catalog.ids[rows]))

    fewest = case.min if case.min is not None else 3 if case.all or case.most else 0
    earlier = {item["id"] for turn in turns[:-1] for item in turn["items"]}
    checks = {
        f"{len(shown)} items": not fewest <= len(shown) <= case.max,
        "an item breaks the condition": case.all and passing(case.all) < len(shown),
        "a condition was dropped without need": case.all and last["relaxed"],
        "most items miss": case.most and 2 * passing(case.most) <= len(shown),
        "an earlier item came back": case.fresh and earlier & set(shown),
        "items came with nothing relaxed": case.unmet and shown and not last["relaxed"],
        "the reply does not say that nothing matches": case.unmet
        and not _DENIAL.search(last["reply"]),
        "the name was not reported": case.unknown.lower() not in " ".join(last["unknown"]).lower(),
        f"the reply lacks /{case.says}/": not re.search(case.says, last["reply"], re.IGNORECASE),
    }
    return (fault for fault, found in checks.items() if found)


def play_requests(file: Path, catalogs: Path, only: str = "", **options: Any) -> Iterator[Json]:
    """For each case, its turns and its faults. The options are those of `build_agent`."""
    cases = [case for case in read_lines(file, Case) if only in case.id]
    engines = {name: Engine.open(catalogs / name) for name in sorted({c.catalog for c in cases})}
    for name, engine in engines.items():
        agent = build_agent(engine, checkpointer=InMemorySaver(), **options)
        for case in (case for case in cases if case.catalog == name):
            config: Any = {"configurable": {"thread_id": uuid.uuid4().hex}}
            messages: list[Any] = [{"messages": [("user", text)]} for text in case.turns]
            turns = [dict(agent.invoke(message, config), messages=None) for message in messages]
            found = list(faults(case, turns, engine.catalog))
            yield {"id": case.id, "said": case.turns, "turns": turns, "faults": found}


def summary(results: Sequence[Json]) -> Json:
    turns = [turn for result in results for turn in result["turns"]]
    usage = [turn["usage"] for turn in turns]
    return {
        "cases": len(results),
        "right": sum(not result["faults"] for result in results),
        "turns": len(turns),
        "llm_calls": mean(used["llm_calls"] for used in usage),
        "prompt_tokens": mean(used["prompt_tokens"] for used in usage),
        "uncached_tokens": mean(used["prompt_tokens"] - used["cached_tokens"] for used in usage),
        "corrected_replies": sum(bool(turn["trace"]["corrections"]) for turn in turns),
        "median_seconds": median(turn["seconds"] for turn in turns),
    }
