import asyncio

import pytest
from langchain_core.messages import AIMessageChunk
from rechain.errors import InputError, ModelError
from rechain.graphs import as_tool, build_agent, erase_profile, read_profile
from scripted import ScriptedModel, Shopper, ids


def test_conditions_carry_over_and_a_place_resolves(shopper):
    first = shopper.says(
        "I loved Iron Orchard, something from the 90s?",
        'liked "Iron Orchard"; want year = 1990..1999',
    )
    assert len(first["items"]) == 5
    second = shopper.says("no horror please", 'avoid genres = "Horror"')
    assert second["conditions"] == ["year 1990 to 1999", "not Horror"]
    assert all(1990 <= i["year"] <= 1999 and "Horror" not in i["genres"] for i in second["items"])
    wanted = second["items"][1]
    third = shopper.says(
        "when did the second one come out?",
        "ask #2 about year",
        responder=[f"[1] came out in {wanted['year']}."],
    )
    assert ids(third) == [wanted["id"]]
    assert third["reply"] == f"{wanted['title'][:-7]} came out in {wanted['year']}."
    fourth = shopper.says("cheaper than that", "want price < it")
    assert fourth["items"] and all(item["price"] < wanted["price"] for item in fourth["items"])


def test_something_else_never_repeats_until_nothing_is_left(shopper):
    shown = ids(shopper.says("a western", 'want genres = "Western"'))
    while not (turn := shopper.says("others", "more"))["relaxed"]:
        assert all("Western" in item["genres"] for item in turn["items"])
        shown += ids(turn)
    assert len(shown) == len(set(shown)) > 15
    assert turn["reply"].startswith("Nothing else matches") and not set(ids(turn)) & set(shown)


def test_a_dislike_outlasts_fifty_turns_and_the_prompt_stays_small(shopper):
    shopper.says(
        "no horror, and I hated Amber Meadow", 'avoid genres = "Horror"; disliked "Amber Meadow"'
    )
    for _ in range(50):
        turn = shopper.says("a comedy, " + "as I said, " * 20, 'want genres = "Comedy"')
        assert "100" not in ids(turn) and all("Horror" not in i["genres"] for i in turn["items"])
    prompts = shopper.model.prompts("planner")
    assert "They want films." in prompts[-1]
    assert max(len(prompt.encode()) for prompt in prompts) < 2 * 4096


def test_threads_do_not_share_anything(shopper):
    shopper.says("zebra comedy", 'want genres = "Comedy"')
    turn = shopper.says("under 9", "want price < 9", thread="2")
    assert turn["conditions"] == ["price < 9"]
    assert "zebra" not in shopper.model.prompts("planner")[-1]


def test_a_profile_lasts_across_threads_until_erased(shopper):
    user = "ana@shop.example"
    told = 'never genres = "Horror"; liked "Amber Letter"; avoid genres = "Drama"'
    shopper.says("never horror, I like Amber Letter, no drama today", told, user=user)
    turn = shopper.says("anything", "show", thread="2", user=user)
    assert turn["conditions"] == ["not Horror"]
    assert turn["items"][0]["reason"].startswith("Goes with Amber Letter")
    assert shopper.says("anything", "show", thread="3", user="bo")["conditions"] == []
    assert read_profile(shopper.store, user).liked == ["102"]
    erase_profile(shopper.store, user)
    assert shopper.says("anything", "show", thread="2", user=user)["conditions"] == []


def test_a_user_of_the_events_brings_their_history(shopper, engine):
    liked, rated_low = engine.catalog.history("u3")
    turn = shopper.says("anything", "show", user="u3")
    assert rated_low == ["002"] and not set(ids(turn)) & {*liked, *rated_low}
    assert "Western" in turn["items"][0]["genres"]


def test_a_failed_turn_changes_nothing(shopper):
    shopper.says("a comedy", 'want genres = "Comedy"')
    with pytest.raises(ModelError):
        shopper.says("zebra westerns", OSError("down"))
    assert shopper.says("others", "more")["conditions"] == ["Comedy"]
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
    assert shopper.says("a western", 'want genres = "Western"')["conditions"] == ["Western"]


def test_items_stream_first_and_then_only_the_reply(engine):
    model = ScriptedModel(
        script={"planner": ['want genres = "Drama"'], "responder": ["Try [1]. Or [2]."]}
    )
    events = list(
        build_agent(engine, model=model, policy="rule").stream(
            {"messages": [("user", "a drama")]}, stream_mode=["custom", "messages", "values"]
        )
    )
    turn, streamed = events[-1][1], [event for mode, event in events if mode != "values"]
    assert streamed[0] == {name: turn[name] for name in ("items", "conditions", "chips")}
    assert len(streamed) > 2 and all(isinstance(chunk, AIMessageChunk) for chunk, _ in streamed[1:])
    assert "".join(chunk.text for chunk, _ in streamed[1:]) == turn["reply"]


