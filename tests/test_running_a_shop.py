"""What an owner sets, refreshes, limits and reads while the server runs."""

import json
import sqlite3
import threading
import time
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pandas as pd
import pytest
from rechain.app.state import THREADS
from rechain.catalog import Settings
from rechain.errors import InputError
from rechain.recommenders import Engine, build_catalog, refresh_catalog
from rechain.tools import Query, recommend
from samples import EXAMPLE_SHOP, example_shop
from scripted import ScriptedModel, Shopper, ids
from serving import served
from test_server import OWNER, planning, say, start, state  # noqa: F401

JACKETS, FEATURED = 'want type = "Jackets"', "ridgeway-rain-jacket"


def edit(path, old, new):
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


def test_a_boost_leads_but_breaks_no_condition_and_no_order(northfell):
    shopper = Shopper(Engine.open(northfell))
    first, *others = shopper.says("jackets", JACKETS)["items"]
    assert first["id"] == FEATURED and first["is_boosted"] and "Featured" in first["reason"]
    assert not any("is_boosted" in item for item in others)
    assert "Your tone is: warm and brief." in shopper.model.prompts("responder")[0]
    assert ids(shopper.says("cheapest first", "sort price asc"))[0] == "gale-windbreaker"
    # Its small size is sold out.
    turn = shopper.says("in s, under 200", 'want size = "S"\nwant price < 200')
    assert FEATURED not in ids(turn) and turn["chips"] == ["Jackets", "size S", "under £200"]


def test_a_synonym_links_what_the_catalog_calls_otherwise(northfell):
    turn = Shopper(Engine.open(northfell)).says("mittens", 'want type = "mittens"')
    assert set(ids(turn)) == {"frost-mitts", "liner-gloves"} and not turn["relaxed"]


def test_this_means_the_item_being_viewed_until_another_is_asked_about(northfell):
    ask = "ask it about price"
    with served(northfell, planning(ask, JACKETS, "ask #2", ask, ask, JACKETS)) as client:
        thread = start(client)

        def about(text, viewing):
            given = {"text": text, "viewing": viewing}
            return ids(client.post(f"{thread}/messages", json=given).json())

        assert about("how much is this", "bothy-2-tent") == ["bothy-2-tent"]
        second = about("jackets", "bothy-2-tent")[1]
        about("tell me about the second", "bothy-2-tent")
        assert about("how much is it", "bothy-2-tent") == [second]
        assert about("how much is this", "scree-boot") == ["scree-boot"]
        assert len(about("jackets", "not in the catalog yet")) == 5


def test_details_give_variants_in_stock_within_the_fixed_condition(tmp_path):
    folder = example_shop(tmp_path / "c")
    edit(folder / "settings.toml", 'cart_url = ""', 'cart_url = "https://x.example/{sku}?s={size}"')
    refresh_catalog(catalog=folder)
    with served(folder, planning(), token="owner-secret") as client:
        thread = start(client, json={"where": "type = 'Jackets'"}, headers=OWNER)
        variants = client.get(f"{thread}/item", params={"item": FEATURED}).json()["variants"]
        assert [own["options"]["size"] for own in variants] == ["M", "L"]
        assert variants[0]["cart_url"] == "https://x.example/RIDGEWAY-M?s=M"
        assert (variants[0]["price"], variants[0]["regular_price"]) == (129, 169)
        assert client.get(f"{thread}/item", params={"item": "scree-boot"}).status_code == 404


def test_a_running_server_takes_up_a_refresh_and_fails_no_turn(tmp_path):
    folder, export = example_shop(tmp_path / "c"), tmp_path / "new.csv"
    export.write_text((EXAMPLE_SHOP / "products.csv").read_text().replace(",279,", ",249,"))
    edit(folder / "settings.toml", "Ask Northfell", "Fell Guide")
    asked = {"request": {"intent": "facts", "items": ["bothy-2-tent"], "about": ["price"]}}
    with served(folder, planning()) as client:
        thread, prices = start(client), []
        refreshing = threading.Thread(target=lambda: refresh_catalog(export, catalog=folder))
        refreshing.start()
        while 249 not in prices:
            prices.append(client.post(f"{thread}/messages", json=asked).json()["items"][0]["price"])
            time.sleep(0.2)
        refreshing.join()
        assert prices[0] == 279
        assert client.get("/catalog").json()["assistant"]["name"] == "Fell Guide"


