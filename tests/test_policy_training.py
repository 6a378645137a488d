import json
import random
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
import torch
from rechain.errors import InputError
from rechain.planners.policy import Candidate, Situation, Split, Task, load_policy, read_task
from rechain.planners.policy.design import Design
from rechain.planners.policy.episodes import Outcome, Practice
from rechain.planners.policy.labelled import read_labelled
from rechain.planners.policy.loading import DEFAULT_FOLDER, SavedPlugIn
from rechain.planners.policy.reinforce import Reinforce
from rechain.planners.policy.rollouts import Rollouts
from rechain.planners.policy.training import train
from scripted import Shopper

LOCK = Task(
    name="lock",
    assistant={"name": "thief"},
    user={"name": "lock"},
    acts={"left": "", "right": "", "push": ""},
    reward={"turn": 0},
    signals=["heavy"],
)
CODES = {0.0: ["left", "right", "push"], 1.0: ["push", "push", "left"]}


def pick_lock(policy, heavy):
    """Only the whole code pays, and only at the end."""
    acts = []
    for _ in range(3):
        situation = Situation((), tuple(LOCK.acts), acts=tuple(acts), signals={"heavy": heavy})
        acts.append(policy.choose(situation))
    return Outcome(LOCK.rewards(acts, float(acts == CODES[heavy])), acts == CODES[heavy])


