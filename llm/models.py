"""Turns a model's name into a LangChain chat model."""

import os
from functools import cache
from typing import Any

from langchain_core.language_models import BaseChatModel

from ..errors import ModelError
from .providers import OLLAMA, OPENAI, own_server, provider_named, provider_of

EMBEDDED_MODEL = "HuggingFaceTB/SmolLM3-3B"
TIMEOUT_SECONDS = 180


def chat_model(model: BaseChatModel | str | None = None) -> BaseChatModel:
    """The given model, else the one that RECHAIN_MODEL names, else the embedded one."""
    if model is not None and not isinstance(model, str):
        return model
    name = model or os.environ.get("RECHAIN_MODEL") or "embedded"
    prefix, _, rest = name.partition(":")
    if prefix == "embedded":
        return _embedded(rest or EMBEDDED_MODEL)
    from langchain.chat_models import init_chat_model

    provider = provider_named(prefix)
    options = provider.options(_number("RECHAIN_TIMEOUT") or TIMEOUT_SECONDS)
    if provider is OPENAI and not os.environ.get("OPENAI_API_KEY"):
        if not os.environ.get("OPENAI_BASE_URL"):
            raise ModelError(
                f"{name} needs a key. Set OPENAI_API_KEY, or OPENAI_BASE_URL for your own server."
            )
        options["api_key"] = "none"
    try:
        made: Any = init_chat_model(name, **options)
    except Exception as error:  # Each provider's package has errors of its own.
        raise ModelError(
            f"Cannot set up the model {name!r}: {_cause(error)}. Name it as provider:model, such "
            "as openai:gpt-4.1-mini, or leave it out for the embedded."
        ) from error
    provider.finish(made)
    if "temperature" in type(made).model_fields:
        made.temperature = _temperature(made)
    return made


def _cause(error: Exception) -> str:
    """Pydantic's first line only counts the errors, and its last would repeat the key."""
    lines = str(error).strip().splitlines() or [type(error).__name__]
    line = lines[1] if "validation error" in lines[0] and len(lines) > 1 else lines[0]
    return line.partition(" [type=")[0].strip(" .")


def _temperature(model: BaseChatModel) -> float | None:
    """0 where the model is known to take it. Reasoning models refuse any."""
    if given := os.environ.get("RECHAIN_TEMPERATURE"):
        return None if given.lower() == "none" else _number("RECHAIN_TEMPERATURE", least=0)
    is_local = provider_of(model) is OLLAMA or bool(own_server(model))
    return 0 if (model.profile or {}).get("temperature", is_local) else None


def _number(name: str, least: float = 0.001) -> float | None:
    given = os.environ.get(name)
    if given and not (given.replace(".", "", 1).isdecimal() and float(given) >= least):
        unit = "number of seconds" if name == "RECHAIN_TIMEOUT" else "number, or none"
        raise ModelError(f"{name} must be a {unit}, not {given!r}.")
    return float(given) if given else None


@cache
def _embedded(name: str) -> BaseChatModel:
    from .embedded import EmbeddedChatModel

    return EmbeddedChatModel(model_name=name)
