"""What a follow-up keeps of the search, whatever intent its form has."""

import pytest
from rechain.recommenders import Engine
from scripted import Shopper, form, ids

DRAMA = form({"drama": "want"})


@pytest.mark.parametrize(
    ("message", "term", "label"),
    [("any from Bluebird?", "Bluebird", "Bluebird"), ("the comedy ones", "comedy", "Comedy")],
)
def test_a_follow_up_keeps_the_subject(shopper, message, term, label):
    shopper.says("a drama", DRAMA)
    assert shopper.says(message, form({term: "want"}))["conditions"] == ["Drama", label]


def test_a_copied_bound_does_not_follow_a_new_subject(shopper):
    shopper.says("a drama before 1980", form({"drama": "want"}, limits=["year < 1980"]))
    plan = form({"western": "want", "year less than 1980": "want"})
    turn = shopper.says("forget that, a western", plan)
    assert (turn["conditions"], turn["relaxed"]) == (["Western"], [])


@pytest.mark.parametrize("message", ["scrap that, a western", "Oh, ignore those. A western"])
def test_starting_over_drops_the_old_bounds(shopper, message):
    shopper.says("a drama before 1980", form({"drama": "want"}, limits=["year < 1980"]))
    turn = shopper.says(message, form({"western": "want"}, "swap"))
    assert turn["conditions"] == ["Western"]


def test_something_else_never_repeats_whatever_the_intent(shopper):
    first = shopper.says("a drama", DRAMA)
    turn = shopper.says("something else", form({"Drama": "avoid"}, "swap"))
    assert turn["conditions"] == ["Drama"] and not set(ids(first)) & set(ids(turn))


@pytest.mark.parametrize("message", ["comedy as well", "comedy too!", "only those with comedy"])
def test_as_well_adds_a_condition(shopper, message):
    shopper.says("a drama", DRAMA)
    turn = shopper.says(message, form({"comedy": "want"}, "swap"))
    assert turn["conditions"] == ["Drama", "Comedy"]


def test_an_empty_search_keeps_the_one_in_force(shopper):
    first = shopper.says("a drama", DRAMA)
    assert shopper.says("hmm", form())["conditions"] == ["Drama"]
    turn = shopper.says("next", form())
    assert turn["conditions"] == ["Drama"] and not set(ids(first)) & set(ids(turn))


@pytest.mark.parametrize(
    ("message", "plan", "conditions"),
    [
        ("Not these. Something under 9", form(limits=["price < 9"]), ["Drama", "price < 9"]),
        ("none of those work, by Bluebird", form({"Bluebird": "want"}), ["Drama", "Bluebird"]),
        ("Hmm, none of them. A western", form({"western": "want"}), ["Western"]),
        (
            "No, I don't need any of those. Under 9",
            form(limits=["price < 9"]),
            ["Drama", "price < 9"],
        ),
        ("I don't like any of these", form(do="chat"), ["Drama"]),
    ],
)
def test_a_rejected_list_does_not_come_back_and_the_search_goes_on(
    engine, message, plan, conditions
):
    shopper = Shopper(engine, policy="recommend")
    first, turn = shopper.says("a drama", DRAMA), shopper.says(message, plan)
    assert turn["conditions"] == conditions
    assert turn["items"] and not set(ids(turn)) & set(ids(first))


def test_a_condition_on_those_rejects_none(shopper):
    first = shopper.says("a drama", DRAMA)
    turn = shopper.says("none of those should be musicals", form({"musicals": "avoid"}, "refine"))
    assert ids(turn) == ids(first)


def test_a_wider_kind_after_a_miss_keeps_the_narrower(build, tmp_path):
    kinds = ["Lips|Lipstick", "Lips|Gloss", "Eyes|Mascara"]
    build("id,title,categories\n" + "".join(f"{n},Item {n},{kinds[n % 3]}\n" for n in range(60)))
    shopper = Shopper(Engine.open(tmp_path / "built"), policy="recommend")
    shopper.says("a lipstick", form({"lipstick": "want"}))
    wider = shopper.says("Not those. Something for lips", form({"lips": "want"}))
    assert wider["conditions"] == ["Lipstick", "Lips"]
    other = shopper.says("Not those. A mascara", form({"mascara": "want"}))
    assert other["conditions"] == ["Mascara"]


def test_one_who_is_still_looking_is_not_sent_away(shopper):
    first = shopper.says("a drama", DRAMA)
    turn = shopper.says("No, thanks. I'm looking for something else", form(do="done"))
    assert turn["items"] and not set(ids(turn)) & set(ids(first))


def test_a_question_about_the_next_item_starts_no_search(shopper):
    first = shopper.says("a drama", DRAMA)
    turn = shopper.says("and the third one?", form({"#3": "want"}))
    assert (turn["act"], ids(turn), turn["conditions"]) == ("answer", ids(first)[2:3], ["Drama"])
    assert "facts of films" in shopper.model.prompts("responder")[-1]
