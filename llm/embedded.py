"""A LangChain chat model that runs in this process through transformers."""

import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from langchain_core.callbacks import CallbackManagerForLLMRun
from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.chat_models import generate_from_stream
from langchain_core.messages import AIMessageChunk, BaseMessage, convert_to_openai_messages
from langchain_core.messages.ai import UsageMetadata
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from pydantic import PrivateAttr

from .hub import check_attends, model_folder

if TYPE_CHECKING:
    from .decoding import Decoder


class EmbeddedChatModel(BaseChatModel):
    """Decodes greedily.

    A call takes `json_schema` or a GBNF `grammar`, `max_tokens` and `top_logprobs`.
    With `top_logprobs` it gives the first token alone, as an OpenAI server would.
    """

    model_name: str
    max_tokens: int = 256

    _decoder: "Decoder | None" = PrivateAttr(default=None)
    _lock: Any = PrivateAttr(default_factory=threading.Lock)

    @property
    def _llm_type(self) -> str:
        return "rechain-embedded"

    def load(self) -> "Decoder":
        """Download and load the weights now, and not at the first call."""
        with self._lock:
            if self._decoder is None:
                folder = model_folder(self.model_name, check=check_attends)
                check_attends(folder / "config.json")
                from .decoding import Decoder

                self._decoder = Decoder(folder)
            return self._decoder

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        return generate_from_stream(self._stream(messages, stop, run_manager, **kwargs))

    def _stream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> Iterator[ChatGenerationChunk]:
        if stop:
            raise ValueError("The embedded model takes no stop sequences.")
        decoder = self.load()
        with self._lock:
            prompt = decoder.prompt(list(convert_to_openai_messages(messages)))
            reused = decoder.reusable(prompt)
            yield _chunk("", len(prompt), 0, reused)
            if count := kwargs.get("top_logprobs"):
                yield _first_token(decoder.likeliest(prompt, count))
                return
            written: list[int] = []
            most = kwargs.get("max_tokens", self.max_tokens)
            sent = 0
            rules = kwargs.get("json_schema") or kwargs.get("grammar")
            for tokens in decoder.generate(prompt, most, rules):
                written += [token.id for token in tokens]
                # A character can be split between two tokens.
                text = decoder.text(written).rstrip("\ufffd")
                yield _chunk(text[sent:], 0, len(tokens), 0)
                sent = len(text)
            if len(written) >= most:
                cut_off = _chunk("", 0, 0, 0)
                cut_off.message.response_metadata["finish_reason"] = "length"
                yield cut_off


def _first_token(likeliest: list[tuple[str, float]]) -> ChatGenerationChunk:
    chunk = _chunk(likeliest[0][0], 0, 1, 0)
    listed = [{"token": token, "logprob": logprob} for token, logprob in likeliest]
    chunk.message.response_metadata["logprobs"] = {"content": [{"top_logprobs": listed}]}
    return chunk


def _chunk(text: str, read: int, written: int, reused: int) -> ChatGenerationChunk:
    usage = UsageMetadata(
        input_tokens=read,
        output_tokens=written,
        total_tokens=read + written,
        input_token_details={"cache_read": reused},
    )
    return ChatGenerationChunk(message=AIMessageChunk(content=text, usage_metadata=usage))
