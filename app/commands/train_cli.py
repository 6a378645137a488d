"""The `rechain train` commands."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from .options import AsJson, CacheFile, CatalogFolder, JudgeModel, ModelName, TaskName, UserModel

train = typer.Typer(help="Teach the assistant.", no_args_is_help=True)


@train.command()
def policy(
    out: Annotated[Path, Option(help="The plug-in's folder. A stopped training continues there.")],
    task: TaskName = "recommendation",
    labelled: Annotated[
        list[Path] | None, Option(help="Dialogues with labelled acts to learn first. Repeatable.")
    ] = None,
    labelled_validation: Annotated[
        Path | None, Option(help="Others to select on. Default: 15% of --labelled.")
    ] = None,
    epochs: Annotated[int, Option(min=1, help="Passes over the labelled dialogues.")] = 10,
    batch: Annotated[int, Option(min=1, help="Labelled turns in a step.")] = 32,
    cases: Annotated[Path | None, Option(help="A task's cases, for self-play.")] = None,
    validation_cases: Annotated[
        Path | None, Option(help="Others to select on. Default: the last of --cases.")
    ] = None,
    catalog: Annotated[
        list[Path] | None, Option(help="A catalog with events, for self-play. Repeatable.")
    ] = None,
    simulator: Annotated[Literal["scripted", "llm"], Option(help="The shopper.")] = "scripted",
    episodes: Annotated[
        int | None, Option(min=1, help="Of self-play. Default: 80,000 scripted, or 200 with LLMs.")
    ] = None,
    validate_on: Annotated[
        int | None, Option(min=1, help="Cases to select on. Default: 1,000, or 10 with LLMs.")
    ] = None,
    question_cost: Annotated[
        float | None,
        Option(min=0, max=1, help="The chance of a hit that a question must add. Default: 0.05."),
    ] = None,
    encoder: Annotated[
        str | None, Option(help="A transformers model or its folder. Default: all-MiniLM-L6-v2.")
    ] = None,
    tune: Annotated[bool, Option("--tune", help="Train the encoder too.")] = False,
    encoder_rate: Annotated[
        float, Option(min=0, help="Its supervised learning rate. Self-play takes a sixth.")
    ] = 5e-5,
    tokens: Annotated[int | None, Option(min=8, help="How many it reads at once.")] = None,
    reads: Annotated[
        Literal["both", "text", "bus"] | None,
        Option(help="What the plug-in sees. Default: both, or bus with scripted shoppers alone."),
    ] = None,
    model: ModelName = None,
    user_model: UserModel = None,
    judge_model: JudgeModel = None,
    samples: Annotated[int, Option(min=1, max=10, help="The judge's votes in a turn.")] = 10,
    cache: CacheFile = None,
    seed: int = 0,
    as_json: AsJson = False,
) -> None:
    """Train a plug-in that picks the dialogue act: on labelled dialogues, then in self-play."""
    given = dict(locals())
    from .policy_training import Training, train_policy

    del given["out"], given["as_json"]
    train_policy(Training(**given), out, as_json)


@train.command()
def demonstrations(
    catalog: CatalogFolder,
    out: Annotated[Path, Option(help="A JSON Lines file to add to.")],
    count: Annotated[int, Option(min=1, help="How many to try.")] = 20,
    model: ModelName = None,
    seed: int = 0,
) -> None:
    """Have an LLM write more examples for the planner, and keep the new ones that run."""
    from .demonstrating import write_demonstrations

    write_demonstrations(catalog, out, count, model, seed)


@train.command()
def reader(
    out: Annotated[Path, Option(help="The reader's folder. A stopped training continues there.")],
    examples: Annotated[
        Path | None, Option(help="Your corrected examples, to continue the shipped reader on.")
    ] = None,
    catalog: Annotated[Path | None, Option(help="The catalog that they are about.")] = None,
    start: Annotated[Path | None, Option(help="A reader's folder to continue from.")] = None,
    base_model: Annotated[
        str | None, Option(help="For a new reader: a causal language model, or its folder.")
    ] = None,
    corpus: Annotated[
        Path | None, Option(exists=True, file_okay=False, help="In place of the shipped one.")
    ] = None,
    passes: Annotated[int | None, Option(min=1, help="Over the messages.")] = None,
    share: Annotated[float, Option(min=0, max=1, help="Of the corpus to learn from.")] = 1.0,
    focus: Annotated[
        str, Option(help="Learn all catalogs whose names have one of these words, too: a,b,c.")
    ] = "",
    seed: int = 0,
    as_json: AsJson = False,
) -> None:
    """Train the small model that reads shoppers: anew, or further on your own examples."""
    given = {name: value for name, value in locals().items() if value is not None}
    from ...planners.reader.training import Training, train_reader
    from .. import display

    with display.progress() as report:
        described = train_reader(Training.model_validate(given), out, report)
    if as_json:
        display.write_json(described.model_dump())
        return
    score = "none" if described.validation is None else f"{described.validation:.1%}"
    typer.echo(f"Learnt from {described.messages:,} messages. Validation score: {score}.")
    typer.echo(f"Use it with --planner-model reader:{out}")
