"""The ablation of planning first: an LLM calls the same tools one at a time, seeing each result."""

import json
from collections import Counter
from typing import Literal

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from pydantic import BaseModel, ConfigDict, Field

from ... import prompts
from ...graphs.components import Model
from ...graphs.state import Json
from ...llm.calls import Speaker
from ...llm.models import chat_model
from ...planners.task.view import shown_columns
from ...recommenders import Engine
from ...tools import Bus, Filter, LookUp, Rank, Search, Seed, Similar, Step, cards
from ...tools.steps import run_step
from .graph import Baseline, Talk, baseline_graph

MOST_STEPS = 6


class Action(BaseModel):
    model_config = ConfigDict(extra="forbid")

    tool: Literal["filter", "similar", "seed", "search", "look_up", "rank", "reply"]
    input: str = Field(max_length=300)

    def step(self, items: int) -> Step:
        titles = [title.strip() for title in self.input.split(";") if title.strip()]
        match self.tool:
            case "filter":
                return Filter(where=self.input)
            case "similar":
                return Similar(titles=titles)
            case "seed":
                return Seed(titles=titles)
            case "search":
                return Search(description=self.input or " ")
            case "look_up":
                return LookUp(sql=self.input)
        return Rank(k=int(self.input) if self.input.isdecimal() else items)


def react_agent(engine: Engine, model: Model, items: int) -> Baseline:
    speaker, schema = Speaker(chat_model(model)), engine.catalog.schema
    lists = ", ".join(column.name for column in schema.columns if column.kind == "list")
    columns = "\n".join(own.line() for own in shown_columns(engine.catalog)) or "titles only"
    values = {"noun": schema.noun, "columns": columns, "lists": lists or "none"}

    def answer(state: Talk) -> Json:
        said = "\n".join(f"{m.type}: {m.text}" for m in state["messages"][-5:])
        prompt: list[BaseMessage] = prompts.with_examples("react", said, **values)
        bus, usage, reply, ranked = Bus.full(engine.catalog), Counter[str](), "", False
        unknown = []
        for _ in range(MOST_STEPS):
            action = speaker.structured(prompt, Action, usage)
            if action is None or action.tool == "reply":
                reply = action.input if action else ""
                break
            step = action.step(items)
            after = run_step(engine, bus, step)
            if isinstance(step, Similar | Seed):
                unknown += [t for t in step.titles if engine.catalog.names.link(t) is None]
            prompt += [
                AIMessage(action.model_dump_json()),
                HumanMessage(_seen(engine, after, step)),
            ]
            # A step that failed or found nothing can be tried again another way.
            if len(after.rows) and not isinstance(step, LookUp):
                bus, ranked = after, isinstance(step, Rank)
        if not ranked and len(bus.rows) < len(engine.catalog.offered):
            # What it found counts, also where it forgot to rank.
            bus, ranked = run_step(engine, bus, Rank(k=items)), True
        shown = cards(engine, bus, len(bus.rows)) if ranked else []
        return {"reply": reply, "items": shown, "unknown": unknown, "usage": dict(usage)}

    return baseline_graph("react", answer)


def _seen(engine: Engine, bus: Bus, step: Step) -> str:
    if bus.error:
        return f"Error: {bus.error} Try another way."
    if isinstance(step, LookUp):
        return f"Result: {json.dumps((bus.facts or [])[:3], ensure_ascii=False)[:400]}"
    if isinstance(step, Rank):
        return f"Result: {'; '.join(r['title'][:60] for r in engine.catalog.fetch(bus.rows[:5]))}"
    if not len(bus.rows):
        return "Result: none, so undone. Try another way."
    return f"Result: {len(bus.rows)} candidates"
