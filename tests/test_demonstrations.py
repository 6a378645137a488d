from collections import Counter

import pytest
from rechain.errors import InputError
from rechain.graphs.agent import make_parts
from rechain.planners.task import Wishes, read_demonstrations
from rechain.planners.task.linking import Linker
from rechain.planners.task.message import Message
from rechain.planners.task.terms import Terms
from rechain.planners.task.writing import DemonstrationWriter
from scripted import ScriptedModel, Shopper, form


def test_every_shipped_demonstration_passes_the_checks(engine):
    planner, catalog = make_parts(engine, ScriptedModel()).planner, engine.catalog
    listed = ["100", "101", "102"]
    wishes, found = Wishes(last_list=listed, in_focus=listed), {}
    for shown in planner.demonstrations.usable:
        shown = shown.filled(planner.demonstrations.words)
        terms = Terms(catalog, planner.speaker, Counter())
        reading = Linker(shown.form, Message(shown.message, catalog), "", wishes, terms, {}).read()
        if problems := reading.faults + reading.unknown + reading.repairs:
            found[shown.message] = problems
    assert len(planner.demonstrations.usable) > 140 and found == {}


def test_retrieval_follows_the_form_of_a_request(shopper):
    shopper.says(
        "a western older than Golden Mirror", form({"western": "want", "Golden Mirror": "older"})
    )
    assert '"older"' in shopper.model.prompts("planner")[0].splitlines()[-2]


def test_an_owner_adds_their_own(engine, tmp_path):
    path = tmp_path / "own.jsonl"
    path.write_text(
        '{"message": "gimme da TYPE stuff yo", "form": {"terms": {"TYPE": "want"}, "do": "find"}}\n'
    )
    shopper = Shopper(engine, demonstrations=path)
    shopper.says("yo gimme western stuff", form({"western": "want"}))
    assert "gimme da" in shopper.model.prompts("planner")[0]
    path.write_text('\n{"message": "x", "form": {"do": "dance"}}')
    with pytest.raises(InputError, match="line 2"):
        read_demonstrations(path)


def test_written_demonstrations_are_kept_only_if_sound_and_new(engine, monkeypatch):
    words = {"TYPE": "Western", "TYPE2": "Drama", "TYPE3": "Horror", "NOUN": "film"}
    words |= {
        f"{name}{n}": f"{name.title()} {n}x" for name in ("ITEM", "MAKER") for n in ("", 2, 3)
    }
    monkeypatch.setattr("rechain.planners.task.writing.stand_ins", lambda *_, **__: words)
    message, plan = "my uncle swears by Western stuff, so dig some up", form({"Western": "want"})
    script = {
        "writer": [message] * 3 + ["", "a Western"],
        "planner": [plan, form(do="chat"), plan, "{"],
    }
    parts = make_parts(engine, ScriptedModel(script=script))
    kept, *dropped = DemonstrationWriter(engine, parts.planner, seed=0).attempts(5)
    assert kept.message == "my uncle swears by TYPE stuff, so dig some up"
    assert kept.form.terms == {"TYPE": "want"}
    assert dropped[1] == "not new" and all(isinstance(reason, str) for reason in dropped)
