import io
import os
import sys

os.environ["LANGGRAPH_STRICT_MSGPACK"] = "true"
os.environ["LANGSMITH_TRACING"] = "false"
for name in (
    "RECHAIN_MODEL",
    "RECHAIN_CATALOG",
    "OPENAI_BASE_URL",
    "OPENAI_API_KEY",
    "RECHAIN_TIMEOUT",
):
    os.environ.pop(name, None)

import pytest  # noqa: E402
from rechain.app.cli import main  # noqa: E402
from rechain.evals.held_out import HeldOut  # noqa: E402
from rechain.recommenders import Engine, build_catalog  # noqa: E402
from samples import SHOPIFY, example_shop, film_events, films  # noqa: E402
from scripted import MockServer, Shopper  # noqa: E402


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("RECHAIN_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="session")
def film_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("films")
    build_catalog(films(), film_events(), out=folder, noun="film")
    return folder


@pytest.fixture(scope="session")
def engine(film_folder):
    return Engine.open(film_folder)


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    (folder / "export.csv").write_text(SHOPIFY, encoding="utf-8")
    build_catalog(
        folder / "export.csv", out=folder / "built", url_template="https://x.example/{id}"
    )
    return Engine.open(folder / "built")


@pytest.fixture(scope="session")
def northfell(tmp_path_factory):
    return example_shop(tmp_path_factory.mktemp("northfell"))


@pytest.fixture
def shopper(engine):
    return Shopper(engine)


@pytest.fixture
def server(monkeypatch):
    with MockServer() as mock:
        monkeypatch.setenv("RECHAIN_MODEL", "openai:mock")
        monkeypatch.setenv("OPENAI_BASE_URL", mock.url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret-key")
        yield mock


@pytest.fixture
def build(tmp_path):
    """Builds a catalog from text or bytes saved under a name, and opens it."""

    def built(content, name="items.csv", events=None, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        if isinstance(events, str):
            (tmp_path / "events.csv").write_text(events, encoding="utf-8")
            events = tmp_path / "events.csv"
        build_catalog(path, events, out=tmp_path / "built", **options)
        return Engine.open(tmp_path / "built").catalog

    return built


@pytest.fixture
def rechain(monkeypatch, capsys):
    def run(*arguments, lines=()):
        monkeypatch.setattr(sys, "argv", ["rechain", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\n".join(lines).encode())))
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def evaluation_home(tmp_path_factory):
    return tmp_path_factory.mktemp("evaluations")


@pytest.fixture
def held_out(film_folder, evaluation_home, own_home, monkeypatch):
    """Trained once, since every test that asks for it shares a home."""
    monkeypatch.setenv("RECHAIN_HOME", str(evaluation_home))
    return HeldOut.of(film_folder)
