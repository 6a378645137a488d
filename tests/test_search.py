import random
import shutil

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rechain.catalog import Clause, Settings, read_manifest
from rechain.recommenders import Engine, build_catalog, refresh_catalog
from rechain.tools import Query, recommend
from scripted import Shopper, ids

FILLER = "It is made to last and is easy to look after. " * 15
GEAR = [
    ("tyre-28", "Roadline Tyre 700 x 28c", "Tyres", "A fast tyre for the road."),
    ("tyre-32", "Roadline Tyre 700 x 32c", "Tyres", "A fast tyre for the road."),
    ("tyre-23", "Roadline Tyre 700 x 23c", "Tyres", "A fast tyre for the road."),
    ("pump-a", "Pump KX-200", "Pumps", "A floor pump."),
    ("pump-b", "Pump KX-210", "Pumps", f"A floor pump. {FILLER} It has a titanium barrel."),
    ("board", "Drift", "Snowboards", "A soft snowboard for beginners."),
    ("board-2", "Crest", "Snowboards", "A stiff snowboard for speed."),
    ("binding", "Clamp", "Snowboard Bindings", "Holds your boots to any snowboard."),
    ("skis", "Drift 20th Edition", "Skis", "Soft skis for beginners."),
    ("ski-binding", "Latch", "Ski Bindings", "Holds your boots to any ski."),
    ("gloves", "Ember", "Gloves", "Insulated gloves that keep your fingers warm."),
    ("suede", "Rover", "Gloves", "Made of calfskin."),
    ("faux", "Urban", "Gloves", "Made of faux leather."),
    ("derailleur", "Shift 11", "Parts", "A rear derailleur."),
    ("bell", "Brass Bell", "Parts", "It rings."),
    *((f"lamp-{n}", "Beam Lamp", "Lights", "A bright front lamp.") for n in range(6)),
    ("rear", "Ruby", "Lights", "A red light for the seat post."),
    ("torch", "Scout", "Lights", "A head torch."),
    ("dynamo", "Spin", "Lights", "Powered by the wheel."),
]
DISHES = {
    "chicken": "Slow roast chicken with lemon and thyme",
    "bacon": "Creamy pasta with bacon and black pepper",
    "beans": "Hearty soup of white beans and tomatoes",
    "almond": "Soft almond cake with a honey glaze",
    "peanut": "Crunchy peanut biscuits with dark chocolate",
    "safe": "Nut-free oat biscuits with raisins and cinnamon",
}


def gear():
    frame = pd.DataFrame(GEAR, columns=["id", "title", "type", "description"])
    return frame.assign(price=10.0 + frame.index)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gear")
    build_catalog(gear(), out=folder, settings=Settings(synonyms={"mech": "derailleur"}))
    return folder


@pytest.fixture(scope="module")
def store(folder):
    return Engine.open(folder)


def found(engine, **query):
    return [item["id"] for item in recommend(engine, Query(**query))]


@pytest.mark.parametrize(
    ("description", "first"),
    [
        ("700x28", "tyre-28"),
        ("tyre 700 X 32", "tyre-32"),
        ("kx210", "pump-b"),
        ("KX 200", "pump-a"),
        ("deraileur", "derailleur"),
        ("brassbell", "bell"),
        ("titanium", "pump-b"),
        ("my hands freeze on the lift", "gloves"),
        ("mech", "derailleur"),
    ],
)
def test_words_numbers_typos_needs_and_synonyms_are_found(store, description, first):
    assert found(store, description=description)[0] == first


def test_a_script_without_spaces_is_searched_by_its_words(tmp_path):
    titles = ["红色的山地自行车头盔", "不锈钢保温水杯", "儿童防水雨衣外套", "三体问题全集精装版"]
    build_catalog(pd.DataFrame({"id": list("abcd"), "title": titles}), out=tmp_path)
    engine = Engine.open(tmp_path)
    assert engine.search.keywords.shares("保温杯").argmax() == 1
    assert found(engine, description="雨衣")[0] == "c"


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.text(min_size=1, max_size=40))
def test_any_description_scores_every_candidate(store, description):
    scores, _ = store.search.matches(description, store.catalog.offered)
    assert len(scores) == len(GEAR) and np.isfinite(scores).all()


