"""What the assistant asks, whichever policy picks the act."""

import random

import numpy as np
import pandas as pd
import pytest
from rechain.planners.policy import RulePolicy, splits_of
from rechain.recommenders import Engine, build_catalog
from scripted import Shopper, ids

DRAMA = 'want genres = "Drama"'


class Prefers:
    def __init__(self, *acts):
        self.acts, self.seen = acts, []

    def choose(self, situation):
        self.seen.append(situation)
        return next((act for act in self.acts if act in situation.allowed), situation.allowed[0])


class Inquisitive:
    def __init__(self, seed):
        self.draw = random.Random(seed)

    def choose(self, situation):
        return self.draw.choice(situation.choices[1:] or situation.allowed)


def typed(shopper, request):
    return shopper.agent.invoke({"request": request}, {"configurable": {"thread_id": "1"}})


@pytest.mark.parametrize("seed", range(8))
def test_one_question_a_turn_with_items_and_none_that_was_answered(engine, seed):
    shopper, draw = (
        Shopper(engine, policy=Inquisitive(seed), llm_replies=False),
        random.Random(seed),
    )
    turn, asked, declined = typed(shopper, {"intent": "find"}), [], set()
    assert turn["question"]
    while question := turn["question"]:
        about = question["about"]
        assert turn["items"] and turn["reply"].count("?") == 1
        assert question not in asked and about not in declined
        assert not set(question["options"]) & set(turn["conditions"])
        if about in [earlier["about"] for earlier in asked]:
            assert turn["act"] in ("ask_narrower", "ask_reaction")
        asked.append(question)
        if question["requests"] and draw.random() < 0.7:
            turn = typed(shopper, draw.choice(question["requests"]))
            assert turn["items"] and not turn["relaxed"]
        else:
            declined.add(about)
            turn = typed(shopper, {"intent": "more"})
    assert "?" not in turn["reply"]


class Names:
    def __init__(self, choice):
        self.choose = lambda _: choice


def test_a_policy_picks_a_candidate_question_by_its_name(engine):
    watcher = Prefers()
    typed(Shopper(engine, policy=watcher), {"intent": "find"})
    columns = [name.removeprefix("ask_attribute:") for name in watcher.seen[0].questions]
    assert sorted(columns) == ["genres", "price", "studio", "year"]
    for column in columns:
        turn = typed(Shopper(engine, policy=Names(f"ask_attribute:{column}")), {"intent": "find"})
        assert (turn["act"], turn["question"]["about"]) == ("ask_attribute", column)
    with pytest.raises(ValueError, match="ask_attribute:cost"):
        typed(Shopper(engine, policy=Names("ask_attribute:cost")), {"intent": "find"})


def lamps(folder, **columns):
    table = pd.DataFrame({"id": range(60), "title": [f"Lamp {n}" for n in range(60)], **columns})
    build_catalog(table, out=folder)
    return Shopper(Engine.open(folder), policy=Prefers("ask_attribute"), llm_replies=False)


def test_without_events_a_varied_list_is_not_taken_for_a_sure_one(northfell):
    watcher = Prefers()
    typed(Shopper(Engine.open(northfell), policy=watcher), {"intent": "find"})
    assert watcher.seen[0].confidence == pytest.approx(5 / watcher.seen[0].candidates)


def test_mixed_tags_are_asked_about_by_options_of_one_kind_and_not_by_their_header(tmp_path):
    colours, others = ["black", "white", "red", "blue"], ["parts", "clearance", "outdoor"]
    tags = [f"{colours[n % 4]}|{others[n % 3]}" for n in range(60)]
    turn = typed(lamps(tmp_path, tags=tags), {"intent": "find"})
    options = turn["question"]["options"]
    assert len(options) == 3 and set(options) <= set(colours)
    assert "tags" not in turn["reply"].rpartition(". ")[2]


def test_without_events_no_favourite_is_asked_for(northfell):
    turn = typed(Shopper(Engine.open(northfell), policy=Prefers("ask_example")), {"intent": "find"})
    assert turn["act"] == "recommend"


