"""Refusals, doubts and second readings."""

import random

import pytest
from scripted import Shopper, ids

DRAMA = 'want genres = "Drama"'
WRONG = '{"right":false}'


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ('want genres = "Dra', "syntax"),
        ("adore drama", "syntax"),
        ("language German", "empty"),
        (f"{DRAMA}\nwant minutes < 90", "no such column"),
        (f'{DRAMA}\nliked "Amber Letter"', "no such item"),
        (f"{DRAMA}\nliked #4", "no such item"),
        ('want genres < "Drama"', "wrong kind"),
        ("want year < soon", "wrong kind"),
        ("sort studio asc", "wrong kind"),
        ("call refund", "no such tool"),
        ('sql "DROP TABLE items"', "not allowed"),
    ],
)
def test_a_refused_command_is_written_again_and_takes_no_effect(shopper, bad, reason):
    turn = shopper.says("a western", bad, 'want genres = "Western"')
    (rejected,) = turn["trace"]["rechains"]
    assert turn["conditions"] == ["Western"] and reason in rejected["feedback"]
    assert rejected["feedback"] in shopper.model.prompts("planner")[1]


@pytest.mark.parametrize("seed", range(5))
def test_nothing_that_a_reader_writes_breaks_a_turn(engine, seed):
    draw, shopper = random.Random(seed), Shopper(engine, rechains=0, reflection="never")
    verbs = "want avoid switch prefer never drop ask compare liked sort show list describe with"
    parts = """genres year price title text studio = = < ~ .. or and not #1 #9 it all today -5y
        1e999 1990 2027-13 0 99999999999999999999 * - "Drama" "" "'" "\\" "%" yes asc about ,"""
    for _ in range(40):
        line = [draw.choice(verbs.split()), *draw.choices(parts.split(), k=draw.randint(0, 4))]
        test = " ".join(map(draw.choice, (["want"], parts.split()[:6], "=<~", parts.split())))
        assert shopper.says("a drama", draw.choice([" ".join(line), test]))["reply"]


@pytest.mark.parametrize("wrapped", ["```text\n{}\n```", "<think>chat</think>{}", "  {};\n\n"])
def test_wrapped_commands_are_read(shopper, wrapped):
    assert shopper.says("a drama", wrapped.format(DRAMA))["conditions"] == ["Drama"]


def test_when_the_tries_run_out_the_shopper_is_asked_and_sees_no_items(shopper):
    turn = shopper.says("a drama under 9", *["language English"] * 3)
    assert (turn["act"], turn["items"], turn["conditions"]) == ("clarify", [], [])
    assert turn["reply"].endswith("?") and turn["usage"]["llm_calls"] == 3


@pytest.mark.parametrize("verdict", [WRONG, "No, the response is wrong"])
@pytest.mark.parametrize(
    ("doubtful", "about"),
    [
        (f'{DRAMA}; want price < 9; want genres = "Western"', '"Western"'),
        (DRAMA, '"9"'),
        (f"{DRAMA}; want price < 9; want year > 1985", "1985"),
    ],
)
def test_the_critic_decides_what_is_left_unused_or_added(shopper, doubtful, about, verdict):
    turn = shopper.says("a drama under 9", doubtful, f"{DRAMA}; want price < 9", critic=[verdict])
    (asked,) = shopper.model.prompts("critic")
    assert turn["conditions"] == ["Drama", "price < 9"] and about in asked.rpartition("Check:")[2]


def test_a_sound_reading_needs_no_critic_and_a_repeated_one_stands(shopper):
    turn = shopper.says(
        "a 90s drama under $9.50", f"{DRAMA}; want year = 1990..1999; want price < 9.5"
    )
    assert turn["usage"]["llm_calls"] == 2
    turn = shopper.says("a drama for my 12 year old", DRAMA, DRAMA, thread="2", critic=[WRONG] * 2)
    assert turn["conditions"] == ["Drama"] and len(shopper.model.prompts("critic")) == 1


def test_a_word_for_none_of_a_few_values_gets_one_more_look(shopper):
    turn = shopper.says("a weepie", 'want genres = "weepie"', DRAMA)
    assert turn["conditions"] == ["Drama"] and '"Drama"' in turn["trace"]["rechains"][0]["feedback"]
    turn = shopper.says("an opera", *['want genres = "opera"'] * 2, thread="2")
    assert turn["relaxed"] == ["opera"] and len(turn["trace"]["rechains"]) == 1


