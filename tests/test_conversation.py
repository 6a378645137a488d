import asyncio

import pytest
from langchain_core.messages import AIMessageChunk
from rechain.errors import InputError, ModelError
from rechain.graphs import as_tool, build_agent, erase_profile, read_profile
from scripted import ScriptedModel, Shopper, form, ids

NINETIES = ["year between 1990 and 1999"]


def test_conditions_carry_over_and_a_place_resolves(shopper):
    first = shopper.says(
        "I loved Iron Orchard, something from the 90s?",
        form({"Iron Orchard": "liked"}, limits=NINETIES),
    )
    assert len(first["items"]) == 5
    second = shopper.says("no horror please", form({"horror": "avoid"}, "refine"))
    assert second["conditions"] == ["year 1990 to 1999", "not Horror"]
    assert all(1990 <= i["year"] <= 1999 and "Horror" not in i["genres"] for i in second["items"])
    wanted = second["items"][1]
    third = shopper.says(
        "when did the second one come out?",
        form({"#2": "asked"}, "facts"),
        responder=[f"[1] came out in {wanted['year']}."],
    )
    assert ids(third) == [wanted["id"]]
    assert third["reply"] == f"{wanted['title'][:-7]} came out in {wanted['year']}."
    fourth = shopper.says("cheaper than that", form({"that": "cheaper"}, "refine"))
    assert fourth["items"] and all(item["price"] < wanted["price"] for item in fourth["items"])


def test_something_else_never_repeats_until_nothing_is_left(shopper):
    shown = ids(shopper.says("a western", form({"western": "want"})))
    while not (turn := shopper.says("others", form(do="more")))["relaxed"]:
        assert all("Western" in item["genres"] for item in turn["items"])
        shown += ids(turn)
    assert len(shown) == len(set(shown)) > 15
    assert turn["reply"].startswith("Nothing else matches") and not set(ids(turn)) & set(shown)


@pytest.mark.parametrize(
    ("message", "plan", "conditions"),
    [
        (
            "drama too",
            form({"drama": "want"}, "refine"),
            ["Comedy", "not Horror", "price < 19", "Drama"],
        ),
        ("or drama?", form({"drama": "want"}, "swap"), ["not Horror", "price < 19", "Drama"]),
        ("now a drama", form({"drama": "want"}), ["not Horror", "Drama"]),
        ("under 15", form(limits=["price < 15"]), ["Comedy", "not Horror", "price < 15"]),
        (
            "over 5",
            form(do="refine", limits=["price > 5"]),
            ["Comedy", "not Horror", "price < 19", "price > 5"],
        ),
        ("any price", form({"price": "drop"}, "refine"), ["Comedy", "not Horror"]),
        ("ok, horror", form({"horror": "want"}), ["Horror"]),
        (
            "no drama",
            form({"drama": "avoid", "price < 19": "similar"}, limits=["price < 19"]),
            ["Comedy", "not Horror", "price < 19", "not Drama"],
        ),
        (
            "now a drama",
            form({"drama": "want", "Comedy": "disliked"}, limits=["price < 19"]),
            ["not Horror", "Drama"],
        ),
        ("start over", form({"all": "drop"}), []),
    ],
)
def test_a_follow_up_changes_only_what_it_says(shopper, message, plan, conditions):
    opening = form({"comedy": "want", "horror": "avoid"}, limits=["price < 19"])
    shopper.says("comedy, no horror, under 19", opening)
    assert shopper.says(message, plan)["conditions"] == conditions


def test_a_second_studio_replaces_the_first(shopper):
    shopper.says("a drama by Bluebird", form({"drama": "want", "Bluebird": "want"}))
    turn = shopper.says("by Tallgrass", form({"Tallgrass": "want"}))
    assert turn["conditions"] == ["Drama", "Tallgrass"]


def test_a_dislike_outlasts_fifty_turns_and_the_prompt_stays_small(shopper):
    shopper.says(
        "no horror, and I hated Amber Meadow", form({"horror": "avoid", "Amber Meadow": "disliked"})
    )
    for _ in range(50):
        turn = shopper.says("a comedy, " + "as I said, " * 20, form({"comedy": "want"}))
        assert "100" not in ids(turn) and all("Horror" not in i["genres"] for i in turn["items"])
    prompts = shopper.model.prompts("planner")
    assert "They want films." in prompts[-1]
    assert max(len(prompt.encode()) for prompt in prompts) < 2 * 4096


