"""The trained reader: the shipped one, its corpus, and training."""

import json
import random
import re

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from rechain.errors import InputError, ModelError
from rechain.graphs import build_agent
from rechain.graphs.components import make_components
from rechain.llm import tuning
from rechain.llm.hub import model_folder
from rechain.planners.reader import TrainedReader
from rechain.planners.reader.corpus import read_corpus
from rechain.planners.reader.trained import SHIPPED
from rechain.planners.reader.training import (
    Training,
    is_for_validation,
    played,
    train_reader,
    usable,
    varied_packs,
)
from rechain.planners.task.commands import parse
from rechain.planners.task.planner import Written
from safetensors.torch import load_file
from scripted import ScriptedModel, Shopper, ids
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig

THREAD = {"configurable": {"thread_id": "1"}}
LAMPS = """\
== lamps: lamp
type category: Desk Lamps | Floor Lamps
price price $: 5..90
item Luna Arc [Floor Lamps]

> desk lamp under 30
want type = "Desk Lamps"
want price < 30
> how tall is the luna
ask "Luna Arc" about "height"
"""


def test_the_shipped_reader_holds_a_conversation_without_any_llm(engine):
    agent = build_agent(engine, "none", checkpointer=InMemorySaver(), policy="recommend")
    said = ["any comedys from the 90s", "i refuse to pay more than $15", "who made the second one"]
    *_, listed, answer = (agent.invoke({"messages": [text]}, THREAD) for text in said)
    assert listed["conditions"] == ["Comedy", "year 1990 to 1999", "price <= 15"]
    assert ids(answer) == ids(listed)[1:2] and answer["items"][0]["studio"] in answer["reply"]
    assert answer["trace"]["form"]["reader"] == "trained" and answer["usage"]["llm_calls"] == 0
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 20e6


def test_a_language_that_it_was_not_trained_on_goes_to_the_llm(engine):
    shopper = Shopper(engine, planner_model="reader")
    turn = shopper.says("Хочу посмотреть комедию", 'language Russian\nwant genres = "Comedy"')
    assert turn["conditions"] == ["Comedy"] and turn["trace"]["form"]["reader"] == "prompted"
    assert turn["trace"]["rechains"][0]["form"]["reader"] == "trained"


@pytest.mark.parametrize("written", [Written("chat", 0.01), Written("liked #9", 0.99)])
def test_an_unsure_or_refused_reading_goes_to_the_llm_and_then_to_the_shopper(
    engine, monkeypatch, written
):
    monkeypatch.setattr(TrainedReader, "write", lambda *_: written)
    shopper = Shopper(engine, planner_model="reader")
    assert shopper.says("a drama", 'want genres = "Drama"')["conditions"] == ["Drama"]
    assert "Refused" not in shopper.model.prompts("planner")[0]
    assert shopper.says("hm", "oops", "oops")["act"] == "clarify"
    alone = build_agent(engine, "none").invoke({"messages": ["a drama"]})
    assert (alone["act"], alone["items"]) == ("clarify", [])


def test_who_reads_follows_from_what_is_named(engine, monkeypatch, tmp_path):
    def kind(*model, **roles):
        return make_components(engine, *model, **roles).planner.reader.kind

    assert kind() == kind("none") == kind(responder_model=ScriptedModel()) == "trained"
    assert kind("embedded") == kind(planner_model=ScriptedModel()) == "prompted"
    monkeypatch.setenv("RECHAIN_MODEL", "embedded")
    assert (kind(), kind(planner_model="reader")) == ("prompted", "trained")
    with pytest.raises(ModelError, match="holds no reader"):
        kind(planner_model=f"reader:{tmp_path}")


def test_every_label_of_the_corpus_parses():
    corpus = read_corpus()
    said = [own for invented in corpus for talk in invented.conversations for own in talk]
    assert len(corpus) > 100 and len(said) > 5000 and 5 < sum(map(is_for_validation, corpus)) < 30
    assert all(parse("\n".join(own.commands)) for own in said)


