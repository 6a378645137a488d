"""The `rechain eval` commands."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from .options import (
    AsJson,
    CacheFile,
    CatalogFolder,
    DialoguePolicyName,
    ItemsFile,
    JudgeModel,
    ModelName,
    PlannerModel,
    PolicyName,
    Reflection,
    ResponderModel,
    TaskName,
    UserModel,
    reads_files,
)

evaluate = typer.Typer(help="Measure the ranker or the assistant.", no_args_is_help=True)

AgentName = Annotated[
    str,
    Option(
        help="rechain; a baseline: random, popularity, llm; an ablation: react, "
        "fixed-demonstrations, no-demonstrations, no-reflection; or module:function."
    ),
]
Count = Annotated[int, Option(min=1, help="How many dialogues to play.")]
Seed = Annotated[int, Option(help="Decides the cases.")]
RunFolder = Annotated[
    Path | None, Option("--out", help="Keep the transcripts and a report here, and continue there.")
]
SavedRun = Annotated[Path, Argument(help="The --out of a run.")]
Concurrency = Annotated[int, Option(min=1, help="How many dialogues run at once.")]
Users = Annotated[Literal["test", "validation"], Option(help="Which users. Tune on validation.")]
ShopperModel = Annotated[str | None, Option(help="The shopper's LLM. Default: the agent's.")]


@evaluate.command()
def simulate(
    catalog: CatalogFolder,
    simulator: Annotated[Literal["scripted", "llm"], Option(help="The shopper.")] = "scripted",
    users: Count = 100,
    seed: Seed = 0,
    policy: PolicyName = "default",
    group: Users = "test",
    agent: AgentName = "rechain",
    model: ModelName = None,
    simulator_model: ShopperModel = None,
    out: RunFolder = None,
    concurrency: Concurrency = 1,
    as_json: AsJson = False,
) -> None:
    """Let simulated shoppers look for an item that the tools never saw them like."""
    from ...evals.dialogues import simulation_match
    from .simulating import held_out, play

    match = simulation_match(
        held_out(catalog), simulator, agent, model, simulator_model, policy, group
    )
    play(match, users, seed, out, concurrency, as_json)


@evaluate.command()
def policies(
    catalog: CatalogFolder,
    policy: Annotated[
        list[str] | None, Option(help="Repeatable. Default: default, rule and recommend.")
    ] = None,
    users: Count = 1000,
    seeds: Annotated[int, Option(min=1, help="How many draws of that many shoppers.")] = 1,
    group: Users = "test",
    as_json: AsJson = False,
) -> None:
    """Compare policies on the same scripted shoppers, the first with each of the others."""
    from .simulating import show_policies

    names = policy or ["default", "rule", "recommend"]
    show_policies(catalog, names, as_json, users=users, seeds=seeds, group=group)


@evaluate.command()
def one_turn(
    catalog: CatalogFolder,
    users: Count = 30,
    seed: Seed = 0,
    agent: AgentName = "rechain",
    model: ModelName = None,
    simulator_model: ShopperModel = None,
    out: RunFolder = None,
    concurrency: Concurrency = 1,
    as_json: AsJson = False,
) -> None:
    """Answer one LLM-written request from the whole catalog, then rank 20 candidates."""
    from ...evals.dialogues import one_turn_match
    from .simulating import held_out, play

    match = one_turn_match(held_out(catalog), agent, model, simulator_model)
    play(match, users, seed, out, concurrency, as_json)


@evaluate.command()
def redial(
    dialogues: Annotated[Path, Argument(help="ReDial's test dialogues, as JSON Lines.")],
    catalog: Annotated[Path, Option(help="A catalog with ReDial's ids. Built if it is not there.")],
    films: Annotated[Path | None, Option(help="To build from: JSON of films by id.")] = None,
    events: Annotated[Path | None, Option(help="To build from: other ReDial dialogues.")] = None,
    turns: Count = 60,
    seed: Seed = 0,
    agent: AgentName = "rechain",
    model: ModelName = None,
    out: RunFolder = None,
    concurrency: Concurrency = 1,
    as_json: AsJson = False,
) -> None:
    """Predict the films that people recommended in real dialogues."""
    from . import simulating

    match = simulating.redial(catalog, films, events, dialogues, agent=agent, model=model)
    simulating.play(match, turns, seed, out, concurrency, as_json)


@evaluate.command()
def dialogue(
    task: TaskName,
    cases: Annotated[Path, Option(help="The task's cases, as JSON Lines.")],
    limit: Annotated[int | None, Option(min=1, help="Play only the first so many.")] = None,
    policy: DialoguePolicyName = "standard",
    model: ModelName = None,
    user_model: UserModel = None,
    judge_model: JudgeModel = None,
    cache: CacheFile = None,
    out: RunFolder = None,
    concurrency: Concurrency = 1,
    as_json: AsJson = False,
) -> None:
    """Play a task between LLMs, and report the success rate and the turns that it took."""
    from ...evals.dialogues import dialogue_match
    from .simulating import play

    match = dialogue_match(task, cases, policy, model, user_model, judge_model, cache)
    play(match, limit or sys.maxsize, 0, out, concurrency, as_json)


@evaluate.command()
def acts(
    labelled: Annotated[
        Path, Argument(help="Dialogues with labelled acts, not those of training.")
    ],
    policy: Annotated[Path, Option(help="A plug-in's folder.")],
    task: TaskName = "recommendation",
    as_json: AsJson = False,
) -> None:
    """Measure how often a plug-in picks the act that a person did."""
    from .policy_training import show_agreement

    show_agreement(labelled, policy, task, as_json)


@evaluate.command()
def score(run: SavedRun, as_json: AsJson = False) -> None:
    """Score a saved run, finished or not, and write its report again."""
    from .simulating import rescore

    rescore(run, as_json)


@evaluate.command()
def compare(first: SavedRun, second: SavedRun, as_json: AsJson = False) -> None:
    """Compare two runs case by case."""
    from .simulating import show_comparison

    show_comparison(first, second, as_json)


@evaluate.command()
def load(
    catalog: CatalogFolder,
    conversations: Annotated[int, Option(min=1, help="How many at once.")] = 50,
    turns: Annotated[int, Option(min=1, help="In each.")] = 10,
    state: Annotated[str | None, Option(help="A postgresql:// URL. Default: SQLite.")] = None,
    processes: Annotated[int, Option(min=1, help="Of several, one is killed midway.")] = 1,
    llm_seconds: Annotated[float, Option(min=0, help="What the mock LLM takes for a call.")] = 0.5,
    as_json: AsJson = False,
) -> None:
    """Time the server under many conversations at once, and check that none is lost or mixed up."""
    from ...evals.load import measure_load
    from .evaluating import show_figures

    show_figures(
        measure_load(catalog, conversations, turns, state, processes, llm_seconds), as_json
    )


@evaluate.command()
@reads_files
def rank(
    items: ItemsFile,
    events: Annotated[Path, Option(help="Who liked, bought or rated which item.")],
    k: Annotated[int, Option(min=1, help="The length of the list.")] = 10,
    users: Annotated[int | None, Option(min=1, help="Test a sample. Default: all.")] = None,
    published_split: Annotated[
        bool, Option("--published-split", help="Do not learn from the second last like either.")
    ] = False,
    out: Annotated[Path | None, Option(help="Keep the catalog built without the targets.")] = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Hold out each user's last like, build, and report HR and NDCG of each part and the blend."""
    from .evaluating import show_ranking

    show_ranking(
        items,
        events,
        as_json,
        cut=k,
        users=users,
        published_split=published_split,
        out=out,
        **options,
    )


@evaluate.command()
def requests(
    cases: Annotated[Path, Argument(help="Conversations and their right answers, as JSON Lines.")],
    catalogs: Annotated[Path, Option(help="The folder that holds the cases' catalogs.")],
    only: Annotated[str, Option(help="Play the cases whose id has this in it.")] = "",
    log: Annotated[Path | None, Option(help="Add every turn to this file.")] = None,
    agent: AgentName = "rechain",
    model: ModelName = None,
    planner_model: PlannerModel = None,
    responder_model: ResponderModel = None,
    reflection: Reflection = "doubt",
    as_json: AsJson = False,
) -> None:
    """Play shoppers' requests, and check the answers."""
    from .evaluating import show_requests

    options = {"planner_model": planner_model, "responder_model": responder_model}
    options |= {"model": model, "reflection": reflection}
    show_requests(cases, catalogs, log, as_json, only=only, agent=agent, **options)