def test_threads_do_not_share_anything(shopper):
    shopper.says("zebra comedy", form({"comedy": "want"}))
    turn = shopper.says("under 9", form(do="refine", limits=["price < 9"]), thread="2")
    assert turn["conditions"] == ["price < 9"]
    assert "zebra" not in shopper.model.prompts("planner")[-1]


def test_a_profile_lasts_across_threads_until_erased(shopper):
    user = "ana@shop.example"
    told = form({"horror": "never", "Amber Letter": "liked", "drama": "avoid"})
    shopper.says("never horror, I like Amber Letter, no drama today", told, user=user)
    turn = shopper.says("anything", form(), thread="2", user=user)
    assert turn["conditions"] == ["not Horror"]
    assert turn["items"][0]["reason"].startswith("Goes with Amber Letter")
    assert shopper.says("anything", form(), thread="3", user="bo")["conditions"] == []
    assert read_profile(shopper.store, user).liked == ["102"]
    erase_profile(shopper.store, user)
    assert shopper.says("anything", form(), thread="2", user=user)["conditions"] == []


def test_a_user_of_the_events_brings_their_history(shopper, engine):
    liked, rated_low = engine.catalog.history("u3")
    turn = shopper.says("anything", form(), user="u3")
    assert rated_low == ["002"] and not set(ids(turn)) & {*liked, *rated_low}
    assert "Western" in turn["items"][0]["genres"]


def test_a_failed_turn_changes_nothing(shopper):
    shopper.says("a comedy", form({"comedy": "want"}))
    with pytest.raises(ModelError):
        shopper.says("zebra westerns", form({"westerns": "want"}), responder=[OSError("down")])
    assert shopper.says("others", form(do="more"))["conditions"] == ["Comedy"]
    assert "zebra" not in shopper.model.prompts("planner")[-1]


def test_a_typed_request_needs_no_llm(engine):
    model = ScriptedModel()
    agent = build_agent(engine, model=model, llm_replies=False)
    cheap = {"label": "cheap", "any_of": [{"column": "price", "op": "<", "value": 5}]}
    turn = agent.invoke({"messages": [], "request": {"conditions": [cheap], "count": 2}})
    assert [item["price"] < 5 for item in turn["items"]] == [True, True]
    assert model.calls == [] and turn["reply"].startswith("I suggest")
    with pytest.raises(InputError, match="nope"):
        agent.invoke({"messages": [], "request": {"liked": ["nope"]}})


def test_a_typed_request_is_not_used_twice(shopper):
    shopper.agent.invoke({"request": {"liked": ["002"]}}, {"configurable": {"thread_id": "1"}})
    assert shopper.says("a western", form({"western": "want"}))["conditions"] == ["Western"]


def test_items_stream_first_and_then_only_the_reply(engine):
    model = ScriptedModel(
        script={"planner": [form({"drama": "want"})], "responder": ["Try [1]. Or [2]."]}
    )
    events = list(
        build_agent(engine, model=model).stream(
            {"messages": [("user", "a drama")]}, stream_mode=["custom", "messages", "values"]
        )
    )
    turn, streamed = events[-1][1], [event for mode, event in events if mode != "values"]
    assert streamed[0] == {"items": turn["items"]}
    assert len(streamed) > 2 and all(isinstance(chunk, AIMessageChunk) for chunk, _ in streamed[1:])
    assert "".join(chunk.text for chunk, _ in streamed[1:]) == turn["reply"]


def test_the_agent_runs_async_and_as_a_tool(engine):
    agent = build_agent(
        engine, model=ScriptedModel(script={"planner": [form({"drama": "want"})] * 2})
    )
    turn = asyncio.run(agent.ainvoke({"messages": [("user", "a drama")]}))
    call = {"type": "tool_call", "id": "1", "name": "recommend", "args": {"message": "a drama"}}
    answer = as_tool(agent).invoke(call)
    assert ids(answer.artifact) == ids(turn) and turn["items"][4]["title"] in answer.content