def test_new_orders_are_added_once_and_join_by_sku(tmp_path):
    folder = example_shop(tmp_path / "c")
    orders = pd.DataFrame({"Email": ["a", "a", "b", "b"], "SKU": ["BOTHY2", "LINERGLO-M"] * 2})
    assert refresh_catalog(catalog=folder, events=orders[:2]).report.events == 2
    assert refresh_catalog(catalog=folder, events=orders).report.events == 4
    engine = Engine.open(folder)
    assert engine.catalog.history("b")[0] == ["bothy-2-tent", "liner-gloves"]
    assert "liner-gloves" in [
        i["id"] for i in recommend(engine, Query(goes_with=["bothy-2-tent"], k=2))
    ]


def test_new_ratings_replace_old_ones_and_a_click_does_not_outweigh_votes(tmp_path):
    books = pd.DataFrame({"id": list("abc"), "title": ["Oak", "Elm", "Ash"], "votes": [5, 900, 40]})
    rated = pd.DataFrame({"user": ["u", "u"], "item": ["a", "c"], "rating": [1, 5]})
    build_catalog(books, rated, out=tmp_path)
    verdicts = pd.DataFrame({"customer": ["u", "v", "v"], "product": ["a"] * 3, "rating": "like"})
    assert refresh_catalog(catalog=tmp_path, events=verdicts).report.events == 3
    engine = Engine.open(tmp_path)
    assert engine.catalog.history("u") == (["a", "c"], [])
    assert [item["id"] for item in recommend(engine, Query())] == ["b", "c", "a"]


def test_a_hidden_sku_is_not_given(tmp_path):
    hidden = Settings.model_validate({"columns": {"Variant SKU": {"hidden": True}}})
    build_catalog(EXAMPLE_SHOP / "products.csv", out=tmp_path, settings=hidden)
    variants = Engine.open(tmp_path).catalog.variants(0, with_sku=True)
    assert variants and "RIDGEWAY" not in str(variants)


def test_hiding_a_column_needs_the_export_and_a_rebuild_keeps_the_look(tmp_path):
    folder = example_shop(tmp_path / "c")
    rebuilt = build_catalog(EXAMPLE_SHOP / "products.csv", out=folder)
    assert rebuilt.settings.assistant.name == "Ask Northfell"
    edit(folder / "settings.toml", "[columns.vendor]", "[columns.vendor]\nhidden = true")
    with pytest.raises(InputError, match="needs the export"):
        refresh_catalog(catalog=folder)


def test_a_public_server_limits_each_client_but_not_the_owner(northfell):
    with served(
        northfell, planning(), token="owner-secret", origins=("https://s.example",)
    ) as client:
        statuses = [client.get("/catalog").status_code for _ in range(121)]
        assert statuses == [200] * 120 + [429]
        assert int(client.post("/threads").headers["retry-after"]) > 0
        assert client.get("/catalog", headers={"X-Forwarded-For": "203.0.113.9"}).status_code == 200
        assert client.post("/threads", headers=OWNER).status_code == 200
        assert client.get("/health").status_code == 200


def test_metrics_are_for_the_owner(northfell):
    with served(northfell, planning(JACKETS), token="owner-secret") as client:
        act = say(client, start(client), "jackets").json()["act"]
        assert client.get("/metrics").status_code == 401
        figures = client.get("/metrics", headers=OWNER).text
    assert f'rechain_turns_total{{act="{act}",kind="message"}} 1.0' in figures
    assert "rechain_catalog_items 15.0" in figures


def test_only_guests_threads_expire_and_earlier_ones_only_on_request(northfell, state):  # noqa: F811
    with served(northfell, planning(JACKETS), state, token="owner-secret") as client:
        guest, own = start(client), start(client, json={"user": "ana"}, headers=OWNER)
        say(client, guest, "jackets")
        record = {"user": None, "where": None, "turns": 0, "head": None, "keys": {}}
        client.storage.store.put(THREADS, "earlier", record)

        def left(days, earlier_too):
            client.conversations.expire(timedelta(days), earlier_too, threading.Event())
            return [client.get(path).is_success for path in (guest, own, "/threads/earlier")]

        assert left(0.01, True) == [True, True, True]
        assert left(-1, False) == [False, True, True]
        assert left(-1, True) == [False, True, False]


