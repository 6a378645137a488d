"""Rechain inside other programs. The examples run here."""

import asyncio
import json
import runpy
import sys
from pathlib import Path
from typing import Literal

import pytest
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from rechain.errors import InputError, QueryError
from rechain.graphs import as_tool, build_agent
from rechain.tools import Filter, LookUp, Rank, Seed, Similar, run_steps
from scripted import ScriptedModel, Shopper, form, ids

EXAMPLES = Path(__file__).parent.parent / "examples"
THREAD = {"configurable": {"thread_id": "1"}}
PLANS = [form({"drama": "want"}), form(limits=["price < 9"], do="refine")]
MESSAGES = ["a drama", "under 9"]
WAYS = ["invoke", "ainvoke", "stream", "astream"]


def example(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


def run(graph, way, message, **options):
    """The last state, and the text of the message stream if there is one."""
    given = {"messages": [("user", message)]}
    if "invoke" in way:
        options.pop("subgraphs", None)
    if way == "invoke":
        return graph.invoke(given, THREAD, **options), None
    if way == "ainvoke":
        return asyncio.run(graph.ainvoke(given, THREAD, **options)), None
    options |= {"stream_mode": ["messages", "values"]}

    async def collect():
        return [event async for event in graph.astream(given, THREAD, **options)]

    events = (
        asyncio.run(collect()) if way == "astream" else list(graph.stream(given, THREAD, **options))
    )
    said = [event[0] for *_, mode, event in events if mode == "messages"]
    return events[-1][-1], "".join(own.text for own in said if isinstance(own, AIMessage))


@pytest.mark.parametrize("way", WAYS)
def test_as_a_subgraph_it_remembers_and_streams_only_its_reply(film_folder, way):
    own = example("subgraph")
    store = own["build"](film_folder, ScriptedModel(script={"planner": list(PLANS)}))
    for message in MESSAGES:
        state, streamed = run(store, way, message, context=own["Visit"]("spring"), subgraphs=True)
        assert streamed in (None, state["messages"][-1].text)
    assert all("Drama" in item["genres"] and item["price"] < 9 for item in state["items"])
    assert state["impressions"][5:] == [f"spring/{item}" for item in ids(state)] != []
    assert [message.type for message in state["messages"]] == ["human", "ai"] * 2


class Host(GenericFakeChatModel):
    def bind_tools(self, tools, **_):
        return self


@pytest.mark.parametrize("way", WAYS)
def test_as_a_tool_it_remembers_and_streams_nothing_of_its_own(film_folder, way):
    calls = ([{"name": "recommend", "args": {"message": m}, "id": m}] for m in MESSAGES)
    answers = (own for call in calls for own in (AIMessage("", tool_calls=call), "Here you are."))
    host, model = (
        Host(messages=answers, disable_streaming=True),
        ScriptedModel(script={"planner": list(PLANS)}),
    )
    agent = example("agent_tool")["build"](film_folder, model, host)
    for message in MESSAGES:
        state, streamed = run(agent, way, message)
        assert streamed in (None, "Here you are.")
    assert state["messages"][-2].artifact["conditions"] == ["Drama", "price < 9"]


def test_two_tools_keep_their_memories_apart_and_an_older_thread_keeps_its_own(engine):
    def recommender(*plans):
        model = ScriptedModel(script={"planner": list(plans)})
        return build_agent(engine, model, checkpointer=True, llm_replies=False)

    def conditions(tools, saver, *calls):
        asked = ([{"name": name, "args": {"message": text}, "id": text}] for name, text in calls)
        answers = (own for call in asked for own in (AIMessage("", tool_calls=call), "Done."))
        agent = create_agent(Host(messages=answers), tools, checkpointer=saver)
        states = [agent.invoke({"messages": [text]}, THREAD) for _, text in calls]
        return states[-1]["messages"][-2].artifact["conditions"]

    both = [as_tool(recommender(PLANS[0]), "films"), as_tool(recommender(PLANS[1]), "others")]
    assert conditions(both, InMemorySaver(), ("films", "a drama"), ("others", "under 9")) == [
        "price < 9"
    ]

    agent, saver = recommender(*PLANS), InMemorySaver()

    @tool("films", response_format="content_and_artifact")
    def released(message: str):
        """As as_tool was in 0.1.0."""
        return "", {"conditions": agent.invoke({"messages": [message]})["conditions"]}

    conditions([released], saver, ("films", "a drama"))
    assert conditions([as_tool(agent, "films")], saver, ("films", "under 9")) == [
        "Drama",
        "price < 9",
    ]


def test_the_tools_run_by_themselves(film_folder, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", str(film_folder), "price < 9", "Iron Orchard"])
    example("tools_alone")
    assert capsys.readouterr().out.count("Meets: price < 9") == 3


@pytest.mark.parametrize("way", WAYS)
def test_the_planner_calls_an_owners_tool_on_the_item_meant(film_folder, way):
    check = form({"Leeds": "asked"}, "facts")
    arguments = ['{"town": "leeds", "item_id": "666"}']
    model = ScriptedModel(
        script={
            "planner": [PLANS[0], check],
            "arguments": arguments,
            "router": ['{"source": "catalog.search"}', '{"source": "check_stock"}'],
        }
    )
    agent = example("stock_check")["build"](film_folder, "price < 15", model)
    first, _ = run(agent, way, "a drama")
    turn, streamed = run(agent, way, "is the second in stock in Leeds?")
    assert turn["reply"] == f"{first['items'][1]['title'][:-7]}: 3 left in Leeds."
    assert streamed in (None, turn["reply"]) and turn["conditions"] == ["Drama"]
    assert "check_stock: Tell whether" in model.prompts("router")[0]


@pytest.mark.parametrize(
    ("message", "terms", "conditions", "checked"),
    [
        ("do you have the second one in Leeds?", {"#2": "similar", "Leeds": "want"}, [], 1),
        ("are these available in Leeds?", {"available": "want", "Leeds": "want"}, [], 5),
        (
            "one by Bluebird, to collect in Leeds",
            {"Bluebird": "want", "Leeds": "want"},
            ["Bluebird"],
            5,
        ),
    ],
)
def test_a_tools_arguments_are_no_conditions_and_a_search_beside_it_is_kept(
    engine, message, terms, conditions, checked
):
    shopper = Shopper(engine, tools=[example("stock_check")["check_stock"]])
    shopper.says("a drama", form({"drama": "want"}))
    answers = {"router": ['{"source": "check_stock"}'], "arguments": ['{"town": "Leeds"}']}
    turn = shopper.says(message, form(terms, "refine"), **answers)
    assert turn["conditions"] == ["Drama", *conditions] and not turn["relaxed"] + turn["unknown"]
    assert turn["reply"].count("3 left in Leeds") == len(turn["items"]) == checked


def in_stock(town):
    return {"router": ['{"source": "check_stock"}'], "arguments": [json.dumps({"town": town})]}


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize(
    ("message", "plan", "conditions"),
    [
        (
            "a comedy from before 2000, can I get it in Leeds?",
            form({"comedy": "want"}, limits=["year < 2000"]),
            {"Comedy", "year < 2000"},
        ),
        (
            "a comedy in stock in Leeds, I hated Iron Orchard",
            form({"comedy": "want", "Iron Orchard": "disliked"}),
            {"Comedy"},
        ),
        ("how many comedies are in Leeds?", form({"comedies": "want"}, "count"), {"Comedy"}),
    ],
)
def test_a_search_is_not_taken_for_a_question_about_the_last_list(
    engine, earlier, message, plan, conditions
):
    shopper = Shopper(engine, tools=[example("stock_check")["check_stock"]])
    if earlier:
        shopper.says("a drama", form({"drama": "want"}))
    turn = shopper.says(message, plan, **in_stock("Leeds"))
    assert conditions <= set(turn["conditions"]) and "3 left in Leeds" in turn["reply"]
    assert turn["items"] and all("Comedy" in item["genres"] for item in turn["items"])


def test_a_bound_that_is_left_out_beside_a_tool_is_doubted(engine):
    shopper = Shopper(engine, tools=[example("stock_check")["check_stock"]])
    turn = shopper.says(
        "a comedy before 1990 in Leeds", form({"comedy": "want"}), **in_stock("Leeds")
    )
    assert turn["trace"]["doubts"] == ['Is it right to leave out "1990"?']


def test_an_argument_that_is_also_a_title_is_no_item(engine):
    shopper = Shopper(engine, tools=[example("stock_check")["check_stock"]])
    plan = form({"Iron Orchard": "asked", "Quiet Meadow": "asked"}, "facts")
    turn = shopper.says("is Iron Orchard in Quiet Meadow?", plan, **in_stock("Quiet Meadow"))
    assert [item["id"] for item in turn["items"]] == ["002"]


def test_a_tool_without_items_keeps_a_bound_and_takes_no_invented_list(engine):
    @tool
    def track(numbers: list[str]) -> str:
        """Tell where orders are."""
        return "On their way"

    shopper, plan = Shopper(engine, tools=[track]), form(limits=["year < 1990"])
    for numbers, said in ((["77"], "On their way."), (["77", "78"], "I need the numbers.")):
        answers = {
            "router": ['{"source": "track"}'],
            "arguments": [json.dumps({"numbers": numbers})],
        }
        turn = shopper.says("where is order 77? And one from before 1990", plan, **answers)
        assert said in turn["reply"] and turn["conditions"] == ["year < 1990"] and turn["items"]


def test_a_whole_question_as_an_argument_takes_no_condition(engine):
    @tool
    def help_desk(question: str) -> str:
        """Answer a question about the shop."""
        return "Within 30 days"

    said = "how do refunds work? And one from before 1990"
    answers = {"router": ['{"source": "help_desk"}'], "arguments": [json.dumps({"question": said})]}
    turn = Shopper(engine, tools=[help_desk]).says(said, form(limits=["year < 1990"]), **answers)
    assert "Within 30 days" in turn["reply"] and turn["conditions"] == ["year < 1990"]


def test_an_owners_tool_can_be_async_lack_an_argument_or_fail(engine):
    @tool
    async def opening_hours(day: str) -> str:
        """Tell when the shop is open."""
        return {"Monday": "From 9 to 5"}[day]

    shopper, plan = Shopper(engine, tools=[opening_hours]), form(do="facts")
    replies = [
        shopper.says(
            "when are you open on Monday or Sunday?",
            plan,
            arguments=[json.dumps(given)],
            router=['{"source": "opening_hours"}'],
        )["reply"]
        for given in ({"day": "Monday"}, {}, {"day": "Sunday"})
    ]
    assert replies == [
        "From 9 to 5.",
        "To check that, I need the day.",
        "I could not check that just now.",
    ]


@pytest.mark.parametrize(
    ("message", "given", "passed"),
    [
        ("has my order left?", {"number": "your_order_number"}, {}),
        ("has my order left?", {"number": "12345", "parcels": 1}, {}),
        ("where is order 55123?", {"number": "551"}, {}),
        ("where is ab-123?", {"number": "AB123"}, {"number": "AB123"}),
        ("the two parcels of 77", {"number": "77", "parcels": 2}, {"number": "77", "parcels": 2}),
        ("77, sent by plane", {"number": "77", "way": "air"}, {"number": "77", "way": "air"}),
    ],
)
def test_an_argument_that_the_shopper_never_gave_is_not_passed(engine, message, given, passed):
    @tool
    def track(number: str, parcels: int = 1, way: Literal["air", "sea"] | None = None) -> str:
        """Tell where an order is."""
        return "On its way"

    answers = {"router": ['{"source": "track"}'], "arguments": [json.dumps(given)]}
    turn = Shopper(engine, tools=[track]).says(message, form(do="facts"), **answers)
    assert turn["trace"]["tracker"][-1]["input"] == passed
    assert turn["reply"] == ("On its way." if passed else "To check that, I need the number.")


def test_a_follow_up_asks_the_same_tool_about_the_same_item(engine):
    shopper = Shopper(engine, tools=[example("stock_check")["check_stock"]])
    shopper.says("a drama", form({"drama": "want"}))
    first, second = (
        shopper.says(
            message,
            form({town: "want"}, "refine"),
            router=['{"source": "check_stock"}'],
            arguments=[json.dumps({"town": town})],
        )
        for message, town in (("is the second in Leeds?", "Leeds"), ("and in York?", "York"))
    )
    assert second["reply"] == first["reply"].replace("3 left in Leeds", "0 left in York")
    assert shopper.model.prompts("router")[-1].endswith(
        'is the second in Leeds?\n{"source": "check_stock"}\nand in York?'
    )
    assert "Leeds" not in shopper.model.prompts("arguments")[-1]
    answers = {"arguments": ["{}", '{"town": "York"}']}
    third = shopper.says("and the first one?", form({"#1": "want"}), **answers)
    assert third["reply"].endswith("0 left in York.") and third["items"] != second["items"]


NO_SCI_FI = "NOT 'Sci-Fi' IN genres"


@pytest.mark.parametrize(
    ("message", "plan", "answers"),
    [
        ("a sci-fi", form({"sci-fi": "want"}), {}),
        ("like Iron Orchard", form({"Iron Orchard": "similar"}), {}),
        ("when is Iron Orchard from?", form({"Iron Orchard": "asked"}, "facts"), {}),
        ("drop every condition", form({"all": "drop"}, "refine"), {}),
        ("robots in space", form({"robots in space": "need"}), {}),
        ("your oldest?", form(do="facts", sql="SELECT title FROM items WHERE id = '002'"), {}),
    ],
)
def test_no_plan_gets_past_a_fixed_condition(engine, message, plan, answers):
    turn = Shopper(engine, where=NO_SCI_FI).says(message, plan, **answers)
    assert not any("Sci-Fi" in item["genres"] for item in turn["items"])
    assert "1982" not in turn["reply"] and NO_SCI_FI not in turn["conditions"] + turn["relaxed"]
    assert turn["unknown"] == ["Iron Orchard"] * ("Iron" in message)


def test_every_tool_obeys_it(engine):
    narrow = engine.restricted(NO_SCI_FI)
    rest = len(engine.catalog.matching("NOT list_contains(genres, 'Sci-Fi')"))
    queries = ["SELECT count(*) AS n FROM items", "SELECT count(i.id) AS n FROM items i"]
    assert [run_steps(narrow, [LookUp(sql=sql)]).facts for sql in queries] == [[{"n": rest}]] * 2
    assert run_steps(narrow, [Filter(where="true OR 'Sci-Fi' IN genres")]).matched == rest
    peeking = Filter(where="(SELECT count(*) FROM items WHERE id = '002') = 1")
    assert run_steps(narrow, [peeking]).matched == 0
    for step in (Seed(ids=["002"]), Similar(titles=["Iron Orchard"]), Rank(liked=["002"])):
        assert run_steps(narrow, [step]).error and not run_steps(engine, [step]).error
    assert engine.restricted("year > 2000").catalog.names.link("Iron Orchard") == 2


def test_it_holds_on_the_variant_that_is_priced(shop):
    (tee,) = shop.restricted("'M' IN size AND 'Red' IN color").catalog.fetch([0])
    assert tee["price"] == 60


def test_a_run_can_narrow_it_and_never_widen_it(engine):
    agent = build_agent(engine, ScriptedModel(), where="price < 9", llm_replies=False)
    for options in (
        {"context": {"where": "year > 2000"}},
        {"config": {"configurable": {"where": "year > 2000"}}},
    ):
        items = agent.invoke({"request": {"count": 20}}, **options)["items"]
        assert items and all(item["price"] < 9 and item["year"] > 2000 for item in items)
    wider = {"configurable": {"where": "year > 2000"}}
    items = agent.invoke({"request": {"count": 20}}, wider, context={"where": "true"})["items"]
    assert all(item["year"] > 2000 for item in items)
    with pytest.raises(InputError, match="No item has the id"):
        agent.invoke({"request": {"intent": "facts", "items": ["003"]}}, context={"where": "true"})
    with pytest.raises(QueryError):
        build_agent(engine, ScriptedModel(), where="rating = 'PG'")
