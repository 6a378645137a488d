"""What a simulated shopper can say of their target, and how much they put up with."""

import random
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from ...catalog import Catalog, Clause, Column, Condition, Record, spoken_title
from ...errors import InputError
from ..records import Exchange

RANGE = 0.25


@dataclass(frozen=True)
class Traits:
    """The defaults are chosen, not measured. Reported figures use them."""

    knows: float = 0.7
    names_a_like: float = 0.5
    patience: tuple[float, float] = (4, 8)
    miss_cost: float = 1.0
    question_cost: float = 0.25
    bad_question_cost: float = 1.0


class Fact(NamedTuple):
    column: str
    words: str
    condition: Condition


def _records(ids: list[str], catalog: Catalog) -> list[Record]:
    for item in ids:
        if item not in catalog.row_of:
            raise InputError(f"No item has the id {item!r}.")
    return catalog.fetch(catalog.rows_of(ids))


def names_of(ids: list[str], catalog: Catalog) -> list[str]:
    return [spoken_title(record["title"]) for record in _records(ids, catalog)]


def facts_of(item: str, catalog: Catalog, draw: random.Random) -> dict[str, list[Fact]]:
    """By column, in a drawn order. What fits one item alone, or all of them, is left out."""
    facts, total, (record,) = {}, len(catalog.offered), _records([item], catalog)
    for column in catalog.schema.columns:
        if column.name in record and column.role != "other_title":
            own = [
                fact
                for fact in _facts(column, record[column.name])
                if 1 < _holders(fact, catalog) < total
            ]
            facts[column.name] = draw.sample(own, len(own))
    return {name: facts[name] for name in draw.sample(list(facts), len(facts)) if facts[name]}


def closest_shown(exchange: Exchange, target: str, catalog: Catalog) -> list[str]:
    """The item that shares most attributes, if any shares one. The ranker under test has no say."""
    wanted = _attributes(target, catalog)
    shown = (item.id for item in exchange.items if item.id)
    shared = {item: len(wanted & _attributes(item, catalog)) for item in shown}
    closest = max(shared, key=shared.__getitem__, default=None)
    return [closest] if closest and shared[closest] else []


@lru_cache(maxsize=20_000)
def _attributes(item: str, catalog: Catalog) -> set[str]:
    facts = facts_of(item, catalog, random.Random(0))
    return {fact.words for own in facts.values() for fact in own}


def _holders(fact: Fact, catalog: Catalog) -> int:
    clause = fact.condition.clauses[0]
    if catalog.schema.by_name[clause.column].has_values:
        return catalog.values.holders.get((clause.column, str(clause.value)), 0)
    return _matches(clause.sql(catalog.schema), catalog)


@lru_cache(maxsize=20_000)
def _matches(where: str, catalog: Catalog) -> int:
    return len(catalog.matching(where))


def _facts(column: Column, cell: Any) -> list[Fact]:
    name = column.name.replace("_", " ")

    def fact(label: str, words: str, **test: Any) -> Fact:
        clause = Clause(column=column.name, **test)
        return Fact(column.name, words, Condition(label=label, any_of=(clause,)))

    if column.has_values:
        values = cell if isinstance(cell, list) else [cell]
        return [fact(value, f"{name}: {value}", op="is", value=value) for value in values]
    if column.kind == "boolean":
        return [fact(name, name, op="is", value=True)] if cell else []
    if column.kind == "date" or column.role == "year":
        start = int(str(cell)[:4]) // 10 * 10
        low, high = start, start + 9
        if column.kind == "date":
            low, high = f"{low:04}-01-01", f"{high:04}-12-31"
        label = f"{name} {start} to {start + 9}"
        return [fact(label, f"{name}: the {start}s", op="between", value=low, upper=high)]
    if column.kind != "number":
        return []
    low, high = sorted(round(cell * share, 2) for share in (1 - RANGE, 1 + RANGE))
    if not low <= cell <= high:
        low, high = cell - 0.01, cell + 0.01
    span = " to ".join(dict.fromkeys(map(column.shown, (low, high))))
    return [fact(f"{name} {span}", f"{name}: {span}", op="between", value=low, upper=high)]