@pytest.mark.parametrize("seed", range(3))
def test_varied_labels_hold_only_what_their_prompt_offers(seed):
    corpus = read_corpus()
    every = played(random.Random(seed).choice(corpus), corpus, seed, crowded=seed == 2)
    examples = usable(every)
    packs = varied_packs([[lambda _: examples]] * 4, corpus, seed)
    assert len(examples) > 0.8 * len(every)
    assert packs == varied_packs([[lambda _: examples]] * 4, corpus, seed)
    for header, turns in packs:
        for prompt, label in turns:
            tests = "\n".join(re.findall(r"(?m)^(?:want|avoid|switch) .*", label))
            columns = re.findall(r"(?m)^(\w+): \"", header)
            values = [v for name, v in re.findall(r'(\w+) = "(.*?)"', tests) if name in columns]
            named = [*values, *re.findall(r"#\w+", label)]
            assert all(own.lower() in (header + prompt).lower() for own in named), prompt + label


@pytest.fixture
def toy(tmp_path):
    """A corpus of one catalog, and a model too small to know anything."""
    tokenizer = AutoTokenizer.from_pretrained(model_folder("HuggingFaceTB/SmolLM2-135M-Instruct"))
    sizes = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 1}
    config = LlamaConfig(vocab_size=len(tokenizer), num_attention_heads=2, **sizes)
    for own in (tokenizer, AutoModelForCausalLM.from_config(config)):
        own.save_pretrained(tmp_path / "base")
    (tmp_path / "lamps.txt").write_text(LAMPS)
    return Training(corpus=tmp_path, base_model=str(tmp_path / "base"), passes=40)


def test_a_stopped_training_goes_on_to_the_same_weights(toy, tmp_path, monkeypatch):
    def stop(step):
        if "step 4 " in step:
            raise KeyboardInterrupt

    monkeypatch.setattr(tuning, "SAVED_EVERY", 2)
    train_reader(toy, tmp_path / "whole", lambda _: None)
    with pytest.raises(KeyboardInterrupt):
        train_reader(toy, tmp_path / "parts", stop)
    with pytest.raises(InputError, match="other options"):
        train_reader(toy.model_copy(update={"seed": 1}), tmp_path / "parts", stop)
    steps = []
    train_reader(toy, tmp_path / "parts", steps.append)
    whole, parts = (
        load_file(tmp_path / n / "adapter_model.safetensors") for n in ("whole", "parts")
    )
    assert next(step for step in steps if "step" in step).startswith("Training: step 3 ")
    assert all(whole[name].equal(parts[name]) and whole[name].any() for name in whole)
    with pytest.raises(InputError, match="not empty"):
        train_reader(toy, tmp_path / "whole", stop)


def test_an_owners_examples_continue_a_reader(toy, tmp_path, film_folder, rechain):
    train_reader(toy, tmp_path / "first", lambda _: None)
    line = {"message": "a weepie", "commands": ['want genres = "Drama"'], "screen": ["001"]}
    given = ["--corpus", toy.corpus, "--start", tmp_path / "first", "--catalog", film_folder]
    given += ["--examples", tmp_path / "own.jsonl", "--out", tmp_path / "second", "--json"]
    (tmp_path / "own.jsonl").write_text(json.dumps(line | {"commands": ["want mood = 1"]}))
    status, _, error = rechain("train", "reader", *given)
    assert status == 2 and "a weepie" in error and "no mood" in error
    (tmp_path / "own.jsonl").write_text(json.dumps(line | {"after": ["want price < 9"]}))
    status, described, _ = rechain("train", "reader", *given)
    assert (status, json.loads(described)["format_version"]) == (0, 1)
    first, second = (
        load_file(tmp_path / n / "adapter_model.safetensors") for n in ("first", "second")
    )
    assert 0 < max((first[name] - second[name]).abs().max() for name in first) < 0.01
    agent = build_agent(film_folder, "none", planner_model=f"reader:{tmp_path / 'second'}")
    assert agent.invoke({"messages": ["a weepie"]})["trace"]["form"]["reader"] == "trained"
