"""Times the tools, name linking, the graph and start-up, beside pandasql and a bare product."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from langgraph.checkpoint.sqlite import SqliteSaver

from ..catalog.terms import terms_of
from ..errors import CatalogError, InputError
from ..graphs import build_agent
from ..planners.policy import Situation, load_policy
from ..recommenders import Engine
from ..recommenders.build import Progress
from ..recommenders.sasrec import SASRec
from ..tools import Filter, Query, Rank, Similar, cards, recommend, run_steps
from .synthetic import build_untrained, synthetic_events, synthetic_items

QUERIES = 60
SLOW_QUERIES = 3
TURNS = 20

# A child's ru_maxrss starts at its parent's size on Linux, which VmHWM does not.
_MEASURED = """
import atexit, pathlib, re, runpy, sys
status = pathlib.Path("/proc/self/status")
peak = lambda: re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1] if status.exists() else 0
atexit.register(lambda: print(peak(), file=sys.stderr))
runpy.run_module("rechain.app", run_name="__main__")
"""


def _milliseconds(calls: Iterable[Callable[[], object]]) -> list[float]:
    times = []
    for call in calls:
        started = time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - started))
    return times


def _filters(engine: Engine) -> list[tuple[str, str]]:
    """Each filter for DuckDB and for SQLite. They keep about 4%, 25% and 80% of the items."""
    category = engine.catalog.schema.by_name["categories"].common[0]
    narrow = "{} AND price < 20"
    return [
        (
            narrow.format(f"'{category}' IN categories"),
            narrow.format(f"categories LIKE '%{category}%'"),
        ),
        *((where, where) for where in ("price < 20 AND year >= 1997", "price < 40")),
    ]


def measure_serving(folder: Path, size: int, progress: Progress) -> dict[str, float]:
    """The catalog is kept in `folder` for the next run."""
    try:
        import pandasql
    except ImportError as error:
        raise InputError(
            'The benchmark needs pandasql. In the clone, run: pip install ".[bench]"'
        ) from error
    try:
        engine = Engine.open(folder)
    except CatalogError:
        build_untrained(folder, size, progress)
        engine = Engine.open(folder)
    progress(f"Timing {size:,} items")
    random, filters = np.random.default_rng(0), _filters(engine)

    def turn(number: int) -> None:
        liked = engine.catalog.ids[random.integers(size, size=3)].tolist()
        steps = [Filter(where=filters[number % 3][0]), Similar(ids=liked), Rank(liked=liked)]
        if len(cards(engine, run_steps(engine, steps), 10)) < 10:
            raise InputError(f"{size} items are too few to time a turn on.")

    _milliseconds(partial(turn, number) for number in range(6))
    tools = _milliseconds(partial(turn, number) for number in range(QUERIES))
    sasrec = engine.ranker.parts["sasrec"]
    assert isinstance(sasrec, SASRec)
    product = _milliseconds([lambda: sasrec.table @ sasrec.table[0]] * QUERIES)
    figures = {"tools_ms": median(tools), "tools_p95_ms": float(np.percentile(tools, 95))}
    figures |= {"product_ms": median(product)} | _linking(engine, random) | _graph(engine)
    figures |= _policy(engine) | _search(engine, random)
    figures |= _process(["recommend", "--catalog", str(folder), "--json"], filters)
    frames = {"items": synthetic_items(size)}
    queries = (f"SELECT id FROM items WHERE {where}" for _, where in filters[:SLOW_QUERIES])
    return figures | {
        "pandasql_ms": median(_milliseconds(partial(pandasql.sqldf, q, frames) for q in queries))
    }


def _linking(engine: Engine, random: np.random.Generator) -> dict[str, float]:
    catalog = engine.catalog
    titles = [item["title"] for item in catalog.fetch(random.integers(len(catalog.ids), size=20))]
    kinds = {
        "exact": titles,
        "typo": [title[0] + title[2] + title[1] + title[3:] for title in titles],
        "unknown": [f"Xyq {title} Qyx" for title in titles],
    }
    return {
        f"link_{kind}_ms": median(
            _milliseconds(partial(catalog.names.link, name) for name in names)
        )
        for kind, names in kinds.items()
    }


def _search(engine: Engine, random: np.random.Generator) -> dict[str, float]:
    """Three words of a title and a category, as `rechain recommend` runs it and by bm25s alone."""
    catalog, index = engine.catalog, engine.search.keywords.index
    items = catalog.fetch(random.integers(len(catalog.ids), size=TURNS + 1))
    queries = [" ".join([*item["title"].split()[:3], item["categories"][0]]) for item in items]
    whole = (partial(recommend, engine, Query(description=own)) for own in queries)

    def retrieve(query: str) -> None:
        index.retrieve([terms_of(query)], k=10, show_progress=False)

    alone = (partial(retrieve, own) for own in queries)
    times = {"search_ms": _milliseconds(whole), "bm25s_ms": _milliseconds(alone)}
    return {name: median(own[1:]) for name, own in times.items()}


def _graph(engine: Engine) -> dict[str, float]:
    """A typed turn with no LLM, less the time of its tool steps, and what it adds to the file."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "threads.sqlite"
        with SqliteSaver.from_conn_string(str(path)) as saver:
            agent = build_agent(engine, "none", checkpointer=saver, policy="rule")
            overheads = []
            for number in range(TURNS):
                given: Any = {"request": {"liked": [engine.catalog.ids[number]]}}
                started = time.perf_counter()
                turn = agent.invoke(given, {"configurable": {"thread_id": "1"}})
                tools = sum(step["seconds"] for step in turn["trace"]["tracker"])
                overheads.append(1000 * (time.perf_counter() - started - tools))
        return {"graph_ms": median(overheads), "checkpoint_kb": path.stat().st_size / TURNS / 1000}


