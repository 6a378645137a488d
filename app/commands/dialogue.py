"""`rechain dialogue`: a person plays the user of a task."""

import sys
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

from ...errors import InputError, ModelError
from ...graphs import build_dialogue_agent
from ...graphs.proactive import dialogue_task
from ...planners.policy.cases import checked_case, filled, opening_of, read_cases
from ..display import err, out, show_error, text, write_json


def converse(
    task_name: str, policy: str, model: str | None, cases: Path | None, number: int, as_json: bool
) -> None:
    task = dialogue_task(task_name)
    known = read_cases(cases, task) if cases else [checked_case(task, task.example)]
    if number > len(known):
        raise InputError(f"There is no case {number}: the last is {len(known)}.")
    facts, name = known[number - 1], task.assistant.name
    agent = build_dialogue_agent(task, model, policy=policy)
    # The person says the user's part of the opening in their own words.
    opening = [line for _, line in takewhile(lambda own: own[0] == name, opening_of(task, facts))]
    page = err if as_json else out
    page.print(text(f"{filled(task.introduction, facts)} Ctrl-D ends.".strip(), "dim"))
    for line in opening:
        page.print(text(f"\n{name}> ", "bold") + text(line))
    state: Any = {"messages": [("ai", line) for line in opening], "case": facts}
    with suppress(EOFError):
        while True:
            if not (message := input("" if as_json else "\nyou> ").strip()):
                continue
            try:
                state = agent.invoke(state | {"messages": [*state["messages"], ("user", message)]})
            except ModelError as error:
                if not sys.stdin.isatty():
                    raise
                show_error(error)
                continue
            if as_json:
                write_json({key: state[key] for key in ("reply", "act", "instruction", "usage")})
            else:
                act = text(f"  [{state['act']}]" if state["act"] else "", "dim")
                out.print(text(f"\n{name}> ", "bold") + text(state["reply"]) + act)
