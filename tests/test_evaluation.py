import json
import math
import threading
import time

import numpy as np
import pytest
from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from rechain.errors import InputError, ModelError
from rechain.evals.agents import make_agent
from rechain.evals.dialogues import (
    Match,
    Player,
    Run,
    build_evaluation,
    compare,
    one_turn_match,
    redial_match,
    score,
    simulation_match,
)
from rechain.evals.dialogues.intervals import mean_interval, rate_interval
from rechain.evals.records import Case, Utterance
from rechain.evals.simulators import simulator_graph
from rechain.recommenders import Engine
from scripted import ScriptedModel

CASES = [Case(id=str(n), targets=[item]) for n, item in enumerate(["001", "006", "100", "101"])]
SAYS_ITS_CASE = simulator_graph("plain", lambda so_far: Utterance(text=so_far.case.id))


def talker(reply):
    """An agent that knows nothing of Rechain."""

    def answer(state):
        usage = {"input_tokens": 7, "output_tokens": 3, "total_tokens": 10}
        return {"messages": [AIMessage(reply(state["messages"]), usage_metadata=usage)]}

    return StateGraph(MessagesState).add_node(answer).add_edge(START, "answer").compile()


@pytest.fixture
def evaluate(engine, tmp_path):
    def run(reply, out="run", cases=4, concurrency=1, **settings):
        player = Player(talker(reply), SAYS_ITS_CASE, engine.catalog)
        match = Match(player, lambda count, seed: CASES[:count], settings=settings)
        given = {"out": str(tmp_path / out), "cases": cases}
        return build_evaluation(match, concurrency).invoke(given)["scores"]

    return run


