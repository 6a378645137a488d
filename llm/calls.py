"""Calls to a chat model that count their tokens, stay out of streams, and fail in plain words."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import RunnableConfig
from langgraph.constants import TAG_NOSTREAM

from ..errors import DeclinedError, ModelError, RechainError
from . import failures
from .answers import Answer, count_tokens, is_cut_off, is_declined, parsed, without_thinking
from .answers import Usage as Usage
from .deadline import in_time
from .embedded import EmbeddedChatModel
from .providers import OTHER, RETRIES, own_server, provider_of

USAGE_KEYS = ("llm_calls", "prompt_tokens", "cached_tokens", "completion_tokens")
# How servers answer an option that they do not know. A 500 may be an outage just as well.
UNKNOWN_OPTION = (400, 422, 501)
REFUSED = (*UNKNOWN_OPTION, 500)
FIRST_PAUSE = 0.25

_QUIET: RunnableConfig = {"tags": [TAG_NOSTREAM]}
Call = Callable[[BaseChatModel], BaseMessage]


class Speaker:
    """One chat model in one role. Each call adds to the `usage` that it is handed."""

    def __init__(self, model: BaseChatModel) -> None:
        self._provider, self._unknown_options = provider_of(model), set[str]()
        # A call that streams leaks into the graph's events. Some packages pass `stream` on.
        is_known = self._provider is not OTHER
        self.model = model.model_copy(update={"disable_streaming": True}) if is_known else model
        self._unstreamed: dict[str, Any] = {} if is_known else {"stream": False}

    def text(self, messages: Sequence[BaseMessage], usage: Usage) -> str:
        with self._explained():
            answer = self._invoke(messages, usage)
        if is_cut_off(answer):
            raise _cut_off()
        return without_thinking(answer.text)

    def stream(self, messages: Sequence[BaseMessage], usage: Usage) -> Iterator[str]:
        """Only the embedded model's words come in pieces. Another's may turn out to be thinking."""
        if not isinstance(self.model, EmbeddedChatModel):
            yield self.text(messages, usage)
            return
        usage["llm_calls"] += 1
        text, sent = "", 0
        with self._explained():
            for chunk in in_time(lambda: self.model.stream(messages, _QUIET)):
                count_tokens(chunk, usage)
                if is_cut_off(chunk):
                    raise _cut_off()
                text += chunk.text
                spoken = "" if "<think>".startswith(text.strip()) else without_thinking(text)
                yield spoken[sent:]
                sent = len(spoken)

    def odds_of_yes(self, messages: Sequence[BaseMessage], usage: Usage) -> float | None:
        """Against no, as a logarithm. None unless the model is the embedded one."""
        if not isinstance(self.model, EmbeddedChatModel):
            return None
        with self._explained():
            told = self._invoke(messages, usage, top_logprobs=20).response_metadata["logprobs"]
        tokens = reversed(told["content"][0]["top_logprobs"])
        chances = {own["token"].strip().lower(): own["logprob"] for own in tokens}
        return chances.get("yes", -20) - chances.get("no", -20)

    def structured(
        self, messages: Sequence[BaseMessage], shape: type[Answer], usage: Usage
    ) -> Answer | None:
        """None if the answer is cut off, declined or of another shape."""
        schema = shape.model_json_schema()

        def with_schema(model: BaseChatModel) -> BaseMessage:
            if isinstance(model, EmbeddedChatModel):
                return model.invoke(messages, _QUIET, json_schema=schema, stream=False)
            asking = model.with_structured_output(schema, method="json_schema", include_raw=True)
            given: Any = asking.invoke(list(messages), _QUIET)
            return given["raw"]

        # Models that take no schema follow the examples in the prompt.
        is_known = self._provider is not OTHER or isinstance(self.model, EmbeddedChatModel)
        takes_one = is_known and (self.model.profile or {}).get("structured_output", True)
        try:
            answer = self._constrained(
                "schema", with_schema if takes_one else None, messages, usage
            )
        except DeclinedError:
            return None
        return None if is_cut_off(answer) else parsed(without_thinking(answer.text), shape)

    def in_grammar(
        self, messages: Sequence[BaseMessage], grammar: str, usage: Usage
    ) -> tuple[str, bool]:
        """The answer, and whether it is whole. An empty one is asked for once more.

        The embedded model and llama.cpp keep to the GBNF grammar. Others follow the examples.
        """

        def with_grammar(model: Any) -> BaseMessage:
            if isinstance(model, EmbeddedChatModel):
                return model.invoke(messages, _QUIET, grammar=grammar, stream=False)
            body = (model.extra_body or {}) | {"grammar": grammar}
            return model.invoke(messages, _QUIET, extra_body=body)

        takes_one = isinstance(self.model, EmbeddedChatModel) or own_server(self.model)
        for _ in range(2):
            answer = self._constrained(
                "grammar", with_grammar if takes_one else None, messages, usage
            )
            if answer.text.strip() or is_cut_off(answer):
                return without_thinking(answer.text), not is_cut_off(answer)
        raise ModelError("The LLM gave an empty answer twice. Check the model and its log.")

    def _constrained(
        self, option: str, call: Call | None, messages: Sequence[BaseMessage], usage: Usage
    ) -> BaseMessage:
        with self._explained():
            if call is None or option in self._unknown_options:
                return self._invoke(messages, usage)
            try:
                return self._answer(call, usage)
            except Exception as error:
                status = failures.status_of(error)
                if status not in REFUSED or isinstance(
                    failures.explained(error, self.model), DeclinedError
                ):
                    raise
            answer = self._invoke(messages, usage)
            self._unknown_options |= {option} if status in UNKNOWN_OPTION else set()
            return answer

    def _invoke(self, messages: Sequence[BaseMessage], usage: Usage, **options: Any) -> BaseMessage:
        options |= self._unstreamed
        return self._answer(lambda model: model.invoke(messages, _QUIET, **options), usage)

    def _answer(self, call: Call, usage: Usage) -> BaseMessage:
        usage["llm_calls"] += 1
        answer = next(in_time(lambda: [self._tried(call)]))
        count_tokens(answer, usage)
        if is_declined(answer):
            raise failures.declined()
        return answer

    def _tried(self, call: Call, retries: int = 0) -> BaseMessage:
        model = self.model
        try:
            return call(model)
        except Exception as error:  # Each provider's package has errors of its own.
            if failures.ran_out_of_tokens(error):
                return AIMessage("", response_metadata={"finish_reason": "length"})
            is_refused = failures.status_of(error) in UNKNOWN_OPTION and "temperature" in str(error)
            if is_refused and getattr(model, "temperature", None) is not None:
                self.model = model.model_copy(update={"temperature": None})
                return self._tried(call, retries)
            if (
                self._provider.retries_itself
                or retries == RETRIES
                or not failures.is_passing(error)
            ):
                raise
        time.sleep(FIRST_PAUSE * 2**retries)
        return self._tried(call, retries + 1)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except RechainError:
            raise
        except Exception as error:
            raise failures.explained(error, self.model) from error


def _cut_off() -> ModelError:
    return ModelError("The LLM's answer was cut off. Raise its limit of tokens, or its context.")
