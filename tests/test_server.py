import json
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest
from rechain.app.server.guard import Access
from rechain.errors import InputError
from rechain.evals.load import measure_load
from rechain.recommenders import build_catalog
from samples import films
from scripted import ScriptedModel, ids
from serving import served

DRAMA, CHEAP = 'want genres = "Drama"', "want price < 9"
OWNER = {"Authorization": "Bearer owner-secret"}
POSTGRES = os.environ.get("RECHAIN_TEST_POSTGRES")


@pytest.fixture(params=["sqlite", "postgres"])
def state(request, tmp_path):
    if request.param == "postgres" and not POSTGRES:
        pytest.skip("RECHAIN_TEST_POSTGRES names no database")
    return POSTGRES if request.param == "postgres" else tmp_path / "threads.sqlite"


def planning(*forms):
    return ScriptedModel(script={"planner": list(forms)})


def start(client, **options):
    return f"/threads/{client.post('/threads', **options).json()['id']}"


def say(client, thread, text, **options):
    return client.post(f"{thread}/messages", json={"text": text}, **options)


def events(response):
    blocks = (block.split("\n") for block in response.text.strip().split("\n\n"))
    return [(name.removeprefix("event: "), json.loads(data[6:])) for name, data in blocks]


class Held(ScriptedModel):
    """Its first call waits to be let go."""

    entered: object = None
    go: object = None

    def _call(self, *arguments, **options):
        if not self.entered.is_set():
            self.entered.set()
            assert self.go.wait(30)
        return super()._call(*arguments, **options)


def holding(*forms):
    return Held(script={"planner": list(forms)}, entered=threading.Event(), go=threading.Event())


def test_a_thread_is_answered_read_after_a_restart_and_deleted(film_folder, state):
    with served(film_folder, planning(DRAMA), state) as client:
        assert client.get("/health").json() == {"status": "ok"}
        assert "/threads/{id}/messages" in client.get("/openapi.json").json()["paths"]
        thread, other = start(client), start(client)
        first = say(client, thread, "a drama").json()
    with served(film_folder, planning(CHEAP), state) as client:
        second = say(client, thread, "under 9").json()
        assert second["conditions"] == ["Drama", "price < 9"]
        assert client.get(thread).json()["turns"] == [first, second]
        assert client.get(other).json()["turns"] == []
        assert client.delete(thread).status_code == 204
        gone = client.get(thread), client.delete(thread), say(client, thread, "hi")
        assert [response.status_code for response in gone] == [404] * 3


def test_items_are_streamed_before_the_reply(film_folder):
    with served(film_folder, planning(DRAMA)) as client:
        sent = events(
            say(client, start(client), "a drama", headers={"Accept": "text/event-stream"})
        )
    (first, items), *pieces, (last, turn) = sent
    assert (first, items["items"], last) == ("items", turn["items"], "turn")
    assert "".join(piece["text"] for _, piece in pieces) == turn["reply"]


def test_a_button_calls_no_llm(film_folder):
    model = planning()
    with served(film_folder, model) as client:
        path = f"{start(client)}/messages"
        starter = client.get("/catalog").json()["starters"][0]
        turn = client.post(path, json=starter).json()
        assert turn["conditions"] == [starter["text"]]
        assert (
            client.post(path, json={"request": {"drop": [starter["text"]]}}).json()["conditions"]
            == []
        )
    assert not model.calls


@pytest.mark.parametrize("failure", [[400] * 2, [401], [429] * 3, [500] * 6, [""] * 2])
def test_a_failed_turn_never_was(film_folder, server, failure, caplog, tmp_path):
    with served(film_folder, None, tmp_path / "state") as client:
        thread = start(client)
        for number, (text, plan) in enumerate([("under 9", CHEAP), ("others", "more")]):
            server.answers = list(failure)
            failed = say(client, thread, "a drama")
            assert failed.status_code == 502 and "LLM" in failed.json()["error"]
            assert not server.answers and len(client.get(thread).json()["turns"]) == number
            server.answers = [plan, "Try [1]."]
            assert say(client, thread, text).json()["conditions"] == ["price < 9"]
            assert '"a drama"' not in json.dumps(server.requests[-2]).replace("\\n", '"')
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("state*") if path.is_file())
    assert b"very-secret" not in stored + (caplog.text + failed.text).encode()


def test_a_slow_llm_times_out_and_a_shopper_is_not_told_where_it_is(
    film_folder, server, monkeypatch
):
    monkeypatch.setenv("RECHAIN_TIMEOUT", "0.05")
    server.answers = [lambda: time.sleep(0.3)] * 3
    with served(film_folder, None, origins=("https://shop.example",)) as client:
        failed = say(client, start(client), "a drama")
    assert (failed.status_code, len(server.requests)) == (502, 3) and "127.0" not in failed.text


def test_two_messages_at_once_take_turns_also_on_two_servers(film_folder, state):
    model = holding(DRAMA)
    with (
        served(film_folder, model, state) as one,
        served(film_folder, planning(CHEAP), state) as two,
        ThreadPoolExecutor() as pool,
    ):
        thread = start(one)
        pool.submit(say, one, thread, "a drama")
        assert model.entered.wait(30)
        second = pool.submit(say, two, thread, "under 9")
        time.sleep(0.3)
        model.go.set()
        assert second.result().json()["conditions"] == ["Drama", "price < 9"]


