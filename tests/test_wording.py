"""Where the shopper's own words settle what a form gets wrong."""

import json

import pytest
from rechain.graphs import read_profile
from rechain.planners.task.message import Message
from rechain.recommenders import Engine
from scripted import Shopper, form, ids

DRAMA = form({"drama": "want"})


def translation(english, language="Italian"):
    return [json.dumps({"written_in": language, "english": english})]


@pytest.mark.parametrize(
    ("message", "written", "meant"),
    [
        ("that is above my budget, I only have 8", "price > 8", "price < 8"),
        ("anything below $8", "price >= 8", "price <= 8"),
        ("8 dollars or more", "price <= 8", "price >= 8"),
        ("1999 or more recent", "year > 1999", "year >= 1999"),
        ("nothing from 1999 or later", "year < 1999", "year < 1999"),
        ("after 2015 or before 1975", "year > 2015 or year < 1975", "year > 2015 or year < 1975"),
        ("from 1999 onwards", "year <= 1999", "year >= 1999"),
        ("I won't go over $8", "price <= 8", "price <= 8"),
        ("nothing made before 1999", "year >= 1999", "year >= 1999"),
        ("skip everything under $8", "price >= 8", "price >= 8"),
        ("my budget starts from $8", "price >= 8", "price >= 8"),
    ],
)
def test_a_bound_faces_the_way_that_was_said(shopper, message, written, meant):
    assert shopper.says(message, form(limits=[written]))["conditions"] == [meant]


@pytest.mark.parametrize(
    ("message", "column", "descending"),
    [("the priciest drama", "price", True), ("your oldest drama", "year", False)],
)
def test_a_superlative_sorts(shopper, message, column, descending):
    values = [item[column] for item in shopper.says(message, DRAMA)["items"]]
    assert values == sorted(values, reverse=descending)


@pytest.mark.parametrize(
    ("message", "plan"),
    [
        ("a drama for tonight", form({"drama": "want", "for tonight": "want"})),
        ("a drama from any studio", form({"drama": "want", "studio": "want"})),
        ("my top two are dramas", form({"dramas": "want"}, count=2)),
    ],
)
def test_filler_asks_for_nothing(shopper, message, plan):
    turn = shopper.says(message, plan)
    assert (turn["conditions"], turn["relaxed"], len(turn["items"])) == (["Drama"], [], 5)
    assert "search" not in [step["tool"] for step in turn["trace"]["tracker"]]


def test_the_first_one_is_no_count(shopper):
    shopper.says("a drama", DRAMA)
    turn = shopper.says("more like the first one", form({"#1": "similar"}, "refine", count=1))
    assert len(turn["items"]) == 5


def test_a_description_with_between_is_no_limit(shopper):
    text = "love between a robot and a cowboy"
    turn = shopper.says(text, form({text: "want"}))
    assert turn["items"] and not turn["trace"]["rechains"]


def test_a_guess_that_the_planner_insists_on_only_ranks(shopper):
    plan = form({"Northlight": "want"})
    turn = shopper.says("something for my grandad", plan, plan, critic=['{"right":false}'] * 3)
    assert (turn["conditions"], turn["usage"]["llm_calls"]) == ([], 4) and turn["items"]


def test_a_title_after_an_opening_verb_is_seen_by_the_checks(shopper):
    turn = shopper.says("Watched Amber Letter, now a drama", DRAMA)
    assert turn["trace"]["doubts"] == ['Is it right to leave out "Amber Letter"?']


def test_another_language_is_planned_from_its_translation(shopper):
    turn = shopper.says(
        "Vorrei una commedia degli anni ottanta",
        form({"comedy": "want"}, limits=["year between 1980 and 1989"]),
        translator=translation("I would like a comedy from the 80s"),
    )
    assert turn["conditions"] == ["Comedy", "year 1980 to 1989"] and not turn["trace"]["doubts"]
    assert shopper.model.prompts("planner")[0].endswith("a comedy from the 80s")
    assert "Write in Italian" in shopper.model.prompts("responder")[0]


@pytest.mark.parametrize("lossy", ["Something like Amber Letter", "Something under 9 euros"])
def test_a_translation_that_loses_a_number_or_title_is_not_used(shopper, lossy):
    message = "Qualcosa come Amber Letter sotto 9 euro"
    plan = form({"Amber Letter": "similar"}, limits=["price < 9"])
    shopper.says(message, plan, translator=translation(lossy))
    assert shopper.model.prompts("planner")[0].endswith(message)


