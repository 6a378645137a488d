"""The briefs of questions about the catalog: how many, which values, and a query's result."""

from typing import Any

from ..catalog import Record
from ..tools.findings import MOST_FACTS
from .briefs import Brief, names_in, with_names
from .evidence import Fact, evidence
from .listing import listings_of
from .outcome import Outcome
from .phrases import Phrasebook
from .suggesting import instruction
from .wording import amount, spoken, whole_list, wishes


def count(outcome: Outcome, say: Phrasebook) -> Brief:
    found, among = outcome.findings["matched"], _among(outcome, say.english)
    key = "count_one" if found == 1 else "count"
    return Brief(
        plain=" ".join([say(key, count=f"{found:,}"), *_among(outcome, say)]),
        facts=[_fact("count", " ".join([say.english(key, count=f"{found:,}"), *among]))],
        task=instruction("answer"),
        needed=[str(found)],
    )


def values(outcome: Outcome, say: Phrasebook) -> Brief:
    column = outcome.catalog.schema.by_name[outcome.reading.request.about[0]]
    name, (summary,) = spoken(column.name), outcome.findings["facts"] or [{}]
    if "lowest" in summary:
        low, high = (amount(column, summary[end]) for end in ("lowest", "highest"))
        said = [say("range", field=name, low=low, high=high)]
        said += [say("average", value=amount(column, summary["mean"]))] if "mean" in summary else []
    elif summary:
        listed = whole_list(list(map(column.shown, summary["values"])), say, summary["distinct"])
        said = [say("values", field=name, values=listed)]
    else:
        said = [say("no_values", field=name)]
    plain = " ".join([*said, *_among(outcome, say)])
    return Brief(plain, [_fact(column.name, plain)] if summary else [])


def looked_up(outcome: Outcome, say: Phrasebook) -> Brief:
    rows, listings = (
        outcome.findings["facts"] or [],
        listings_of(outcome.catalog, outcome.findings["items"]),
    )
    if not rows:
        return Brief(say("found_nothing"))
    labels, names = {own.record["title"]: own.label for own in listings}, names_in(listings)

    def listed(say: Phrasebook) -> str:
        told = [_row(row, labels, say) for row in rows[:MOST_FACTS]]
        told += [say("more", count=len(rows) - MOST_FACTS)] if len(rows) > MOST_FACTS else []
        return say("found", text=say.listed(told))

    statement = listed(say.english)
    fact = Fact(evidence("search", "query", with_names(statement, names)), statement)
    cells = [labels.get(str(cell), str(cell)) for cell in rows[0].values()]
    task = instruction("answer") if len(rows) == 1 else ""
    return Brief(listed(say), [fact], names, task, needed=cells)


def _row(row: Record, labels: dict[str, str], say: Phrasebook) -> str:
    def shown(cell: Any) -> str:
        return whole_list(list(map(str, cell)) if isinstance(cell, list) else [str(cell)], say)

    cells = [say("cell", field=spoken(n), value=shown(c)) for n, c in row.items() if n != "title"]
    if title := labels.get(str(row.get("title"))):
        return f"{title} ({', '.join(cells)})" if cells else title
    return ", ".join(cells)


def _among(outcome: Outcome, say: Phrasebook) -> list[str]:
    return [say("count_of", wishes=wishes(outcome.met, outcome.catalog.schema, say))] * bool(
        outcome.met
    )


def _fact(source: str, statement: str) -> Fact:
    return Fact(evidence("search", source, statement), statement)
