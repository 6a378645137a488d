"""What a turn keeps of the bus. It is plain JSON, and its size is not the catalog's."""

from collections import Counter

import numpy as np
from scipy.special import softmax
from typing_extensions import TypedDict

from ..catalog import Catalog, Column, Record
from ..catalog.database import plain
from ..recommenders import Engine
from .bus import Bus, Tracked
from .cards import cards

MOST_FACTS = 5
ASKED_ABOUT = "You asked about it"


class Findings(TypedDict):
    tracker: list[Tracked]
    matched: int
    items: list[Record]
    """The cards to show."""
    candidates: list[str]
    """The ids of the best, in order."""
    chances: list[float]
    """The ranker's probability for each of those."""
    confidence: float
    facts: list[Record] | None
    unmet: list[str]
    """The labels of preferences that some card misses."""
    is_close: bool
    """False if a description found nothing close."""


def findings(
    engine: Engine, bus: Bus, count: int, asked: list[str], surveyed: Column | None = None
) -> Findings:
    """`asked` are the ids that a question is about, and `surveyed` a column to sum up."""
    catalog, items = engine.catalog, []
    scores = None if bus.error else bus.scores
    if scores is not None:
        items = cards(engine, bus, count)
    elif bus.seeded or bus.facts:
        # An answer names the items in the order that they were asked about, or found.
        rows = catalog.rows_of(asked).tolist() or _rows_named(bus.facts or [], catalog)
        records = catalog.fetch(row for row in rows if row in bus.rows)
        items = [record | {"reason": ASKED_ABOUT, "because": None} for record in records]
    chances = []
    if scores is not None and items:
        chances = softmax(scores * _is_informed(engine, bus)).tolist()
    return {
        "tracker": list(bus.tracker),
        "matched": bus.matched,
        "items": items,
        "candidates": catalog.ids[bus.rows].tolist() if scores is not None else [],
        "chances": [round(chance, 5) for chance in chances],
        "confidence": float(sum(chances[:count])),
        "facts": _summed_up(catalog, surveyed, bus) if surveyed else bus.facts,
        "is_close": bus.is_close,
        "unmet": [
            n for n, own in bus.preferred.items() if not np.isin(bus.rows[:count], own).all()
        ],
    }


def _is_informed(engine: Engine, bus: Bus) -> bool:
    """Without events or a need, the order is only for variety, and any item is as likely."""
    given = (bus.description, bus.liked, bus.examples, bus.companions)
    return any(map(len, given)) or "sasrec" in engine.ranker.parts


def _rows_named(facts: list[Record], catalog: Catalog) -> list[int]:
    """The items that a look-up's first rows name by their title."""
    titles = [row["title"] for row in facts[:MOST_FACTS] if isinstance(row.get("title"), str)]
    return list(dict.fromkeys(row for row in map(catalog.names.link, titles) if row is not None))


def _summed_up(catalog: Catalog, column: Column, bus: Bus) -> list[Record]:
    cells = [cell for cell in catalog.cells(column.name, bus.rows) if cell is not None]
    if not cells or column.kind in ("text", "url"):
        return []
    if column.kind == "date":
        return [{"lowest": min(cells).isoformat(), "highest": max(cells).isoformat()}]
    if column.kind == "number":
        low, high = (
            catalog.numbers(column.name, bus.where, end)[bus.rows] for end in (False, True)
        )
        ends = {"lowest": float(np.nanmin(low)), "highest": float(np.nanmax(high))}
        summary = ends | {"mean": round(float(np.nanmean(low)), 2)}
        return [{name: plain(number) for name, number in summary.items()}]
    counts = Counter(own for cell in cells for own in (cell if isinstance(cell, list) else [cell]))
    return [{"values": [value for value, _ in counts.most_common(20)], "distinct": len(counts)}]
