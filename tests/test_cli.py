import json
import subprocess
import sys

import pytest
from scripted import MockServer

DRAMA = ['want genres = "Drama"', "<think>hm</think>Try [1]. Or [2]."]


def test_help_loads_nothing_heavy():
    script = (
        "import sys, rechain.app.cli; print({'numpy', 'pydantic', 'langgraph'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_build_then_info(rechain, tmp_path):
    (tmp_path / "lamps.csv").write_text("1;[red]Lamp (1999);3,50;x\n2;Desk (2001);4;y\n")
    flags = ["--header", "SKU,Name,Price,bin", "--hide", "bin", "--out", tmp_path / "c"]
    code, out, err = rechain("build", tmp_path / "lamps.csv", *flags)
    assert code == 0 and "2 lamps" in out and "Reading the items" in err
    info = json.loads(rechain("info", "--catalog", tmp_path / "c", "--json")[1])
    assert (info["items"], info["events"], info["id"], info["title"]) == (2, 0, "SKU", "Name")
    assert info["columns"] == {"price": "number", "year": "number"} and info["hidden"] == ["bin"]
    assert "[red]Lamp" in rechain("recommend", "--catalog", tmp_path / "c", lines=["{}"])[1]


def test_recommend_answers_each_line(rechain, film_folder):
    lines = [
        '{"liked": [100, "106"], "where": "price < 9", "k": 3}',
        "{oops",
        '{"where": "x"}',
        "{}",
    ]
    code, out, _ = rechain("recommend", "--catalog", film_folder, "--json", lines=lines)
    answers = [json.loads(line) for line in out.splitlines()]
    assert code == 1 and ["error" in answer for answer in answers] == [False, True, True, False]
    assert [item["price"] < 9 for item in answers[0]["items"]] == [True] * 3


def test_a_thread_and_a_profile_survive_a_restart(rechain, film_folder, server):
    chat = ["chat", "--catalog", film_folder, "--json", "--thread", "t", "--user", "a.b"]
    server.answers = [
        'want genres = "Drama"; never genres = "Horror"',
        DRAMA[1],
        "more",
        "Try [1].",
    ]
    first = json.loads(rechain(*chat, lines=["a drama, never horror"])[1])
    assert first["usage"] == {
        "llm_calls": 2,
        "prompt_tokens": 200,
        "cached_tokens": 120,
        "completion_tokens": 20,
    }
    assert first["reply"].startswith("Try ") and "hm" not in first["reply"].split()
    assert '"studio" " = "' in server.requests[0]["grammar"]
    assert json.loads(rechain(*chat, lines=["others"])[1])["conditions"] == ["Drama", "not Horror"]
    profile = ["profile", "--catalog", film_folder, "--user", "a.b"]
    assert "not Horror" in rechain(*profile)[1]
    assert "threads: 1" in rechain(*profile, "--erase")[1]
    server.answers = ["more", "Try [1]."]
    assert json.loads(rechain(*chat, lines=["others"])[1])["conditions"] == []


def test_the_terminal_shows_cards_then_the_reply_then_the_trace(rechain, film_folder, server):
    server.answers = list(DRAMA)
    code, out, _ = rechain("chat", "--catalog", film_folder, "--trace", lines=["a drama"])
    assert code == 0 and out.index(" 5. ") < out.index("Try ") < out.index("filter   107 ->")


def test_a_server_without_grammars_is_asked_without_one(rechain, film_folder, server):
    server.answers = [400, *DRAMA, *DRAMA]
    code, _, _ = rechain("chat", "--catalog", film_folder, "--json", lines=["a drama", "a drama"])
    assert code == 0
    assert ["grammar" in request for request in server.requests] == [True] + [False] * 4


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ([401], "refused the key"),
        ([404], "no such model"),
        ([429] * 3, "rate limit"),
        ([400] * 2, "failed"),
    ],
)
def test_a_server_error_is_one_line_without_the_key(rechain, film_folder, server, answers, cause):
    server.answers = list(answers)
    code, _, err = rechain("chat", "--catalog", film_folder, "--json", lines=["a drama"])
    assert code == 1 and cause in err and "secret" not in err and len(err.splitlines()) == 1


def test_a_dead_server_is_named(rechain, film_folder, server, monkeypatch):
    with MockServer() as stopped:
        monkeypatch.setenv("OPENAI_BASE_URL", stopped.url)
    code, _, err = rechain("chat", "--catalog", film_folder, lines=["a drama"])
    assert code == 1 and f"127.0.0.1:{stopped.server_port} cannot be reached" in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("build {tmp}/no.csv --out {tmp}/c", "no items file"),
        ("chat --catalog {tmp}", "rechain build"),
        ("chat --catalog {films} --model openai:x", "OPENAI_API_KEY"),
        ("chat --catalog {films} --model nonsense", "provider:model"),
    ],
)
def test_a_mistake_names_its_cause_and_fix(rechain, film_folder, tmp_path, arguments, cause):
    code, _, err = rechain(*arguments.format(tmp=tmp_path, films=film_folder).split())
    assert code != 0 and cause in err


def test_the_request_suite_tells_right_from_wrong(rechain, film_folder, server, tmp_path):
    case = {"catalog": film_folder.name, "turns": ["a drama"]}
    cases = [case | {"id": genre, "all": f"'{genre}' IN genres"} for genre in ("Drama", "Western")]
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    server.answers = DRAMA * 2
    out = rechain(
        "eval", "requests", tmp_path / "cases.jsonl", "--catalogs", film_folder.parent, "--json"
    )[1]
    assert json.loads(out)["right"] == 1 and list(json.loads(out)["wrong"]) == ["Western"]
