"""The `rechain` command. Each command imports what it needs, so that `--help` is instant."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from ..errors import InputError, RechainError
from .commands.eval_cli import evaluate
from .commands.options import (
    AsJson,
    CatalogFolder,
    CriticModel,
    Demonstrations,
    DialoguePolicyName,
    EventsFile,
    ItemsFile,
    ModelName,
    OwnTools,
    PagesFolder,
    PlannerModel,
    PolicyName,
    Reflection,
    ResponderModel,
    ShowTrace,
    StateFile,
    StockFile,
    TaskName,
    Where,
    reads_files,
)
from .commands.train_cli import train
from .server.limits import Limits

app = typer.Typer(
    help="Turn a catalog into a conversational recommender.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(train, name="train")
app.add_typer(evaluate, name="eval")


@app.command()
def demo(
    web: Annotated[bool, Option("--web", help="Serve the chat page in place of that.")] = False,
    model: ModelName = None,
    as_json: AsJson = False,
    trace: ShowTrace = False,
) -> None:
    """Build a film catalog, once, and chat with it in the terminal."""
    from .commands.demo import demo_catalog

    if web:
        serve(demo_catalog(), model=model)
    else:
        typer.echo("For the chat page, run `make demo-web` or `rechain demo --web`.", err=True)
        chat(demo_catalog(), model=model, as_json=as_json, trace=trace)


@app.command()
@reads_files
def build(
    items: ItemsFile,
    out: Annotated[Path, Option(help="The catalog folder to write.")],
    events: EventsFile = None,
    stock: StockFile = None,
    pages: PagesFolder = None,
    **options: Any,
) -> None:
    """Read, index and train a catalog."""
    from ..recommenders import build_catalog
    from .display import progress, show_catalog

    with progress() as report:
        manifest = build_catalog(
            items, events, out=out, stock=stock, pages=pages, progress=report, **options
        )
    show_catalog(manifest, out)


@app.command()
def refresh(
    catalog: CatalogFolder,
    items: Annotated[Path | None, Argument(help="A newer export. Without one, items stay.")] = None,
    events: Annotated[Path | None, Option(help="New orders or ratings, to add.")] = None,
    stock: StockFile = None,
    pages: PagesFolder = None,
) -> None:
    """Take up a newer export, new orders, pages or edited settings, without training."""
    from ..recommenders import refresh_catalog
    from .display import progress, show_catalog

    with progress() as report:
        manifest = refresh_catalog(
            items, catalog=catalog, events=events, stock=stock, pages=pages, progress=report
        )
    show_catalog(manifest, catalog)


@app.command()
def info(catalog: CatalogFolder, as_json: AsJson = False) -> None:
    """Show what was read and inferred."""
    from ..catalog import read_manifest
    from .display import catalog_json, show_catalog, write_json

    manifest = read_manifest(catalog)
    if as_json:
        write_json(catalog_json(manifest))
    else:
        show_catalog(manifest, catalog)


@app.command()
def chat(
    catalog: CatalogFolder,
    thread: Annotated[str | None, Option(help="A conversation to continue, or to start.")] = None,
    user: Annotated[str | None, Option(help="Remember this shopper, and use their events.")] = None,
    model: ModelName = None,
    planner_model: PlannerModel = None,
    responder_model: ResponderModel = None,
    critic_model: CriticModel = None,
    policy: PolicyName = "default",
    reflection: Reflection = "doubt",
    demonstrations: Demonstrations = None,
    where: Where = None,
    tool: OwnTools = None,
    state: StateFile = None,
    as_json: AsJson = False,
    trace: ShowTrace = False,
) -> None:
    """Talk to the assistant."""
    from .commands.chat import Chat
    from .opening import opened_agent

    options = {"reflection": reflection, "demonstrations": demonstrations, "where": where}
    options |= _roles(planner_model, responder_model, critic_model)
    with opened_agent(catalog, state, model, policy=policy, tools=_tools(tool), **options) as agent:
        conversation = Chat(agent, thread, user)
        if not (conversation.in_json() if as_json else conversation.in_terminal(trace)):
            raise typer.Exit(1)


@app.command()
def serve(
    catalog: CatalogFolder,
    port: Annotated[int, Option(min=0, max=65535)] = 8000,
    host: Annotated[str, Option(help="Any other than loopback needs a token.")] = "127.0.0.1",
    token: Annotated[str, Option(envvar="RECHAIN_TOKEN", help="The owner's secret.")] = "",
    allow_host: Annotated[list[str] | None, Option(help="A name to answer to. Repeatable.")] = None,
    allow_origin: Annotated[list[str] | None, Option(help="A storefront. Repeatable.")] = None,
    guests: Annotated[
        bool, Option("--guests", help="On a public server too, let anyone start a thread.")
    ] = False,
    max_turns: Annotated[
        int, Option(min=1, help="How many turns may run at once.")
    ] = Limits.most_turns,
    turn_seconds: Annotated[
        float, Option(min=1, help="How long a turn waits for LLMs.")
    ] = Limits.turn_seconds,
    rate: Annotated[
        int | None,
        Option(
            min=0,
            help="A client's requests in a minute; 0 is no limit. Default: 120, or none while only "
            "this computer is served.",
        ),
    ] = None,
    guest_days: Annotated[
        float, Option(min=0, max=36500, help="Delete guests' threads so long unused. 0 keeps them.")
    ] = Limits.guest_days,
    expire_earlier: Annotated[
        bool, Option("--expire-earlier", help="Also those that a release before 0.6 stored.")
    ] = False,
    model: ModelName = None,
    planner_model: PlannerModel = None,
    responder_model: ResponderModel = None,
    critic_model: CriticModel = None,
    policy: PolicyName = "default",
    reflection: Reflection = "doubt",
    demonstrations: Demonstrations = None,
    where: Where = None,
    tool: OwnTools = None,
    state: StateFile = None,
) -> None:
    """Serve the chat page, the widget, the HTTP API and MCP."""
    named = model or os.environ.get("RECHAIN_MODEL") or "embedded"
    roles = (own or named for own in (planner_model, responder_model, critic_model))
    if not any(own.startswith(("embedded", "reader", "none")) for own in roles):
        # Each turn has its own thread, and a team for each only spins. Torch reads this at import.
        os.environ.setdefault("OMP_NUM_THREADS", "1")
    # A call that its turn has given up on should not stay open much longer.
    os.environ.setdefault("RECHAIN_TIMEOUT", f"{turn_seconds + 1:f}")
    from .server import running
    from .server.guard import Access

    origins = tuple(origin.rstrip("/").lower() for origin in allow_origin or ())
    access = Access(host, token, tuple(allow_host or ()), origins, guests)
    options = {"reflection": reflection, "demonstrations": demonstrations, "where": where}
    options |= _roles(planner_model, responder_model, critic_model)
    limits = Limits(max_turns, turn_seconds, rate, guest_days, expire_earlier)
    running.serve(
        catalog, state, model, access, port, limits, policy=policy, tools=_tools(tool), **options
    )


@app.command()
def mcp(
    catalog: CatalogFolder,
    model: ModelName = None,
    planner_model: PlannerModel = None,
    responder_model: ResponderModel = None,
    where: Where = None,
    tool: OwnTools = None,
    state: StateFile = None,
) -> None:
    """Serve the conversation and the catalog's tools to another agent, over MCP on stdio."""
    from .server.running import serve_stdio

    roles = _roles(planner_model, responder_model, None)
    serve_stdio(catalog, state, model, where=where, tools=_tools(tool), **roles)


