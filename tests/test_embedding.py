"""Rechain inside other programs. The examples run here."""

import asyncio
import runpy
import sys
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from rechain.errors import InputError, QueryError
from rechain.graphs import as_tool, build_agent
from rechain.tools import Filter, LookUp, Rank, Seed, Similar, run_steps
from scripted import ScriptedModel, Shopper, ids

EXAMPLES = Path(__file__).parent.parent / "examples"
THREAD = {"configurable": {"thread_id": "1"}}
PLANS = ['want genres = "Drama"', "want price < 9"]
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
def test_the_reader_calls_an_owners_tool_on_the_item_meant(film_folder, way):
    model = ScriptedModel(script={"planner": [PLANS[0], 'call check_stock #2 town = "leeds"']})
    agent = example("stock_check")["build"](film_folder, "price < 15", model)
    first, _ = run(agent, way, "a drama")
    turn, streamed = run(agent, way, "is the second in stock in Leeds?")
    assert turn["reply"] == f"{first['items'][1]['title'][:-7]}: 3 left in Leeds."
    assert streamed in (None, turn["reply"]) and turn["conditions"] == ["Drama"]
    assert "check_stock(item, town): Tell whether" in model.prompts("planner")[0]


def test_what_a_parent_removes_or_edits_stays_so(film_folder):
    own, model = example("subgraph"), ScriptedModel(script={"planner": [*PLANS, "more"]})
    store, visit = own["build"](film_folder, model), own["Visit"]("spring")
    run(store, "invoke", "a drama, my card is 4111", context=visit)
    first, reply, second, _ = run(store, "invoke", "under 9", context=visit)[0]["messages"]
    changes = [
        RemoveMessage(first.id),
        RemoveMessage(reply.id),
        HumanMessage("cheap", id=second.id),
    ]
    store.update_state(THREAD, {"messages": changes})
    state, _ = run(store, "invoke", "others", context=visit)
    assert [own.text for own in state["messages"][::2]] == ["cheap", "others"]
    assert "4111" not in model.prompts("planner")[-1]
    assert 'Search: want genres = "Drama"; want price < 9' in model.prompts("planner")[-1]


NO_SCI_FI = "NOT 'Sci-Fi' IN genres"


@pytest.mark.parametrize(
    ("message", "plan", "answers"),
    [
        ("a sci-fi", 'want genres = "Sci-Fi"', {}),
        ("like Iron Orchard", 'similar "Iron Orchard"', {}),
        ("when is Iron Orchard from?", 'ask "Iron Orchard"', {}),
        ("drop every condition", "new", {}),
        ("robots in space", 'describe "robots in space"', {}),
        ("your oldest?", "sql \"SELECT title FROM items WHERE id = '002'\"", {}),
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
