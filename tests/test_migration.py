"""The files in stored/ were written by release 0.3.0, about the films of these tests."""

import shutil
from pathlib import Path

import pytest
from rechain.app.state import opened_state
from rechain.errors import InputError
from rechain.graphs import build_agent, read_profile
from rechain.graphs.profiles import NAMESPACE
from rechain.planners.reader import Demonstrations, read_demonstrations
from scripted import ScriptedModel, Shopper, ids

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def older(engine, film_folder, tmp_path):
    copy = shutil.copy(STORED / "conversations-0.3.0.sqlite", tmp_path)
    with opened_state(film_folder, copy) as storage:
        shopper = Shopper(engine)
        shopper.model, shopper.store = ScriptedModel(), storage.store
        shopper.agent = build_agent(
            engine, shopper.model, checkpointer=storage.saver, store=storage.store
        )
        yield shopper


def thread(name):
    return {"configurable": {"thread_id": name}}


def test_a_thread_keeps_its_search_order_list_and_reasons(older):
    why = older.says("why the second", "why #2", thread="sorted", user="ana")
    assert ids(why) == ["152"] and "Amber Letter" in why["reply"]
    turn = older.says("others", "more", thread="sorted", user="ana")
    prices = [item["price"] for item in turn["items"]]
    assert turn["conditions"] == ["not Horror", "Drama", "price < 15"] and prices == sorted(prices)
    assert prices and not {"188", "152", "170", "194", "134"} & set(ids(turn))
    assert older.agent.get_state(thread("sorted")).values["search"]["version"] == 2


def test_an_open_question_keeps_its_options(older):
    older.says("the first", "want year = 1970..1979", thread="asked")
    assert "Asked: year = 1970..1979 | year = 1980..1989" in older.model.prompts("planner")[0]


@pytest.mark.parametrize(
    ("name", "relaxed"), [("before-execute", []), ("before-respond", ["minutes < 90"])]
)
def test_a_paused_turn_goes_on(older, name, relaxed):
    turn = older.agent.invoke(None, thread(name))
    assert (turn["conditions"], turn["relaxed"]) == (["Western"], relaxed)
    assert turn["items"] and all("Western" in item["genres"] for item in turn["items"])


def test_a_profile_opens_whole_and_is_saved_with_a_version(older):
    turn = older.says("seen quiet meadow", 'seen "quiet meadow"', thread="new", user="ana")
    stored = older.store.get(NAMESPACE, "ana").value
    assert turn["conditions"] == ["not Horror"]
    assert (stored["version"], stored["liked"], stored["seen"]) == (2, ["102"], ["110"])
    older.store.put(NAMESPACE, "ana", stored | {"version": 3})
    with pytest.raises(InputError, match="Upgrade Rechain"):
        read_profile(older.store, "ana")


def test_every_demonstration_becomes_commands_that_can_be_carried_out(engine):
    path = STORED / "demonstrations-0.3.0.jsonl"
    read = read_demonstrations(path)
    assert len(read) == len(path.read_text(encoding="utf-8").splitlines())
    commands = {own.message: (own.after, own.commands) for own in read}
    assert commands["TYPE dating from before 1995"] == ([], ["want TYPE", "want YEAR < 1995"])
    assert commands["the year doesn't matter"] == (["want TYPE", "want YEAR > 2008"], ["drop YEAR"])
    assert commands["I'm torn between ITEM and ITEM2"] == ([], ['choose "ITEM" "ITEM2"'])
    shown, refused = Demonstrations(engine.catalog, read), {}
    shopper = Shopper(engine, rechains=0, reflection="never", llm_replies=False)
    for number, one in enumerate(own.filled(shown.words) for own in shown.usable):
        shopper.agent.invoke({"request": {}}, thread(str(number)))
        turn = shopper.says(one.message, "\n".join(one.commands), thread=str(number))
        refused |= {one.message: turn["trace"]["unsolved"]} if turn["trace"]["unsolved"] else {}
    assert len(shown.usable) > 140 and refused == {}