def test_english_is_not_translated(shopper):
    shopper.says("a drama with a café in it, please", DRAMA)
    assert not shopper.model.prompts("translator")


def test_a_plain_request_avoids_nothing(shopper):
    plan = form({"drama": "want", "bluebird": "avoid"})
    assert shopper.says("a drama by bluebird", plan)["conditions"] == ["Drama", "Bluebird"]
    turn = shopper.says("a drama, bluebird puts me off", plan, thread="2")
    assert turn["conditions"] == ["Drama", "not Bluebird"]


def test_a_complaint_is_a_need_and_no_unknown_title(shopper):
    turn = shopper.says("my evenings are dreary", form({"dreary evenings": "disliked"}))
    assert "search" in [step["tool"] for step in turn["trace"]["tracker"]] and not turn["unknown"]
    plan = form({"zanzibar nights": "disliked"})
    assert shopper.says("i hated zanzibar nights", plan)["unknown"] == ["zanzibar nights"]


def test_a_problem_is_not_a_word_to_avoid(shop):
    turn = Shopper(shop).says("my collar gets wet", form({"wet collar": "avoid"}))
    assert (turn["conditions"], ids(turn)[0]) == ([], "polo")
    turn = Shopper(shop).says("I am allergic to a collar", form({"collar": "avoid"}))
    assert turn["items"] and "polo" not in ids(turn)


def test_a_purpose_never_costs_the_thing_itself(shop):
    turn = Shopper(shop).says("mugs for a collar", form({"mugs": "want", "collar": "want"}))
    assert (turn["conditions"], turn["relaxed"], ids(turn)) == (["Mugs"], [], ["mug"])


def test_two_titles_around_a_colon_are_two(shopper):
    turn = shopper.says("I liked Amber Letter: Quiet Meadow next?", form({"Amber Letter": "liked"}))
    assert turn["trace"]["doubts"] == ['Is it right to leave out "Quiet Meadow"?']


def test_a_word_of_the_question_is_no_title(shopper):
    plan = form({"Amber Letter": "asked", "made": "asked"}, "facts")
    turn = shopper.says("who made Amber Letter?", plan)
    assert (ids(turn), turn["unknown"]) == (["102"], [])


def test_a_bound_that_cannot_be_tested_is_reported_though_it_holds_a_value(shopper):
    plan = form({"drama": "want"}, limits=["length < a western"])
    assert shopper.says("a drama shorter than a western", plan)["relaxed"] == ["length < a western"]


def test_how_many_is_a_count(shopper):
    turn = shopper.says("How many are musicals?", form({"musicals": "want"}))
    assert turn["act"] == "answer" and turn["reply"].endswith(": 1.")


def test_a_number_about_the_shopper_is_no_doubt(shopper):
    assert not shopper.says("I worked 12 hours, find a drama", DRAMA)["trace"]["doubts"]


def test_a_praised_title_is_no_dislike(shopper):
    turn = shopper.says("I loved Amber Letter", form({"Amber Letter": "disliked"}))
    assert turn["items"][0]["because"] == "102"


@pytest.mark.parametrize(
    ("message", "role", "bound"),
    [
        ("Iron Orchard is too dear. Any that cost less than it?", "pricier", "price < 9.99"),
        ("one that came out after Iron Orchard", "older", "year > 1982"),
        ("nothing older than Iron Orchard", "newer", "year > 1982"),
        ("Iron Orchard is older than I expected", "newer", "year > 1982"),
    ],
)
def test_a_comparison_faces_the_way_that_was_said(shopper, message, role, bound):
    turn = shopper.says(message, form({"Iron Orchard": role}))
    assert turn["conditions"] == [f"{bound} (Iron Orchard)"]


def test_an_alternative_resembles_its_pattern(shopper):
    turn = shopper.says("an alternative to Amber Letter", form({"Amber Letter": "disliked"}))
    assert turn["items"][0]["because"] == "102" and "102" not in ids(turn)


def test_a_dropped_subject_still_gives_the_nearest_items(shop):
    shopper = Shopper(shop)
    shopper.says("a polo", form({"polo": "want"}))
    turn = shopper.says("others", form(do="more"))
    assert turn["relaxed"] and ids(turn) == ["tee", "mug"]


