import json

import numpy as np
import pytest
from rechain.errors import InputError
from rechain.recommenders import Engine
from rechain.tools import Filter, Query, Rank, Search, Seed, Similar, recommend, run_steps
from rechain.tools.langchain import catalog_tools


def listed(engine, **query):
    return [item["id"] for item in recommend(engine, Query(**query))]


def test_each_step_narrows_the_bus_and_is_tracked(engine):
    steps = [
        Filter(where="price < 10"),
        Filter(where="year > 1990"),
        Similar(ids=["002"]),
        Rank(k=3),
    ]
    bus = run_steps(engine, steps)
    assert [record["tool"] for record in bus.tracker] == ["filter", "filter", "similar", "rank"]
    sizes = [bus.tracker[0]["before"], *(record["after"] for record in bus.tracker)]
    assert sizes == sorted(sizes, reverse=True) and (sizes[0], sizes[-1]) == (107, 3)
    assert all(
        item["price"] < 10 and item["year"] > 1990 for item in engine.catalog.fetch(bus.rows)
    )


@pytest.mark.parametrize("step", [Filter(where="colour = 'red'"), Seed(titles=["No Such Film"])])
def test_a_failed_step_stops_the_plan(engine, step):
    bus = run_steps(engine, [step, Rank()])
    assert bus.error and len(bus.tracker) == 1 and not len(bus.rows)


def test_a_cut_keeps_the_best_scores(engine):
    whole = run_steps(engine, [Similar(ids=["002"], share=1)])
    assert (
        run_steps(engine, [Similar(ids=["002"], most=7)]).rows.tolist() == whole.rows[:7].tolist()
    )
    assert np.all(np.diff(whole.scores) <= 0)


def test_k_can_be_the_whole_catalog_and_the_list_is_stable(engine):
    everything = listed(engine, liked=["100"], k=1000)
    assert len(set(everything)) == 106 and "100" not in everything
    assert listed(engine, liked=["100"], k=10) == everything[:10]


def test_a_missing_price_passes_no_bound_and_sorts_last(engine):
    assert "005" not in listed(engine, where="price < 100", k=200)
    for descending in (False, True):
        bus = run_steps(engine, [Rank(order_by="price", descending=descending, k=200)])
        assert engine.catalog.ids[bus.rows[-1]] == "005"


def test_an_item_without_events_is_found_and_has_neighbours(engine):
    found = run_steps(engine, [Search(description="a coffee house"), Rank(k=3)])
    assert "004" in engine.catalog.ids[found.rows]
    assert all("Western" in item["genres"] for item in recommend(engine, Query(like=["006"], k=5)))


def test_a_dislike_pushes_its_kind_down(engine):
    def places(**query):
        items = recommend(engine, Query(liked=["100", "101"], k=200, **query))
        return np.mean([place for place, item in enumerate(items) if item["genres"] == ["Horror"]])

    assert places(disliked=["107"]) > places() + 5


def test_the_reason_names_the_like_of_the_same_kind(engine):
    where = "length(genres) = 1 AND (genres = 'Western' OR genres = 'Sci-Fi')"
    items = recommend(engine, Query(liked=["102", "103"], where=where, k=50))
    because = {(item["genres"][0], item["because"]) for item in items if len(item["genres"]) == 1}
    assert because == {("Sci-Fi", "102"), ("Western", "103")}
    assert items[0]["reason"].endswith(f"Meets: {where}")


def test_an_unknown_id_is_an_error(engine):
    with pytest.raises(InputError, match="'1'"):
        listed(engine, liked=["1"])


def test_langchain_tools_hand_the_bus_on_and_hide_it_from_models(engine):
    tools = catalog_tools(engine)
    assert list(tools) == ["seed", "look_up", "filter", "similar", "goes_with", "search", "rank"]
    assert not any(
        "bus" in t.tool_call_schema.model_json_schema()["properties"] for t in tools.values()
    )

    def call(name, **arguments):
        return tools[name].invoke({"type": "tool_call", "id": "1", "name": name, "args": arguments})

    seeded = call("seed", titles=["Star Diner", "Dust Kings"])
    filtered = call("filter", where="price < 5", bus=seeded.artifact)
    assert [item["id"] for item in json.loads(filtered.content)["items"]] == ["006"]
    assert json.loads(call("look_up", sql="SELECT count(*) AS n FROM items").content) == {
        "rows": [{"n": 107}]
    }


def test_one_chance_shopper_does_not_make_items_alike(build, tmp_path):
    kinds = ["Rye Loaf,Bread,Red", "Wheat Loaf,Bread,Blue", "Hammer,Tools,Grey", "Saw,Tools,Grey"]
    kinds += ["Mug,Cups,Red", "Glass,Cups,Blue"]
    items = "id,title,category,colour\n" + "".join(f"i{n},{kind}\n" for n, kind in enumerate(kinds))
    build(items, events="user,item\na,i0\na,i2\nb,i1\nc,i3\nd,i0\ne,i2\nf,i1\n")
    engine = Engine.open(tmp_path / "built")
    assert run_steps(engine, [Similar(ids=["i0"]), Rank(k=1)]).rows.tolist() == [1]
