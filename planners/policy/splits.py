"""Measures how well an answer about each attribute would split the likely candidates."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...catalog import Catalog, Clause, Column, Condition, Rows
from .askable import askable_columns

OPTIONS = 3
LONGEST_OPTION = 30
FEWEST_BITS = 0.5
# A value that most candidates have is no choice to offer.
COMMONEST_OPTION = 0.8
# People give a budget loosely.
PRICE_RANGE = 0.25


@dataclass(frozen=True)
class Split:
    column: str
    options: tuple[str, ...]
    bits: float
    """What an answer is expected to tell."""
    reach: float = 0.0
    """The chance that the wanted item is in the next list after it."""
    answerable: float = 1.0
    """The chance that the wanted item has a value to give."""
    conditions: tuple[Condition, ...] = ()
    """What each option means."""


def splits_of(
    catalog: Catalog,
    rows: Rows,
    chances: np.ndarray,
    settled: Collection[str],
    listed: int,
    said: Collection[object] = (),
) -> list[Split]:
    """The best first. `rows` are in ranked order, and a list shows `listed` of them.

    A value that was `said` is not offered.
    """
    schema, splits = catalog.schema, []
    chances = chances / chances.sum()
    for column in schema.columns:
        if column.name in settled or column.name not in askable_columns(catalog):
            continue
        if column.has_values:
            by = _by_value
        elif column is schema.timeline:
            by = _by_decade
        elif column.role == "price":
            by = _by_price
        else:
            continue
        gives, meets, options = by(catalog, column, catalog.cells(column.name, rows), chances)
        options = [
            own for own in options if own.clauses[0].op != "is" or own.clauses[0].value not in said
        ][:OPTIONS]
        # Nobody answers with what every candidate has, such as a value that they gave before.
        gives = gives & ~meets.all(axis=1, keepdims=True)
        gives = gives / np.maximum(gives.sum(axis=0), 1)
        bits = float((gives @ chances) @ -np.log2(np.maximum(meets @ chances, 1e-9)))
        if len(options) > 1 and bits >= FEWEST_BITS:
            reach = (gives * (meets.cumsum(axis=1) <= listed)).sum(axis=0) @ chances
            answerable = gives.sum(axis=0) @ chances
            labels = tuple(option.label for option in options)
            splits.append(
                Split(column.name, labels, bits, float(reach), float(answerable), tuple(options))
            )
    return sorted(splits, key=lambda split: -split.bits)


# By answer and candidate: whether its seeker might give the answer, and whether it meets the
# answer. Then the answers to suggest.
_Answers = tuple[np.ndarray, np.ndarray, list[Condition]]


def _option(label: str, column: Column, **test: Any) -> Condition:
    return Condition(label=label, any_of=(Clause(column=column.name, **test),))


def _holding(cells: list[list[Any]], chances: np.ndarray) -> tuple[np.ndarray, list[Any]]:
    """A row for each value, and the values worth offering, the likeliest first."""
    places: dict[Any, int] = {}
    values = [places.setdefault(value, len(places)) for cell in cells for value in cell]
    holds = np.zeros((len(places), len(cells)), bool)
    holds[values, np.repeat(np.arange(len(cells)), list(map(len, cells)))] = True
    shares, names = holds @ chances, list(places)
    order = np.argsort(-shares, kind="stable")
    return holds, [names[place] for place in order[shares[order] <= COMMONEST_OPTION]]


def _by_value(catalog: Catalog, column: Column, cells: list[Any], chances: np.ndarray) -> _Answers:
    # A value that one item has is that item's name, and one that all have says nothing.
    holders, total, name = catalog.values.holders, len(catalog.offered), column.name
    lists = (cell if isinstance(cell, list) else [cell] for cell in cells)
    telling = [[v for v in own if 1 < holders.get((name, v), 0) < total] for own in lists]
    holds, values = _holding(telling, chances)
    short = [value for value in values if len(value) <= LONGEST_OPTION][: 3 * OPTIONS]
    return holds, holds, [_option(value, column, op="is", value=value) for value in short]


def _by_decade(_: Catalog, column: Column, cells: list[Any], chances: np.ndarray) -> _Answers:
    years = (getattr(cell, "year", cell) for cell in cells)
    holds, starts = _holding([[int(year) // 10 * 10] if year else [] for year in years], chances)
    options = []
    for start in sorted(starts[:OPTIONS]):
        low, high = start, start + 9
        if column.kind == "date":
            low, high = f"{low:04}-01-01", f"{high:04}-12-31"
        options.append(_option(f"the {start}s", column, op="between", value=low, upper=high))
    return holds, holds, options


def _by_price(_: Catalog, column: Column, cells: list[Any], chances: np.ndarray) -> _Answers:
    prices = np.array(cells, float)
    known = ~np.isnan(prices)
    meets = np.abs(prices - prices[:, None]) <= PRICE_RANGE * prices[:, None]
    options = []
    if chances[known].sum():
        thirds = np.quantile(
            prices[known], [1 / 3, 2 / 3], weights=chances[known], method="inverted_cdf"
        )
        rounded = {_rounded(end) for end in thirds if end >= 0.01}
        ends = sorted(end for end in rounded if prices[known].min() < end < prices[known].max())
        said = [column.shown(end) for end in ends]
        if ends:
            options.append(_option(f"under {said[0]}", column, op="<", value=ends[0]))
            options.append(_option(f"over {said[-1]}", column, op=">", value=ends[-1]))
        if len(ends) > 1 and ((ends[0] <= prices) & (prices <= ends[1])).any():
            middle = _option(" to ".join(said), column, op="between", value=ends[0], upper=ends[1])
            options.insert(1, middle)
    return np.diag(known), meets, options


def _rounded(price: float) -> float:
    """To one digit, or to 15 between 10 and 20."""
    scale = 10.0 ** math.floor(math.log10(price))
    step = scale / 2 if 10 <= price < 2 * scale else scale
    rounded = round(round(price / step) * step, 2)
    return int(rounded) if rounded.is_integer() else rounded
