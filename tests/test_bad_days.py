"""The server under hostile requests, a hung LLM, a lost database and long threads."""

import random
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pandas as pd
import pytest
from langgraph.store.sqlite import SqliteStore
from rechain.errors import CatalogError
from rechain.recommenders import Engine, build_catalog, refresh_catalog
from samples import film_events, films
from serving import served
from test_server import DRAMA, OWNER, holding, planning, say, start
from test_server import state as state


def ask(client, thread, **request):
    return client.post(f"{thread}/messages", json={"request": request})


def eventually(test):
    end = time.monotonic() + 30
    while not test():
        assert time.monotonic() < end
        time.sleep(0.05)


def unmatched(numbers):
    clauses = ({"column": "genres", "op": "is", "value": f"g{number}"} for number in numbers)
    return [{"label": own["value"], "any_of": [own]} for own in clauses]


@pytest.mark.parametrize("seed", range(4))
def test_any_table_that_builds_can_be_served_searched_and_asked_about(tmp_path, seed):
    draw = random.Random(seed)
    cells = {
        "wifi": ["yes", "no", None],
        "price": ["$5", "$7.50", "free", None],
        "opened": ["2020-01-31", "1999-12-24", None],
        "select": ["it's", 'a "b"', "{x}", "[1]", "百"],
        "tags": ["a|b", "b|c", None],
        "description": ["Warm. Light.", "<li>Size: 3</li>", None],
        "weight": ["1 kg", "2.5 kg", None],
    }
    names = draw.sample(list(cells), draw.randint(3, len(cells)))
    rows = [
        {"id": n, "title": f"Inn {n % 9}"} | {k: draw.choice(cells[k]) for k in names}
        for n in range(12)
    ]
    build_catalog(pd.DataFrame(rows), out=tmp_path / "built")
    with served(tmp_path / "built", "none") as client:
        about, thread = client.get("/catalog").json(), start(client)
        requests = [
            {},
            *(own["request"] for own in about["starters"]),
            {"intent": "why", "items": ["0"]},
        ]
        for topic in [[], ["warmth"], *([own["name"]] for own in about["columns"])]:
            requests += [{"intent": "facts", "items": ["0"], "about": topic}]
            requests += [
                {"intent": "compare", "items": ["0", "1", "9"][: 2 + seed % 2], "about": topic}
            ]
        requests += [{"intent": "values", "about": [own["name"]]} for own in about["columns"]]
        for request in requests:
            answer = ask(client, thread, **request)
            assert answer.status_code == 200 and answer.json()["reply"], (request, answer.text)


def test_an_unpublished_item_is_unknown_on_every_path(shop):
    conversion = {"label": "x", "any_of": [{"column": "title", "op": "=", "value": 5}]}
    with served(shop.catalog.data.parent, planning('ask "Secret Hat"')) as client:
        thread = start(client)
        for name in ("items", "liked", "similar", "goes_with", "seen", "disliked"):
            known, unknown = (ask(client, thread, **{name: [item]}) for item in ("draft", "dreft"))
            assert known.status_code == 400 and known.text == unknown.text.replace("dreft", "draft")
        assert say(client, thread, "the Secret Hat").json()["unknown"] == ["Secret Hat"]
        failed = ask(client, thread, conditions=[conversion])
        assert (
            failed.status_code == 400 and "Error:" not in failed.text and "Tee" not in failed.text
        )


def test_conditions_are_limited_in_a_request_and_over_turns(film_folder, monkeypatch):
    with served(film_folder, planning()) as client:
        thread = start(client)
        sent = [
            ask(client, thread, conditions=unmatched(own))
            for own in (range(80), range(20), range(20, 40))
        ]
        assert [own.status_code for own in sent] == [400, 200, 400] and "at most 30" in sent[2].text
        monkeypatch.setattr("rechain.graphs.agent.QUERY_SECONDS", 1e-6)
        assert "too long" in ask(client, thread).text