def test_a_plan_can_be_edited_at_a_breakpoint(shopper):
    config = {"configurable": {"thread_id": "1"}}
    shopper.model.script = {"planner": [form({"drama": "want"})]}
    shopper.agent.invoke({"messages": [("user", "a drama")]}, config, interrupt_before=["execute"])
    steps = [{"tool": "filter", "where": "id = '006'"}, {"tool": "rank"}]
    shopper.agent.update_state(config, {"plan": {"steps": steps}})
    assert ids(shopper.agent.invoke(None, config)) == ["006"]


def test_the_policy_asks_once_about_what_is_open(engine):
    shopper = Shopper(engine, policy="rule")
    first = shopper.says("anything", form())
    assert first["act"] == "ask_attribute" and first["items"] and first["reply"].count("?") == 1
    assert shopper.says("others", form(do="more"))["question"] != first["question"]


def test_a_policy_cannot_ignore_the_shopper(engine):
    class Last:
        def choose(self, situation):
            return situation.allowed[-1]

    shopper = Shopper(engine, policy=Last())
    assert shopper.says("a drama", form({"drama": "want"}))["act"] == "ask_reaction"
    assert shopper.says("the first?", form({"#1": "asked"}, "facts"))["act"] == "answer"
    assert shopper.says("thanks", form(do="chat"))["items"] == []


@pytest.mark.parametrize("message", ["", "x" * 2001])
def test_an_empty_or_huge_message_is_refused(shopper, message):
    with pytest.raises(InputError):
        shopper.says(message)


def test_a_lasting_wish_rests_for_one_subject_only(shopper):
    shopper.says(
        "never horror or over $15", form({"horror": "never", "price > 15": "never"}), user="a"
    )
    tonight = shopper.says(
        "horror tonight, over 2", form({"horror": "want"}, limits=["price > 2"]), user="a"
    )
    assert tonight["conditions"] == ["price <= 15", "Horror", "price > 2"]
    later = shopper.says("a drama", form({"drama": "want"}), user="a")
    assert later["conditions"] == ["not Horror", "price <= 15", "Drama"]
    shopper.says("horror again", form({"horror": "want"}), user="a")
    shopper.says("horror is fine now", form({"horror": "drop"}, "refine"), user="a")
    assert [c.label for c in read_profile(shopper.store, "a").conditions] == ["price <= 15"]


@pytest.mark.parametrize(
    ("message", "plan"),
    [
        ("first or second?", form({"#1": "asked", "#2": "asked"}, "choose")),
        (
            "Dust Kings or Star Diner?",
            form({"Dust Kings": "asked", "Star Diner": "asked"}, "choose"),
        ),
        ("seen the first", form({"#1": "seen"})),
    ],
)
def test_an_aside_leaves_the_search_as_it_was(shopper, message, plan):
    shopper.says("a drama", form({"drama": "want"}))
    assert not shopper.says(message, plan)["relaxed"]
    assert shopper.says("others", form(do="more"))["conditions"] == ["Drama"]


def test_a_count_of_those_stays_within_the_search(shopper, engine):
    shopper.says("a drama", form({"drama": "want"}))
    turn = shopper.says(
        "how many of those are after 1995?", form(do="count", limits=["year > 1995"])
    )
    expected = len(engine.catalog.matching("'Drama' IN genres AND year > 1995"))
    assert turn["reply"].endswith(f": {expected}.")


def test_what_a_look_up_found_can_be_followed_up(shopper):
    oldest = form(do="facts", sql="SELECT title, year FROM items ORDER BY year LIMIT 1")
    assert ids(shopper.says("which is the oldest?", oldest)) == ["006"]
    assert shopper.says("more like that", form({"that": "similar"}))["items"][0]["because"] == "006"


def test_a_thread_belongs_to_its_first_user(shopper):
    shopper.says("anything", form(), user=42)
    with pytest.raises(InputError, match="another user"):
        shopper.says("anything", form(), user="bo")


@pytest.mark.parametrize(
    "given",
    [
        {"order_by": "nope"},
        {
            "conditions": [
                {"label": "", "negate": True, "any_of": [{"column": "year", "op": "<", "value": 1}]}
            ]
        },
    ],
)
def test_a_slip_in_a_typed_request_is_an_error(shopper, given):
    with pytest.raises(InputError):
        shopper.agent.invoke({"request": given}, {"configurable": {"thread_id": "1"}})
