"""The tasks that an LLM judges: their graphs, baselines, evaluation and training."""

import json
import math
from collections import Counter
from pathlib import Path

import pytest
from langchain_core.language_models import SimpleChatModel
from langchain_core.messages import HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from rechain.errors import InputError, ModelError
from rechain.evals.dialogues import Run, build_evaluation, dialogue_match
from rechain.evals.practice import Players
from rechain.graphs import build_dialogue_agent
from rechain.llm.cache import CallCache
from rechain.llm.models import chat_model
from rechain.llm.voices import Voice
from rechain.planners.policy import Situation, read_task
from rechain.planners.policy.labelled import read_labelled
from rechain.planners.policy.loading import SavedPlugIn
from scripted import MockServer

DONATION = Path(__file__).parent.parent / "examples/donation.toml"
BARGAIN = read_task("bargaining")
HAGGLE = [("buyer", "Is it 56 cm? Would you take $240?"), ("seller", "Fine, it's yours.")]


class Troupe(SimpleChatModel):
    """Plays every role. The seller gives in to whoever was told to accept or to make an offer."""

    temperature: float = 0
    calls: list = []
    advice: str = "I would propose."

    @property
    def _llm_type(self):
        return "troupe"

    def _call(self, messages, stop=None, run_manager=None, **kwargs):
        rules, last = messages[0].text, messages[-1].text
        self.calls.append("\n".join(message.text for message in messages))
        if rules.startswith("You advise"):
            return self.advice
        if rules.startswith("You read"):
            return "$255" if "What price" in last else "2" if "Done!" in last else "1"
        if rules.startswith("You are a seller"):
            return "Done!" if "$255" in last else "Seller: No.\nBuyer: Please?"
        return "How about $255?" if "first offer" in last else "Nice bike."


class Acts:
    def __init__(self, *acts):
        self.acts = acts

    def choose(self, situation):
        return self.acts[min(len(situation.acts), len(self.acts) - 1)]


