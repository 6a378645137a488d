from collections import Counter

import pytest
from rechain.catalog import Condition
from rechain.catalog.writing import stored_events
from rechain.errors import InputError
from rechain.evals.held_out import HeldOut
from rechain.evals.simulators import Traits, llm_shopper, scripted_shopper
from rechain.recommenders import Engine, build_catalog
from rechain.recommenders.build import retrain_catalog, silently
from samples import film_events, films
from scripted import ScriptedModel

CASE = {"id": "1", "targets": ["002"], "history": ["100", "101", "102"]}
KNOWS_ALL = Traits(knows=1, names_a_like=0, patience=(99, 99))


def heard(*abouts, items=()):
    shown = [{"id": item, "title": ""} for item in items]
    return [
        {"said": {}, "items": shown, "question": about and {"about": about}} for about in abouts
    ]


def silent_opener(shopper):
    cases = (CASE | {"seed": seed} for seed in range(50))
    return next(c for c in cases if shopper.invoke({"case": c})["request"] == {"intent": "find"})


def test_the_held_out_catalog_lacks_each_target_and_nothing_else(held_out, engine):
    for case in held_out.draw(30, 0):
        liked, rated_low = engine.catalog.history(case.user)
        assert (case.history, case.targets) == (liked[:-1], liked[-1:])
        assert held_out.engine.catalog.history(case.user) == (case.history, rated_low)
    counts = Counter(held_out.engine.catalog.events["row"].to_pylist())
    known = held_out.engine.catalog.database.tuples("SELECT _row, known FROM stored.names")
    assert all(counts[row] == count for row, count in known)


def test_it_is_reused_until_the_catalog_is_built_again(tmp_path):
    build_catalog(films(), film_events(20), out=tmp_path / "c")
    first, steps = HeldOut.of(tmp_path / "c"), []
    assert HeldOut.of(tmp_path / "c", steps.append).folder == first.folder and not steps
    build_catalog(films(), film_events(30), out=tmp_path / "c")
    assert len(HeldOut.of(tmp_path / "c").users) == 30 and not first.folder.exists()


def test_a_catalog_holds_all_that_training_it_again_takes(shop, tmp_path):
    retrain_catalog(shop.catalog, stored_events(shop.catalog), tmp_path / "again", silently)
    again = Engine.open(tmp_path / "again")
    for table in ("items", "variants", "names", "values"):
        query = f"FROM stored.{table} ORDER BY ALL"
        assert again.catalog.database.tuples(query) == shop.catalog.database.tuples(query)
    assert (again.text_vectors == shop.text_vectors).all()


def test_a_catalog_without_events_cannot_be_simulated(shop):
    with pytest.raises(InputError, match="three likes"):
        HeldOut.of(shop.catalog.data.parent)


def test_the_groups_share_no_user_and_more_cases_only_add(held_out):
    groups = [{c.user for c in held_out.draw(400, 1, g)} for g in ("train", "validation", "test")]
    assert sum(map(len, groups)) == len(set.union(*groups)) > 140
    assert held_out.draw(20, 3)[:5] == held_out.draw(5, 3) != held_out.draw(5, 4)


def test_all_that_the_scripted_shopper_says_is_true_and_fits_other_items(held_out):
    catalog = held_out.engine.catalog
    shopper, openings = scripted_shopper(catalog, Traits(knows=1)), Counter()
    for case in held_out.draw(150, 0):
        for abouts in ((), ("genres",), ("price",), ("year",)):
            request = shopper.invoke({"case": case, "exchanges": heard(*abouts)})["request"]
            for stated in request.get("conditions", []):
                rows = catalog.matching(Condition(**stated).sql(catalog.schema))
                assert catalog.row_of[case.targets[0]] in rows and len(rows) > 1
            assert set(request.get("liked", [])) <= set(case.history)
            if not abouts:
                openings.update([len(request.get("conditions", [])), "liked" in request and "like"])
    assert 60 < openings["like"] < 90 and all(35 < openings[count] < 65 for count in (1, 2))


def test_a_list_gives_one_value_for_each_question_and_a_year_its_decade(engine):
    shopper = scripted_shopper(engine.catalog, KNOWS_ALL)
    case = silent_opener(shopper)

    def labels(*abouts):
        request = shopper.invoke({"case": case, "exchanges": heard(*abouts)})["request"]
        return [condition["label"] for condition in request.get("conditions", [])]

    assert sorted(labels("genres") + labels("genres", "genres")) == ["Drama", "Sci-Fi"]
    assert labels("genres", "genres", "genres") == labels(None) == []
    assert labels("year") + labels("price") == ["year 1980 to 1989", "price 7.49 to 12.49"]


def test_it_names_recent_likes_and_the_closest_item_shown(engine):
    shopper = scripted_shopper(engine.catalog, KNOWS_ALL)
    case = silent_opener(shopper)

    def liked(exchanges):
        return shopper.invoke({"case": case, "exchanges": exchanges})["request"].get("liked")

    assert liked(heard("an example")) + liked(heard("an example", "an example")) == ["102", "101"]
    assert liked(heard("a reaction", items=["004", "005"])) == ["005"]
    assert liked(heard("a reaction", items=["004"])) is None


@pytest.mark.parametrize(
    ("abouts", "patience", "ends"),
    [
        ([None] * 3, 4, False),
        ([None] * 4, 4, True),
        (["year", "price", "studio"], 3.76, False),
        (["year", "price", "studio"], 3.75, True),
        (["colour", "size"], 4.5, True),
        (["genres", "genres"], 3.5, True),
        (["genres", "year"], 3.5, False),
    ],
)
def test_patience_runs_out_at_the_stated_costs(engine, abouts, patience, ends):
    shopper = scripted_shopper(engine.catalog, Traits(1, 0, (patience, patience)))
    said = shopper.invoke({"case": silent_opener(shopper), "exchanges": heard(*abouts)})
    assert (said["ending"] == "patience") == ends


def test_the_llm_shopper_learns_a_little_at_a_time_and_never_the_title(engine):
    model = ScriptedModel(script={"shopper": ["Do you have Iron Orchard?"]})
    shopper = llm_shopper(engine.catalog, model)
    said = [shopper.invoke({"case": CASE, "exchanges": heard(*["year"] * n)}) for n in range(4)]
    tasks = [prompt.rpartition("Say: ")[2] for prompt in model.prompts("shopper")]
    assert [task.count(":") for task in tasks] == [1, 2, 2, 0] and "1980s" in "".join(tasks[:2])
    assert "Amber Letter" in tasks[0] and "Amber Letter" in said[0]["text"]
    assert "Iron" not in "".join(model.prompts("shopper") + [own["text"] for own in said])