def test_a_listed_value_that_is_spelt_and_unused_gets_one_more_look(shopper):
    turn = shopper.says("a drama under 9", "want price < 9", f"{DRAMA}; want price < 9")
    assert turn["conditions"] == ["Drama", "price < 9"]
    assert '"drama" (genres)' in turn["trace"]["rechains"][0]["feedback"]


def test_a_value_taken_for_an_item_gets_one_more_look(shopper):
    turn = shopper.says("what did tallgrass make", 'ask "tallgrass"', 'want studio = "Tallgrass"')
    assert (turn["conditions"], turn["unknown"]) == (["Tallgrass"], [])


def test_the_critic_can_be_turned_off(engine):
    shopper = Shopper(engine, reflection="never")
    assert shopper.says("a drama", "show")["items"] and not shopper.model.prompts("critic")


def test_a_draft_is_held_back_until_the_critic_passes_it(engine):
    shopper = Shopper(engine, reflection="always")
    shopper.model.script = {
        "planner": [DRAMA, DRAMA],
        "responder": ["You might like [1].", "Try [1]."],
        "critic": [WRONG],
    }
    stream = shopper.agent.stream(
        {"messages": [("user", "a drama")]},
        {"configurable": {"thread_id": "1"}},
        stream_mode="messages",
    )
    assert "".join(chunk.text for chunk, _ in stream).startswith("Try ")
    assert "You might like" in shopper.model.prompts("critic")[0]


def test_an_unknown_name_is_reported_and_not_replaced(shopper):
    turn = shopper.says("like Iron Orchard 2", 'similar "iron orchard 2"')
    assert (turn["unknown"], turn["items"]) == (["Iron Orchard 2"], [])
    assert "Iron Orchard 2" in turn["reply"]


def test_an_empty_bus_names_the_condition_and_offers_the_nearest(shopper):
    turn = shopper.says("a western under $1", 'want genres = "Western"; want price < 1')
    prices = [item["price"] for item in turn["items"]]
    assert (turn["relaxed"], turn["conditions"]) == (["price < 1"], ["Western", "price < 1"])
    assert prices == sorted(prices) and prices[0] <= 3
    assert turn["reply"].startswith("Nothing matches a price under 1.00")


def test_what_is_avoided_is_never_relaxed(shopper):
    commands = 'want genres = "Musical"; avoid studio = "Bluebird"'
    turn = shopper.says("a musical, not by Bluebird", commands)
    assert turn["items"] == [] and turn["reply"].startswith("Nothing matches")


def test_a_choice_stays_among_the_named(shopper):
    commands = 'liked "Amber Letter"; choose "Amber Meadow" "Amber Bridge"'
    turn = shopper.says("I liked Amber Letter: Amber Meadow or Amber Bridge?", commands)
    assert ids(turn) == ["108", "100"]


def test_a_count_is_in_the_reply_whatever_the_llm_says(shopper):
    commands = 'want genres = "Musical"; count'
    turn = shopper.says("how many musicals?", commands, responder=["We have 12."])
    assert "12" not in turn["reply"] and " 1" in turn["reply"]


def test_sql_answers_other_questions(shopper):
    commands = 'sql "SELECT min(year) AS first FROM items"'
    assert "1969" in shopper.says("since when?", commands, responder=["Since 1969."])["reply"]


def test_one_variant_meets_every_condition(shop):
    commands = 'want color = "red"; want size = "M"; want price < 50'
    turn = Shopper(shop).says("red, size M, under $50", commands)
    assert [(item["id"], item["price"]) for item in turn["items"]] == [("polo", 45)]


def test_a_word_in_the_description_is_a_condition(shop):
    assert ids(Shopper(shop).says("waterproof ones", 'want text = "waterproof"')) == ["polo"]


def test_a_sold_out_item_is_named_as_such_and_a_draft_is_unknown(shop):
    shopper = Shopper(shop)
    turn = shopper.says("price of Gone Cap?", 'ask "Gone Cap" about price')
    assert (turn["items"], turn["reply"]) == ([], "Gone Cap is not available now.")
    assert shopper.says("and Secret Hat?", 'ask "Secret Hat"')["unknown"]
    assert shopper.model.prompts("planner")[-1].count("Secret") == 1
