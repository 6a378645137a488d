"""What differs between the providers that LangChain has a package for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from langchain_core.language_models import BaseChatModel

RETRIES = 2


def _usual(seconds: float) -> dict[str, Any]:
    return {"timeout": seconds, "max_retries": RETRIES}


@dataclass(frozen=True)
class Provider:
    name: str = "The LLM server"
    prefix: str = ""
    """As in --model PREFIX:NAME."""
    model_class: str = ""
    key: str = "its key"
    address: str = "its address"
    options: Callable[[float], dict[str, Any]] = _usual
    """For a timeout in seconds."""
    retries_itself: bool = True
    finish: Callable[[Any], None] = lambda _: None
    """Does to a new model what no option can."""


OPENAI = Provider("OpenAI", "openai", "ChatOpenAI", "OPENAI_API_KEY", "OPENAI_BASE_URL")
OLLAMA = Provider(
    "Ollama",
    "ollama",
    "ChatOllama",
    address="OLLAMA_HOST",
    options=lambda seconds: {"client_kwargs": {"timeout": seconds}},
    retries_itself=False,
)
AZURE = Provider(
    "Azure OpenAI",
    "azure_openai",
    "AzureChatOpenAI",
    "AZURE_OPENAI_API_KEY",
    "AZURE_OPENAI_ENDPOINT",
)
PROVIDERS = (
    OPENAI,
    AZURE,
    OLLAMA,
    Provider("Anthropic", "anthropic", "ChatAnthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
    Provider(
        "Gemini",
        "google_genai",
        "ChatGoogleGenerativeAI",
        "GOOGLE_API_KEY",
        "GOOGLE_GEMINI_BASE_URL",
        # It counts the first try too.
        lambda seconds: {"timeout": seconds, "max_retries": RETRIES + 1},
    ),
    Provider(
        "OpenRouter",
        "openrouter",
        "ChatOpenRouter",
        "OPENROUTER_API_KEY",
        "OPENROUTER_API_BASE",
        # Its timeout is in milliseconds, and its own retries go on for minutes.
        lambda seconds: {"timeout": round(1000 * seconds), "max_retries": 0},
        retries_itself=False,
        finish=lambda model: setattr(model.client.sdk_configuration, "retry_config", None),
    ),
)
OTHER = Provider()


def provider_named(prefix: str) -> Provider:
    return next((own for own in PROVIDERS if own.prefix == prefix), OTHER)


def provider_of(model: BaseChatModel) -> Provider:
    # By name, since most of these packages are not installed.
    classes = {own.__name__ for own in type(model).__mro__}
    return next((own for own in PROVIDERS if own.model_class in classes), OTHER)


def own_server(model: Any) -> str:
    """The host of an OpenAI-compatible server other than OpenAI's, however it was set."""
    address = urlsplit(str(model.root_client.base_url)) if provider_of(model) is OPENAI else None
    host = address.netloc.rpartition("@")[2] if address else ""
    return "" if host == "api.openai.com" else host
