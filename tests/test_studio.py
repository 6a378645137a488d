"""`langgraph dev`, driven as Studio drives it."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest
from langgraph_sdk import get_sync_client

ROOT = Path(__file__).parent.parent
QUIET = {"LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGGRAPH_NO_VERSION_CHECK": "true"}


@pytest.fixture
def studio(server, film_folder, tmp_path):
    # The server keeps its threads in the folder that it runs in.
    shutil.copy(ROOT / "langgraph.json", tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("langgraph"), "dev", "--no-browser", "--no-reload"]
    settings, url = (
        os.environ | QUIET | {"RECHAIN_CATALOG": str(film_folder)},
        f"http://127.0.0.1:{port}",
    )
    with (
        (tmp_path / "log").open("w") as log,
        subprocess.Popen(
            [*command, "--port", str(port)], cwd=tmp_path, env=settings, stdout=log, stderr=log
        ) as process,
    ):
        try:
            while process.poll() is None:
                try:
                    httpx.get(f"{url}/ok", trust_env=False)
                    break
                except httpx.TransportError:
                    time.sleep(0.2)
            assert process.poll() is None, (tmp_path / "log").read_text()
            yield get_sync_client(url=url, api_key=None)
        finally:
            process.kill()


def test_it_lists_the_graphs_and_a_plan_can_be_edited_at_a_breakpoint(studio, server):
    listed = {own["graph_id"]: own["assistant_id"] for own in studio.assistants.search(limit=50)}
    assert listed.keys() == json.loads((ROOT / "langgraph.json").read_text())["graphs"].keys()
    for name, assistant in listed.items():
        schemas = studio.assistants.get_schemas(assistant)
        assert schemas["input_schema"]["properties"], name
        settings = (schemas["context_schema"] or {}).get("properties", {})
        assert all(setting["description"] for setting in settings.values())
        assert settings or name not in ("recommender", "proactive_dialogue", "self_play")

    server.answers = ['want genres = "Drama"', "Try [1]."]
    thread, given = studio.threads.create()["thread_id"], {"messages": [["user", "a drama"]]}
    studio.runs.wait(thread, "recommender", input=given, interrupt_before=["execute"])
    state = studio.threads.get_state(thread)
    assert state["next"] == ["execute"]
    plan = state["values"]["plan"]
    plan["steps"].insert(0, {"tool": "filter", "where": "year < 1990"})
    studio.threads.update_state(thread, {"plan": plan}, as_node="plan")
    items = studio.runs.wait(thread, "recommender", input=None)["items"]
    assert items and all(item["year"] < 1990 and "Drama" in item["genres"] for item in items)

    server.answers = ["Is it rusty?"]
    given = {"messages": [["user", "It is yours for $300."]]}
    assert studio.runs.wait(None, "proactive_dialogue", input=given)["reply"] == "Is it rusty?"
