"""A chat model as self-play uses it: short cached answers, and votes on a choice."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from langgraph.constants import TAG_NOSTREAM

from .answers import Usage, count_tokens, has_thought, is_cut_off, without_thinking
from .cache import CallCache
from .calls import REFUSED, Speaker
from .embedded import EmbeddedChatModel
from .failures import status_of
from .providers import AZURE, OPENAI, own_server

LIKELIEST_TOKENS = 20
LONGEST_VOTE = 12


class Voice(Speaker):
    def __init__(self, model: BaseChatModel, cache: CallCache | None = None) -> None:
        super().__init__(model)
        self._cache = cache
        self._is_embedded = isinstance(model, EmbeddedChatModel)
        self._is_openai = self._provider in (OPENAI, AZURE)
        self._gives_logprobs = self._is_embedded or self._is_openai
        # Each server refuses something: several answers at once, or a temperature above 1.
        self._samplings = [(True, 2.0)] * self._is_openai + [(False, 2.0), (False, 1.0)]
        # Once a way has worked, its failure is an outage, and must not change the reward model.
        self._proven: set[str] = set()
        self._thinks: bool | None = False if self._is_embedded else None

    def say(self, messages: Sequence[BaseMessage], usage: Usage, tokens: int) -> str:
        def ask() -> str:
            with self._explained():
                answer = self._invoke(messages, usage, **self._limit(tokens))
                answer = self._without_limit(answer, messages, usage) or answer
            text = without_thinking(answer.text)
            # Of an answer that was cut off, only its whole sentences are said.
            whole = re.match(r"(?s).*[.!?。！？](?=\s|$)", text) if is_cut_off(answer) else None
            return whole[0] if whole else text

        is_greedy = self._is_embedded or getattr(self.model, "temperature", None) == 0
        return self._remembered(tokens, messages, ask) if is_greedy else ask()

    def first_tokens(self, messages: Sequence[BaseMessage], usage: Usage) -> list[list[Any]]:
        """The likeliest starts of an answer with their log-probabilities, if the model tells."""

        def ask() -> list[list[Any]]:
            asked = {"logprobs": True, "top_logprobs": LIKELIEST_TOKENS} | self._limit(1)
            told = None
            with self._explained():
                try:
                    told = self._invoke(messages, usage, **asked).response_metadata.get("logprobs")
                except Exception as error:
                    if not self._is_refusal(error, "logprobs"):
                        raise
            first = ((told or {}).get("content") or [{}])[0].get("top_logprobs") or []
            self._proven.update(["logprobs"] if first else [])
            self._gives_logprobs = "logprobs" in self._proven
            return [[own["token"], own["logprob"]] for own in first]

        return self._remembered("logprobs", messages, ask) if self._gives_logprobs else []

    def samples(
        self, messages: Sequence[BaseMessage], usage: Usage, count: int, temperature: float
    ) -> list[str]:
        """Always `count` of them, also from a server that ignores `n`."""
        texts: list[str] = []
        with self._explained():
            while len(texts) < count:
                ways = self._samplings
                several, hottest = ways[0]
                model = self.model.model_copy(update={"temperature": min(temperature, hottest)})
                options: Any = self._limit(LONGEST_VOTE) | (
                    {"n": count - len(texts)} if several else {}
                )
                usage["llm_calls"] += 1
                try:
                    result = model.generate([list(messages)], tags=[TAG_NOSTREAM], **options)
                except Exception as error:
                    if len(ways) == 1 or not self._is_refusal(error, "samples"):
                        raise
                    self._samplings = ways[1:]
                    continue
                self._proven.add("samples")
                answers: list[Any] = result.generations[0]
                count_tokens(answers[0].message, usage)
                if self._without_limit(answers[0].message, messages, usage) and self._thinks:
                    continue
                texts += [without_thinking(answer.text) for answer in answers]
        return texts[:count]

    def _without_limit(
        self, answer: BaseMessage, messages: Sequence[BaseMessage], usage: Usage
    ) -> BaseMessage | None:
        """The first answer that is cut off is asked for again, to see whether the model thinks."""
        if self._thinks is not None or not is_cut_off(answer):
            return None
        whole = self._invoke(messages, usage)
        self._thinks = has_thought(whole) or not without_thinking(answer.text).strip()
        return whole

    def _is_refusal(self, error: Exception, way: str) -> bool:
        return way not in self._proven and status_of(error) in REFUSED

    def _limit(self, tokens: int) -> dict[str, Any]:
        """Small local models ramble. A hosted one may need its tokens to think."""
        is_local = self._is_embedded or own_server(self.model)
        return {"max_tokens": tokens} if is_local and not self._thinks else {}

    def _remembered(
        self, kind: object, messages: Sequence[BaseMessage], ask: Callable[[], Any]
    ) -> Any:
        if self._cache is None:
            return ask()
        names = (str(getattr(self.model, name, "")) for name in ("model_name", "model", "base_url"))
        model = [type(self.model).__name__, own_server(self.model), *names]
        return self._cache.answer([model, kind, [(m.type, m.text) for m in messages]], ask)
