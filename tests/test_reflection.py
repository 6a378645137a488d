import pytest
from scripted import Shopper, form, ids

DRAMA = form({"drama": "want"})
WRONG = '{"right":false}'


@pytest.mark.parametrize(
    ("message", "plan", "conditions"),
    [
        ("science fiction", form({"science fiction": "want"}), ["Sci-Fi"]),
        ("a commedy film", form({"commedy film": "want"}), ["Comedy"]),
        ("by northlight", form({"northlight": "want"}), ["Northlight Pictures"]),
        ("western or drama", form({"western": "want", "drama": "or"}), ["Western or Drama"]),
        ("a western or a drama", form({"western": "want", "drama": "want"}), ["Western or Drama"]),
        (
            "no western or drama",
            form({"western": "avoid", "drama": "or"}),
            ["not Western", "not Drama"],
        ),
        (
            "drama from Bluebird or Tallgrass, no horror",
            form({"drama": "want", "Bluebird": "or", "Tallgrass": "or", "horror": "avoid"}),
            ["Drama", "Bluebird or Tallgrass", "not Horror"],
        ),
        ("I like westerns", form({"westerns": "liked"}), ["Western"]),
        ("not from 1994", form(limits=["year != 1994"]), ["not year = 1994"]),
        ("not the 90s", form(limits=["year not between 1990 and 1999"]), ["not year 1990 to 1999"]),
        ("the eighties", form(limits=["year = 1980s"]), ["year 1980 to 1989"]),
        ("under 350 cents", form(limits=["price < 3.50"]), ["price < 3.50"]),
        (
            "before 1975 or after 2015",
            form(limits=["year < 1975 or year > 2015"]),
            ["year < 1975 or year > 2015"],
        ),
        (
            "older than Iron Orchard",
            form({"Iron Orchard": "older"}),
            ["year < 1982 (Iron Orchard)"],
        ),
    ],
)
def test_what_is_certain_needs_no_second_call(shopper, message, plan, conditions):
    turn = shopper.says(message, plan)
    assert turn["conditions"] == conditions and turn["items"] and not turn["relaxed"]
    assert turn["usage"]["llm_calls"] == 2


def test_a_decimal_comma_in_a_limit(shopper):
    turn = shopper.says("under 3,50", form(limits=["price < 3,50"]))
    assert max(item["price"] for item in turn["items"]) < 3.5


def test_a_title_given_as_a_value_is_an_example(shopper):
    turn = shopper.says("like Amber Letter", form({"Amber Letter": "want"}))
    assert turn["items"][0]["because"] == "102" and "102" not in ids(turn)


def test_a_count_that_nobody_gave_is_dropped(shopper):
    assert len(shopper.says("a drama", form({"drama": "want"}, count=2))["items"]) == 5
    assert len(shopper.says("two dramas", form({"dramas": "want"}, count=2))["items"]) == 2


def test_a_vague_wish_gives_an_order_and_no_number(shopper):
    turn = shopper.says("a cheap drama", form({"drama": "want"}, limits=["price < 7"]))
    prices = [item["price"] for item in turn["items"]]
    assert turn["conditions"] == ["Drama"] and prices == sorted(prices)


def test_the_llm_glosses_a_term_that_code_cannot_link(shopper):
    gloss = ['{"means":"romantic comedy","values":[]}']
    turn = shopper.says("a date flick", form({"date flick": "want"}), values=gloss)
    assert sorted(turn["conditions"]) == ["Comedy", "Romance"]


def test_a_far_fetched_pick_is_no_condition(shopper):
    pick = ['{"means":"about boats","values":["Western","Invented"]}']
    turn = shopper.says("something nautical", form({"nautical": "want"}), values=pick)
    assert (turn["conditions"], turn["relaxed"]) == ([], ["nautical"])


@pytest.mark.parametrize(
    "bad",
    [
        '{"terms":{"drama":"want"},"limits":["pri',
        '{"terms":{"drama":"adore"},"do":"find"}',
        form({"drama": "want"}, limits=["year < 7"]),
        form({"drama": "want", "Amber Letter": "liked"}),
        form({"drama": "want", "#4": "liked"}),
        form({"drama": "want"}, "facts", sql="DROP TABLE items"),
    ],
)
def test_a_wrong_plan_is_made_again(shopper, bad):
    turn = shopper.says("a drama", bad, DRAMA)
    assert turn["conditions"] == ["Drama"] and len(turn["trace"]["rechains"]) == 1
    assert turn["trace"]["rechains"][0]["feedback"] in shopper.model.prompts("planner")[1]


@pytest.mark.parametrize("wrapped", ["```json\n{}\n```", "<think>{{a}}</think>Sure: {}"])
def test_a_wrapped_plan_is_read(shopper, wrapped):
    assert shopper.says("a drama", wrapped.format(DRAMA))["conditions"] == ["Drama"]