@app.command()
def insights(
    catalog: CatalogFolder,
    days: Annotated[float | None, Option(min=0, max=36500, help="Only the last so many.")] = None,
    html: Annotated[Path | None, Option(help="Also write the report to this file.")] = None,
    events: Annotated[Path | None, Option(help="Write clicks here, as CSV for a build.")] = None,
    examples: Annotated[
        Path | None, Option(help="Add doubtful turns here, to correct for `train reader`.")
    ] = None,
    state: StateFile = None,
    as_json: AsJson = False,
) -> None:
    """Report what the server's shoppers asked, did not find, clicked and put in the cart."""
    from .insights.reporting import report

    report(catalog, state, days, as_json, html=html, events=events, examples=examples)


@app.command()
def dialogue(
    task: TaskName,
    policy: DialoguePolicyName = "standard",
    cases: Annotated[Path | None, Option(help="JSON Lines. Default: the task's example.")] = None,
    case: Annotated[int, Option(min=1, help="Which of them.")] = 1,
    model: ModelName = None,
    as_json: AsJson = False,
) -> None:
    """Talk to the assistant in another task than recommending."""
    from .commands.dialogue import converse

    converse(task, policy, model, cases, case, as_json)


@app.command()
def profile(
    catalog: CatalogFolder,
    user: Annotated[str, Option(help="As given to `rechain chat --user`.")],
    erase: Annotated[bool, Option("--erase", help="Delete it, and the user's threads.")] = False,
    state: StateFile = None,
    as_json: AsJson = False,
) -> None:
    """Show or erase what is remembered of a shopper."""
    from .commands.profiles import erase_user, show_user

    if erase:
        erase_user(catalog, state, user)
    else:
        show_user(catalog, state, user, as_json)


@app.command()
def recommend(catalog: CatalogFolder, as_json: AsJson = False) -> None:
    """Run the tools without an LLM, on one JSON request to a line of input.

    For example: {"liked": ["1", "50"], "where": "year >= 1990", "k": 10}
    """
    from .commands.recommend import answer_lines

    if not answer_lines(catalog, as_json):
        raise typer.Exit(1)


@app.command()
def bench(
    size: Annotated[
        list[int] | None, Option(min=1000, help="Items to serve. Default: 10k, 100k and 1M.")
    ] = None,
    build_size: Annotated[
        list[int] | None, Option(min=1000, help="Items to time a real build of.")
    ] = None,
    keep: Annotated[Path | None, Option(help="Keep the made-up catalogs here.")] = None,
    as_json: AsJson = False,
) -> None:
    """Time the tools on made-up catalogs with untrained weights, beside pandasql."""
    from .commands.evaluating import show_speed

    sizes = size or ([] if build_size else [10_000, 100_000, 1_000_000])
    show_speed(sizes, build_size or [], keep, as_json)


def _roles(planner: str | None, responder: str | None, critic: str | None) -> dict[str, Any]:
    return {"planner_model": planner, "responder_model": responder, "critic_model": critic}


def _tools(names: list[str] | None) -> list[Any]:
    from .commands.own_tools import imported

    return [tool for name in names or () for tool in imported(name)]


def main() -> None:
    # JSON is UTF-8 whatever the locale, and a terminal that lacks a character gets a stand-in.
    for stream in (sys.stdin, sys.stdout):
        encoding = None if stream.isatty() else "utf-8"
        stream.reconfigure(encoding=encoding, errors="replace")  # pyright: ignore
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if sys.argv[1:2] in (["build"], ["refresh"], ["train"]):
        # Beside another busy process, threads that spin as they wait take several times as long.
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    try:
        app()
    except RechainError as error:
        from .display import show_error

        show_error(error)
        sys.exit(2 if isinstance(error, InputError) else 1)
