"""One contract for every provider, through its real LangChain package and a mock of its API."""

import json
import subprocess
import sys
import time
from collections import Counter
from typing import NamedTuple

import pytest
from langchain_core.messages import HumanMessage
from provider_mocks import ProviderMock, Says
from rechain.errors import ModelError
from rechain.graphs import build_agent
from rechain.llm.models import chat_model
from rechain.llm.voices import Voice
from rechain.recommenders import Engine

DRAMA = 'want genres = "Drama"'


class Setup(NamedTuple):
    model: str
    address: str
    key: str
    schema_at: str


SETUPS = {
    "openai": Setup(
        "openai:gpt-4.1-mini",
        "OPENAI_BASE_URL",
        "OPENAI_API_KEY",
        "response_format.json_schema.schema",
    ),
    "responses": Setup(
        "openai:gpt-5-pro", "OPENAI_BASE_URL", "OPENAI_API_KEY", "text.format.schema"
    ),
    "compatible": Setup(
        "openai:local", "OPENAI_BASE_URL", "OPENAI_API_KEY", "response_format.json_schema.schema"
    ),
    "azure": Setup(
        "azure_openai:mine",
        "AZURE_OPENAI_ENDPOINT",
        "AZURE_OPENAI_API_KEY",
        "response_format.json_schema.schema",
    ),
    "anthropic": Setup(
        "anthropic:claude-opus-4-7",
        "ANTHROPIC_BASE_URL",
        "ANTHROPIC_API_KEY",
        "output_config.format.schema",
    ),
    "gemini": Setup(
        "google_genai:gemini-2.5-flash",
        "GOOGLE_GEMINI_BASE_URL",
        "GOOGLE_API_KEY",
        "generationConfig.responseJsonSchema",
    ),
    "ollama": Setup("ollama:local", "OLLAMA_HOST", "", "format"),
    "openrouter": Setup(
        "openrouter:openai/gpt-4.1-mini",
        "OPENROUTER_API_BASE",
        "OPENROUTER_API_KEY",
        "response_format.json_schema.schema",
    ),
}
one_provider = pytest.mark.parametrize("provider", ["compatible"], indirect=True)


@pytest.fixture(params=SETUPS)
def provider(request, monkeypatch):
    setup = SETUPS[request.param]
    with ProviderMock() as mock:
        settings = {setup.address: mock.url, setup.key or "NO_KEY": "sk-very-secret-key"}
        settings |= {
            "RECHAIN_MODEL": setup.model,
            "OPENAI_API_VERSION": "2025-01-01",
            "NO_PROXY": "127.0.0.1",
        }
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        mock.setup, mock.name = setup, request.param
        yield mock


def turn_of(engine, **options):
    agent = build_agent(engine, policy="recommend", **options)
    return agent.invoke({"messages": [("user", "a drama")]})


def test_a_turn_is_finished_and_the_critic_gets_its_schema(engine, provider):
    provider.answers = [DRAMA, "Try [1].", '{"right": true}']
    provider.refuses_temperature = provider.name in ("anthropic", "responses", "azure")
    turn = turn_of(engine, reflection="always")
    assert turn["conditions"] == ["Drama"] and turn["reply"].startswith("Try ")
    assert (turn["usage"]["llm_calls"], turn["usage"]["prompt_tokens"]) == (3, 21)
    schema = provider.requests[-1]
    for key in provider.setup.schema_at.split("."):
        schema = schema[key]
    assert set(schema["properties"]) == {"right", "problem"}
    assert "1024" not in json.dumps([own.get("max_completion_tokens") for own in provider.requests])


def test_what_is_cut_off_is_neither_a_plan_nor_spoken(engine, provider):
    provider.answers = [Says("want price < 1", "cut"), DRAMA, Says("Try [1]. It", "cut")]
    turn = turn_of(engine)
    assert turn["conditions"] == ["Drama"] and turn["reply"].startswith("I suggest")


def test_a_refusal_is_no_outage(engine, provider):
    if provider.name == "ollama":
        pytest.skip("Ollama has no filter")
    provider.answers = [Says("", "declined")]
    turn = turn_of(engine)
    assert "decline" in turn["reply"] and "declined" in turn["trace"]["doubts"][0]