def test_a_shade_is_not_offered_beside_its_colour(build):
    colours = ["Black", "True Black", "Black", "True Black", "Red", "Grey"] * 2
    rows = "".join(f"cap-{n},Cap {n},Color,{own},9\n" for n, own in enumerate(colours))
    catalog = build(f"Handle,Title,Option1 Name,Option1 Value,Variant Price\n{rows}")
    (split,) = splits_of(catalog, catalog.offered, np.ones(12), (), 5)
    assert split.options == ("Black", "Red", "Grey")


def test_people_are_asked_about_only_where_a_few_stand_out(build):
    def asked(people):
        rows = "".join(f"{n},Tale {n},Ann {n % people}|Bo {n % people}\n" for n in range(80))
        catalog = build(f"id,title,authors\n{rows}")
        return [split.column for split in splits_of(catalog, catalog.offered, np.ones(80), (), 5)]

    assert (asked(5), asked(40)) == (["authors"], [])


def test_a_value_is_not_offered_beside_one_that_it_always_comes_with(tmp_path):
    paths = ["Indoor|Desk", "Indoor|Desk", "Indoor|Floor", "Garden|Solar", "Workshop|Clamp"]
    turn = typed(lamps(tmp_path, categories=paths * 12), {"intent": "find"})
    options = set(turn["question"]["options"])
    assert len(options) == 3 and all(len(options & set(own.split("|"))) < 2 for own in paths)


def test_a_shop_asks_for_a_colour_or_maker_only_within_one_kind(northfell):
    def open_columns(request):
        watcher = Prefers()
        typed(Shopper(Engine.open(northfell), policy=watcher, items=1), request)
        return {own.split.column for own in watcher.seen[0].questions.values()}

    jackets = {"label": "Jackets", "any_of": [{"column": "type", "op": "is", "value": "Jackets"}]}
    assert open_columns({"intent": "find"}) == {"type", "price"}
    assert {"color", "vendor"} <= open_columns({"intent": "find", "conditions": [jackets]})


def test_a_stated_column_is_only_narrowed(engine):
    policy = Prefers("ask_narrower")
    shopper = Shopper(engine, policy=policy)
    turn = shopper.says("a drama", DRAMA)
    assert turn["question"]["about"] == "genres" and "Drama" not in turn["question"]["options"]
    assert policy.seen[0].split.column != "genres"
    other = turn["question"]["options"][0]
    assert shopper.says(other, f'want genres = "{other}"')["conditions"] == ["Drama", other]
    shopper.says("a drama", DRAMA, thread="2")
    changed = shopper.says(f"switch to {other}", f'switch genres = "{other}"', thread="2")
    assert changed["conditions"] == [other]


def any_value(column):
    return {
        "label": column,
        "any_of": [{"column": column, "op": "mentions", "value": "zzz"}],
        "negated": True,
    }


def test_three_unanswered_questions_are_enough(engine):
    shopper = Shopper(engine, policy=Prefers("ask_attribute"))
    assert [bool(typed(shopper, {})["question"]) for _ in range(4)] == [True, True, True, False]


def test_no_price_is_offered_that_nothing_has(build):
    prices = [110, 115, 120, 170, 180, 300, 310]
    catalog = build("id,title,price\n" + "".join(f"{p},Lamp {p},{p}\n" for p in prices))
    (split,) = splits_of(catalog, catalog.offered, np.ones(7), (), 5)
    assert split.options == ("under 200", "over 200")


def test_a_stated_alternative_is_not_offered(engine):
    plan = 'want genres = "Comedy" or genres = "Drama"'
    turn = Shopper(engine, policy=Prefers("ask_narrower")).says("comedy or drama", plan)
    assert turn["act"] == "ask_narrower" and not {"Comedy", "Drama"} & set(
        turn["question"]["options"]
    )


