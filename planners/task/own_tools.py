"""An owner's LangChain tools, such as a stock check, as commands."""

import asyncio
import json
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph.constants import TAG_NOSTREAM
from langgraph.errors import GraphBubbleUp

from ...catalog import Record
from ...catalog.words import spans_of, stems_of
from ...errors import InputError
from ...tools import Tracked
from .request import Call
from .syntax import RefusedError

# Code fills these in, so a reader never makes up an item.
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

    @cached_property
    def _schemas(self) -> dict[str, Record]:
        return {n: convert_to_openai_function(t)["parameters"] for n, t in self.by_name.items()}

    @cached_property
    def signatures(self) -> list[str]:
        """Each as a reader sees it, with the first paragraph of its description."""
        lines = []
        for name, tool in self.by_name.items():
            fields = self._schemas[name]["properties"].items()
            shown = ("item" if n in ITEM_ARGUMENTS else n + _choices(own) for n, own in fields)
            purpose = " ".join(tool.description.split("\n\n")[0].split())
            lines.append(f"{name}({', '.join(dict.fromkeys(shown))}): {purpose}")
        return lines

    def calls(
        self,
        name: str,
        items: list[str],
        given: Sequence[tuple[str, str]],
        said: str,
        last: Call | None,
    ) -> list[Call]:
        """One for each item meant. The call before it fills a required argument that is left."""
        if name not in self.by_name:
            raise RefusedError("no such tool", f"The shop has no {name}. Write `beyond`.")
        schema, arguments, unsaid = self._schemas[name], {}, []
        for argument, text in given:
            if argument not in schema["properties"].keys() - ITEM_ARGUMENTS.keys():
                raise RefusedError("no such tool", f"{name} takes no {argument}.")
            if _was_given(text, field := schema["properties"][argument], said):
                is_list = any(kind.get("type") == "array" for kind in _kinds(field))
                arguments[argument] = [*arguments.get(argument, []), text] if is_list else text
            else:
                unsaid.append(argument)
        earlier = last.arguments if last and last.tool == name else {}
        earlier = {argument: own for argument, own in earlier.items() if argument not in unsaid}
        arguments = {
            n: v for n, v in earlier.items() if n in schema.get("required", ())
        } | arguments
        meant = items if ITEM_ARGUMENTS.keys() & schema["properties"].keys() else []
        return [
            Call(tool=name, item=item, arguments=arguments, unsaid=unsaid)
            for item in meant or [None]
        ]

    def run(self, call: Call, item: Record | None) -> tuple[str | None, Tracked]:
        """The result, and the tracker's record. A failure's cause goes to the log alone."""
        tool, started, text, failed = self.by_name[call.tool], time.perf_counter(), None, False
        own = {n: item[key] for n, key in ITEM_ARGUMENTS.items() if item and n in tool.args}
        lacking = set(self._schemas[call.tool].get("required", ())) - {*own, *call.arguments}
        missing = sorted(
            {"item" if name in ITEM_ARGUMENTS else name for name in {*lacking, *call.unsaid}}
        )
        try:
            if not missing:
                result = _invoke(tool, call.arguments | own)
                text = result if isinstance(result, str) else json.dumps(result, default=str)
        except GraphBubbleUp:  # The tool asks for confirmation with `interrupt()`.
            raise
        except Exception:  # The owner's code can raise anything.
            _LOG.exception("The tool %s failed.", call.tool)
            failed = True
        return text and " ".join(text.split())[:LONGEST_RESULT], {
            "tool": call.tool,
            "input": call.arguments,
            "before": int(bool(item)),
            "after": int(bool(item)),
            "error": None,
            "missing": missing,
            "failed": failed,
            "seconds": round(time.perf_counter() - started, 5),
        }


def _kinds(field: Record) -> list[Record]:
    kinds = [field, *field.get("anyOf", [])]
    return [*kinds, *(kind["items"] for kind in kinds if "items" in kind)]


def _choices(field: Record) -> str:
    choices = [str(choice) for kind in _kinds(field) for choice in kind.get("enum", ())]
    choices += ["YYYY-MM-DD" for kind in _kinds(field) if kind.get("format") == "date"]
    return f": {'|'.join(choices)}" if choices else ""


def _was_given(text: str, field: Record, said: str) -> bool:
    """Small models make up an order's number. A choice, a date or a small count can be reworded."""
    types = {kind.get("type") for kind in _kinds(field)}
    if _choices(field) or "boolean" in types:
        return True
    if types & {"integer", "number"} and text.isdecimal() and int(text) <= 20:
        return True
    words = stems_of(text)
    known = {*stems_of(said), *("".join(span.words) for span in spans_of(said, 4))}
    return bool(words) and (set(words) <= known or "".join(words) in known)


def _invoke(tool: BaseTool, arguments: dict[str, Any]) -> Any:
    config: Any = {"tags": [TAG_NOSTREAM]}
    if getattr(tool, "func", True) is None:
        return asyncio.run(tool.ainvoke(arguments, config))
    return tool.invoke(arguments, config)