def train_lock(folder, seed=0, rollout=pick_lock, tries=8, episodes=4800):
    practice = Practice(rollout, [0.0, 1.0], [0.0, 1.0])
    stage = Reinforce(practice, episodes, 0.999, cases=32 // tries, tries=tries, head_rate=0.005)
    return train(Design.of(LOCK, reads="bus"), [stage], folder, seed)


@pytest.mark.parametrize(("seed", "tries"), [(0, 8), (1, 8), (2, 1)])
def test_it_learns_from_a_reward_that_comes_only_at_the_end(tmp_path, seed, tries):
    record = train_lock(tmp_path, seed, tries=tries)
    assert record.points[0].figures["success"] == 0
    assert all(pick_lock(SavedPlugIn(tmp_path, LOCK), heavy).success for heavy in CODES)
    assert len(ET.parse(tmp_path / "curve.svg").findall(".//{*}polyline")) == 2
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors", ".svg"}


def pick_question(policy, reaches):
    """Only the question of most reach pays, wherever it stands."""
    questions = {
        f"ask_attribute:{n}": Candidate(
            "ask_attribute", Split(str(n), (), 1), {"question.reach": reach}
        )
        for n, reach in enumerate(reaches)
    }
    situation = Situation((), ("recommend", "ask_attribute"), questions=questions)
    _, split = situation.resolved(policy.choose(situation))
    is_best = bool(split) and reaches[int(split.column)] == max(reaches)
    return Outcome([float(is_best)], is_best)


@pytest.mark.parametrize("method", ["rollouts", "reinforce"])
def test_it_learns_to_choose_among_questions_by_their_signals(tmp_path, method):
    draw = random.Random(0)
    cases = [draw.sample([0.1, 0.3, 0.5, 0.7, 0.9], draw.randint(2, 4)) for _ in range(120)]
    practice = Practice(pick_question, cases[:80], cases[80:100])
    stages = {
        "rollouts": Rollouts(practice, 480, cases=8, encoder_rate=0),
        "reinforce": Reinforce(practice, 1920, 1.0, tries=8),
    }
    train(Design.of(read_task("recommendation"), reads="bus"), [stages[method]], tmp_path)
    policy = load_policy(tmp_path)
    assert all(pick_question(policy, case).success for case in cases[100:])


def test_a_plug_in_that_knows_no_candidate_questions_still_picks_acts(engine):
    stored = Path(__file__).parent / "stored" / "plugin-1"
    turn = Shopper(engine, policy=stored).says("a drama", 'want genres = "Drama"')
    assert turn["act"].startswith("ask_") and turn["question"]


def test_a_plug_in_loads_while_an_llm_has_changed_the_default_type():
    situation = Situation((), ("recommend", "ask_example"))
    torch.set_default_dtype(torch.bfloat16)
    try:
        meanwhile = (policy := load_policy()).choose(situation)
    finally:
        torch.set_default_dtype(torch.float32)
    assert meanwhile == policy.choose(situation) == load_policy().choose(situation)


def test_a_killed_training_ends_as_an_unbroken_one(tmp_path):
    played = []

    def dying(policy, case):
        played.append(case)
        if len(played) == 300:
            raise KeyboardInterrupt
        return pick_lock(policy, case)

    whole = train_lock(tmp_path / "whole", episodes=640)
    with pytest.raises(KeyboardInterrupt):
        train_lock(tmp_path / "broken", rollout=dying, episodes=640)
    assert train_lock(tmp_path / "broken", rollout=dying, episodes=640) == whole
    assert len(played) < 640 + 100
    weights = {(tmp_path / n / "weights.safetensors").read_bytes() for n in ("whole", "broken")}
    assert len(weights) == 1
    with pytest.raises(InputError, match="seed is 0, not 1"):
        train_lock(tmp_path / "broken", seed=1, episodes=640)


def test_what_validates_best_is_kept_whatever_training_rewards(tmp_path):
    def rollout(policy, paying):
        act = policy.choose(Situation((), tuple(LOCK.acts)))
        return Outcome([float(act == paying)], act == paying)

    stage = Reinforce(Practice(rollout, ["push"], ["left"]), 200, 1.0)
    record = train(Design.of(LOCK, reads="bus"), [stage], tmp_path)
    assert [point.seen for point in record.points if point.kept] == [0]
    assert rollout(SavedPlugIn(tmp_path, LOCK), "left").success


def test_a_plug_in_of_another_task_or_a_damaged_one_is_refused(tmp_path):
    train_lock(tmp_path, episodes=32)
    with pytest.raises(InputError, match="for the task 'lock', not 'recommendation'"):
        load_policy(tmp_path)
    (tmp_path / "weights.safetensors").write_bytes(b"half")
    with pytest.raises(InputError, match="damaged weights"):
        pick_lock(SavedPlugIn(tmp_path, LOCK), 0.0)
    with pytest.raises(InputError, match="no policy"):
        load_policy("rules")


def labelled(path, acts):
    draw = random.Random(0)
    openings = [["a drama", "some comedy", "a western tonight"], ["surprise me", "no idea at all"]]
    lines = [
        {"dialog": [{"speaker": "usr", "text": draw.choice(openings[n % 2])}], "strategy": act}
        for n, act in enumerate(acts * 60)
    ]
    path.write_text("\n".join(map(json.dumps, lines)))
    return path


def test_swapping_the_folder_swaps_the_behaviour(rechain, engine, tmp_path):
    taught = {"a": ["recommend", "ask_example"], "b": ["ask_reaction", "REC-S"]}
    acts = {}
    for name, labels in taught.items():
        file = labelled(tmp_path / f"{name}.jsonl", labels)
        assert rechain("train", "policy", "--labelled", file, "--out", tmp_path / name)[0] == 0
        shopper = Shopper(engine, policy=tmp_path / name)
        acts[name] = [
            shopper.says("a drama", 'want genres = "Drama"')["act"],
            shopper.says("surprise me", "show", thread="2")["act"],
        ]
    assert acts == {"a": ["recommend", "ask_example"], "b": ["ask_reaction", "recommend"]}


def test_a_false_start_blocks_nothing_and_other_options_are_not_ignored(rechain, tmp_path):
    file, empty = labelled(tmp_path / "l.jsonl", ["recommend", "ask_example"]), tmp_path / "e"
    empty.mkdir()
    command = ["train", "policy", "--labelled", file, "--epochs", 1, "--out", tmp_path / "p"]
    assert "Cannot load the encoder" in rechain(*command, "--encoder", empty)[2]
    assert rechain(*command)[0] == 0
    assert "batch is 32, not 31" in rechain(*command, "--batch", 31)[2]


def test_a_tuned_encoder_lives_in_the_folder(rechain, tmp_path):
    file, folder = labelled(tmp_path / "l.jsonl", ["recommend", "ask_example"]), tmp_path / "p"
    options = ["--labelled", file, "--tune", "--epochs", 2, "--tokens", 16, "--out", folder]
    assert rechain("train", "policy", *options)[0] == 0
    design = json.loads((folder / "plugin.json").read_text())
    (folder / "plugin.json").write_text(json.dumps(design | {"encoder": "long/gone"}))
    policy, allowed = load_policy(folder), ("recommend", "ask_example")
    long_ago = (("shopper", "a western tonight"),) * 20
    assert policy.choose(Situation((("shopper", "a drama"),), allowed)) == "recommend"
    recent = (("shopper", "no idea at all"),) * 3
    assert policy.choose(Situation(long_ago + recent, allowed)) == "ask_example"


def test_public_data_sets_are_read_as_acts(tmp_path):
    def turn(place, role, text, *labels):
        keys = ("utterance_pos", "role", "utterance_text", "sub-intent/action")
        return dict(zip(keys, (place, role, text, labels), strict=True))

    turns = [turn(2, "recommender", "Which?", "OTH", "REQ"), turn(1, "seeker", "@7 <Up>!", "IQU")]
    (tmp_path / "iard.json").write_text(
        json.dumps({"1": {"dialogue_info": dict(enumerate(turns))}})
    )
    rows = ["dialog_id\tspeaker\ttext\texpert_label", "1\tSEEKER\tUp!\t"]
    (tmp_path / "inspired.tsv").write_text(
        "\r\n".join([*rows, "1\tRECOMMENDER\tx\topinion_inquiry"])
    )
    for name in ("iard.json", "inspired.tsv"):
        ((example,),) = read_labelled(tmp_path / name, read_task("recommendation"))
        assert (example.situation.dialogue, example.act) == ((("shopper", "Up!"),), "ask_attribute")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,title", "line 1 is not JSON"),
        ('{"turns": []}', "lacks 'dialog'"),
        ('{"dialog": [{"speaker": "bot", "text": ""}]}', "speaker 'bot'"),
        ('{"dialog": [], "strategy": "haggle"}', "No label"),
    ],
)
def test_bad_labelled_data_is_explained(rechain, tmp_path, content, cause):
    (tmp_path / "l.jsonl").write_text(content)
    options = ["--labelled", tmp_path / "l.jsonl", "--out", tmp_path / "p"]
    status, _, error = rechain("train", "policy", *options)
    assert status == 2 and cause in error and not (tmp_path / "p").exists()