def test_a_hung_llm_ends_at_the_deadline_and_blocks_no_button(film_folder):
    model = holding(DRAMA)
    with (
        served(film_folder, model, most_turns=1, seconds=3) as client,
        ThreadPoolExecutor() as pool,
    ):
        thread = start(client)
        waiting = pool.submit(say, client, thread, "a drama")
        eventually(lambda: client.get("/health").status_code == 503)
        assert ask(client, start(client)).json()["items"]
        assert waiting.result().status_code == 504 and not client.get(thread).json()["turns"]
        assert client.get("/health").json() == {"status": "degraded"}
        model.go.set()


@pytest.mark.parametrize("query", ["", "?stream=true"])
def test_a_client_that_leaves_frees_its_place_and_its_turn_never_was(film_folder, query):
    model = holding(DRAMA)
    with served(film_folder, model, most_turns=1) as client:
        thread, body = start(client), '{"text": "a drama"}'
        head = f"POST {thread}/messages{query} HTTP/1.1\r\nHost: localhost\r\n"
        head += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        with socket.create_connection(("127.0.0.1", client.base_url.port)) as leaving:
            leaving.sendall((head + body).encode())
            assert model.entered.wait(30)
        eventually(lambda: client.get("/health").status_code == 200)
        model.go.set()
        assert client.get(thread).json()["turns"] == []


def test_a_lost_database_is_reported_and_keeps_no_like_of_an_unanswered_turn(
    film_folder, monkeypatch
):
    batch = SqliteStore.batch

    def failing(refused):
        def run(store, operations):
            if any(map(refused, operations := list(operations))):
                raise sqlite3.OperationalError("disk I/O error")
            return batch(store, operations)

        monkeypatch.setattr(SqliteStore, "batch", run)

    with served(film_folder, planning(), token="owner-secret") as client:
        first, second = (start(client, json={"user": "ana"}, headers=OWNER) for _ in "ab")
        failing(lambda _: True)
        assert client.get("/health").status_code == ask(client, first).status_code == 503
        failing(lambda operation: "turns" in operation.namespace)
        assert ask(client, first, liked=["002"]).status_code == 503
        failing(lambda _: False)
        assert client.get("/health").status_code == 200
        assert not any(item["because"] for item in ask(client, second).json()["items"])


def test_a_thread_keeps_one_checkpoint(film_folder, state):
    with served(film_folder, planning(), state) as client:
        thread = start(client)
        shown = [ask(client, thread, intent="more").json()["items"][0]["id"] for _ in range(6)]
        saved = list(client.storage.saver.list({"configurable": {"thread_id": thread[9:]}}))
        assert len(set(shown)) == 6 == len(saved[0].checkpoint["channel_values"]["messages"])
        assert len(saved) == 1


def test_sigterm_ends_the_server_though_a_turn_hangs(film_folder):
    with closing(socket.create_server(("127.0.0.1", 0))) as silent, ThreadPoolExecutor() as pool:
        program = (
            "import os; from rechain.app import cli; from rechain.app.server import running; "
            f"os.environ['OPENAI_BASE_URL'] = 'http://127.0.0.1:{silent.getsockname()[1]}'; "
            "running.STOP_SECONDS = 0.2; cli.main()"
        )
        options = [
            "--catalog",
            film_folder,
            "--port",
            "0",
            "--model",
            "openai:x",
            "--turn-seconds",
            "600",
        ]
        command = [sys.executable, "-c", program, "serve", *options]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                url = next(line.split()[2] for line in server.stderr if "Chat at" in line)
                with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                    pool.submit(say, client, start(client), "a drama")
                    with silent.accept()[0]:
                        server.send_signal(signal.SIGTERM)
                        assert server.wait(40) in (0, -signal.SIGTERM)
            finally:
                server.kill()


def test_a_refresh_does_not_undo_a_build_that_overtook_it(tmp_path):
    build_catalog(films(), out=tmp_path)

    def overtake(step):
        if step == "Reading the items":
            build_catalog(films(), film_events(users=6), out=tmp_path, hide=["studio"])

    with pytest.raises(CatalogError, match="built again"):
        refresh_catalog(films(), catalog=tmp_path, progress=overtake)
    catalog = Engine.open(tmp_path).catalog
    assert "studio" not in catalog.schema.by_name and len(catalog.events)
