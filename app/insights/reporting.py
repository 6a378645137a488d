"""Shows the summary in the terminal, and writes the report, the events and the examples."""

import csv
import json
from datetime import UTC, datetime, timedelta
from importlib import resources
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from ...catalog import Catalog
from ...catalog.settings import read_lines
from ...errors import InputError
from ...graphs.state import Json
from ...planners.reader.training import Corrected
from ..display import err, out, show_table, text, write_json
from ..state import opened_state
from .history import Conversation, conversations_in
from .summary import events_of, examples_of, summary_of

IN_TERMINAL = 10
IN_REPORT = 200
TOTALS = {
    "conversations": "Conversations",
    "messages": "Messages",
    "found_nothing": "Found nothing",
    "not_understood": "Not understood",
    "unanswered": "Unanswered",
    "shown": "Items shown",
    "clicked": "Clicked",
    "carted": "Added to the cart",
}
# Each list's heading, what its notes are, and what a shop can do about it.
LISTS = {
    "found_nothing": ("What found nothing", "Lacking", "Stock it, or add a synonym for it."),
    "unanswered": ("Questions without an answer", "About", "Add the fact to a listing or a page."),
    "not_understood": ("What was not understood", "", "Correct these as examples for the reader."),
    "asked": ("What shoppers asked", "", ""),
}


def report(
    folder: Path,
    state: str | None,
    days: float | None,
    as_json: bool,
    *,
    html: Path | None,
    events: Path | None,
    examples: Path | None,
) -> None:
    catalog, now = Catalog.open(folder), datetime.now(UTC)
    if state and "://" not in state and not Path(state).exists():
        raise InputError(f"There are no conversations at {state}. Give --state as `serve` has it.")
    with opened_state(folder, state) as storage:
        conversations = list(conversations_in(storage, now - timedelta(days) if days else None))
    summary = summary_of(conversations, catalog)
    try:
        if html:
            period = f"The {days:g} days" if days else "All stored conversations"
            _write_html(html, summary, catalog, f"{period} up to {now:%Y-%m-%d}")
        if events:
            _write_events(events, conversations)
        if examples:
            _add_examples(examples, conversations)
    except OSError as error:
        raise InputError(f"Cannot write {error.filename}: {error.strerror}.") from error
    if as_json:
        write_json(summary)
    else:
        _show(summary)


def _show(summary: Json) -> None:
    if not summary["totals"]["conversations"]:
        out.print(text("No conversations of `rechain serve` are stored for that time."))
        return
    show_table(
        ["", "Count"], [(name, f"{summary['totals'][key]:,}") for key, name in TOTALS.items()]
    )
    for key, (heading, note, _) in LISTS.items():
        rows = [
            (r["message"], r["count"], ", ".join(r["about"])) for r in summary[key][:IN_TERMINAL]
        ]
        if rows:
            out.print()
            show_table([heading, "Times", note], rows)
    if items := summary["items"][:IN_TERMINAL]:
        out.print()
        rows = [
            (own["title"], own["id"], own["shown"], own["clicked"], own["carted"]) for own in items
        ]
        show_table(["Item", "Id", "Shown", "Clicked", "Added to the cart"], rows)


def _write_html(path: Path, summary: Json, catalog: Catalog, period: str) -> None:
    source = resources.files("rechain.app.insights").joinpath("report.html").read_text("utf-8")
    template = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    given = {"totals": TOTALS, "lists": LISTS, "most": IN_REPORT, "period": period}
    assistant = catalog.manifest.settings.assistant
    page = template.from_string(source).render(summary=summary, assistant=assistant, **given)
    path.write_text(page, encoding="utf-8")
    err.print(text(f"Wrote the report to {path}."), soft_wrap=True)


def _write_events(path: Path, conversations: list[Conversation]) -> None:
    header, rows = ("shopper_id", "item_id", "time"), events_of(conversations)
    # The same flag names a shop's orders to other commands, and those must not be overwritten.
    content = path.read_bytes() if path.is_file() else b""
    if content and not content.startswith(",".join(header).encode() + b"\r\n"):
        raise InputError(f"{path} holds something else. Name a new file with --events.")
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    err.print(text(f"Wrote {len(rows):,} events to {path}."), soft_wrap=True)


def _add_examples(path: Path, conversations: list[Conversation]) -> None:
    """The file may hold corrections already, so its lines stay."""
    known = {own.message for own in read_lines(path, Corrected)} if path.exists() else set()
    new = {own["message"]: own for own in examples_of(conversations) if own["message"] not in known}
    is_cut = bool(known) and not path.read_bytes().endswith(b"\n")
    with path.open("a", encoding="utf-8") as file:
        file.write("\n" * is_cut)
        file.writelines(json.dumps(own, ensure_ascii=False) + "\n" for own in new.values())
    said = f"Added {len(new):,} doubtful turns to {path}. Correct their commands before you train."
    err.print(text(said), soft_wrap=True)
