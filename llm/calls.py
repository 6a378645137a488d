"""Calls to a chat model that count their tokens, stay out of streams, and fail in plain words."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar
from urllib.parse import urlsplit

import json_repair
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig
from langgraph.constants import TAG_NOSTREAM
from pydantic import BaseModel, ValidationError

from ..errors import ModelError, RechainError
from .embedded import EmbeddedChatModel
from .models import own_server

Usage: TypeAlias = Counter[str]
USAGE_KEYS = ("llm_calls", "prompt_tokens", "cached_tokens", "completion_tokens")
Answer = TypeVar("Answer", bound=BaseModel)

_QUIET: RunnableConfig = {"tags": [TAG_NOSTREAM]}
# How servers answer an option that they do not know.
REFUSED = (400, 422, 500, 501)
# Where and how providers say that an answer met its limit of tokens.
_ENDINGS = ("finish_reason", "stop_reason", "done_reason", "status")
_CUT_OFF = ("length", "max_tokens", "incomplete")


class Speaker:
    """One chat model in one role. Each call adds to the `usage` that it is handed."""

    def __init__(self, model: BaseChatModel) -> None:
        self.model = model
        self._takes_constraints = True

    def text(self, messages: Sequence[BaseMessage], usage: Usage) -> str:
        with self._explained():
            return without_thinking(self._invoke(messages, usage).text)

    def structured(
        self, messages: Sequence[BaseMessage], shape: type[Answer], usage: Usage
    ) -> Answer | None:
        """None if the answer is cut off or of another shape."""
        constraint = self._constraint(shape.__name__, shape.model_json_schema())
        return _parsed(without_thinking(self._constrained(messages, usage, constraint).text), shape)

    def in_grammar(
        self, messages: Sequence[BaseMessage], grammar: str, usage: Usage
    ) -> tuple[str, bool]:
        """The answer, and whether it is whole. An empty one is asked for once more.

        The embedded model and llama.cpp keep to the GBNF grammar. Others follow the examples.
        """
        constraint: dict[str, Any] = {}
        if isinstance(self.model, EmbeddedChatModel):
            constraint = {"grammar": grammar}
        elif (
            self._takes_constraints and hasattr(self.model, "extra_body") and own_server(self.model)
        ):
            constraint = self._in_body({"grammar": grammar})
        for _ in range(2):
            answer = self._constrained(messages, usage, constraint)
            if answer.text.strip():
                endings = {str(answer.response_metadata.get(key)).lower() for key in _ENDINGS}
                return without_thinking(answer.text), endings.isdisjoint(_CUT_OFF)
        raise ModelError("The LLM gave an empty answer twice. Check the model and its log.")

    def _constrained(
        self, messages: Sequence[BaseMessage], usage: Usage, constraint: dict[str, Any]
    ) -> BaseMessage:
        with self._explained():
            try:
                return self._invoke(messages, usage, **constraint)
            except Exception as error:
                if not constraint or getattr(error, "status_code", None) not in REFUSED:
                    raise
                answer = self._invoke(messages, usage)
                self._takes_constraints = False
                return answer

    def stream(self, messages: Sequence[BaseMessage], usage: Usage) -> Iterator[str]:
        usage["llm_calls"] += 1
        text, sent = "", 0
        with self._explained():
            for chunk in self.model.stream(messages, _QUIET):
                count_tokens(chunk, usage)
                text += chunk.text
                spoken = "" if "<think>".startswith(text.strip()) else without_thinking(text)
                yield spoken[sent:]
                sent = len(spoken)

    def _invoke(self, messages: Sequence[BaseMessage], usage: Usage, **options: Any) -> BaseMessage:
        usage["llm_calls"] += 1
        answer = self.model.invoke(messages, _QUIET, stream=False, **options)
        count_tokens(answer, usage)
        return answer

    def _constraint(self, name: str, schema: dict[str, Any]) -> dict[str, Any]:
        """Models that take no schema follow the examples in the prompt."""
        if isinstance(self.model, EmbeddedChatModel):
            return {"json_schema": schema}
        if not (self._takes_constraints and hasattr(self.model, "openai_api_base")):
            return {}
        # Strict mode needs every field, which would double a plan's length. Through
        # extra_body, a cut-off answer comes back as text and does not raise.
        wanted = {"name": name, "schema": schema, "strict": False}
        return self._in_body({"response_format": {"type": "json_schema", "json_schema": wanted}})

    def _in_body(self, body: dict[str, Any]) -> dict[str, Any]:
        return {"extra_body": (getattr(self.model, "extra_body", None) or {}) | body}

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except RechainError:
            raise
        except Exception as error:  # Each provider's package has errors of its own.
            raise ModelError(_explanation(error, self.model)) from error


def without_thinking(text: str) -> str:
    return re.sub(r"(?s)^\s*<think>.*?(</think>|$)", "", text).lstrip()


def _parsed(text: str, shape: type[Answer]) -> Answer | None:
    start, end = text.find("{"), text.rfind("}")
    # Closing an object that was cut off would lose its last conditions without a trace.
    if not 0 <= start < end:
        return None
    found = json_repair.loads(text[start : end + 1])
    try:
        return shape.model_validate(found[0] if isinstance(found, list) and found else found)
    except ValidationError:
        return None


def count_tokens(message: BaseMessage, usage: Usage) -> None:
    counts = getattr(message, "usage_metadata", None) or {}
    usage["prompt_tokens"] += counts.get("input_tokens", 0)
    usage["cached_tokens"] += counts.get("input_token_details", {}).get("cache_read") or 0
    usage["completion_tokens"] += counts.get("output_tokens", 0)


def _explanation(error: Exception, model: BaseChatModel) -> str:
    address = urlsplit(str(getattr(getattr(model, "root_client", None), "base_url", "")))
    server = "The LLM server" + (
        f" at {address.netloc.rpartition('@')[2]}" if address.netloc else ""
    )
    status, kind = getattr(error, "status_code", None), type(error).__name__
    if status in (401, 403):
        return f"{server} refused the key ({status}). Set the right one, as in OPENAI_API_KEY."
    if status == 404:
        return f"{server} has no such model or path (404). Check --model and OPENAI_BASE_URL."
    if status == 429:
        return f"{server} is over its rate limit or quota (429). Try again later."
    if "Timeout" in kind:
        return f"{server} did not answer in time. Try again, or use a faster model."
    if "Connect" in kind:
        return f"{server} cannot be reached. Start it, or correct OPENAI_BASE_URL."
    detail = " ".join(str(error).split())
    for name, secret in os.environ.items():
        if name.endswith("_API_KEY") and len(secret) >= 8:
            detail = detail.replace(secret, "[key]")
    return f"{server} failed: {detail[:200] or kind}. Check the model and its log, and try again."