def by_turn(messages):
    return [
        "1. **The Harbour Lights** (1994) - sweet\n2. No Such <script>Film",
        "Here are some quiet ones. Do you like any?",
        "Perhaps you would enjoy Dust Kings: Last Rail.",
        "\n".join(f"- Nothing {n}" for n in range(5)) + "\n- Amber Meadow",
        "Sorry.",
    ][len(messages) // 2]


def test_figures_match_a_case_worked_by_hand(evaluate, tmp_path):
    scores = evaluate(by_turn)
    assert (scores["hit"], scores["turns"]) == (0.5, (1 + 3 + 6 + 6) / 4)
    assert scores["success_by_turn"] == [0.25, 0.25, 0.5, 0.5, 0.5]
    assert (scores["questions"], scores["items_not_in_catalog"]) == (0.75, 4 + 10)
    assert scores["per_dialogue"]["prompt_tokens"] == 7 * (1 + 3 + 5 + 5) / 4
    assert scores == score(Run.open(tmp_path / "run")) and scores["language_tested"]
    page = (tmp_path / "run/report.html").read_text(encoding="utf-8")
    assert "No Such &lt;script&gt;" in page and "<script" not in page and "http:" not in page
    assert page.count("<details") == 4 and page.count("<circle") == 5


def test_server_failures_are_no_misses_and_are_played_again(evaluate):
    asked = []

    def reply(messages, down=("1", "2")):
        asked.append(messages[0].text)
        if messages[0].text in down:
            raise ConnectionError("key sk-secret")
        return by_turn(messages)

    first = evaluate(reply)
    assert (first["cases"], first["server_failures"], first["hit"]) == (2, 2, 0.5)
    asked.clear()
    second = evaluate(lambda messages: reply(messages, down=()))
    assert (second["cases"], second["server_failures"], set(asked)) == (4, 0, {"1", "2"})
    with pytest.raises(ModelError, match="Every dialogue failed"):
        evaluate(lambda messages: reply(messages, down="0123"), out="dead")


def test_a_run_that_was_stopped_goes_on_where_it_was(evaluate, tmp_path):
    with pytest.raises(ZeroDivisionError):
        evaluate(lambda messages: by_turn(messages) if messages[0].text < "2" else 1 / 0)
    assert score(Run.open(tmp_path / "run"))["unplayed"] == 2
    assert evaluate(lambda messages: "- Amber Meadow")["hit"] == 0.75


def test_a_folder_of_another_run_or_of_other_files_is_left_alone(evaluate, tmp_path):
    evaluate(by_turn, model="a")
    with pytest.raises(InputError, match='model is "a", not "b"'):
        evaluate(by_turn, model="b")
    with pytest.raises(InputError, match="other files"):
        evaluate(by_turn, out=".")


def test_no_more_dialogues_run_at_once_than_allowed(evaluate):
    active, most = set(), []

    def reply(messages):
        active.add(threading.get_ident())
        time.sleep(0.02)
        most.append(len(active))
        active.remove(threading.get_ident())
        return "No."

    evaluate(reply, concurrency=2)
    assert max(most) == 2


def test_two_runs_are_compared_on_their_shared_cases(evaluate, tmp_path):
    evaluate(by_turn, out="a")
    evaluate(lambda messages: "- Amber Meadow\n- Harbour Lights", out="b", cases=3)
    found = compare(Run.open(tmp_path / "a"), Run.open(tmp_path / "b"))
    assert (found["cases"], found["figures"]["hit"]["difference"]) == (3, 0)
    assert {own["case"]: own["turns"] for own in found["changed"]} == {"1": [3, 6], "2": [6, 1]}


def test_intervals_match_the_textbook_and_count_a_user_once():
    users = list(map(str, range(20)))
    assert rate_interval(np.zeros(20), users) == pytest.approx([0, 0.1611], abs=1e-4)
    half = np.arange(20) % 2.0
    assert rate_interval(half, users) == pytest.approx([0.2993, 0.7007], abs=1e-4)
    assert rate_interval(np.tile(half, 9), users * 9) == pytest.approx(rate_interval(half, users))
    assert mean_interval(np.arange(1.0, 4), users[:3]) == pytest.approx([-0.484, 4.484], abs=1e-3)


def test_the_scripted_shopper_meets_the_real_tools_without_an_llm(held_out, tmp_path):
    def played(agent, out):
        graph = build_evaluation(simulation_match(held_out, "scripted", agent))
        return graph.invoke({"out": str(tmp_path / out), "cases": 40, "seed": 1})["scores"]

    ours, chance = played("rechain", "a"), played("random", "b")
    assert ours["intervals"]["hit"][0] > chance["hit"] > 0
    assert not ours["language_tested"] and ours["per_dialogue"]["llm_calls"] == 0
    assert played("random", "c")["success_by_turn"] == chance["success_by_turn"]
    for transcript in Run.open(tmp_path / "a").transcripts():
        shown = [item.id for exchange in transcript.exchanges for item in exchange.items]
        assert len(shown) == len(set(shown))


def test_one_turn_scores_the_whole_catalog_and_then_the_candidates(held_out, tmp_path):
    (case,) = held_out.draw(1, 0, candidates=20)
    catalog, others = held_out.engine.catalog, [c for c in case.candidates if c not in case.targets]
    titles = [r["title"] for r in catalog.fetch(catalog.rows_of([*others[:2], *case.targets]))]
    model = ScriptedModel(
        script={"alone": [f"1. {titles[0]}", "\n".join(f"- {t}" for t in titles)]}
    )
    graph = build_evaluation(one_turn_match(held_out, "llm", model))
    scores = graph.invoke({"out": str(tmp_path / "a"), "cases": 1})["scores"]
    assert len(set(case.candidates) - set(case.history)) == 20
    assert (scores["recall_5"], scores["ndcg_20"]) == (0, 1 / math.log2(4))
    model = ScriptedModel(script={"planner": ["show"]})
    graph = build_evaluation(one_turn_match(held_out, "rechain", model))
    graph.invoke({"out": str(tmp_path / "b"), "cases": 1})
    ranked = Run.open(tmp_path / "b").transcripts()[0].exchanges[1].items
    assert {item.id for item in ranked} == set(case.candidates)


def dialogue(name, *said):
    messages = [{"senderWorkerId": n % 2, "text": text} for n, text in enumerate(said)]
    mentions = {"1": "Alpha  (1990)", "2": "Beta", "3": "Gamma", "4": None}
    fields = {"conversationId": name, "initiatorWorkerId": 0, "initiatorQuestions": []}
    return json.dumps(fields | {"messages": messages, "movieMentions": mentions})


def test_redial_takes_out_what_was_mentioned(rechain, tmp_path):
    names = ["Alpha", "Beta", "Gamma", "Delta"]
    films, learn, test = (tmp_path / name for name in ("films.json", "valid.jsonl", "test.jsonl"))
    films.write_text(json.dumps({n: {"name": name} for n, name in enumerate(names, 1)}))
    learn.write_text(
        "\n".join([dialogue("a", "@1 @2", "@3"), dialogue("b", "@1 @2"), dialogue("c", "@1")])
    )
    test.write_text(dialogue("t", "I liked @1", "@1 is good, try @2 or @4", "ok", "@2!"))
    flags = ["--catalog", tmp_path / "c", "--films", films, "--events", learn, "--json"]
    scores = json.loads(rechain("eval", "redial", test, *flags, "--agent", "popularity")[1])
    assert (scores["cases"], scores["recall_1"], scores["recall_10"]) == (1, 0.5, 1)
    (case,) = redial_match(Engine.open(tmp_path / "c"), test, "random").draw(9, 0)
    assert "Alpha (1990)" in case.message and "Beta" not in case.message
    assert "learnt from 1 of these" in rechain("eval", "redial", learn, *flags)[2]


def test_react_calls_the_tools_one_at_a_time(engine):
    steps = [
        ("filter", "nope > 1"),
        ("filter", "'Western' IN genres"),
        ("rank", "2"),
        ("reply", "Hi"),
    ]
    model = ScriptedModel(script={"react": [json.dumps({"tool": t, "input": i}) for t, i in steps]})
    thread = {"configurable": {"thread_id": "1"}}
    turn = make_agent("react", engine, model).invoke({"messages": ["two westerns"]}, thread)
    assert ["Western" in item["genres"] for item in turn["items"]] == [True, True]
    assert turn["usage"]["llm_calls"] == 4 and "Error: " in model.prompts("react")[1]


@pytest.mark.parametrize(("steps", "count"), [([("filter", "'Drama' IN genres")], 5), ([], 0)])
def test_react_shows_what_it_found_without_ranking(engine, steps, count):
    said = [json.dumps({"tool": t, "input": i}) for t, i in [*steps, ("reply", "Hi")]]
    agent = make_agent("react", engine, ScriptedModel(script={"react": said}))
    turn = agent.invoke({"messages": ["a drama"]}, {"configurable": {"thread_id": "1"}})
    assert ["Drama" in item["genres"] for item in turn["items"]] == [True] * count


def test_each_ablation_takes_its_part_away(engine):
    def played(name, *plans):
        model = ScriptedModel(script={"planner": list(plans)})
        thread = {"configurable": {"thread_id": "1"}}
        turn = make_agent(name, engine, model).invoke({"messages": ["a drama"]}, thread)
        return turn["act"], model.prompts("planner")[0].count("Shopper: ") - 1

    drama = 'want genres = "Drama"'
    names = ("rechain", "fixed-demonstrations", "no-demonstrations")
    whole, fixed, none = (played(name, "no form", drama)[1] for name in names)
    assert whole - 3 == fixed > none == 0
    assert played("no-reflection", "no form", drama)[0] == "clarify"


def test_the_command_line_plays_scores_and_compares(rechain, held_out, film_folder, tmp_path):
    command = ["eval", "simulate", "--catalog", film_folder, "--users", 6, "--out"]
    code, out, err = rechain(*command, tmp_path / "a")
    assert code == 0 and "Language was not tested" in out and "Playing" in err
    scores = json.loads(rechain(*command, tmp_path / "b", "--policy", "recommend", "--json")[1])
    assert scores["questions"] == 0 and 1 <= scores["turns"] <= 6
    assert json.loads(rechain("eval", "score", tmp_path / "b", "--json")[1]) == scores
    assert "AT@5" in rechain("eval", "compare", tmp_path / "a", tmp_path / "b")[1]
    for flags in (["--policy", "x"], ["--agent", "x"], ["--agent", "llm"], ["--agent", "no:such"]):
        code, _, err = rechain(*command, tmp_path / "c", *flags)
        assert code == 2 and err.startswith("Error: ")
