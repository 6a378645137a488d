"""Plays shoppers' requests through the agent, and checks the last turn of each in SQL."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean, median
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from ..catalog import Catalog
from ..catalog.settings import read_lines
from ..graphs.state import Json
from ..recommenders import Engine
from .agents import make_agent
from .dialogues.playing import Thread
from .records import Exchange, Utterance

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


def faults(case: Case, turns: Sequence[Exchange], catalog: Catalog) -> Iterator[str]:
    last = turns[-1]
    relaxed, unknown = (last.notes.get(name, []) for name in ("relaxed", "unknown"))
    shown = [item.id for item in last.items]

    def passing(condition: str) -> int:
        rows = catalog.matching(catalog.condition(condition))
        return len(set(shown) & set(catalog.ids[rows]))

    fewest = case.min if case.min is not None else 3 if case.all or case.most else 0
    earlier = {item.id for turn in turns[:-1] for item in turn.items}
    checks = {
        f"{len(shown)} items": not fewest <= len(shown) <= case.max,
        "an item breaks the condition": case.all and passing(case.all) < len(shown),
        "a condition was dropped without need": case.all and relaxed,
        "most items miss": case.most and 2 * passing(case.most) <= len(shown),
        "an earlier item came back": case.fresh and earlier & set(shown),
        "items came with nothing relaxed": case.unmet and shown and not relaxed,
        "the reply does not say that nothing matches": case.unmet
        and not _DENIAL.search(last.reply),
        "the name was not reported": case.unknown.lower() not in " ".join(unknown).lower(),
        f"the reply lacks /{case.says}/": not re.search(case.says, last.reply, re.IGNORECASE),
    }
    return (fault for fault, found in checks.items() if found)


def play_requests(
    file: Path, catalogs: Path, only: str = "", agent: str = "rechain", **options: Any
) -> Iterator[Json]:
    """For each case, its turns and its faults. The options are those of `make_agent`."""
    cases = [case for case in read_lines(file, Case) if only in case.id]
    engines = {name: Engine.open(catalogs / name) for name in sorted({c.catalog for c in cases})}
    for name, engine in engines.items():
        tested = make_agent(agent, engine, **options)
        for case in (case for case in cases if case.catalog == name):
            thread = Thread(tested, f"request-{case.id}", engine.catalog)
            turns = [thread.exchange(Utterance(text=text)) for text in case.turns]
            found = list(faults(case, turns, engine.catalog))
            yield {
                "id": case.id,
                "turns": [turn.model_dump(exclude_defaults=True) for turn in turns],
                "faults": found,
            }


def summary(results: Sequence[Json]) -> Json:
    turns = [Exchange.model_validate(turn) for result in results for turn in result["turns"]]
    usage = [Counter(turn.usage) for turn in turns]
    return {
        "cases": len(results),
        "right": sum(not result["faults"] for result in results),
        "turns": len(turns),
        "llm_calls": mean(used["llm_calls"] for used in usage),
        "prompt_tokens": mean(used["prompt_tokens"] for used in usage),
        "uncached_tokens": mean(used["prompt_tokens"] - used["cached_tokens"] for used in usage),
        "corrected_replies": sum("corrections" in turn.notes for turn in turns),
        "median_seconds": median(turn.seconds for turn in turns),
    }