def test_a_turn_says_when_nothing_is_close(store):
    shopper = Shopper(store, llm_replies=False)
    far = shopper.says("a sled", 'describe "a sled"')
    assert far["relaxed"] == ["a sled"] and "nothing that clearly matches “a sled”" in far["reply"]
    assert far["items"][0]["reason"] == "Only the nearest to “a sled”"
    near = shopper.says("a floor pump", 'describe "floor pump"', thread="2")
    assert near["relaxed"] == [] and "clearly" not in near["reply"]


@pytest.mark.parametrize(
    ("thing", "gone"), [("meat", {"chicken", "bacon"}), ("nuts", {"almond", "peanut"})]
)
def test_what_is_ruled_out_takes_its_kinds_with_it(tmp_path, thing, gone):
    build_catalog(pd.DataFrame(DISHES.items(), columns=["id", "title"]), out=tmp_path)
    shopper = Shopper(Engine.open(tmp_path), llm_replies=False)
    turn = shopper.says(f"no {thing}", f'avoid text = "{thing}"')
    assert set(ids(turn)) == DISHES.keys() - gone
    assert "a listing may not name everything" in turn["reply"]


@pytest.mark.parametrize(("thing", "gone"), [("cropped", "short"), ("hood", "parka")])
def test_a_style_or_part_that_is_ruled_out_takes_nothing_else_with_it(tmp_path, thing, gone):
    clothes = {
        "short": "Cropped trousers in grey",
        "long": "High waisted pants with a belted trim",
        "parka": "Parka with a hood",
        "shell": "Lined shell jackets that fit over a helmet",
    }
    build_catalog(pd.DataFrame(clothes.items(), columns=["id", "title"]), out=tmp_path)
    shopper = Shopper(Engine.open(tmp_path), llm_replies=False)
    assert set(ids(shopper.says(f"no {thing}", f'avoid text = "{thing}"'))) == {*clothes} - {gone}


@pytest.mark.parametrize(
    ("word", "listing", "has_it"),
    [
        ("nuts", "Vegan Nut Roast", True),
        ("eggs", "Contains eggs free range", True),
        ("peanuts", "Peanuts free from gluten", True),
        ("vegan leather", "Vegan leather upper", True),
        ("nut-free", "Nut free bar", True),
        ("nuts", "No nuts in the base, and nuts on top", True),
        ("nuts", "Nut free bar", False),
        ("gluten", "Peanuts free from gluten", False),
        ("leather", "Vegan leather upper", False),
    ],
)
def test_a_listing_that_denies_a_word_does_not_mention_it(store, word, listing, has_it):
    test = Clause(column="title", op="mentions", value=word).sql(store.catalog.schema)
    assert (
        duckdb.execute(f"SELECT {test} FROM (SELECT ? AS title)", [listing]).fetchone()[0] is has_it
    )


def test_a_value_that_the_catalog_lacks_is_still_ruled_out(store):
    commands = 'want type = "Gloves"\navoid type = "leather"'
    turn = Shopper(store, llm_replies=False, reflection="never").says(
        "gloves, no leather", commands
    )
    assert set(ids(turn)) == {"gloves", "faux"}


def test_a_kind_that_only_titles_name_is_found_there(store):
    shopper = Shopper(store, llm_replies=False)
    shopper.says("pumps", 'want type = "Pumps"')
    turn = shopper.says("or bells", 'want type = "bells"')
    assert (ids(turn), turn["relaxed"]) == (["bell"], [])


@pytest.mark.parametrize(
    ("message", "name", "item"),
    [("tell me about the drift 20th", "drift", "skis"), ("is the drift good", "drift", "board")],
)
def test_a_name_that_was_cut_short_links_as_far_as_the_message_spells_it(
    store, message, name, item
):
    assert ids(Shopper(store, llm_replies=False).says(message, f'ask "{name}"')) == [item]