def test_self_play_is_the_dialogue_that_the_graph_has(rechain, held_out, film_folder):
    options = ["--catalog", film_folder, "--users", 30, "--json"]
    rehearsed = json.loads(rechain("eval", "policies", *options)[1])["policies"]
    for name, own in rehearsed.items():
        played = json.loads(rechain("eval", "simulate", *options, "--policy", name)[1])
        assert all(own[figure] == played[figure] for figure in ("hit", "turns", "questions"))
    assert rehearsed["recommend"]["lead"] > 0 == rehearsed["recommend"]["questions"]


@pytest.mark.parametrize("simulator", ["scripted", "llm"])
def test_an_owner_trains_on_their_catalog(
    rechain, held_out, film_folder, server, tmp_path, simulator
):
    server.answers = ["A drama, please.", 'want genres = "Drama"; more'] * 200
    options = ["--simulator", simulator, "--episodes", 8, "--validate-on", 2, "--json"]
    status, out, _ = rechain(
        "train", "policy", "--catalog", film_folder, "--out", tmp_path / "p", *options
    )
    seen = [(point["stage"], point["seen"]) for point in json.loads(out)["points"]]
    rollouts = [("rollouts", 0), ("rollouts", 1)] * (simulator == "scripted")
    assert status == 0 and seen == [*rollouts, ("self-play", 0), ("self-play", 8)]
    assert bool(server.requests) == (simulator == "llm")
    used = rechain(
        "eval", "simulate", "--catalog", film_folder, "--users", 2, "--policy", tmp_path / "p"
    )
    assert used[0] == 0


def test_a_plug_in_does_not_ask_where_questions_cost_more_than_they_gain(
    rechain, held_out, film_folder, tmp_path
):
    shop, questions = ["--catalog", film_folder], {}
    for cost in (0, 1):
        folder, options = tmp_path / str(cost), ["--episodes", 400, "--validate-on", 30]
        rechain("train", "policy", *shop, *options, "--question-cost", cost, "--out", folder)
        found = rechain("eval", "policies", *shop, "--users", 30, "--policy", folder, "--json")
        questions[cost] = json.loads(found[1])["policies"][str(folder)]["questions"]
    assert questions[0] > 0 == questions[1]


def test_the_shipped_plug_in_is_small_and_saw_no_labelled_dialogue():
    assert sum(path.stat().st_size for path in DEFAULT_FOLDER.iterdir()) < 1e6
    assert json.loads((DEFAULT_FOLDER / "training.json").read_text())["settings"]["labelled"] == []