def test_a_retry_with_its_key_is_not_a_second_turn(film_folder):
    with served(film_folder, planning(DRAMA, CHEAP)) as client:
        thread, texts = start(client), ["a drama", "under 9", "a drama"]
        turns = [say(client, thread, own, headers={"Idempotency-Key": own}).json() for own in texts]
        assert turns[0] == turns[2] and turns[:2] == client.get(thread).json()["turns"]


def test_limits_are_answered_at_once(film_folder):
    model = holding(DRAMA)
    with served(film_folder, model, most_turns=1) as client, ThreadPoolExecutor() as pool:
        thread, other = start(client), start(client)
        waiting = pool.submit(say, client, thread, "a drama")
        assert model.entered.wait(30)
        refused = [
            say(client, other, "hello"),
            say(client, other, "x" * 2001),
            say(client, other, "x" * 40_000),
            client.post(f"{other}/messages", content=iter([b"x" * 20_000] * 2)),
            say(client, other, "  "),
            client.post(f"{other}/messages", json={"request": {"sql": "SELECT title FROM items"}}),
        ]
        model.go.set()
        assert [own.status_code for own in refused] == [429, 413, 413, 413, 422, 422]
        assert all(own.json()["error"] for own in refused) and waiting.result().status_code == 200


def test_foreign_hosts_and_origins_are_refused(film_folder):
    shop = "https://shop.example"
    with served(film_folder, planning(), hosts=("chat.example",), origins=(shop,)) as client:

        def status(**headers):
            return client.post("/threads", headers=headers).status_code

        foreign = ["other.example", "localhost.other.example", "10.0.0.1"]
        assert {status(host=host) for host in foreign} == {403}
        assert {
            status(origin=origin) for origin in ("null", f"{shop}.other", "http://localhost:1")
        } == {403}
        assert (
            status(host="chat.example", origin="https://chat.example") == status(origin=shop) == 200
        )
        asking = {"Origin": shop, "Access-Control-Request-Method": "POST"}
        assert (
            client.options("/threads", headers=asking).headers["access-control-allow-origin"]
            == shop
        )


def test_beyond_loopback_it_needs_a_token(rechain, film_folder):
    status, _, error = rechain("serve", "--catalog", film_folder, "--host", "0.0.0.0")
    assert status == 2 and "RECHAIN_TOKEN" in error
    with pytest.raises(InputError, match="no origin"):
        Access(origins=("*",))
    # The settings say that it is public. The test's socket is on loopback all the same.
    with served(film_folder, planning(), bind="0.0.0.0", token="owner-secret") as client:
        assert client.post("/threads").status_code == 401
        assert client.get(start(client, headers=OWNER)).status_code == 200
    for guests, status in ((False, 401), (True, 200)):
        proxied = {"hosts": ("chat.example",), "token": "owner-secret", "guests": guests}
        with served(film_folder, planning(), **proxied) as client:
            assert client.post("/threads").status_code == status


def test_starting_over_keeps_the_fixed_condition_and_leaves_nothing_behind(film_folder, tmp_path):
    with served(
        film_folder, planning(DRAMA, "show"), tmp_path / "s", token="owner-secret"
    ) as client:
        assert client.post("/threads", json={"where": ""}, headers=OWNER).status_code == 422
        old = start(client, json={"where": "price < 9"}, headers=OWNER)
        say(client, old, "a drama, my little secret")
        new = f"/threads/{client.post(f'{old}/restart').json()['id']}"
        assert client.get(old).json()["turns"] == []
        left = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
        assert b"little secret" not in b"".join(left)
        turn = say(client, new, "anything").json()
        assert not turn["conditions"] and all(item["price"] < 9 for item in turn["items"])
        client.delete(new)
        assert not any((tmp_path / "s-locks").iterdir())


def test_a_thread_starts_with_searches_that_its_fixed_condition_leaves(film_folder):
    with served(film_folder, planning(), token="owner-secret") as client:
        first = client.get("/catalog").json()["starters"][0]
        assert first in client.get(start(client)).json()["starters"]
        where = {"where": f"NOT '{first['text']}' IN genres"}
        starters = client.get(start(client, json=where, headers=OWNER)).json()["starters"]
        assert starters and first not in starters
        assert client.post("/threads", json={"where": "age < 9"}, headers=OWNER).status_code == 400


def test_a_thread_is_read_though_a_rebuild_took_its_conditions_column(tmp_path):
    folder, state = tmp_path / "films", tmp_path / "threads.sqlite"
    build_catalog(films(), out=folder)
    with served(folder, planning(DRAMA), state, token="owner-secret") as client:
        thread = start(client, json={"where": "price < 9"}, headers=OWNER)
        turn = say(client, thread, "a drama").json()
    build_catalog(films().drop(columns="price"), out=folder)
    with served(folder, planning(), state) as client:
        assert client.get(thread).json()["turns"] == [turn]