@pytest.mark.parametrize(
    ("message", "terms", "conditions"),
    [
        ("a drama from another company", {"drama": "want", "company": "want"}, ["Drama"]),
        (
            "drama, western: either works",
            {"drama": "want", "western": "want"},
            ["Drama or Western"],
        ),
        ("I am after a drama", {"drama": "avoid"}, ["Drama"]),
        ("less drama please", {"drama": "avoid"}, ["not Drama"]),
        ("a snack that goes with drama", {"drama": "avoid"}, ["Drama"]),
    ],
)
def test_small_words_settle_a_role(shopper, message, terms, conditions):
    turn = shopper.says(message, form(terms))
    assert (turn["conditions"], turn["relaxed"]) == (conditions, [])


def test_a_verb_is_no_value(shop):
    turn = Shopper(shop).says("shirts, we mug for photos", form({"shirts": "want"}))
    assert not turn["trace"]["doubts"]


def test_limits_in_one_text_are_read_apart(shopper):
    turn = shopper.says("a drama under $8", form(limits=["price < 8, genres = drama"]))
    assert turn["conditions"] == ["price < 8", "Drama"]


def test_the_praised_title_is_no_option_of_a_choice(shopper):
    plan = form(dict.fromkeys(["Quiet Meadow", "Paper Bridge", "Amber Letter"], "liked"), "choose")
    turn = shopper.says("Quiet Meadow or Paper Bridge? I loved Amber Letter", plan)
    assert sorted(ids(turn)) == ["110", "158"]


@pytest.fixture
def salon(build, tmp_path):
    kinds = ["Dry Shampoo", "Rich Creamy Shampoo", "Silver Hair Dye"]
    rows = [
        f"{n},{kinds[n % 3]} for Daily Use in a {n} Ounce Family Bottle,"
        f"{'Colour' if n % 3 == 2 else 'Shampoos'},{'Halvor' if n % 2 else 'Brisa'}\n"
        for n in range(36)
    ]
    build("id,title,category,brand\n" + "".join(rows))
    return Shopper(Engine.open(tmp_path / "built"))


def test_a_phrase_keeps_the_word_before_its_kind(salon):
    turn = salon.says("dry shampoo", form({"dry shampoo": "want"}))
    assert [item["title"][:3] for item in turn["items"]] == ["Dry"] * 5


def test_words_that_the_form_leaves_out_still_rank(salon):
    turn = salon.says("Halvor hair dye", form({"Halvor": "want"}))
    assert [(item["brand"], item["category"]) for item in turn["items"]] == [
        ("Halvor", "Colour")
    ] * 5


def test_a_title_is_example_and_measure_at_once(shopper):
    plan = form({"Iron Orchard": "similar", "newer": "want"})
    turn = shopper.says("like Iron Orchard but newer", plan)
    assert turn["conditions"] == ["year > 1982 (Iron Orchard)"]
    assert turn["items"][0]["because"] == "002"


@pytest.mark.parametrize("words", ["a different brand from", "another maker than", "more than"])
def test_a_contrast_is_no_plain_request(shopper, words):
    turn = shopper.says(f"{words} Bluebird", form({"Bluebird": "avoid"}))
    assert turn["conditions"] == ["not Bluebird"]


@pytest.mark.parametrize(
    ("message", "because"),
    [
        ("I really liked my Iron Orchard. Any drama?", "002"),
        ("Not that. I liked Iron Orchard, but I want a drama now", "002"),
        ("I liked Iron Orchard until the awful end. Any drama?", None),
    ],
)
def test_praise_is_no_dislike(shopper, message, because):
    turn = shopper.says(message, form({"Iron Orchard": "disliked", "drama": "want"}))
    assert turn["items"][0]["because"] == because


def test_the_brand_of_a_liked_thing_is_not_banned(salon):
    plan = form({"Halvor": "never", "Brisa": "want"})
    turn = salon.says("I liked the Halvor one, but I'm looking for Brisa", plan)
    assert turn["conditions"] == ["Brisa"]


def test_the_kind_of_a_liked_thing_is_not_banned(salon):
    plan = form({"Halvor": "never", "colour": "avoid", "shampoos": "want"})
    turn = salon.says("I really liked that Halvor colour. But I want shampoos now", plan)
    assert turn["conditions"] == ["Shampoos"]
    plan = form({"Brisa": "avoid", "shampoos": "want"})
    assert "not Brisa" in salon.says("I liked the shampoos but not Brisa", plan)["conditions"]


@pytest.mark.parametrize(
    "message",
    [
        "I love horror but my kids are watching so none of that",
        "I liked horror once, but I can't stand it now",
        "I liked the horror shelf but want another kind",
        f"I like {'Alien, Heat, Fargo, ' * 30}but no horror",
    ],
)
def test_a_like_does_not_undo_an_exclusion(shopper, message):
    assert shopper.says(message, form({"horror": "avoid"}))["conditions"] == ["not Horror"]


