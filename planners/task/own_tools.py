"""An owner's LangChain tools, such as a stock check, as calls that a plan can make."""

import asyncio
import json
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph.constants import TAG_NOSTREAM
from pydantic import RootModel

from ... import prompts
from ...catalog import Record, Schema
from ...catalog.words import spans_of, stems_of
from ...errors import InputError
from ...llm.calls import Speaker, Usage
from .request import Call
from .vocabulary import NUMBER_WORDS

# Code fills these in, so an LLM never makes up an item.
ITEM_ARGUMENTS = {"item_id": "id", "item_title": "title"}
LONGEST_RESULT = 300
_BUILT_IN = ("catalog.search", "catalog.details", "small.talk")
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

    def choose(
        self,
        message: str,
        last: tuple[str, str] | None,
        schema: Schema,
        speaker: Speaker,
        usage: Usage,
    ) -> str:
        """A call of its own, since a small model overlooks a tool that is offered in the form.

        `last` is the message before and its tool, if it had one, for an "and in York?" to follow.
        """
        purposes = {name: self.purpose(name) for name in self.by_name}
        rules, *examples, asked = prompts.with_examples(
            "own-tools",
            message,
            noun=schema.noun,
            columns=", ".join(schema.by_name),
            tools="\n".join(f"{name}: {purpose}" for name, purpose in purposes.items()),
        )
        # It also picks only what an example has picked, so each description serves as one.
        for name, purpose in purposes.items():
            examples[-2:-2] = _picked(purpose, name)
        examples += _picked(*last) if last else []
        shape = _object({"source": {"enum": [*_BUILT_IN, *purposes]}}) | {"required": ["source"]}
        found = speaker.structured([rules, *examples, asked], _Arguments, usage, shape)
        return name if (name := str(found and found.root.get("source"))) in self.by_name else ""

    def purpose(self, name: str) -> str:
        return " ".join(self.by_name[name].description.split("\n\n")[0].split())

    def takes_items(self, name: str) -> bool:
        return bool(ITEM_ARGUMENTS.keys() & self.by_name[name].args.keys())

    def call_for(
        self, name: str, latest: str, earlier: Sequence[str], speaker: Speaker, usage: Usage
    ) -> Call:
        """An LLM takes the tool's other arguments from the shopper's words.

        Shown two towns, a small model takes the first, so earlier messages only fill gaps.
        """
        call = Call(tool=name, arguments=self._arguments(name, latest, speaker, usage))
        if earlier and self._missing(call):
            older = self._arguments(name, "\n".join(reversed(earlier)), speaker, usage)
            call.arguments = older | call.arguments
        return call

    def _arguments(self, name: str, said: str, speaker: Speaker, usage: Usage) -> dict[str, Any]:
        schema = convert_to_openai_function(self.by_name[name])["parameters"]
        fields = {n: own for n, own in schema["properties"].items() if n not in ITEM_ARGUMENTS}
        if not fields:
            return {}
        rules = prompts.render("arguments", purpose=self.purpose(name), schema=json.dumps(fields))
        prompt = [SystemMessage(rules), HumanMessage(said)]
        # None is required, so that a value that was not given need not be invented.
        found = speaker.structured(prompt, _Arguments, usage, _object(fields))
        given = found.root.items() if found else ()
        return {n: v for n, v in given if n in fields and _was_given(v, fields[n], said)}

    def _missing(self, call: Call) -> list[str]:
        schema = convert_to_openai_function(self.by_name[call.tool])["parameters"]
        return [n for n in schema.get("required", []) if n not in ITEM_ARGUMENTS | call.arguments]

    def run(self, call: Call, items: list[Record]) -> tuple[list[Record], Record]:
        """Each result, and the tracker's record. A failure's cause goes to the log alone."""
        tool, started, results, failed = self.by_name[call.tool], time.perf_counter(), [], False
        missing = self._missing(call)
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


def _was_given(value: Any, field: dict[str, Any], said: str) -> bool:
    """Small models make up an order's number. Only a choice or a date may be in other words."""
    kinds = [field, *field.get("anyOf", [])]
    if isinstance(value, list):
        item = next((own["items"] for own in kinds if "items" in own), {})
        return bool(value) and all(_was_given(own, item, said) for own in value)
    if type(value) not in (str, int, float) or any(
        own.keys() & {"enum", "format"} for own in kinds
    ):
        return value is not None
    typed, words = stems_of(said), stems_of(str(value).removesuffix(".0"))
    known = {*typed, *(str(NUMBER_WORDS[word]) for word in typed if word in NUMBER_WORDS)}
    known |= {"".join(span.words) for span in spans_of(said, 4)}
    return bool(words) and (set(words) <= known or "".join(words) in known)


def _picked(message: str, name: str) -> list[BaseMessage]:
    return [HumanMessage(message), AIMessage(json.dumps({"source": name}))]


def _object(fields: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "additionalProperties": False}


def _invoke(tool: BaseTool, arguments: dict[str, Any]) -> Any:
    config: Any = {"tags": [TAG_NOSTREAM]}
    if getattr(tool, "func", True) is None:
        return asyncio.run(tool.ainvoke(arguments, config))
    return tool.invoke(arguments, config)
