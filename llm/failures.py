"""Says why a call failed, in the terms of the provider that was called."""

import os
import re

from langchain_core.language_models import BaseChatModel

from ..errors import DeclinedError, ModelError
from .providers import own_server, provider_of

_FILTERED = re.compile(r"(?i)content.?(filter|policy|management)|invalid_prompt|moderation")


def _causes(error: BaseException | None) -> list[BaseException]:
    return [error, *_causes(error.__cause__)] if error else []


def status_of(error: Exception) -> int | None:
    codes = (getattr(own, name, None) for own in _causes(error) for name in ("status_code", "code"))
    return next((code for code in codes if isinstance(code, int) and code >= 400), None)


def _is_a(error: Exception, kind: str) -> bool:
    """Each provider's package has errors of its own, which share only their names' words."""
    return any(kind in cls.__name__ for own in _causes(error) for cls in type(own).__mro__)


def is_passing(error: Exception) -> bool:
    """Whether another try may well succeed."""
    status = status_of(error) or 0
    return status == 429 or status >= 500 or _is_a(error, "Timeout") or _is_a(error, "Connect")


def ran_out_of_tokens(error: Exception) -> bool:
    return _is_a(error, "LengthFinishReason")


def declined() -> DeclinedError:
    return DeclinedError("The LLM, or its provider's content filter, declined this message.")


def explained(error: Exception, model: BaseChatModel) -> ModelError:
    provider, status, host = provider_of(model), status_of(error), own_server(model)
    server = f"The LLM server at {host}" if host else provider.name
    detail = " ".join(str(error).split())
    if _is_a(error, "Refusal") or _is_a(error, "ContentFilter") or _FILTERED.search(detail):
        return declined()
    # Gemini answers a wrong key with a 400.
    if status in (401, 403) or "API_KEY_INVALID" in detail:
        return ModelError(
            f"{server} refused the key ({status}). Set the right one in {provider.key}."
        )
    if status == 404:
        return ModelError(
            f"{server} has no such model or path (404). Check --model and {provider.address}."
        )
    if status == 429:
        return ModelError(f"{server} is over its rate limit or quota (429). Try again later.")
    if _is_a(error, "Timeout"):
        return ModelError(f"{server} did not answer in time. Try again, or use a faster model.")
    if _is_a(error, "Connect"):
        return ModelError(f"{server} cannot be reached. Start it, or correct {provider.address}.")
    for name, secret in os.environ.items():
        if name.endswith("_API_KEY") and len(secret) >= 8:
            detail = detail.replace(secret, "[key]")
    cause = detail[:200] or type(error).__name__
    return ModelError(f"{server} failed: {cause}. Check the model and its log, and try again.")
