import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from rechain.errors import CatalogError, InputError
from rechain.llm.encoder import ENGLISH_MODEL, MULTILINGUAL_MODEL
from rechain.recommenders import Engine, build_catalog, refresh_catalog
from rechain.recommenders.texts import text_model_for
from rechain.tools import Query, recommend
from samples import films
from scripted import Shopper, ids

LAMPS = "id,title,bin,price\n1,Lamp,A4,3\n2,Desk,B2,4\n"


@pytest.fixture
def copy(film_folder, tmp_path):
    return shutil.copytree(film_folder, tmp_path / "films")


def test_the_folder_holds_no_pickle_and_nothing_private(film_folder):
    files = [path for path in film_folder.rglob("*") if path.is_file() and path.suffix != ".lock"]
    assert {path.suffix for path in files} == {
        ".json",
        ".toml",
        ".duckdb",
        ".npy",
        ".arrow",
        ".safetensors",
    }
    assert all(
        np.load(path, allow_pickle=False).dtype != object for path in files if path.suffix == ".npy"
    )
    assert "cost" not in Engine.open(film_folder).catalog.fetch([0])[0]


def test_a_failed_build_leaves_the_catalog_whole(copy):
    def fail(step):
        if step.startswith("Encoding"):
            raise KeyboardInterrupt

    before = sorted(copy.rglob("*"))
    with pytest.raises(KeyboardInterrupt):
        build_catalog(pd.DataFrame({"title": ["Other"]}), out=copy, progress=fail)
    assert sorted(copy.rglob("*")) == before and len(Engine.open(copy).catalog.ids) == 107


def test_a_killed_build_leaves_it_whole_and_the_next_one_clears_up(copy):
    script = (
        "import os, sys, pandas; from rechain.recommenders import build_catalog;"
        "build_catalog(pandas.DataFrame({'title': ['A']}), out=sys.argv[1],"
        "progress=lambda step: step.startswith('Encoding') and os._exit(9))"
    )
    assert subprocess.run([sys.executable, "-c", script, copy]).returncode == 9
    serving = Engine.open(copy)
    build_catalog(pd.DataFrame({"title": ["A", "B"]}), out=copy)
    assert len(list(copy.glob("data-*"))) == 1 and len(Engine.open(copy).catalog.ids) == 2
    assert len(recommend(serving, Query(liked=["100"], where="price > 1"))) == 10


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "catalog.json").write_text("{}")
    with pytest.raises(CatalogError, match="other files"):
        build_catalog(films(), out=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["catalog.json"]


def test_another_format_or_a_lost_file_is_explained(copy):
    next(copy.glob("data-*/text.npy")).unlink()
    with pytest.raises(CatalogError, match="damaged"):
        Engine.open(copy)
    (copy / "catalog.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(CatalogError, match="format version 99"):
        Engine.open(copy)


def test_the_next_build_takes_edited_settings_and_keeps_hiding(build, tmp_path):
    with pytest.raises(InputError, match="bim"):
        build(LAMPS, hide=["bim"])
    build(LAMPS, hide=["bin"])
    build("id,title\n1,Lamp\n")
    assert build(LAMPS).schema.hidden == ["bin"]
    path = tmp_path / "built" / "settings.toml"
    edited = (
        path.read_text()
        .replace('"item"', '"lamp"')
        .replace('description = ""', 'description = "net"')
    )
    path.write_text(edited)
    for _ in range(2):
        schema = build(LAMPS).schema
        assert (schema.noun, schema.by_name["price"].description) == ("lamp", "net")
    path.write_text("nuon = 'lamp'")
    with pytest.raises(InputError, match="nuon"):
        build(LAMPS)


def test_odd_headers_stay_data(build):
    catalog = build(
        'id,title,"a""; DROP TABLE items; --",select,_row\n1,A,x,y,z\n2,B,w,v,u\n', show=["_row"]
    )
    assert catalog.fetch([0]) == [
        {"id": "1", "title": "A", "a_drop_table_items": "x", "select": "y", "row": "z"}
    ]


def test_a_refresh_changes_items_and_keeps_the_training(engine, copy):
    newer = films().iloc[::-1].query("filmId != '100'").assign(price=1.5)
    newer.loc[999] = ["new", "Prairie Sheriff (2021)", "Western", 2.5, "Bluebird", 1]
    refresh_catalog(newer, catalog=copy)
    after = Engine.open(copy)
    tables = [own.ranker.parts["sasrec"].table[:107] for own in (engine, after)]
    assert np.array_equal(*tables) and after.catalog.history("u3") == engine.catalog.history("u3")
    prices = {
        item["id"]: item["price"] for item in recommend(after, Query(liked=["100", "103"], k=200))
    }
    assert prices.pop("new") == 2.5 and set(prices.values()) == {1.5} and len(prices) == 105
    assert after.catalog.names.link("Prairie Sheriff") == 107
    assert after.catalog.names.link("Amber Meadow") is None


def test_a_thread_outlives_a_rebuild_that_moves_every_row(engine, tmp_path):
    shopper = Shopper(engine)
    first = shopper.says("a western", 'want genres = "Western"')
    build_catalog(films().iloc[::-1], out=tmp_path)
    later = Shopper(Engine.open(tmp_path))
    later.agent.checkpointer = shopper.agent.checkpointer
    assert ids(later.says("the second?", "ask #2")) == ids(first)[1:2]


def test_other_scripts_link_and_pick_the_multilingual_encoder(build):
    books = "id,title,author\n1,山中的灯,[日] 林小川\n2,海边书店,周明\n"
    catalog = build(books, text_model=ENGLISH_MODEL)
    assert catalog.names.link("《海边书店》") == 1
    assert [values[0].text for _, values in catalog.values.mentions("推荐林小川的书")] == [
        "[日] 林小川"
    ]
    assert text_model_for(["山中的灯", "海边书店"]) == MULTILINGUAL_MODEL
    assert text_model_for(["Lampe mit Schirm für das Büro"]) == MULTILINGUAL_MODEL
    assert text_model_for(["The lamp for your desk", "Café de la Paix"]) == ENGLISH_MODEL
