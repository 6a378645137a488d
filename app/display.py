"""Terminal output. Catalog, shopper and LLM text is printed as text, never as markup."""

import json
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from ..catalog import Column, Manifest, Record, Schema

out = Console(highlight=False, markup=False, emoji=False)
err = Console(highlight=False, markup=False, emoji=False, stderr=True)

CARD_FIELDS = 5
CARD_VALUES = 5


def text(value: object, style: str = "") -> Text:
    return Text(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", " ", str(value)), style)


def write_json(value: Any) -> None:
    # Some readers of lines also split at these characters.
    line = json.dumps(value, ensure_ascii=False)
    print(
        re.sub("[\x7f-\x9f\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", line), flush=True
    )


def show_error(error: Exception) -> None:
    err.print(text("Error: ", "bold red") + text(error), soft_wrap=True)


def show_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*headers, box=None, header_style="bold", padding=(0, 2, 0, 0))
    for row in rows:
        table.add_row(*map(text, row))
    out.print(table)


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """A spinner in a terminal, and elsewhere a line for each step and each ten seconds of one."""
    started, last = time.monotonic(), ("", 0.0)
    with err.status("Starting") as status:

        def report(step: str) -> None:
            nonlocal last
            seconds, stage = time.monotonic() - started, step.partition(":")[0]
            status.update(text(step))
            if stage != last[0] or (not err.is_terminal and seconds > last[1] + 10):
                err.print(text(f"{seconds:4.0f} s  {stage if err.is_terminal else step}", "dim"))
                last = stage, seconds

        yield report


def catalog_json(manifest: Manifest) -> dict[str, Any]:
    schema = manifest.table
    return manifest.report.model_dump() | {
        "id": schema.id,
        "title": schema.title,
        "noun": schema.noun,
        "columns": {column.name: column.kind for column in schema.columns},
        "descriptions": {c.name: c.description for c in schema.columns if c.description},
        "hidden": schema.hidden,
        "ignored": schema.ignored,
        "used": schema.used,
        "text_model": manifest.text_model,
        "format_version": manifest.format_version,
    }


def show_catalog(manifest: Manifest, folder: Path) -> None:
    schema, report = manifest.table, manifest.report
    events = f"{report.events:,} events of {report.users:,} users, {report.likes:,} of them likes"
    held = [f"{report.items:,} {schema.noun}s", events if report.events else "no events"]
    out.print(text("; ".join(held + [f"{report.pages:,} pages"] * bool(report.pages)), "bold"))
    out.print(text(f"The id is {schema.id!r} and the title {schema.title!r}.\n"))
    show_table(["Column", "Kind", "Holds"], [(c.name, c.kind, _holds(c)) for c in schema.columns])
    ignored = defaultdict(list)
    for name, why in schema.ignored.items():
        ignored[why].append(name)
    lists = {
        "Hidden as private (--show uses one)": schema.hidden,
        "Read into other columns": list(schema.used),
        **{f"Ignored ({why})": names for why, names in ignored.items()},
        "Not offered": [f"{count:,} {status}" for status, count in report.not_offered.items()],
        "Left out": [f"{count:,} in the {reason}" for reason, count in report.left_out.items()],
    }
    out.print()
    for heading, entries in lists.items():
        if entries:
            out.print(text(f"{heading}: ", "bold") + text("; ".join(entries)))
    for note in report.notes:
        out.print(text(note))
    out.print(text(f"\nSettings: {folder / 'settings.toml'}", "dim"), soft_wrap=True)
    out.print(text(f"Chat:     rechain chat --catalog {folder}", "dim"), soft_wrap=True)


def _holds(column: Column) -> str:
    if column.has_values:
        held = f"{column.distinct:,} values: {', '.join(column.common[:3])}"
    elif column.low is not None:
        ends = (
            f"{end:,.10g}".replace(",", "") if isinstance(end, float) else end
            for end in (column.low, column.high)
        )
        held = "{} to {} {}".format(*ends, column.unit)
    else:
        held = column.role if column.role in ("image", "link") else ""
    return "; ".join(filter(None, [held, column.description]))


def show_cards(items: list[Record], schema: Schema) -> None:
    short = [column for column in schema.columns if column.kind not in ("text", "url")]
    short.sort(key=lambda column: column.role not in ("price", "regular_price", "year"))
    for number, item in enumerate(items, 1):
        out.print(text(f"{number:>2}. {item['title']}", "bold"))
        fields = [
            _field(column, item[column.name])
            for column in short
            if item.get(column.name, False) is not False
        ]
        lines = [text(" · ".join(fields if len(items) == 1 else fields[:CARD_FIELDS]))]
        if len(items) == 1:
            lines += [
                text(item[c.name][:600])
                for c in schema.columns
                if c.kind == "text" and c.name in item
            ]
        lines.append(text(item["reason"], "dim"))
        link = schema.with_role("link")
        lines += [text(item[link.name], "blue")] if link and link.name in item else []
        for line in filter(None, lines):
            out.print(Padding(line, (0, 0, 0, 4), expand=False))
    if items:
        out.print()


def _field(column: Column, value: Any) -> str:
    said = column.shown(value[:CARD_VALUES] if isinstance(value, list) else value)
    plain = column.has_values or column.role in ("price", "year")
    return said if plain else f"{column.name.replace('_', ' ')} {said}"


def _commands(form: dict[str, Any] | None) -> str:
    form = form or {}
    sure = f", {form['confidence']:.0%} sure" if "confidence" in form else ""
    return f"plan     {'; '.join(form.get('commands', []))}  ({form.get('reader')} reader{sure})"


def show_trace(turn: dict[str, Any]) -> None:
    trace = turn["trace"]
    lines = []
    for attempt in trace["rechains"]:
        lines += [
            _commands(attempt["form"]),
            f"rechain  {attempt['feedback']}",
        ]
    lines.append(_commands(trace["form"]))
    lines += [f"doubt    {doubt}" for doubt in trace["doubts"]]
    for step in trace["tracker"]:
        given = step["input"] | {
            "conditions": [c["label"] for c in step["input"].get("conditions", [])]
        }
        shown = json.dumps(
            {name: value for name, value in given.items() if value}, ensure_ascii=False
        )
        outcome = step["error"] or f"{step['before']:,} -> {step['after']:,}"
        lines.append(f"{step['tool']:<8} {outcome}, {step['seconds'] * 1000:.0f} ms  {shown[:160]}")
    lines += [f"unsolved {trace['unsolved']}"] if trace["unsolved"] else []
    lines += [f"dropped  sentence {c['sentence']}: {c['fault']}" for c in trace["corrections"]]
    lines += [f"evidence {own['source']}: {own['text']}" for own in turn["evidence"]]
    usage = ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in turn["usage"].items())
    lines.append(f"act      {turn['act']}; {usage}; {turn['seconds']:.1f} s")
    out.print(text("\n".join(lines), "dim"), soft_wrap=True)
