"""Agents without Rechain's tools: chance, bestsellers, and an LLM's own knowledge."""

import zlib
from collections import Counter
from collections.abc import Callable

import numpy as np
from langchain_core.messages import SystemMessage
from langgraph.config import get_config

from ... import prompts
from ...catalog import Catalog, Rows
from ...graphs.components import Model
from ...graphs.state import Json
from ...llm.models import chat_model
from ...llm.voices import Voice
from ...recommenders import Engine
from ...recommenders.scoring import best
from .graph import Baseline, Talk, baseline_graph

MOST_NAMED = 50
# A small model can repeat one name's words for ever.
TOKENS_A_NAME = 50


def random_agent(engine: Engine, items: int) -> Baseline:
    def scores(rows: Rows) -> np.ndarray:
        seed = zlib.crc32(str(get_config()["configurable"]["thread_id"]).encode())  # pyright: ignore
        return np.random.default_rng(seed).random(len(engine.catalog.ids))[rows]

    return _listing("random", engine.catalog, items, scores)


def popularity_agent(engine: Engine, items: int) -> Baseline:
    no_likes = np.empty(0, np.int64)
    return _listing(
        "popularity", engine.catalog, items, lambda rows: engine.ranker.scores(no_likes, rows)
    )


def _listing(
    name: str, catalog: Catalog, items: int, scores: Callable[[Rows], np.ndarray]
) -> Baseline:
    """Ignores what is said, but never repeats itself, and orders candidates that it is given."""

    def answer(state: Talk) -> Json:
        rows = catalog.rows_of((state.get("request") or {}).get("items", []))
        count = len(rows) or items
        if not len(rows):
            rows = np.setdiff1d(catalog.offered, catalog.rows_of(state.get("shown", [])))
        return {"items": catalog.fetch(rows[best(scores(rows), count)]), "reply": "Try these."}

    return baseline_graph(name, answer)


def llm_alone(catalog: Catalog, model: Model, items: int) -> Baseline:
    """Knows what kind of shop it serves, and none of its items."""
    voice, count = Voice(chat_model(model)), min(items, MOST_NAMED)
    kinds = [value.text for value in catalog.values.all[:8] if len(value.text) <= 30]
    rules = prompts.render("alone", noun=catalog.schema.noun, kinds=", ".join(kinds), count=count)

    def answer(state: Talk) -> Json:
        usage = Counter[str]()
        reply = voice.say([SystemMessage(rules), *state["messages"]], usage, count * TOKENS_A_NAME)
        return {"reply": reply, "usage": dict(usage)}

    return baseline_graph("llm", answer)
