"""What each command does, given that the reader wrote it."""

import random
from datetime import date

import pytest
from rechain.graphs import read_profile
from rechain.recommenders import Engine
from scripted import Shopper, ids

DRAMA = 'want genres = "Drama"'
YEAR = date.today().year


@pytest.fixture
def shopper(engine):
    return Shopper(engine, policy="recommend", reflection="never", llm_replies=False)


@pytest.mark.parametrize(
    ("commands", "conditions", "holds"),
    [
        ('want genres = "sci fi"', ["Sci-Fi"], lambda i: "Sci-Fi" in i["genres"]),
        ('want studio = "northlight"', ["Northlight Pictures"], lambda i: "North" in i["studio"]),
        (
            'avoid genres = "Western" or "Drama"',
            ["not Western", "not Drama"],
            lambda i: not {"Western", "Drama"} & set(i["genres"]),
        ),
        (
            'want genres = "Comedy"; avoid genres = "Comedy" and genres = "Romance"',
            ["Comedy", "not (Comedy and Romance)"],
            lambda i: "Comedy" in i["genres"] and "Romance" not in i["genres"],
        ),
        (
            'want genres = "Comedy" and year = 1980..1989 '
            'or genres = "Horror" and year = 1990..1999',
            ["(Comedy and year 1980 to 1989) or (Horror and year 1990 to 1999)"],
            lambda i: {198: "Comedy", 199: "Horror"}[i["year"] // 10] in i["genres"],
        ),
        (
            "want year < 1975 or year > 2015",
            ["year < 1975 or year > 2015"],
            lambda i: not 1975 <= i["year"] <= 2015,
        ),
        (
            "want not year = 1969 or 2020",
            ["not year = 1969 or year = 2020"],
            lambda i: i["year"] not in (1969, 2020),
        ),
        ("want price ~ 8", ["price around 8"], lambda i: 6 <= i["price"] <= 10),
        ("want year ~ 1990", ["year around 1990"], lambda i: 1988 <= i["year"] <= 1992),
        ("want price < 350*0.01", ["price < 3.5"], lambda i: i["price"] < 3.5),
        ("want year >= today-30y", [f"year >= {YEAR - 30}"], lambda i: i["year"] >= YEAR - 30),
        (
            'want price <= "Iron Orchard"*0.5',
            ["price <= 4.995 (Iron Orchard)"],
            lambda i: i["price"] < 5,
        ),
        ('want studio = "Iron Orchard"', ["Bluebird"], lambda i: i["studio"] == "Bluebird"),
        ('want title = "amber"', ["title has “amber”"], lambda i: "Amber" in i["title"]),
    ],
)
def test_a_condition_holds_for_every_item(shopper, commands, conditions, holds):
    turn = shopper.says("something to do with iron orchard", commands)
    assert turn["conditions"] == conditions and not turn["relaxed"]
    assert turn["items"] and all(map(holds, turn["items"]))


@pytest.mark.parametrize("seed", range(40))
def test_linking_never_changes_an_operator_polarity_or_role(engine, seed):
    """Whatever the message says, and however contrary, the commands alone decide."""
    draw = random.Random(seed)
    words = "not no never under over more less than hate love like boring avoid only 9 or".split()
    message = " ".join([*draw.choices(words, k=8), "horror", "Amber Letter"])
    op, number = draw.choice(["<", "<=", ">=", ">"]), draw.randint(6, 14)
    verb = draw.choice(["want", "avoid", "prefer", "always", "never"])
    role = draw.choice(["liked", "disliked", "seen", "similar"])
    shopper = Shopper(engine, reflection="never", llm_replies=False)
    commands = f'want price {op} {number}\n{verb} genres = "horror"\n{role} "amber letter"'
    turn = shopper.says(message, commands, user="u")
    search = shopper.agent.get_state({"configurable": {"thread_id": "1"}}).values["search"]
    bound, genre = search["conditions"]
    assert (bound["any_of"][0]["op"], bound["any_of"][0]["value"]) == (op, number)
    assert not bound["negated"] and genre["negated"] == (verb in ("avoid", "never"))
    assert (genre["lasting"], genre["preferred"]) == (verb in ("always", "never"), verb == "prefer")
    profile = read_profile(shopper.store, "u")
    for name in ("liked", "disliked", "seen"):
        assert getattr(profile, name) == search[name] == ["102"] * (name == role)
    assert "102" not in ids(turn)


@pytest.mark.parametrize(
    ("commands", "conditions"),
    [
        (DRAMA, ["Comedy", "not Horror", "price < 19", "Drama"]),
        ('switch genres = "Drama"', ["not Horror", "price < 19", "Drama"]),
        (f"new; {DRAMA}", ["not Horror", "Drama"]),
        ("want price < 15", ["Comedy", "not Horror", "price < 15"]),
        ("want price > 5", ["Comedy", "not Horror", "price < 19", "price > 5"]),
        ("drop price", ["Comedy", "not Horror"]),
        ('drop genres = "horror"', ["Comedy", "price < 19"]),
        ('switch genres = "Horror"', ["price < 19", "Horror"]),
        ("undo", []),
        ("ask #1", ["Comedy", "not Horror", "price < 19"]),
    ],
)
def test_a_follow_up_changes_only_what_it_says(shopper, commands, conditions):
    shopper.says("x", 'want genres = "Comedy"; avoid genres = "Horror"; want price < 19')
    assert shopper.says("y", commands)["conditions"] == conditions


def test_one_alternative_can_be_dropped_and_a_second_studio_replaces_the_first(shopper):
    shopper.says("x", 'want genres = "Comedy" or "Drama"; want studio = "Bluebird"')
    turn = shopper.says("y", 'drop genres = "Comedy"; want studio = "Tallgrass"')
    assert turn["conditions"] == ["Drama", "Tallgrass"]


def test_undo_goes_back_step_by_step_to_the_same_lists(shopper):
    turns = [shopper.says("x", own) for own in (DRAMA, "want price < 12", "more")]
    shopper.says("why that", "why #1")
    assert [ids(shopper.says("back", "undo")) for _ in range(2)] == list(map(ids, turns[1::-1]))


@pytest.mark.parametrize(
    ("commands", "left"),
    [
        ('drop genres = "Horror"', ["(Comedy and year < 1990)"]),
        ("drop year", ["Comedy or Horror"]),
        ('switch genres = "Drama"', ["year < 1990 or year > 2010", "Drama"]),
    ],
)
def test_the_rest_of_a_nested_condition_stays(shopper, commands, left):
    shopper.says("x", 'want genres = "Comedy" and year < 1990 or genres = "Horror" and year > 2010')
    assert shopper.says("y", commands)["conditions"] == left


def test_undo_takes_back_a_lasting_wish_and_a_dislike_but_no_older_one(shopper):
    shopper.says("x", 'never genres = "Western"', user="u", thread="before")
    first = shopper.says("x", DRAMA, user="u")
    shopper.says("x", 'never studio = "Bluebird"; disliked #1', user="u")
    for commands in ("undo", "show"):
        turn = shopper.says("x", commands, user="u")
        assert (ids(turn), turn["conditions"]) == (ids(first), ["not Western", "Drama"])
    assert read_profile(shopper.store, "u").disliked == []


def test_what_an_answer_leaves_out_is_said(shopper):
    assert "“dogs”" in shopper.says("x", 'describe "dogs"; count')["reply"]
    assert "ask the other again" in shopper.says("x", "new; count; list studio")["reply"]


def test_a_preference_only_ranks_and_the_turn_says_where_it_is_missed(shopper):
    turn = shopper.says("ideally a musical", 'prefer genres = "Musical"')
    assert ids(turn)[0] == "007" and len(turn["items"]) == 5
    assert turn["conditions"] == turn["relaxed"] == ["ideally Musical"]
    assert ["Musical" in item["reason"] for item in turn["items"]] == [True] + [False] * 4


def test_a_second_sort_key_settles_ties(shopper):
    turn = shopper.says("x", "sort year desc; sort price asc; show 20")
    keys = [(-item["year"], item["price"]) for item in turn["items"]]
    assert keys == sorted(keys) and len({year for year, _ in keys}) < len(keys) == 20


def test_a_question_keeps_the_search_and_the_list_and_hides_nothing(shopper):
    listed = ids(shopper.says("a western", 'want genres = "Western"'))
    assert ids(shopper.says("how much is the harbour one", 'ask "harbour" about price')) == ["001"]
    assert ids(shopper.says("and its year?", "ask it about year")) == ["001"]
    assert ids(shopper.says("the second?", "ask #2")) == listed[1:2]
    turn = shopper.says(
        "other ones, comedies", 'more; switch genres = "Comedy"; show 20; sort price asc'
    )
    assert "001" in ids(turn) and not set(listed) & set(ids(turn))


def test_two_things_in_one_message_both_happen(shopper):
    year = shopper.says("a drama", DRAMA)["items"][1]["year"]
    turn = shopper.says("x", 'ask #2 about year; want price < 9; beyond "delivery"')
    assert turn["conditions"] == ["Drama", "price < 9"] and len(turn["items"]) > 1
    assert str(year) in turn["reply"] and "can't help" in turn["reply"]


def test_why_gives_the_reason_that_it_was_shown_for(shopper):
    shopper.says(
        "a drama under 15 like iron orchard", f'{DRAMA}; want price < 15; similar "iron orchard"'
    )
    reply = shopper.says("why the first", "why #1")["reply"]
    assert "Iron Orchard" in reply and "Drama" in reply and "15" in reply


def test_what_goes_with_an_item_is_of_another_kind(shop):
    shopper = Shopper(shop)
    shopper.says("blue shirts", 'want type = "Shirts"; want color = "Blue"')
    turn = shopper.says("what goes with the polo", 'with "polo"')
    assert ids(turn) == ["mug"] and turn["items"][0]["reason"].startswith("Goes with Polo")


def test_a_count_and_a_list_of_values_stay_within_the_search(shopper, engine):
    shopper.says("a musical", 'want genres = "Musical"')
    assert "Bluebird" in (reply := shopper.says("studios?", "list studio")["reply"])
    assert "Tallgrass" not in reply
    everything = len(engine.catalog.offered)
    assert str(everything) in shopper.says("how many films in all", "new; count")["reply"]


def test_a_value_that_the_catalog_lacks_is_said_and_stays_listed_until_replaced(shopper):
    first = shopper.says("by pixel works", 'want studio = "pixel works"')
    second = shopper.says("a drama", DRAMA)
    assert first["relaxed"] == second["relaxed"] == ["pixel works"]
    assert second["conditions"] == ["pixel works", "Drama"] and "pixel works" in second["reply"]
    third = shopper.says("bluebird then", 'want studio = "Bluebird"')
    assert (third["conditions"], third["relaxed"]) == (["Drama", "Bluebird"], [])


def test_a_value_in_other_words_than_the_shoppers_is_named(shopper):
    assert "“Western”" in shopper.says("cowboys", 'want genres = "Western"')["reply"]
    assert "“" not in shopper.says("a wstern", 'want genres = "Western"', thread="2")["reply"]


@pytest.fixture
def lamps(build, tmp_path):
    rows = ["1,A,Lamp,Acme,Brass,30,yes", "2,B,Lamp,Birch,Paper,90,no", "3,C,Rug,Cedar,Wool,5,no"]
    build("\n".join(["id,title,type,brand,material,price,dimmable", *rows]), settings=None)
    return Shopper(Engine.open(tmp_path / "built"), reflection="never", llm_replies=False)


@pytest.mark.parametrize(
    ("message", "commands", "relaxed"),
    [
        ("lamp under 10", 'want type = "Lamp"; want price < 10', ["price < 10"]),
        ("birch lamp 50", 'want brand = "Birch"; want type = "Lamp"; want price < 50', ["Birch"]),
        ("birch, shiny", 'want brand = "Birch"; want material = "Brass"', ["Brass"]),
        ("dimmable rug", 'want type = "Rug"; want dimmable = yes', ["dimmable"]),
    ],
)
def test_relaxing_keeps_the_kind_then_the_budget_then_what_was_spelt(
    lamps, message, commands, relaxed
):
    turn = lamps.says(message, commands)
    assert turn["relaxed"] == relaxed and set(relaxed) <= set(turn["conditions"]) and turn["items"]


SHOP = """\
Handle,Title,Vendor,Type,Tags,Option1 Name,Option1 Value,Variant Inventory Tracker,\
Variant Inventory Qty,Variant Price,Variant Compare At Price
a,Andrea Parka,Fjord,Coats,"small, winter",Size,Small,shopify,0,50,80
a,,,,,,Large,shopify,2,80,80
b,Gale,Birch,Coats,"small, rain",Size,Small,shopify,2,40,60
b,,,,,,Large,shopify,2,60,
c,Gale,Fjord,Boots,"winter, rain",Size,10.5,shopify,2,70,
d,Moss,Fjord,Boots,winter,Size,105,shopify,2,70,
"""


@pytest.mark.parametrize(
    ("message", "commands", "shown"),
    [
        ("small", 'want tags = "small"', ["b"]),
        ("small", 'want text = "small"', ["b"]),
        ("in an s", 'want size = "S"', ["b"]),
        ("10.5", 'want size = "10.5"', ["c"]),
        ("on sale", "want on_sale = yes", ["b"]),
        ("the andrea", 'ask "andrea"', ["a"]),
        ("the andera one", "ask #a", ["a"]),
        ("the gale boots", 'ask "gale boots"', ["c"]),
        ("the birch gale", 'ask "birch gale"', ["b"]),
    ],
)
def test_a_shops_variants_and_names(build, tmp_path, message, commands, shown):
    build(SHOP)
    turn = Shopper(Engine.open(tmp_path / "built"), reflection="never").says(message, commands)
    assert ids(turn) == shown and not turn["relaxed"]


def test_dates_cover_their_days_and_count_from_today(build, tmp_path):
    days = ["2015-01-01", "2015-12-31", "2016-02-29", date.today().isoformat()]
    build("id,title,released\n" + "".join(f"{n},Thing {n},{day}\n" for n, day in enumerate(days)))
    shopper = Shopper(Engine.open(tmp_path / "built"), reflection="never")
    tests = ["= 2015", "> 2015", "<= 2016-02", ">= today-1w", "= 2015-12..2016-02-28"]
    found = [sorted(ids(shopper.says("x", f"want released {own}", thread=own))) for own in tests]
    assert found == [["0", "1"], ["2", "3"], ["0", "1", "2"], ["3"], ["1"]]
