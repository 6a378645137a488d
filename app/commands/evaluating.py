"""`rechain eval` and `rechain bench`."""

import json
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ...errors import InputError
from ..display import err, out, progress, show_table, text, write_json


def show_ranking(items: Path, events: Path, as_json: bool, **options: Any) -> None:
    from ...evals.ranking import evaluate_ranking

    with progress() as report:
        results = evaluate_ranking(items, events, progress=report, **options)
    if as_json:
        write_json(results)
        return
    cut = results["cut"]
    out.print(
        text(f"{results['users']:,} users; built in {results['build_seconds']:.0f} s", "bold")
    )
    out.print(text(results["protocol"]), soft_wrap=True)
    for case, heading in (
        ("history", "From the whole history"),
        ("few_likes", "From 1 to 3 likes"),
        ("other_kind", "Next item of another kind"),
    ):
        out.print()
        rows = [
            (name, f"{own['hr']:.4f} ± {own['hr_margin']:.4f}", f"{own['ndcg']:.4f}")
            for name, own in results.get(case, {}).items()
        ]
        show_table([heading, f"HR@{cut}", f"NDCG@{cut}"], rows)


def show_requests(
    cases: Path, catalogs: Path, log: Path | None, as_json: bool, **options: Any
) -> None:
    from ...evals.requests import play_requests, summary

    results = []
    with ExitStack() as stack:
        try:
            lines = log and stack.enter_context(log.open("a", encoding="utf-8"))
        except OSError as error:
            raise InputError(f"Cannot write to {log}: {error.strerror}.") from error
        for result in play_requests(cases, catalogs, **options):
            results.append(result)
            err.print(text(f"{result['id']}: {'; '.join(result['faults']) or 'right'}"))
            if lines:
                print(json.dumps(result), file=lines, flush=True)
    if not results:
        raise InputError(f"{cases} has no case to play. Check the file and --only.")
    figures = summary(results)
    wrong = {"wrong": {result["id"]: result["faults"] for result in results if result["faults"]}}
    show_figures(figures | wrong if as_json else figures, as_json)


def show_figures(figures: dict[str, Any], as_json: bool) -> None:
    if as_json:
        write_json(figures)
    else:
        show_table(["Figure", "Value"], [(name, round(own, 2)) for name, own in figures.items()])


def show_speed(sizes: list[int], builds: list[int], keep: Path | None, as_json: bool) -> None:
    from ...evals.speed import measure_build, measure_serving

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, progress() as report:
        folder = keep or Path(scratch)
        results = {
            "serving": {size: measure_serving(folder / str(size), size, report) for size in sizes},
            "building": {size: measure_build(size, report) for size in builds},
        }
    if as_json:
        write_json(results)
        return
    for by_size in filter(None, results.values()):
        names = next(iter(by_size.values()))
        rows = [(name, *(f"{own[name]:,.2f}" for own in by_size.values())) for name in names]
        show_table(["Made-up items", *(f"{size:,}" for size in by_size)], rows)