def _policy(engine: Engine) -> dict[str, float]:
    """The default plug-in's choice after each new message of a growing conversation."""
    policy, dialogue, situations = load_policy(), (), []
    for record in engine.catalog.fetch(range(TURNS + 1)):
        said = f"Not those. I liked {record['title']}, so have you got something like it under $20?"
        dialogue = (*dialogue, ("shopper", said))
        situations.append(Situation(dialogue, ("recommend", "ask_attribute")))
    return {"policy_ms": median(_milliseconds(partial(policy.choose, s) for s in situations)[1:])}


def _process(arguments: list[str], filters: list[tuple[str, str]]) -> dict[str, float]:
    """A fresh `rechain recommend`: the time to its first answer, and its peak after a search."""
    lines = [json.dumps({"liked": ["p1", "p2"], "like": ["p3"], "where": w}) for w, _ in filters]
    started, pipe = time.perf_counter(), subprocess.PIPE
    command = [sys.executable, "-c", _MEASURED, *arguments]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as child:
        assert child.stdin and child.stdout
        print(lines[0], file=child.stdin, flush=True)
        json.loads(child.stdout.readline())["items"]
        first = time.perf_counter() - started
        lines.append(json.dumps({"description": "a warm coat"}))
        peak = child.communicate("\n".join(lines))[1].split()[-1]
    return {"first_answer_s": first, "serving_gb": int(peak) / 1e6}


def measure_build(size: int, progress: Progress) -> dict[str, float]:
    """A real `rechain build` of made-up files with twenty events for each item."""
    progress(f"Building {size:,} items and {20 * size:,} events")
    with tempfile.TemporaryDirectory() as scratch:
        items, events, out = (str(Path(scratch) / name) for name in ("i.csv", "e.csv", "out"))
        synthetic_items(size).to_csv(items, index=False)
        synthetic_events(size, 20 * size).to_csv(events, index=False)
        command = [
            sys.executable,
            "-c",
            _MEASURED,
            "build",
            items,
            "--events",
            events,
            "--out",
            out,
        ]
        started = time.perf_counter()
        log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        return {"build_s": time.perf_counter() - started, "build_gb": int(log.split()[-1]) / 1e6}
