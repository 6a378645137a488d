"""The experiments, each as a match for the evaluation graph."""

import os
import random
from functools import partial
from pathlib import Path
from typing import Any, Literal

from ...errors import InputError
from ...graphs.components import Model
from ...graphs.proactive import dialogue_task
from ...graphs.state import Json
from ...llm.cache import CallCache
from ...planners.policy.cases import read_cases
from ...planners.policy.loading import SavedPlugIn, load_dialogue_policy, load_policy
from ...planners.task.request import MOST_ITEMS
from ...recommenders import Engine
from ..agents import ABLATIONS, LANGUAGE_ONLY, make_agent
from ..held_out import Group, HeldOut
from ..practice.selfplay import Players, SelfPlayer
from ..records import Case
from ..redial import redial_cases
from ..simulators import llm_shopper, one_turn_shopper, recorded_shopper, scripted_shopper
from .graph import Match
from .playing import Player

REDIAL_ITEMS = 100


def simulation_match(
    held_out: HeldOut,
    simulator: Literal["scripted", "llm"],
    agent: str = "rechain",
    model: Model = None,
    simulator_model: Model = None,
    policy: str = "default",
    group: Group = "test",
) -> Match:
    catalog = held_out.engine.catalog
    settings: Json = {"catalog": _build_of(held_out), "simulator": simulator, "agent": agent}
    settings["group"] = None if group == "test" else group
    chooser = load_policy(policy)
    settings["policy"] = policy if agent in ABLATIONS else None
    if agent in ABLATIONS and isinstance(chooser, SavedPlugIn):
        settings["weights"] = chooser.fingerprint
    if simulator == "llm":
        settings |= model_names(model=model, simulator_model=simulator_model or model)
        shopper = llm_shopper(catalog, simulator_model or model)
        tested = make_agent(agent, held_out.engine, model, policy=chooser)
    elif agent in LANGUAGE_ONLY:
        raise InputError(f"The agent {agent!r} reads only text. Use --simulator llm.")
    else:
        shopper = scripted_shopper(catalog)
        tested = make_agent(agent, held_out.engine, "none", policy=chooser)
    draw = partial(held_out.draw, group=group)
    return Match(Player(tested, shopper, catalog), draw, "simulate", settings)


def one_turn_match(
    held_out: HeldOut, agent: str = "rechain", model: Model = None, simulator_model: Model = None
) -> Match:
    catalog = held_out.engine.catalog
    tested = make_agent(agent, held_out.engine, model, llm_replies=False)
    shopper = one_turn_shopper(catalog, simulator_model or model)
    settings = {"catalog": _build_of(held_out), "agent": agent}
    return Match(
        Player(tested, shopper, catalog, until_hit=False),
        partial(held_out.draw, candidates=MOST_ITEMS),
        "one-turn",
        settings | model_names(model=model, simulator_model=simulator_model or model),
    )


def redial_match(
    engine: Engine, dialogues: Path, agent: str = "rechain", model: Model = None
) -> Match:
    catalog, cases = engine.catalog, redial_cases(dialogues, engine.catalog)
    if learnt := {case.user for case in cases} & set(catalog.events["user"].to_pylist()):
        raise InputError(
            f"The catalog learnt from {len(learnt):,} of these dialogues. Build it from others."
        )

    def draw(count: int, seed: int) -> list[Case]:
        return random.Random(seed).sample(cases, len(cases))[:count]

    tested = make_agent(agent, engine, model, items=REDIAL_ITEMS, llm_replies=False)
    settings = {"catalog": catalog.manifest.data, "dialogues": dialogues.name, "agent": agent}
    player = Player(tested, recorded_shopper(), catalog, until_hit=False)
    return Match(player, draw, "redial", settings | model_names(model=model))


def dialogue_match(
    task: str | Path,
    cases: Path,
    policy: str = "standard",
    model: Model = None,
    user_model: Model = None,
    judge_model: Model = None,
    cache: Path | None = None,
) -> Match:
    """Self-play on a file's cases, in its order."""
    own = dialogue_task(task)
    drawn = [Case(id=f"{n:05}", facts=facts) for n, facts in enumerate(read_cases(cases, own), 1)]
    players = Players.of(own, model, user_model, judge_model, CallCache(cache))
    chooser = load_dialogue_policy(policy, own, players.assistant)
    settings = {"task": own.name, "assistant": own.assistant.name, "user": own.user.name}
    settings |= {"turns": own.turns, "task_version": own.fingerprint, "policy": policy}
    settings |= {"weights": chooser.fingerprint} if isinstance(chooser, SavedPlugIn) else {}
    roles = {"model": model, "user_model": user_model or model, "judge_model": judge_model or model}
    player = SelfPlayer(players, chooser)
    return Match(
        player, lambda count, _: drawn[:count], "dialogue", settings | model_names(**roles)
    )


def _build_of(held_out: HeldOut) -> str:
    return f"{held_out.folder.parent.name.rpartition('-')[0]} ({held_out.folder.name})"


def model_names(**roles: Any) -> Json:
    default = os.environ.get("RECHAIN_MODEL") or "embedded"
    return {
        role: (model or default) if isinstance(model, str | None) else type(model).__name__
        for role, model in roles.items()
    }