def test_when_the_tries_run_out_the_shopper_is_asked(shopper):
    turn = shopper.says("a drama under 9", *[form({"drama": "want"}, limits=["price < 7"])] * 3)
    assert (turn["act"], turn["items"], turn["conditions"]) == ("clarify", [], [])
    assert turn["reply"].endswith("?") and turn["usage"]["llm_calls"] == 3


@pytest.mark.parametrize("verdict", [WRONG, "No, the response is wrong"])
@pytest.mark.parametrize("doubtful", [form({"drama": "want", "Northlight": "want"}), form()])
def test_the_critic_decides_a_doubt(shopper, doubtful, verdict):
    turn = shopper.says("a drama", doubtful, DRAMA, critic=[verdict])
    assert turn["conditions"] == ["Drama"] and len(shopper.model.prompts("critic")) == 1


def test_the_critic_can_be_turned_off(engine):
    shopper = Shopper(engine, reflection="never")
    assert shopper.says("a drama", form())["items"] and not shopper.model.prompts("critic")


def test_a_draft_is_held_back_until_the_critic_passes_it(engine):
    shopper = Shopper(engine, reflection="always")
    shopper.model.script = {
        "planner": [DRAMA, DRAMA],
        "responder": ["Perhaps [1], a dull one.", "Try [1]."],
        "critic": [WRONG],
    }
    stream = shopper.agent.stream(
        {"messages": [("user", "a drama")]},
        {"configurable": {"thread_id": "1"}},
        stream_mode="messages",
    )
    assert "".join(chunk.text for chunk, _ in stream).startswith("Try ")
    assert "a dull one" in shopper.model.prompts("critic")[0]


def test_an_unknown_name_is_reported_and_not_replaced(shopper):
    turn = shopper.says("like Iron Orchard 2", form({"Iron Orchard 2": "similar"}))
    assert (turn["unknown"], turn["items"]) == (["Iron Orchard 2"], [])
    assert "Iron Orchard 2" in turn["reply"]


def test_an_empty_bus_names_the_condition_and_offers_the_nearest(shopper):
    turn = shopper.says("a western under $1", form({"western": "want"}, limits=["price < 1"]))
    prices = [item["price"] for item in turn["items"]]
    assert (turn["relaxed"], turn["conditions"]) == (["price < 1"], ["Western"])
    assert prices == sorted(prices) and prices[0] <= 3
    assert turn["reply"].startswith("Nothing matches “price < 1”")


def test_what_is_avoided_is_never_relaxed(shopper):
    plan = form({"Musical": "want", "Bluebird": "avoid"})
    turn = shopper.says("a musical, not by Bluebird", plan)
    assert turn["relaxed"] == ["Musical"]
    assert all(item["studio"] != "Bluebird" for item in turn["items"])


def test_a_condition_that_the_catalog_cannot_test_is_reported(shopper):
    turn = shopper.says(
        "a drama under 90 minutes", form({"drama": "want"}, limits=["minutes < 90"])
    )
    assert turn["relaxed"] == ["minutes < 90"] and "minutes < 90" in turn["reply"]


def test_a_choice_stays_among_the_named(shopper):
    plan = form(
        {"Amber Letter": "liked", "Amber Meadow": "asked", "Amber Bridge": "asked"}, "choose"
    )
    turn = shopper.says("I liked Amber Letter: Amber Meadow or Amber Bridge?", plan)
    assert ids(turn) == ["108", "100"]


def test_a_count_is_in_the_reply_whatever_the_llm_says(shopper):
    turn = shopper.says(
        "how many musicals?", form({"musicals": "want"}, "count"), responder=["We have 12."]
    )
    assert turn["reply"] == "Number of films in the catalog that match “Musical”: 1."


def test_sql_answers_other_questions(shopper):
    plan = form(do="facts", sql="SELECT min(year) AS first FROM items")
    assert shopper.says("since when?", plan, responder=["Since 1969."])["reply"] == "Since 1969."


def test_one_variant_meets_every_condition(shop):
    plan = form({"red": "want", "size M": "want"}, limits=["price < 50"])
    turn = Shopper(shop).says("red, size M, under $50", plan)
    assert [(item["id"], item["price"]) for item in turn["items"]] == [("polo", 45)]


def test_a_word_in_the_description_is_a_condition(shop):
    assert ids(Shopper(shop).says("waterproof shirts", form({"waterproof shirts": "want"}))) == [
        "polo"
    ]


def test_a_sold_out_item_is_named_as_such_and_a_draft_is_unknown(shop):
    shopper = Shopper(shop)
    turn = shopper.says("price of Gone Cap?", form({"Gone Cap": "asked"}, "facts"))
    assert (turn["items"], turn["reply"]) == ([], "Gone Cap is not available now.")
    assert shopper.says("and Secret Hat?", form({"Secret Hat": "asked"}, "facts"))["unknown"]