def test_prices_and_decades_are_offered_as_ranges(engine):
    shopper, offered = Shopper(engine, policy=Prefers("ask_attribute")), {}
    turn = typed(shopper, {"intent": "find"})
    while question := turn["question"]:
        offered[question["about"]] = question["options"]
        turn = typed(shopper, {"conditions": [any_value(question["about"])]})
    assert sorted(offered) == ["genres", "price", "studio", "year"]
    assert [option.split()[0] for option in offered["price"][::2]] == ["under", "over"]
    assert all(option.startswith("the ") and option.endswith("0s") for option in offered["year"])


def test_a_dropped_condition_is_not_asked_about(engine):
    shopper = Shopper(engine, policy=Prefers("ask_attribute"))
    shopper.says("under 9", "want price < 9")
    turn = shopper.says("any price", "drop price")
    while turn["question"]:
        assert turn["question"]["about"] != "price"
        turn = typed(shopper, {})


def test_asked_not_to_ask_it_stops_until_invited(engine):
    shopper = Shopper(engine, policy=RulePolicy())
    assert shopper.says("a drama", DRAMA)["question"]
    quiet = shopper.says("stop asking me things", "questions off; chat")
    assert quiet["reply"] == "All right, no more questions."
    later = shopper.says("a comedy", 'switch genres = "Comedy"', responder=["Try [1]. Any more?!"])
    assert later["conditions"] == ["Comedy"] and "?" not in later["reply"]
    assert shopper.says("do ask me", "questions on; show")["question"]


@pytest.mark.parametrize(("do", "act"), [("done", "close"), ("chat", "chat")])
def test_one_who_has_found_it_is_asked_nothing(engine, do, act):
    shopper = Shopper(engine, policy=RulePolicy())
    shopper.says("a drama", DRAMA)
    turn = shopper.says("perfect, thanks", do, responder=["Enjoy! Anything else?"])
    assert (turn["act"], turn["reply"], turn["items"]) == (act, "Enjoy!", [])


def test_nothing_is_asked_when_every_match_is_shown(engine):
    turn = Shopper(engine, policy=RulePolicy()).says("a musical", 'want genres = "Musical"')
    assert (turn["act"], ids(turn)) == ("recommend", ["007"])


def test_the_acts_instruction_reaches_the_responder_and_another_question_does_not_pass(engine):
    shopper = Shopper(engine, policy=Prefers("ask_reaction"))
    turn = shopper.says("a drama", DRAMA, responder=["Try [1]. How was your day?"])
    assert "comes closest" in shopper.model.prompts("responder")[0].rpartition("Task:")[2]
    assert turn["reply"].endswith("which comes closest?") and "your day" not in turn["reply"]


def test_a_search_that_is_only_restated_is_asked_nothing_again(engine):
    shopper = Shopper(engine, policy=Prefers("ask_attribute"))
    plan = 'want genres = "Drama"; want price < 19'
    turns = [shopper.says("now a drama under 19", plan) for _ in range(3)]
    asked = [turn["question"]["about"] for turn in turns if turn["question"]]
    assert len(asked) == len(set(asked)) == 2


def test_the_same_options_are_not_offered_twice(engine):
    shopper = Shopper(engine, policy=Prefers("ask_narrower"))
    assert shopper.says("a drama", DRAMA)["act"] == "ask_narrower"
    assert shopper.says("just a drama", 'want genres = "Drama"')["question"] is None


def test_a_favourite_that_was_asked_for_ranks_within_the_search(engine):
    shopper = Shopper(engine, policy=Prefers("ask_example"))
    shopper.says("a drama", DRAMA)
    turn = shopper.says("Iron Orchard", 'liked "Iron Orchard"')
    steps = {step["tool"]: step["input"] for step in turn["trace"]["tracker"]}
    assert turn["conditions"] == ["Drama"] and steps["rank"]["liked"] == ["002"]
    assert "similar" not in steps


def test_the_reader_sees_the_question_and_its_options(engine):
    shopper = Shopper(engine, policy=Prefers("ask_narrower"))
    first = shopper.says("a drama", DRAMA)["question"]["options"][0]
    turn = shopper.says("the first", f'want genres = "{first}"')
    assert f'Asked: genres = "{first}" | ' in shopper.model.prompts("planner")[-1]
    assert turn["conditions"] == ["Drama", first] and "I took" not in turn["reply"]