def test_an_error_names_this_providers_own_settings(engine, provider):
    provider.answers = [401 if provider.setup.key else 404]
    with pytest.raises(ModelError, match=provider.setup.key or provider.setup.address) as raised:
        turn_of(engine)
    assert isinstance(raised.value, RuntimeError), "Studio shows only such an error's text"


def test_a_passing_failure_is_tried_again(engine, provider):
    provider.answers = [503, DRAMA]
    assert turn_of(engine, llm_replies=False)["conditions"] == ["Drama"]


def test_the_timeout_is_in_seconds(engine, provider, monkeypatch):
    monkeypatch.setenv("RECHAIN_TIMEOUT", "0.3")
    provider.answers = [lambda: time.sleep(1)] * 3
    with pytest.raises(ModelError, match="in time"):
        turn_of(engine)
    monkeypatch.setenv("RECHAIN_TIMEOUT", "20")
    assert chat_model().model_dump().get("request_timeout") in (None, 20, 20_000)


@one_provider
def test_a_refused_temperature_is_dropped_and_can_be_turned_off(engine, provider, monkeypatch):
    provider.answers, provider.refuses_temperature = [DRAMA, "Try [1].", DRAMA], True
    assert turn_of(engine)["reply"].startswith("Try ")
    monkeypatch.setenv("RECHAIN_TEMPERATURE", "none")
    turn_of(engine, llm_replies=False)
    assert ["temperature" in own for own in provider.requests] == [True, False, False, False]


@one_provider
def test_an_outage_does_not_turn_the_grammar_off(engine, provider):
    provider.answers = [500] * 3 + [DRAMA] * 2
    agent = build_agent(engine, llm_replies=False)
    for _ in range(2):
        agent.invoke({"messages": [("user", "a drama")]})
    assert ["grammar" in own for own in provider.requests[-2:]] == [False, True]


@one_provider
def test_thinking_with_only_its_closing_tag_is_dropped(engine, provider):
    thought = 'So want genres = "Horror" is wrong. [1] is a film.\n</think>\n\n'
    provider.answers = [thought + DRAMA, thought + "Try [1]."]
    turn = turn_of(engine)
    assert turn["conditions"] == ["Drama"] and turn["reply"].startswith("Try ")


@one_provider
def test_self_play_lifts_its_cap_for_a_model_that_thinks(provider):
    provider.answers = [Says("Let me see", "cut"), "Hm.</think>Hello.", "Hm.</think>Bye."]
    voice = Voice(chat_model())
    assert [voice.say([HumanMessage(own)], Counter(), 8) for own in "ab"] == ["Hello.", "Bye."]
    assert [own.get("max_completion_tokens") for own in provider.requests] == [8, None, None]


@pytest.mark.parametrize(
    "before",
    [
        "import sqlite3; sqlite3.sqlite_version_info = (3, 31, 1)",
        "import chromadb; chromadb.Client()",
    ],
)
def test_chroma_stops_no_turn(film_folder, before):
    program = f"""{before}
from langchain_core.language_models.fake_chat_models import FakeListChatModel
from rechain.graphs import build_agent
model = FakeListChatModel(responses=[{DRAMA!r}])
agent = build_agent({str(film_folder)!r}, model, llm_replies=False)
print(agent.invoke({{"messages": ["a drama"]}})["conditions"])"""
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert ran.stdout.strip() == "['Drama']", ran.stderr


def test_a_model_with_recurrent_layers_is_refused_before_it_loads(tmp_path):
    layers = {"text_config": {"layer_types": ["linear_attention", "full_attention"]}}
    (tmp_path / "config.json").write_text(json.dumps(layers))
    with pytest.raises(ModelError, match="recurrent layers"):
        chat_model(f"embedded:{tmp_path}").load()


def test_a_catalog_records_its_text_encoders_revision(film_folder):
    catalog = Engine.open(film_folder).catalog
    assert len(catalog.manifest.text_revision) == 40 == len(catalog.encoder.revision)
