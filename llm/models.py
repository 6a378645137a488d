"""Turns a model's name into a LangChain chat model."""

import os
from functools import cache
from typing import Any

from langchain_core.language_models import BaseChatModel

from ..errors import ModelError

EMBEDDED_MODEL = "HuggingFaceTB/SmolLM3-3B"
TIMEOUT_SECONDS = 180
RETRIES = 2
LONGEST_ANSWER = 1024


def chat_model(model: BaseChatModel | str | None = None) -> BaseChatModel:
    """The given model, else the one that RECHAIN_MODEL names, else the embedded one."""
    if model is not None and not isinstance(model, str):
        return model
    name = model or os.environ.get("RECHAIN_MODEL") or "embedded"
    provider, _, rest = name.partition(":")
    if provider == "embedded":
        return _embedded(rest or EMBEDDED_MODEL)
    from langchain.chat_models import init_chat_model

    options: dict[str, Any] = {"temperature": 0, "timeout": _timeout(), "max_retries": RETRIES}
    if provider == "openai":
        options["stream_usage"] = True
        if os.environ.get("OPENAI_BASE_URL"):
            # Local servers often need no key, and small models can run on for ever.
            options["api_key"] = os.environ.get("OPENAI_API_KEY") or "none"
            options["max_tokens"] = LONGEST_ANSWER
        elif not os.environ.get("OPENAI_API_KEY"):
            raise ModelError(
                f"{name} needs a key. Set OPENAI_API_KEY, or OPENAI_BASE_URL for your own server."
            )
    try:
        return init_chat_model(name, **options)
    except Exception as error:  # Each provider's package has errors of its own.
        raise ModelError(
            f"Cannot set up the model {name!r}: {str(error).splitlines()[0].rstrip('.')}. Name it "
            "as provider:model, such as openai:gpt-4.1-mini, or leave it out for the embedded."
        ) from error


def own_server(model: BaseChatModel) -> str:
    """The address of an OpenAI-compatible server other than OpenAI's, however it was set."""
    address = str(getattr(getattr(model, "root_client", None), "base_url", ""))
    return "" if address.startswith("https://api.openai.com/") else address


def _timeout() -> float:
    given = os.environ.get("RECHAIN_TIMEOUT") or str(TIMEOUT_SECONDS)
    if not given.replace(".", "", 1).isdecimal() or not float(given):
        raise ModelError(f"RECHAIN_TIMEOUT must be a number of seconds, not {given!r}.")
    return float(given)


@cache
def _embedded(name: str) -> BaseChatModel:
    from .embedded import EmbeddedChatModel

    return EmbeddedChatModel(model_name=name)