def test_a_server_expires_threads_by_default(northfell, tmp_path):
    with served(northfell, planning(), tmp_path / "t.sqlite") as client:
        thread = start(client)
    with closing(sqlite3.connect(tmp_path / "t.sqlite")) as database, database:
        database.execute("UPDATE store SET updated_at = datetime('now', '-31 days')")
    with served(northfell, planning(), tmp_path / "t.sqlite") as client:
        assert any(client.get(thread).status_code == 404 or time.sleep(0.1) for _ in range(100))


def test_chat_takes_the_owners_tool(rechain, northfell, server, monkeypatch):
    monkeypatch.chdir(Path(__file__).parent.parent / "examples")
    server.answers += ['call check_stock "scree boot" town = "leeds"', '{"right":true}']
    options = ("chat", "--catalog", northfell, "--json", "--responder-model", "none", "--tool")
    _, out, _ = rechain(*options, "stock_check:check_stock", lines=["is the scree boot in leeds"])
    assert "3 left in Leeds" in json.loads(out)["reply"]
    code, _, err = rechain(*options, "stock_check:STORES")
    assert code == 2 and "is no LangChain tool" in err


def test_insights_report_teach_and_forget(rechain, northfell, tmp_path):
    kept, markup = tmp_path / "t.sqlite", "<script>alert(1)</script>"
    forms = [JACKETS, 'ask #1 about "warranty"', "unclear", *['want type = "kayaks"'] * 2, JACKETS]
    model = ScriptedModel(script={"planner": forms, "answerer": ["none"]})
    with served(northfell, model, kept, token="owner-secret") as client:
        ana, guest = start(client, json={"user": "ana"}, headers=OWNER), start(client)
        screen = ids(say(client, ana, "Jackets").json())
        for text in ("warranty on the first?", markup, "kayaks"):
            say(client, ana, text)
        say(client, guest, "jackets")
        for thread, action in ((ana, "click"), (ana, "click"), (ana, "cart"), (guest, "click")):
            client.post(f"{thread}/actions", json={"action": action, "item": FEATURED})
    where = ("--catalog", northfell, "--state", kept)
    html, events, examples = (tmp_path / name for name in ("r.html", "e.csv", "x.jsonl"))
    files = ("--html", html, "--events", events, "--examples", examples)
    summary = json.loads(rechain("insights", *where, *files, "--json")[1])
    assert (summary["asked"][0]["message"].lower(), summary["asked"][0]["count"]) == ("jackets", 2)
    assert summary["found_nothing"] == [{"message": "kayaks", "count": 1, "about": ["kayaks"]}]
    assert summary["unanswered"][0]["about"] == ["Ridgeway Rain Jacket"]
    assert [own["message"] for own in summary["not_understood"]] == [markup]
    assert [summary["items"][0][name] for name in ("shown", "clicked", "carted")] == [2, 2, 1]
    assert "kayaks" in html.read_text() and markup not in html.read_text()
    assert guest.rpartition("/")[2] not in events.read_text()
    assert refresh_catalog(catalog=example_shop(tmp_path / "c"), events=events).report.users == 2
    doubtful = {"message": markup, "commands": ["unclear"], "after": [JACKETS], "screen": screen}
    assert doubtful in map(json.loads, examples.read_text().splitlines())
    edit(examples, '["unclear"]', '["chat"]')
    assert (
        "kayaks" in rechain("insights", *where, *files)[1] and "unclear" not in examples.read_text()
    )

    rechain("profile", *where, "--user", "ana", "--erase")
    totals = json.loads(rechain("insights", *where, "--json")[1])["totals"]
    assert (totals["messages"], totals["clicked"], totals["carted"]) == (1, 1, 0)
    assert b"kayaks" not in kept.read_bytes()


def test_no_question_is_about_codes_or_a_column_that_the_owner_marks(tmp_path):
    venues = pd.DataFrame({"id": range(120), "title": [f"Inn {n}" for n in range(120)]})
    venues["postcode"] = [f"XY{n % 4} 1AB" for n in range(120)]
    venues["cuisine"] = ["Thai", "Greek", "Polish"] * 40

    def asked(**columns):
        build_catalog(venues, out=tmp_path, settings=Settings.model_validate({"columns": columns}))
        shopper = Shopper(Engine.open(tmp_path), policy="rule")
        questions = (shopper.says("anything", "show")["question"] for _ in range(3))
        return {own["about"] for own in questions if own} & {"postcode", "cuisine"}

    assert asked() == {"cuisine"}
    assert asked(postcode={"ask": True}, cuisine={"ask": False}) == {"postcode"}
