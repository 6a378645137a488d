import json

import pytest
from rechain.errors import InputError
from rechain.graphs.components import make_components
from rechain.planners.reader import Demonstrations, read_demonstrations
from rechain.planners.reader.writing import DemonstrationWriter
from scripted import ScriptedModel, Shopper

WESTERN = 'want genres = "Western"'


@pytest.mark.parametrize(("name", "fewest"), [("engine", 90), ("shop", 80)])
def test_every_shipped_demonstration_can_be_carried_out(request, name, fewest):
    engine, refused = request.getfixturevalue(name), {}
    shown = Demonstrations(engine.catalog, read_demonstrations())
    shopper = Shopper(engine, rechains=0, reflection="never", llm_replies=False)
    for number, one in enumerate(own.filled(shown.words) for own in shown.usable):
        shopper.agent.invoke({"request": {}}, {"configurable": {"thread_id": str(number)}})
        turn = shopper.says(one.message, "\n".join(one.commands), thread=str(number))
        refused |= {one.message: turn["trace"]["unsolved"]} if turn["trace"]["unsolved"] else {}
    assert len(shown.usable) > fewest and refused == {}


def test_retrieval_follows_the_form_of_a_request(shopper):
    shopper.says("western films older than Golden Mirror", WESTERN, critic=['{"right":true}'])
    *_, nearest, asked = shopper.model.prompts("planner")[0].split("Shopper: ")
    assert 'want year < "' in nearest and "Golden Mirror" in asked


def test_an_owner_adds_their_own(engine, tmp_path):
    path = tmp_path / "own.jsonl"
    path.write_text('{"message": "gimme da TYPE stuff yo", "commands": ["want TYPE"]}\n')
    shopper = Shopper(engine, demonstrations=path)
    shopper.says("yo gimme western stuff", WESTERN)
    assert "gimme da" in shopper.model.prompts("planner")[0]
    for wrong in (
        {"commands": ["dance"]},
        {"form": {"do": "dance"}},
        {"version": 3, "commands": []},
    ):
        path.write_text("\n" + json.dumps({"message": "x"} | wrong))
        with pytest.raises(InputError, match="line 2"):
            read_demonstrations(path)


def test_written_demonstrations_are_kept_only_if_sound_and_new(engine, monkeypatch):
    words = Demonstrations(engine.catalog, []).words
    monkeypatch.setattr("rechain.planners.reader.writing.stand_ins", lambda *_, **__: words)
    message = f"my uncle swears by {words['TYPE'].said} stuff, so dig some up"
    commands = f"want {words['TYPE'].written}"
    script = {"writer": [message] * 3 + ["", "one"], "planner": [commands, "chat", commands, "{"]}
    planner = make_components(engine, ScriptedModel(script=script)).planner
    kept, *dropped = DemonstrationWriter(engine, planner, seed=0).attempts(5)
    assert (kept.message, kept.commands) == (
        "my uncle swears by TYPE stuff, so dig some up",
        ["want TYPE"],
    )
    assert dropped[1] == "not new" and all(isinstance(reason, str) for reason in dropped)
