"""The `rechain` command. Each command imports what it needs, so that `--help` is instant."""

import os
import sys
from collections.abc import Callable
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from ..errors import InputError, RechainError

app = typer.Typer(
    help="Turn a catalog into a conversational recommender.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
train = typer.Typer(help="Teach the assistant.", no_args_is_help=True)
app.add_typer(train, name="train")
evaluate = typer.Typer(help="Measure the ranker or the assistant.", no_args_is_help=True)
app.add_typer(evaluate, name="eval")

CatalogFolder = Annotated[Path, Option("--catalog", help="A folder made by `rechain build`.")]
ItemsFile = Annotated[
    Path, Argument(help="CSV, TSV, JSON, JSON Lines, Parquet or xlsx; may be .gz.")
]
EventsFile = Annotated[Path | None, Option(help="Who liked, bought or rated which item.")]
AsJson = Annotated[bool, Option("--json", help="Write JSON, one object to a line.")]
ShowTrace = Annotated[bool, Option("--trace", help="Show each turn's plan and tracker.")]
ModelName = Annotated[
    str | None,
    Option(help="provider:name, such as openai:gpt-4.1-mini. Default: RECHAIN_MODEL, or embedded."),
]
Reflection = Annotated[
    Literal["doubt", "always", "never"], Option(help="When the LLM critic runs.")
]
StateFile = Annotated[
    Path | None,
    Option(help="SQLite file of threads and profiles. Default: one for each catalog folder."),
]


def _reading(text: str) -> Any:
    return Option(help=text, rich_help_panel="Overriding what is inferred")


def _read_options(
    settings: Annotated[Path | None, _reading("A settings.toml, as each build saves one.")] = None,
    id: Annotated[str | None, _reading("The items' id column.")] = None,
    title: Annotated[str | None, _reading("The items' title column.")] = None,
    noun: Annotated[str | None, _reading("What one item is called, such as wine.")] = None,
    hide: Annotated[list[str] | None, _reading("A column to keep private. Repeatable.")] = None,
    show: Annotated[list[str] | None, _reading("A hidden or ignored column to use.")] = None,
    url_template: Annotated[str | None, _reading("Item links: https://shop.example/{id}")] = None,
    encoding: Annotated[str | None, _reading("Of text files, if not UTF-8.")] = None,
    decimal: Annotated[Literal[".", ","] | None, _reading("The decimal mark.")] = None,
    date_order: Annotated[Literal["day-first", "month-first"] | None, _reading("Of dates.")] = None,
    sheet: Annotated[str | None, _reading("The items' sheet in a workbook.")] = None,
    header: Annotated[str | None, _reading("Names for items without a header: a,b,c")] = None,
    events_header: Annotated[str | None, _reading("The same for the events.")] = None,
    event_user: Annotated[str | None, _reading("The events' user column.")] = None,
    event_item: Annotated[str | None, _reading("The events' item column.")] = None,
    event_time: Annotated[str | None, _reading("The events' time column.")] = None,
    event_rating: Annotated[str | None, _reading("The events' rating column.")] = None,
    like_from: Annotated[float | None, _reading("The lowest rating that is a like.")] = None,
    text_model: Annotated[str | None, _reading("A sentence-transformers model.")] = None,
    seed: Annotated[int | None, _reading("For training.")] = None,
) -> None:
    """Only a signature: the options of every command that reads an owner's files."""


def _reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Offer those options, and hand them to the command as the keywords of `build_catalog`."""

    @wraps(command)
    def run(**given: Any) -> None:
        for name in ("header", "events_header"):
            given[name] = given[name] and [part.strip() for part in given[name].split(",")]
        command(**given)

    own = [p for p in signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
    parameters = [*own, *signature(_read_options).parameters.values()]
    run.__signature__ = signature(command).replace(parameters=parameters)  # pyright: ignore
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


@app.command()
def demo(model: ModelName = None, as_json: AsJson = False, trace: ShowTrace = False) -> None:
    """Build a film catalog, once, and chat with it."""
    from .demo import demo_catalog

    chat(demo_catalog(), model=model, as_json=as_json, trace=trace)


@app.command()
@_reads_files
def build(
    items: ItemsFile,
    out: Annotated[Path, Option(help="The catalog folder to write.")],
    events: EventsFile = None,
    **options: Any,
) -> None:
    """Read, index and train a catalog."""
    from ..recommenders import build_catalog
    from .display import progress, show_catalog

    with progress() as report:
        manifest = build_catalog(items, events, out=out, progress=report, **options)
    show_catalog(manifest, out)


@app.command()
def refresh(items: ItemsFile, catalog: CatalogFolder) -> None:
    """Take prices, stock and new items from a newer export, without training."""
    from ..recommenders import refresh_catalog
    from .display import progress, show_catalog

    with progress() as report:
        manifest = refresh_catalog(items, catalog=catalog, progress=report)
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
    reflection: Reflection = "doubt",
    demonstrations: Annotated[Path | None, Option(help="More examples for the planner.")] = None,
    state: StateFile = None,
    as_json: AsJson = False,
    trace: ShowTrace = False,
) -> None:
    """Talk to the assistant."""
    from .chat import Chat, opened_agent

    with opened_agent(
        catalog, state, model, reflection=reflection, demonstrations=demonstrations
    ) as agent:
        conversation = Chat(agent, thread, user)
        if not (conversation.in_json() if as_json else conversation.in_terminal(trace)):
            raise typer.Exit(1)


@app.command()
def profile(
    catalog: CatalogFolder,
    user: Annotated[str, Option(help="As given to `rechain chat --user`.")],
    erase: Annotated[bool, Option("--erase", help="Delete it, and the user's threads.")] = False,
    state: StateFile = None,
    as_json: AsJson = False,
) -> None:
    """Show or erase what is remembered of a shopper."""
    from .profiles import erase_user, show_user

    if erase:
        erase_user(catalog, state, user)
    else:
        show_user(catalog, state, user, as_json)


@app.command()
def recommend(catalog: CatalogFolder, as_json: AsJson = False) -> None:
    """Run the tools without an LLM, on one JSON request to a line of input.

    For example: {"liked": ["1", "50"], "where": "year >= 1990", "k": 10}
    """
    from .recommend import answer_lines

    if not answer_lines(catalog, as_json):
        raise typer.Exit(1)


@train.command()
def demonstrations(
    catalog: CatalogFolder,
    out: Annotated[Path, Option(help="A JSON Lines file to add to.")],
    count: Annotated[int, Option(min=1, help="How many to try.")] = 20,
    model: ModelName = None,
    seed: int = 0,
) -> None:
    """Have an LLM write more examples for the planner, and keep the new ones that run."""
    from .training import write_demonstrations

    write_demonstrations(catalog, out, count, model, seed)


@evaluate.command()
@_reads_files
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
    model: ModelName = None,
    reflection: Reflection = "doubt",
    as_json: AsJson = False,
) -> None:
    """Play shoppers' requests, and check the answers."""
    from .evaluating import show_requests

    show_requests(cases, catalogs, log, as_json, only=only, model=model, reflection=reflection)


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
    from .evaluating import show_speed

    sizes = size or ([] if build_size else [10_000, 100_000, 1_000_000])
    show_speed(sizes, build_size or [], keep, as_json)


def main() -> None:
    # JSON is UTF-8 whatever the locale, and a terminal that lacks a character gets a stand-in.
    for stream in (sys.stdin, sys.stdout):
        encoding = None if stream.isatty() else "utf-8"
        stream.reconfigure(encoding=encoding, errors="replace")  # pyright: ignore
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        app()
    except RechainError as error:
        from .display import show_error

        show_error(error)
        sys.exit(2 if isinstance(error, InputError) else 1)