def test_a_lost_lock_overwrites_no_answered_turn(film_folder, state, monkeypatch):
    model = holding(DRAMA, CHEAP)
    with served(film_folder, model, state) as client, ThreadPoolExecutor() as pool:
        monkeypatch.setattr("rechain.app.locks.Locks.held", lambda *_: nullcontext())
        thread = start(client)
        slow = pool.submit(say, client, thread, "under 9")
        assert model.entered.wait(30)
        quick = say(client, thread, "a drama").json()
        model.go.set()
        assert slow.result().status_code == 429
        assert client.get(thread).json()["turns"] == [quick]


def test_a_clock_that_is_behind_loses_no_turn(film_folder, monkeypatch):
    with served(film_folder, planning(DRAMA, CHEAP, "chat")) as client:
        thread, now = start(client), time.time_ns
        say(client, thread, "a drama")
        monkeypatch.setattr(time, "time_ns", lambda: now() - 60 * 10**9)
        monkeypatch.setattr("langgraph.checkpoint.base.id._last_v6_timestamp", None)
        say(client, thread, "under 9")
        assert say(client, thread, "hi").json()["conditions"] == ["Drama", "price < 9"]


def test_what_cannot_be_stored_or_run_is_refused_first(film_folder):
    wrong = {
        "label": "x",
        "lasting": True,
        "any_of": [{"column": "price", "op": "<", "value": "a"}],
    }
    bodies = [
        {"text": "hi \ud83d"},
        {"text": "a\0"},
        {"request": {"intent": "chat", "conditions": [wrong]}},
    ]
    with served(film_folder, planning()) as client:
        path, kind = f"{start(client)}/messages", {"Content-Type": "application/json"}
        sent = [client.post(path, content=json.dumps(body), headers=kind) for body in bodies]
    assert [response.status_code for response in sent] == [422, 422, 400]


@pytest.mark.parametrize("token", ["", "owner-secret"])
def test_only_the_owner_names_a_user(film_folder, token):
    with served(film_folder, planning(), token=token) as client:
        for headers in ({}, {"Authorization": "Bearer"}, {"Authorization": "Bearer wrong"}):
            assert client.post("/threads", json={"user": "ana"}, headers=headers).status_code == 401
        given = {"text": "hi", "user": "ana"}
        assert client.post(f"{start(client)}/messages", json=given).status_code == 422


def test_a_users_threads_share_a_profile_until_it_is_erased(rechain, film_folder, state):
    model = planning('never genres = "Horror"', "show", "show")
    with served(film_folder, model, state, token="owner-secret") as client:
        user = f"ana-{time.time_ns()}@shop.example"
        first, second = (
            start(client, json={"user": user, "where": "price < 9"}, headers=OWNER) for _ in "ab"
        )
        say(client, first, "never horror")
        turn = say(client, second, "anything").json()
        assert turn["conditions"] == ["not Horror"] and all(i["price"] < 9 for i in turn["items"])
        assert say(client, start(client), "anything").json()["conditions"] == []
        rechain("profile", "--catalog", film_folder, "--user", user, "--erase", "--state", state)
        assert client.get(first).status_code == client.get(second).status_code == 404


def test_a_thread_survives_a_rebuilt_catalog(tmp_path):
    build_catalog(films(), out=tmp_path / "c")
    with served(tmp_path / "c", planning(DRAMA)) as client:
        thread = start(client)
        shown = ids(say(client, thread, "a drama").json())
    build_catalog(films().query(f"filmId != '{shown[0]}'")[::-1], out=tmp_path / "c")
    with served(tmp_path / "c", planning("ask #2", "more")) as client:
        assert ids(say(client, thread, "the second?").json()) == [shown[1]]
        assert not set(ids(say(client, thread, "others").json())) & set(shown)


def test_a_wrong_database_url_does_not_show_its_password(rechain, film_folder):
    url = "postgresql://ana:very-secret@[127.0.0.1/shop"
    status, _, error = rechain("profile", "--catalog", film_folder, "--user", "a", "--state", url)
    assert status == 2 and "PostgreSQL" in error and "very-secret" not in error


@pytest.mark.skipif(not POSTGRES, reason="RECHAIN_TEST_POSTGRES names no database")
def test_no_answered_turn_is_lost_when_one_of_two_processes_is_killed(film_folder):
    found = measure_load(film_folder, 6, 4, state=POSTGRES, processes=2, llm_seconds=0.1)
    assert (found["turns"], found["errors"], found["crossed"], found["lost"]) == (24, 0, 0, 0)
    assert found["retries"] > 0


def test_a_yes_or_no_column_gives_a_starter_that_runs(build, tmp_path):
    build("id,title,parking\n" + "".join(f"{n},Inn {n},{['yes', 'no'][n > 2]}\n" for n in range(9)))
    with served(tmp_path / "built", planning()) as client:
        (starter,) = client.get("/catalog").json()["starters"]
        thread = client.post("/threads", json={}).json()["id"]
        turn = client.post(f"/threads/{thread}/messages", json=starter).json()
    assert [item["parking"] for item in turn["items"]] == [True] * 3
