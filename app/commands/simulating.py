"""The `rechain eval` commands that play dialogues, and those that read their runs."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...catalog import read_manifest
from ...errors import CatalogError, InputError
from ...evals.dialogues import Match, Run, build_evaluation, compare, redial_match
from ...evals.dialogues.graph import save_scores
from ...evals.dialogues.scoring import LABELS, figure_rows, in_words, remarks
from ...evals.held_out import HeldOut
from ...evals.policies import compare_policies
from ...evals.redial import build_redial_catalog
from ...graphs.state import Json
from ...planners.policy import load_policy
from ...recommenders import Engine
from ..display import out, progress, show_table, text, write_json

MOST_CHANGES = 30


def held_out(catalog: Path) -> HeldOut:
    with progress() as report:
        return HeldOut.of(catalog, report)


def redial(
    catalog: Path, films: Path | None, events: Path | None, dialogues: Path, **options: Any
) -> Match:
    try:
        read_manifest(catalog)
    except CatalogError as error:
        if not (films and events):
            raise InputError(
                f"Give --films and --events to build the catalog {catalog}."
            ) from error
        with progress() as report:
            build_redial_catalog(films, events, catalog, report)
    return redial_match(Engine.open(catalog), dialogues, **options)


def play(
    match: Match, cases: int, seed: int, folder: Path | None, concurrency: int, as_json: bool
) -> None:
    with tempfile.TemporaryDirectory() as scratch, progress() as report:
        given = {"out": str(folder or scratch), "cases": cases, "seed": seed}
        scores = _streamed(build_evaluation(match, concurrency), given, report)
    _show(scores, folder, as_json)


def _streamed(graph: Any, given: Json, report: Callable[[str], None]) -> Json:
    waiting, endings, scores = 0, [], {}
    for mode, event in graph.stream(given, stream_mode=["custom", "values"]):
        if mode == "values":
            scores = event.get("scores", {})
            continue
        waiting = event.get("waiting", waiting)
        endings += [event["ending"]] if "ending" in event else []
        failed = f", {endings.count('server')} server failures" if "server" in endings else ""
        report(f"Playing: {len(endings):,} of {waiting:,} dialogues{failed}")
    return scores


def rescore(folder: Path, as_json: bool) -> None:
    _show(save_scores(Run.open(folder)), folder, as_json)


def _show(scores: Json, folder: Path | None, as_json: bool) -> None:
    if as_json:
        write_json(scores)
        return
    show_table(["Figure", "Value", "95% interval"], figure_rows(scores))
    lines = remarks(scores)
    if by_turn := scores.get("success_by_turn"):
        lines.insert(0, f"Success by turn: {', '.join(f'{rate:.3f}' for rate in by_turn)}")
    lines.append(f"Report: {folder / 'report.html'}" if folder else "--out keeps the transcripts.")
    out.print(text("\n" + "\n".join(lines)), soft_wrap=True)


def show_policies(catalog: Path, names: list[str], as_json: bool, **options: Any) -> None:
    policies, opened = {name: load_policy(name) for name in names}, held_out(catalog)
    with progress() as report:
        found = compare_policies(opened, policies, progress=report, **options)
    if as_json:
        write_json(found)
        return
    rows = [
        (
            Path(name).name,
            *(f"{own[figure]:.3f}" for figure in ("hit", "turns", "questions")),
            f"{own['lead']:+.3f} ({in_words(own['lead_interval']) or 'unknown'})" if place else "",
        )
        for place, (name, own) in enumerate(found["policies"].items())
    ]
    show_table(["Policy", "Hit@5", "AT@5", "Questions", "Lead of the first (95%)"], rows)
    said = f"\n{found['cases']:,} dialogues of {found['users']:,} users. Language was not tested."
    out.print(text(said))


def show_comparison(first: Path, second: Path, as_json: bool) -> None:
    found = compare(Run.open(first), Run.open(second))
    if as_json:
        write_json(found)
        return
    figures, changed = found["figures"], found["changed"]
    rows = [
        (
            LABELS[name],
            *(f"{own[run]:.3f}" for run in ("first", "second")),
            f"{own['difference']:+.3f}",
            in_words(own["interval"]),
        )
        for name, own in figures.items()
    ]
    show_table([f"{found['cases']:,} cases", "First", "Second", "Change", "95% interval"], rows)
    out.print(text(f"\n{len(changed):,} cases differ; --json lists them all."))
    rows = [
        (own["case"], own["target"][:40], *("{:.3g} > {:.3g}".format(*own[n]) for n in figures))
        for own in changed[:MOST_CHANGES]
    ]
    if rows:
        show_table(["Case", "Target", *(LABELS[name] for name in figures)], rows)