@pytest.mark.parametrize(
    ("message", "conditions"),
    [
        ("a drama, western, or comedy", ["Drama or Western or Comedy"]),
        ("a drama, western or comedy", ["Drama", "Western or Comedy"]),
    ],
)
def test_a_comma_before_or_makes_one_list(shopper, message, conditions):
    turn = shopper.says(message, form(dict.fromkeys(["drama", "western", "comedy"], "want")))
    assert turn["conditions"] + turn["relaxed"] == conditions


@pytest.mark.parametrize(
    ("message", "conditions"),
    [
        ("Not those either. A comedy with some drama", ["Comedy", "Drama"]),
        ("I didn't like that either, but I want a comedy drama", ["Comedy", "Drama"]),
        ("Not those either: a comedy drama", ["Comedy", "Drama"]),
        ("I'm fine with either, comedy, drama", ["Comedy or Drama"]),
        ("I don't mind either - a comedy / a drama", ["Comedy or Drama"]),
        ("comedy, drama, either is fine", ["Comedy or Drama"]),
        ("comedy, drama, I don't mind either.", ["Comedy or Drama"]),
    ],
)
def test_either_joins_only_what_it_speaks_of(shopper, message, conditions):
    turn = shopper.says(message, form({"comedy": "want", "drama": "want"}))
    assert turn["conditions"] == conditions


@pytest.mark.parametrize(
    ("rest", "kept_as"),
    [
        ("", "seen"),
        (". Show me something else", "seen"),
        (" and it was dreadful", "disliked"),
        (". What a waste of time", "disliked"),
    ],
)
def test_having_seen_an_item_is_no_dislike(shopper, rest, kept_as):
    shopper.says(f"I already saw Iron Orchard{rest}", form({"Iron Orchard": "disliked"}), user="a")
    assert read_profile(shopper.store, "a").model_dump(exclude_defaults=True) == {kept_as: ["002"]}


@pytest.mark.parametrize(
    ("verb", "kept_as"), [("really enjoyed", "liked"), ("never liked", "seen")]
)
def test_each_title_of_a_list_shares_its_praise(shopper, verb, kept_as):
    plan = form({"Iron Orchard": "seen", "Quiet Meadow": "seen"})
    shopper.says(f'I {verb} "Iron Orchard", and "Quiet Meadow". No rush', plan, user="a")
    profile = read_profile(shopper.store, "a").model_dump(exclude_defaults=True)
    assert list(profile) == [kept_as] and len(profile[kept_as]) == 2


@pytest.mark.parametrize(
    "message",
    [
        "I loved Quiet Meadow. Iron Orchard I have already seen",
        "I loved Quiet Meadow, Iron Orchard was just okay",
        "My wife loved Iron Orchard so I've seen it",
    ],
)
def test_praise_of_another_or_by_another_is_no_like(shopper, message):
    shopper.says(message, form({"Iron Orchard": "seen"}), user="a")
    assert read_profile(shopper.store, "a").model_dump(exclude_defaults=True) == {"seen": ["002"]}


def test_free_is_not_lost_beside_another_bound(build, tmp_path):
    build(
        "id,title,price,year\n"
        + "".join(f"{n},Game {n},{n % 3 * 5},{2000 + n}\n" for n in range(24))
    )
    shopper, dated = Shopper(Engine.open(tmp_path / "built")), "year > 2009"
    plans = form(limits=[dated]), form(limits=[dated, "price = 0"])
    critic = ['{"right":false,"problem":"It must be free"}']
    turn = shopper.says("a free one from after 2009", *plans, critic=critic)
    assert {item["price"] for item in turn["items"]} == {0}
    assert not shopper.says("Feel free to pick one after 2009", plans[0])["trace"]["doubts"]


def test_a_long_title_is_one_term(salon):
    title = "Silver Hair Dye for Daily Use in a 5 Ounce Family Bottle"
    turn = salon.says(
        f"I liked {title}, anything similar?", form({title: "liked", "similar": "want"})
    )
    assert turn["items"][0]["because"] == "5" and not turn["conditions"] + turn["trace"]["doubts"]


def test_the_first_words_of_a_pasted_chat_are_no_names(engine):
    chat = "me: Hello there\nyou: try Quiet Meadow (1999) Or Iron Orchard (1982)\nme: Yeah, both"
    terms = Message(chat, engine.catalog).terms
    assert [term.text for term in terms] == ["Quiet Meadow (1999)", "Iron Orchard (1982)"]
