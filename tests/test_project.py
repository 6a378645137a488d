import ast
import doctest
import importlib
import json
import pkgutil
import tomllib
from pathlib import Path

from rechain.graphs.studio import graph

ROOT = Path(__file__).parent.parent
FLOORS = "llm,prompts catalog recommenders tools planners replies graphs evals app".split()
FLOOR = {name: n for n, names in enumerate(FLOORS) for name in names.split(",")}
SOURCES = [path.relative_to(ROOT) for name in FLOOR for path in (ROOT / name).rglob("*.py")]


def test_imports_go_down():
    upward = [
        (path, node.module)
        for path in SOURCES
        for node in ast.walk(ast.parse((ROOT / path).read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and node.level == len(path.parts)
        if FLOOR.get((node.module or "").split(".")[0], 0) > FLOOR[path.parts[0]]
    ]
    assert len(SOURCES) > 50 and upward == []


def test_the_examples_in_docstrings_hold():
    shown = [path for path in SOURCES if ">>> " in (ROOT / path).read_text(encoding="utf-8")]
    names = (".".join(["rechain", *path.with_suffix("").parts]) for path in shown)
    results = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert results and all(own.attempted and not own.failed for own in results)


def test_a_wheel_would_hold_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    assert set(listed) == {"rechain", *(".".join(["rechain", *p.parent.parts]) for p in SOURCES)}


def test_the_diagram_is_the_compiled_graph():
    drawn = graph.get_graph().draw_mermaid(with_styles=False)
    assert drawn.strip() in (ROOT / "docs/architecture.md").read_text(encoding="utf-8")


def test_studio_gets_the_graph_and_its_described_settings():
    name = json.loads((ROOT / "langgraph.json").read_text())["graphs"]["recommender"]
    assert pkgutil.resolve_name(name) is graph and graph.checkpointer is None
    assert set(graph.get_input_jsonschema()["properties"]) == {"messages", "request"}
    assert all(
        field["description"] for field in graph.get_context_jsonschema()["properties"].values()
    )


def test_studio_gets_the_simulators_and_the_evaluation(
    held_out, film_folder, monkeypatch, tmp_path
):
    monkeypatch.setenv("RECHAIN_CATALOG", str(film_folder))
    names = json.loads((ROOT / "langgraph.json").read_text())["graphs"]
    graphs = {name: pkgutil.resolve_name(path) for name, path in names.items()}
    assert set(graphs["llm_shopper"].get_input_jsonschema()["properties"]) == {"case", "exchanges"}
    said = graphs["scripted_shopper"].invoke({"case": {"id": "1", "targets": ["002"]}})
    assert said["request"]["intent"] == "find"
    ran = graphs["evaluation"].invoke({"out": str(tmp_path / "run"), "cases": 2})
    assert ran["scores"]["cases"] == 2