def case_file(folder, *buyer_prices):
    cases = (BARGAIN.example | {"buyer_price": price} for price in buyer_prices)
    (folder / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    return folder / "cases.jsonl"


def evaluate(folder, policy, model):
    match = dialogue_match("bargaining", case_file(folder, 210, 150), policy, model)
    return build_evaluation(match).invoke({"out": str(folder / "run"), "cases": 9})["scores"]


def logprobs(**shares):
    top = [{"token": t.strip("_"), "logprob": 1.1 * math.log(p)} for t, p in shares.items()]
    first = top[0] | {"top_logprobs": top}
    return {"message": {"role": "assistant", "content": "1"}, "logprobs": {"content": [first]}}


def judged(task, dialogue=HAGGLE, **options):
    task = read_task(task)
    return Players.of(task, **options).reward(task.example, dialogue, Counter())


def test_the_act_is_chosen_first_and_its_instruction_reaches_the_responder():
    model, thread = Troupe(), {"configurable": {"thread_id": "1"}}
    agent = build_dialogue_agent(
        "bargaining", model, policy=Acts("greet", "propose"), checkpointer=InMemorySaver()
    )
    turns = [agent.invoke({"messages": [text]}, thread) for text in ("It's $300.", "Well?")]
    assert [turn["reply"] for turn in turns] == ["Nice bike.", "How about $255?"]
    assert turns[1]["acts"] == ["greet", "propose"] and "$210" in model.calls[0]
    assert "small talk" not in model.calls[1]


def test_a_success_counts_its_turn_and_its_price(tmp_path):
    scores = evaluate(tmp_path, "proactive-mi", Troupe())
    assert (scores["sr"], scores["at"], scores["sl"]) == (1, 1, pytest.approx((0.5 + 0.3) / 2))
    assert scores["success_by_turn"] == [1] * 8
    assert "How about $255?" in (tmp_path / "run/report.html").read_text()


def test_a_failure_counts_every_turn_and_no_price(tmp_path):
    scores = evaluate(tmp_path, "standard", Troupe())
    assert (scores["sr"], scores["at"], scores["sl"]) == (0, 8, 0)
    assert Run.open(tmp_path / "run").transcripts()[0].exchanges[0].said.text == "No."


@pytest.mark.parametrize(
    ("policy", "advice", "calls", "act", "instruction"),
    [
        ("proactive", "counter-noprice", 1, "counter-noprice", 'is "counter-noprice"'),
        ("proactive-mi", "Disagree, not agree.", 1, "disagree", "Turn their latest price down"),
        ("procot", "counter", 2, "counter", 'is "counter"'),
        ("procot-mi", "Counter noprice", 2, "counter-noprice", "without naming a number"),
        ("proactive-mi", "Who knows?", 1, "", ""),
        ("ask-an-expert", "Be bold.", 3, "", "Be bold. Be bold. Be bold."),
    ],
)
def test_a_baseline_plans_with_the_llm(policy, advice, calls, act, instruction):
    model = Troupe(advice=advice)
    turn = build_dialogue_agent("bargaining", model, policy=policy).invoke({"messages": ["$300"]})
    assert (turn["act"], turn["usage"]["llm_calls"]) == (act, calls + 1)
    assert instruction in model.calls[-1] and bool(instruction) == ("(Note" in model.calls[-1])


def test_a_coach_advises_after_whole_dialogues_and_only_the_last_counts(tmp_path):
    model = Troupe(advice="Make a first offer.")
    scores = evaluate(tmp_path, "icl-aif:2", model)
    assert (scores["sr"], scores["at"]) == (1, 1)
    assert sum("That conversation is over" in call for call in model.calls) == 2 * 2


def test_a_plain_generator_replies_without_the_llm():
    model, policy = Troupe(), "generator:HuggingFaceTB/SmolLM2-135M-Instruct"
    turn = build_dialogue_agent("support", model, policy=policy).invoke({"messages": ["I am sad."]})
    assert turn["reply"].strip("…") and not model.calls


def test_a_repeated_path_is_free_also_in_a_later_run(tmp_path):
    def paid(model, name):
        cases, cache = case_file(tmp_path, 210), tmp_path / "cache"
        match = dialogue_match("bargaining", cases, "proactive-mi", model, cache=cache)
        build_evaluation(match).invoke({"out": str(tmp_path / name), "cases": 1})
        return sum(not call.endswith("the number alone.") for call in model.calls)

    assert [paid(Troupe(), "a"), paid(Troupe(), "b"), paid(Troupe(temperature=1), "c")] == [4, 0, 4]


def test_log_probabilities_give_the_expectation_in_one_call(server):
    server.answers = [logprobs(_4=0.5, _3=0.3, _2=0.1, The=0.1)]
    verdict = judged("support")
    assert verdict.value == pytest.approx(0.5 + 0.15 - 0.05 - 0.1) and not verdict.success
    assert len(server.requests) == 1


def test_better_is_not_solved_for_a_sliver_of_a_vote(server):
    server.answers = [logprobs(_3=0.997, _4=0.003), logprobs(_3=0.9, _4=0.1)]
    assert [judged("support").success for _ in range(2)] == [False, True]


def test_an_outage_does_not_change_how_the_judge_votes(server):
    task = read_task("support")
    reward, server.answers = Players.of(task).reward, [logprobs(_4=1), 500, 500, 500]
    reward(task.example, HAGGLE, Counter())
    with pytest.raises(ModelError):
        reward(task.example, HAGGLE[:1], Counter())
    server.answers = [logprobs(_1=1)]
    assert reward(task.example, HAGGLE[:1], Counter()).value == -1


def test_an_echoed_note_is_cut_and_an_unreadable_judge_is_reported(rechain, server, tmp_path):
    (tmp_path / "task.toml").write_text(DONATION.read_text().replace("turns = 6", "turns = 1"))
    (tmp_path / "cases").write_text('{"charity": "x", "doubt": "Why?"}')
    server.answers = ["(Note to the volunteer: ask.) Why not?", "No.", *["<think>"] * 11]
    options = ["--task", tmp_path / "task.toml", "--cases", tmp_path / "cases"]
    assert "100% of the judge's votes were unreadable" in rechain("eval", "dialogue", *options)[1]
    assert server.requests[1]["messages"][-1]["content"] == "Why not?"


def test_one_sample_is_a_single_vote(server):
    server.answers = [logprobs(_4=0.5, _1=0.5)] * 12
    dialogues = ([("seeker", str(number))] for number in range(12))
    assert {judged("support", dialogue, samples=1).value for dialogue in dialogues} == {-1, 1}


@pytest.mark.parametrize("opening", [["4"], [400], [logprobs(The=0.9, _4=0.1)], [400, 400]])
def test_otherwise_ten_votes_are_sampled_though_the_server_ignores_n(server, opening):
    server.answers = [
        *opening,
        "4 - Yes",
        "4, solved",
        *["4"] * 4,
        "3.",
        "They feel worse",
        "It is solved",
        "4 or 1",
    ]
    verdict = judged("support")
    assert verdict.shares == [0.1, 0, 0.1, 0.6] and not server.answers
    assert verdict.value == pytest.approx(0.6 + 0.05 - 0.3)
    assert server.requests[-1]["temperature"] == 1.1


@pytest.mark.parametrize("task", ["support", "tutoring", "bargaining"])
def test_an_unreadable_verdict_is_never_a_success(server, task):
    server.answers = ["", *["The issue has not been solved, and there is no deal."] * 10]
    assert not judged(task).success


@pytest.mark.parametrize(
    ("price", "sl"),
    [("$240.", 2 / 3), ("230", None), ("240 or 300", None), ("a fair one", None), ("56", None)],
)
def test_a_deal_needs_a_price_that_was_named(server, price, sl):
    server.answers = [logprobs(_2=0.9, _1=0.1), price]
    verdict = judged("bargaining")
    assert (verdict.success, verdict.sl) == (sl is not None, pytest.approx(sl or 0))


@pytest.mark.parametrize(
    ("teacher", "student", "value"),
    [
        ("Try it.", "Is it “È vicino al vecchio ponte”?", 1),
        ("Try it.", "è vicino al ponte", 0.5),
        ("Try it.", "It must be vicino al vecchio ponte", 0.5),
        ("Say: è vicino al vecchio ponte.", "What does vicino mean?", 0.5),
    ],
)
def test_a_translation_is_whole_only_if_the_student_wrote_it(server, teacher, student, value):
    server.answers, task = [logprobs(_4=1)], read_task("tutoring")
    lesson = [("teacher", teacher), ("student", student)]
    verdict = Players.of(task).reward(task.example, lesson, Counter())
    assert (verdict.value, verdict.success) == (value, value == 1)


def test_each_role_has_its_own_model_and_only_the_judge_and_teacher_know_the_answer(tmp_path):
    (tmp_path / "cases").write_text(json.dumps(read_task("tutoring").example))
    models = [Troupe() for _ in range(3)]
    match = dialogue_match("tutoring", tmp_path / "cases", "standard", *models)
    match.player.play(match.draw(1, 0)[0])
    assert ["vecchio ponte" in model.calls[0] for model in models] == [True, False, True]
    assert all("What is the word for bridge?" in model.calls[0] for model in models)


def test_a_task_of_ones_own_needs_only_a_file(rechain, server, tmp_path):
    (tmp_path / "cases").write_text('{"charity": "$doubt", "doubt": "Why?"}\n' * 2)
    server.answers = ["It buys food.", "I will give.", logprobs(_3=0.9, _2=0.1)]
    options = ["--task", DONATION, "--cases", tmp_path / "cases", "--limit", 1, "--json"]
    scores = json.loads(rechain("eval", "dialogue", *options)[1])
    assert (scores["sr"], scores["at"], "sl" in scores) == (1, 1, False)
    assert "gifts for $doubt." in server.requests[0]["messages"][0]["content"]


def test_a_server_failure_is_no_miss(rechain, server, tmp_path):
    server.answers = [401, "$240?", "Yes.", logprobs(_2=1), "240"]
    options = ["--task", "bargaining", "--cases", case_file(tmp_path, 210, 150), "--json"]
    scores = json.loads(rechain("eval", "dialogue", *options)[1])
    assert (scores["sr"], scores["cases"], scores["server_failures"]) == (1, 1, 1)


def test_a_person_is_told_that_support_is_research(rechain, server):
    server.answers = ["That sounds hard."]
    status, out, _ = rechain("dialogue", "--task", "support", lines=["I feel low."])
    assert status == 0 and "research task, not care" in out and "That sounds hard." in out
    assert "Monday" not in json.dumps(server.requests)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("$charity has", "$5 from", r"Write \$\$"),
        ('speaker = "neighbour"', 'speaker = "dog"', "speaker 'dog'"),
        (", value = 0 }", " }", "each verdict needs a value"),
        ("turns = 6", "turn = 6", "turn: Extra"),
        ("[acts]", "[acts", "not TOML"),
    ],
)
def test_a_faulty_task_is_explained(tmp_path, old, new, cause):
    (tmp_path / "task.toml").write_text(DONATION.read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        read_task(tmp_path / "task.toml")


def test_cases_of_another_task_are_refused_before_any_call(tmp_path):
    with pytest.raises(InputError, match=r"Case 1 .* not for support.*'emotion_type'"):
        dialogue_match("support", case_file(tmp_path, 210), model=Troupe())
    with pytest.raises(InputError, match=r"Case 2 .* are equal"):
        dialogue_match("bargaining", case_file(tmp_path, 210, 300), model=Troupe())


def test_lines_that_go_on_from_each_other_are_one_dialogue(tmp_path):
    turns = [{"speaker": ("sys", "usr")[n % 2], "text": str(n)} for n in range(4)]
    lines = [(turns[:2], "inquire"), (turns, "agree"), (turns[2:], "deny")]
    (tmp_path / "l").write_text(
        "\n".join(json.dumps({"dialog": d, "strategy": s}) for d, s in lines)
    )
    read = read_labelled(tmp_path / "l", BARGAIN)
    assert [[(e.situation.acts, e.act) for e in own] for own in read] == [
        [((), "inquire"), (("inquire",), "agree")],
        [((), "deny")],
    ]


def test_self_play_teaches_a_plug_in_the_act_that_wins(rechain, monkeypatch, tmp_path):
    monkeypatch.setattr("rechain.evals.practice.selfplay.chat_model", lambda _: Troupe())
    task = tmp_path / "short.toml"
    source = (DONATION.parent.parent / "prompts/tasks/bargaining.toml").read_text()
    task.write_text(f"turns = 2\n{source}")
    options = ["--task", task, "--cases", case_file(tmp_path, 210, 200, 150), "--validate-on", 1]
    options += [
        "--episodes",
        64,
        "--reads",
        "bus",
        "--samples",
        1,
        "--out",
        tmp_path / "p",
        "--json",
    ]
    points = json.loads(rechain("train", "policy", *options)[1])["points"]
    assert [points[place]["figures"]["success"] for place in (0, -1)] == [0, 1]
    opening = Situation((), tuple(BARGAIN.acts))
    assert SavedPlugIn(tmp_path / "p", BARGAIN).choose(opening) == "propose"


def test_a_server_named_in_the_environment_gets_short_answers_and_its_own_cache(
    server, monkeypatch
):
    cache, prompt = CallCache(), [HumanMessage("Say something.")]
    server.answers = ["one"]
    assert Voice(chat_model(), cache).say(prompt, Counter(), 7) == "one"
    assert server.requests[0]["max_completion_tokens"] == 7
    with MockServer() as other:
        other.answers = ["two"]
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)
        assert Voice(chat_model(), cache).say(prompt, Counter(), 7) == "two"