def test_the_agent_runs_async_and_as_a_tool(engine):
    agent = build_agent(
        engine, model=ScriptedModel(script={"planner": ['want genres = "Drama"'] * 2})
    )
    turn = asyncio.run(agent.ainvoke({"messages": [("user", "a drama")]}))
    call = {"type": "tool_call", "id": "1", "name": "recommend", "args": {"message": "a drama"}}
    answer = as_tool(agent).invoke(call)
    assert ids(answer.artifact) == ids(turn) and turn["items"][4]["title"] in answer.content


def test_a_plan_can_be_edited_at_a_breakpoint(shopper):
    config = {"configurable": {"thread_id": "1"}}
    shopper.model.script = {"planner": ['want genres = "Drama"']}
    shopper.agent.invoke({"messages": [("user", "a drama")]}, config, interrupt_before=["execute"])
    steps = [{"tool": "filter", "where": "id = '006'"}, {"tool": "rank"}]
    shopper.agent.update_state(config, {"plan": {"steps": steps}})
    assert ids(shopper.agent.invoke(None, config)) == ["006"]


def test_the_policy_asks_once_about_what_is_open(engine):
    shopper = Shopper(engine, policy="rule")
    first = shopper.says("anything", "show")
    assert first["act"] == "ask_attribute" and first["items"] and first["reply"].count("?") == 1
    assert shopper.says("others", "more")["question"] != first["question"]


def test_a_policy_cannot_ignore_the_shopper(engine):
    class Last:
        def choose(self, situation):
            return situation.allowed[-1]

    shopper = Shopper(engine, policy=Last())
    assert shopper.says("a drama", 'want genres = "Drama"')["act"] == "ask_reaction"
    assert shopper.says("the first?", "ask #1")["act"] == "answer"
    assert shopper.says("thanks", "chat")["items"] == []


@pytest.mark.parametrize("message", ["", "x" * 2001])
def test_an_empty_or_huge_message_is_refused(shopper, message):
    with pytest.raises(InputError):
        shopper.says(message)


def test_a_lasting_wish_rests_for_one_subject_only(shopper):
    shopper.says("never horror or over $15", 'never genres = "Horror"; never price > 15', user="a")
    tonight = shopper.says(
        "horror tonight, over 2", 'want genres = "Horror"; want price > 2', user="a"
    )
    assert tonight["conditions"] == ["not price > 15", "Horror", "price > 2"]
    later = shopper.says("a drama", 'new; want genres = "Drama"', user="a")
    assert later["conditions"] == ["not Horror", "not price > 15", "Drama"]
    shopper.says("horror again", 'want genres = "Horror"', user="a")
    shopper.says("horror is fine now", 'drop genres = "Horror"', user="a")
    assert [c.label for c in read_profile(shopper.store, "a").conditions] == ["not price > 15"]


@pytest.mark.parametrize(
    ("message", "plan"),
    [
        ("first or second?", "choose #1 #2"),
        (
            "Dust Kings or Star Diner?",
            'choose "Dust Kings" "Star Diner"',
        ),
        ("seen the first", "seen #1"),
    ],
)
def test_an_aside_leaves_the_search_as_it_was(shopper, message, plan):
    shopper.says("a drama", 'want genres = "Drama"')
    assert not shopper.says(message, plan)["relaxed"]
    assert shopper.says("others", "more")["conditions"] == ["Drama"]


def test_a_count_of_those_stays_within_the_search(shopper, engine):
    shopper.says("a drama", 'want genres = "Drama"')
    turn = shopper.says("how many of those are after 1995?", "want year > 1995; count")
    expected = len(engine.catalog.matching("'Drama' IN genres AND year > 1995"))
    assert turn["reply"].startswith(f"There are {expected} matching films.")


def test_what_a_look_up_found_can_be_followed_up(shopper):
    oldest = 'sql "SELECT title, year FROM items ORDER BY year LIMIT 1"'
    assert ids(shopper.says("which is the oldest?", oldest)) == ["006"]
    assert shopper.says("more like that", "similar it")["items"][0]["because"] == "006"


def test_a_thread_belongs_to_its_first_user(shopper):
    shopper.says("anything", "show", user=42)
    with pytest.raises(InputError, match="another user"):
        shopper.says("anything", "show", user="bo")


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