def test_a_name_beside_a_longer_one_keeps_its_own_item(store):
    message, command = "compare drift and drift 20th", 'compare "drift" "drift 20th"'
    assert ids(Shopper(store, llm_replies=False).says(message, command)) == ["board", "skis"]


def test_a_value_that_is_also_sought_in_the_text_leaves_other_words_alone(tmp_path):
    materials = ["Calfskin", "Calfskin", "Brass", "Brass"] + [None] * (len(GEAR) - 4)
    settings = Settings.model_validate({"columns": {"material": {"kind": "category"}}})
    build_catalog(gear().assign(material=materials), out=tmp_path, settings=settings)
    shopper = Shopper(Engine.open(tmp_path), llm_replies=False)
    shopper.says("made", 'want text = "made"')
    turn = shopper.says("calfskin instead", 'switch material = "Calfskin"')
    assert (turn["conditions"], ids(turn)) == (["mentions “made”", "Calfskin"], ["suede"])
    assert shopper.says("any words", "drop text")["conditions"] == ["Calfskin"]


def test_a_sentence_stops_counting_once_a_part_of_it_is_taken_back(store):
    def wording(turn):
        (step,) = (own for own in turn["trace"]["tracker"] if own["tool"] == "search")
        return step["input"].get("wording", "")

    shopper, message = Shopper(store, llm_replies=False), "something warm, no lamp"
    assert wording(shopper.says(message, 'describe "warm"\navoid text = "lamp"')) == message
    assert wording(shopper.says("a lamp is fine", 'drop text = "lamp"')) == ""


def test_without_events_complements_are_of_related_and_varied_kinds(store):
    items = recommend(store, Query(goes_with=["board"], k=4))
    assert items[0]["id"] == "binding" and items[0]["reason"] == "Goes with Drift"
    kinds = [item["type"] for item in items]
    assert not {"Snowboards", "Skis", "Ski Bindings"} & set(kinds) and len(set(kinds)) >= 3


def test_a_wish_that_only_the_same_kind_meets_is_set_aside_for_complements(store):
    commands = 'with "drift"\nwant text = "stiff"'
    turn = Shopper(store, llm_replies=False).says("something stiff to go with drift", commands)
    assert turn["relaxed"] == ["mentions “stiff”"] and turn["items"]
    assert all(item["type"] != "Snowboards" for item in turn["items"])


def test_with_events_complements_are_what_was_bought_next(tmp_path):
    baskets = [["tyre-28", "tyre-32", "bell"], ["board", "gloves", "torch"]]
    draw = random.Random(0)
    rows = [(f"u{n}", item) for n in range(240) for item in draw.sample(baskets[n % 2], 3)]
    build_catalog(gear(), pd.DataFrame(rows, columns=["user", "item"]), out=tmp_path)
    engine = Engine.open(tmp_path)
    assert found(engine, goes_with=["tyre-28"])[0] == "bell"
    assert set(ids(Shopper(engine).says("what goes with drift", 'with "drift"'))[:2]) == {
        "gloves",
        "torch",
    }


def test_a_bare_list_is_varied_and_twins_do_not_fill_one(store):
    shopper = Shopper(store, llm_replies=False)
    assert len({item["type"] for item in shopper.says("anything", "show")["items"]}) >= 4
    lights = shopper.says("lights", 'want type = "Lights"')["items"]
    assert [item["title"] for item in lights].count("Beam Lamp") == 2


def test_a_catalog_without_the_index_is_searched_alike_and_gains_it(folder, store, tmp_path):
    shutil.copytree(folder, old := tmp_path / "old")
    manifest = read_manifest(old)
    added = [
        name
        for name in manifest.checksums
        if name.startswith(("word", "codes")) or ".index." in name
    ]
    for name in added:
        (old / manifest.data / name).unlink()
        del manifest.checksums[name]
    (old / "catalog.json").write_text(manifest.model_dump_json())
    assert found(Engine.open(old), description="700x28") == found(store, description="700x28")
    assert "calfskin" in Engine.open(old).search.kinds_of("leather")
    assert len(added) > 5 and set(added) <= refresh_catalog(catalog=old).checksums.keys()
