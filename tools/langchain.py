"""The seven tools as LangChain tools."""

import json
from typing import Annotated, Any

from langchain_core.tools import BaseTool, InjectedToolArg, StructuredTool
from pydantic import ConfigDict, SkipValidation, create_model

from ..recommenders import Engine
from .bus import Bus
from .steps import Filter, GoesWith, LookUp, Rank, Search, Seed, Similar, Step, run_step

_SHOWN = 10


def catalog_tools(engine: Engine) -> dict[str, BaseTool]:
    """Tools by name. Each takes the `bus` of the call before it, or starts from every item.

    Called with a tool call, a tool gives a message with its result, and the new bus as the
    artifact. The `bus` argument is hidden from models.
    """
    kinds = (Seed, LookUp, Filter, Similar, GoesWith, Search, Rank)
    tools = (_tool(engine, kind) for kind in kinds)
    return {tool.name: tool for tool in tools}


def call_tools(tools: dict[str, BaseTool], bus: Bus, steps: list[Step]) -> Bus:
    """Pass the bus from tool to tool, which a `ToolNode` cannot do. A failed step stops it."""
    for number, step in enumerate(steps):
        arguments = step.model_dump(exclude={"tool"}, exclude_defaults=True) | {"bus": bus}
        call = {"type": "tool_call", "id": str(number), "name": step.tool, "args": arguments}
        bus = tools[step.tool].invoke(call).artifact
        if bus.error:
            break
    return bus


def _tool(engine: Engine, kind: type[Step]) -> BaseTool:
    fields: dict[str, Any] = {
        name: (field.annotation, field)
        for name, field in kind.model_fields.items()
        if name != "tool"
    }
    fields["bus"] = (Annotated[Any, SkipValidation, InjectedToolArg], None)

    def run(bus: Bus | None = None, **arguments: Any) -> tuple[str, Bus]:
        step = kind(**arguments)
        after = run_step(engine, bus or Bus.full(engine.catalog), step)
        return json.dumps(_result(engine, step, after), ensure_ascii=False), after

    name = kind.model_fields["tool"].default
    return StructuredTool.from_function(
        run,
        name=name,
        description=kind.__doc__,
        args_schema=create_model(name, __config__=ConfigDict(extra="forbid"), **fields),
        response_format="content_and_artifact",
    )


def _result(engine: Engine, step: Step, bus: Bus) -> dict[str, Any]:
    if bus.error:
        return {"error": bus.error}
    if isinstance(step, LookUp):
        return {"rows": bus.facts}
    return {
        "candidates": len(bus.rows),
        "items": engine.catalog.fetch(bus.rows[:_SHOWN], bus.where),
    }
