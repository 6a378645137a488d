"""An owner's LangChain tools, such as a stock check, as calls that a plan can make."""

import asyncio
import json
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph.constants import TAG_NOSTREAM
from pydantic import RootModel

from ... import prompts
from ...catalog import Record, Schema
from ...errors import InputError
from ...llm.calls import Speaker, Usage
from .request import Call

# Code fills these in, so an LLM never makes up an item.
ITEM_ARGUMENTS = {"item_id": "id", "item_title": "title"}
LONGEST_RESULT = 300
_LOG = logging.getLogger("rechain")


@dataclass(frozen=True)
class OwnTools:
    by_name: dict[str, BaseTool]

    @classmethod
    def of(cls, tools: Sequence[BaseTool]) -> "OwnTools":
        if not all(isinstance(tool, BaseTool) for tool in tools):
            raise InputError("Each of `tools` must be a LangChain tool, as @tool makes one.")
        if len(by_name := {tool.name: tool for tool in tools}) < len(tools):
            raise InputError("Two of `tools` have the same name.")
        return cls(by_name)

    def choose(self, question: str, schema: Schema, speaker: Speaker, usage: Usage) -> str:
        """The tool for a question, if any. A small model overlooks a tool offered in the form."""
        listed = "\n".join(f"{name}: {_purpose(tool)}" for name, tool in self.by_name.items())
        rules = prompts.render("own-tools", tools=listed, columns=", ".join(schema.by_name))
        fields = {"source": {"enum": [*self.by_name, "catalog"]}}
        shape = {
            "type": "object",
            "properties": fields,
            "required": ["source"],
            "additionalProperties": False,
        }
        found = speaker.structured(
            [SystemMessage(rules), HumanMessage(question)], _Arguments, usage, shape
        )
        return name if (name := str(found and found.root.get("source"))) in self.by_name else ""

    def takes_items(self, name: str) -> bool:
        return bool(ITEM_ARGUMENTS.keys() & self.by_name[name].args.keys())

    def call_for(self, name: str, said: str, speaker: Speaker, usage: Usage) -> Call:
        """One more LLM call takes the tool's other arguments from the shopper's words."""
        schema = convert_to_openai_function(self.by_name[name])["parameters"]
        fields = {n: own for n, own in schema["properties"].items() if n not in ITEM_ARGUMENTS}
        if not fields:
            return Call(tool=name)
        # None is required, so that a value that was not given need not be invented.
        schema = {"type": "object", "properties": fields, "additionalProperties": False}
        rules = prompts.render(
            "arguments", purpose=_purpose(self.by_name[name]), schema=json.dumps(fields)
        )
        prompt = [SystemMessage(rules), HumanMessage(said)]
        found = speaker.structured(prompt, _Arguments, usage, schema)
        given = found.root.items() if found else ()
        return Call(tool=name, arguments={n: v for n, v in given if n in fields and v is not None})

    def run(self, call: Call, items: list[Record]) -> tuple[list[Record], Record]:
        """Each result, and the tracker's record. A failure's cause goes to the log alone."""
        tool, started, results, failed = self.by_name[call.tool], time.perf_counter(), [], False
        required = convert_to_openai_function(tool)["parameters"].get("required", [])
        missing = [name for name in required if name not in ITEM_ARGUMENTS | call.arguments]
        for item in [] if missing else items if self.takes_items(call.tool) else [{}]:
            own = {name: item[key] for name, key in ITEM_ARGUMENTS.items() if name in tool.args}
            try:
                result = _invoke(tool, call.arguments | own)
            except Exception:  # The owner's code can raise anything.
                _LOG.exception("The tool %s failed.", call.tool)
                failed = True
                break
            text = result if isinstance(result, str) else json.dumps(result, default=str)
            results.append(
                {"id": item.get("id"), "result": " ".join(text.split())[:LONGEST_RESULT]}
            )
        return results, {
            "tool": call.tool,
            "input": call.arguments,
            "before": len(items),
            "after": len(items),
            "error": None,
            "missing": missing,
            "failed": failed,
            "seconds": round(time.perf_counter() - started, 5),
        }


class _Arguments(RootModel[dict[str, Any]]):
    pass


def _purpose(tool: BaseTool) -> str:
    return " ".join(tool.description.split("\n\n")[0].split())


def _invoke(tool: BaseTool, arguments: dict[str, Any]) -> Any:
    config: Any = {"tags": [TAG_NOSTREAM]}
    if getattr(tool, "func", True) is None:
        return asyncio.run(tool.ainvoke(arguments, config))
    return tool.invoke(arguments, config)
