"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

CatalogFolder = Annotated[Path, Option("--catalog", help="A folder made by `rechain build`.")]
ItemsFile = Annotated[
    Path, Argument(help="CSV, TSV, JSON, JSON Lines, Parquet, xlsx or an XML feed; may be .gz.")
]
EventsFile = Annotated[Path | None, Option(help="Who liked, bought or rated which item.")]
StockFile = Annotated[
    Path | None, Option(help="The shop's inventory file, if its export has no quantities.")
]
PagesFolder = Annotated[
    Path | None, Option(help="A folder of your policies and FAQ, as Markdown, text or HTML.")
]
AsJson = Annotated[bool, Option("--json", help="Write JSON, one object to a line.")]
ShowTrace = Annotated[bool, Option("--trace", help="Show each turn's plan and tracker.")]
ModelName = Annotated[
    str | None,
    Option(help="provider:name, such as openai:gpt-4.1-mini. Default: RECHAIN_MODEL, or embedded."),
]
PlannerModel = Annotated[
    str | None,
    Option(
        help="What reads the shopper: reader, reader:FOLDER or an LLM. Default: --model if one is "
        "named, else the trained reader."
    ),
]
ResponderModel = Annotated[
    str | None, Option(help="The LLM that words replies, or none for code's. Default: --model.")
]
CriticModel = Annotated[str | None, Option(help="The LLM that settles doubts. Default: --model.")]
PolicyName = Annotated[
    str,
    Option(help="What picks the act: default, rule, recommend (never asks) or a plug-in folder."),
]
TaskName = Annotated[str, Option(help="bargaining, support, tutoring or a task file.")]
DialoguePolicyName = Annotated[
    str,
    Option(
        "--policy",
        help="A plug-in's folder, or standard, proactive, proactive-mi, procot, procot-mi, "
        "ask-an-expert, icl-aif or generator:MODEL.",
    ),
]
UserModel = Annotated[str | None, Option(help="The simulated user's LLM. Default: --model.")]
JudgeModel = Annotated[str | None, Option(help="The reward model's LLM. Default: --model.")]
CacheFile = Annotated[
    Path | None, Option(help="Keep the LLMs' answers in this file, for other runs to use too.")
]
Reflection = Annotated[
    Literal["doubt", "always", "never"], Option(help="When the LLM critic runs.")
]
StateFile = Annotated[
    str | None,
    Option(
        envvar="RECHAIN_STATE",
        help="Threads and profiles: a SQLite file or a postgresql:// URL. Default: a file for "
        "each catalog folder.",
    ),
]
Demonstrations = Annotated[Path | None, Option(help="More examples for the planner.")]
OwnTools = Annotated[
    list[str] | None,
    Option("--tool", help="A LangChain tool of yours, or a list, as module:name. Repeatable."),
]
Where = Annotated[str | None, Option(help="A SQL condition that every item meets.")]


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
    currency: Annotated[str | None, _reading("Of the prices, such as EUR or $.")] = None,
    contact: Annotated[
        str | None, _reading("Where shoppers reach you: an address or number.")
    ] = None,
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


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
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
