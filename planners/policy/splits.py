"""Measures how well an answer about each attribute would split the likely candidates."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...catalog import Catalog, Clause, Column, Condition, Rows
from ...catalog.words import stems_of
from .askable import askable_columns, is_mixed

OPTIONS = 3
LONGEST_OPTION = 30
FEWEST_BITS = 0.5
# A value that most candidates have is no choice to offer.
COMMONEST_OPTION = 0.8
WEIGHED_OPTIONS = 16
# The cosine of two values of one kind, such as two colours.
ALIKE = 0.42
# A value that nearly always comes with another is no alternative to it.
MOST_OVERLAP = 0.9
# Sizes and makers mean little until so much of what is likely is of one kind.
ONE_KIND = 0.6
# Three people who are in fewer of the likely items than this are an arbitrary pick.
FEWEST_WITH_A_NAME = 0.2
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
    later_reach: float = 0.0
    """Like `reach`, for the next three lists."""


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
    is_kind_open = _is_kind_open(catalog, rows, chances)
    for column in schema.columns:
        if column.name in settled or column.name not in askable_columns(catalog):
            continue
        if is_kind_open and (column.is_option or column.role == "maker"):
            continue
        if column.has_values:
            by = partial(_by_value, said=said)
        elif column is schema.timeline:
            by = _by_decade
        elif column.role == "price":
            by = _by_price
        else:
            continue
        gives, meets, options = by(catalog, column, catalog.cells(column.name, rows), chances)
        # Nobody answers with what every candidate has, such as a value that they gave before.
        gives = gives & ~meets.all(axis=1, keepdims=True)
        gives = gives / np.maximum(gives.sum(axis=0), 1)
        bits = float((gives @ chances) @ -np.log2(np.maximum(meets @ chances, 1e-9)))
        if len(options) > 1 and bits >= FEWEST_BITS:
            places = meets.cumsum(axis=1)
            reach, later = (
                float((gives * (places <= lists * listed)).sum(axis=0) @ chances)
                for lists in (1, 3)
            )
            answerable = float(gives.sum(axis=0) @ chances)
            labels = tuple(option.label for option in options)
            splits.append(
                Split(column.name, labels, bits, reach, answerable, tuple(options), later)
            )
    return sorted(splits, key=lambda split: -split.bits)


def _is_kind_open(catalog: Catalog, rows: Rows, chances: np.ndarray) -> bool:
    """In a shop, whether the likely items are still of many kinds, such as boots and gloves."""
    schema, kind = catalog.schema, catalog.schema.kind_column
    if not (kind and kind.kind == "category" and any(own.is_option for own in schema.columns)):
        return False
    shares = Counter[object]()
    for cell, chance in zip(catalog.cells(kind.name, rows), chances, strict=True):
        shares[cell] += chance
    return max(shares.values(), default=1) < ONE_KIND


# By answer and candidate: whether its seeker might give the answer, and whether it meets the
# answer. Then the answers to suggest.
_Answers = tuple[np.ndarray, np.ndarray, list[Condition]]


def _option(label: str, column: Column, **test: Any) -> Condition:
    return Condition(label=label, any_of=(Clause(column=column.name, **test),))


def _holding(cells: list[list[Any]], chances: np.ndarray) -> tuple[np.ndarray, dict[Any, int]]:
    """A row for each value, and the rows of those worth offering, the likeliest first."""
    places: dict[Any, int] = {}
    values = [places.setdefault(value, len(places)) for cell in cells for value in cell]
    holds = np.zeros((len(places), len(cells)), bool)
    holds[values, np.repeat(np.arange(len(cells)), list(map(len, cells)))] = True
    shares, names = holds @ chances, list(places)
    order = np.argsort(-shares, kind="stable")
    return holds, {names[place]: place for place in order[shares[order] <= COMMONEST_OPTION]}


def _by_value(
    catalog: Catalog,
    column: Column,
    cells: list[Any],
    chances: np.ndarray,
    said: Collection[object],
) -> _Answers:
    # A value that one item has is that item's name, and one that all have says nothing.
    holders, total, name = catalog.values.holders, len(catalog.offered), column.name
    lists = (cell if isinstance(cell, list) else [cell] for cell in cells)
    telling = [[v for v in own if 1 < holders.get((name, v), 0) < total] for own in lists]
    holds, places = _holding(telling, chances)
    values = [own for own in places if len(own) <= LONGEST_OPTION and own not in said]
    values = values[:WEIGHED_OPTIONS]
    held = holds[[places[value] for value in values]]
    chosen = _set(_fits(catalog, column, values, held, chances))
    is_of_people = column.kind == "list" and column.role
    if is_of_people and held[chosen].any(axis=0) @ chances < FEWEST_WITH_A_NAME:
        chosen = []
    return holds, holds, [_option(values[n], column, op="is", value=values[n]) for n in chosen]


def _fits(
    catalog: Catalog, column: Column, values: list[str], held: np.ndarray, chances: np.ndarray
) -> np.ndarray:
    """For each two values, whether they can be offered side by side."""
    fits = np.ones((len(values), len(values)), bool)
    if not values:
        return fits
    if column.is_tags:
        shared = (held * chances) @ held.T
        fits &= shared < MOST_OVERLAP * np.minimum.outer(shared.diagonal(), shared.diagonal())
    if is_mixed(column):
        vectors = catalog.values.vectors_of(column.name, values)
        fits &= vectors @ vectors.T >= ALIKE
    if column.is_option:
        # Black covers True Black.
        words = [set(stems_of(value)) for value in values]
        fits &= np.array([[not (a <= b or b <= a) for a in words] for b in words])
    return fits


def _set(fits: np.ndarray) -> list[int]:
    """The first full set of options that each fit the others, or else the largest."""
    largest: list[int] = []
    for first in range(len(fits)):
        chosen = [first]
        for other in range(first + 1, len(fits)):
            if fits[other, chosen].all():
                chosen.append(other)
            if len(chosen) == OPTIONS:
                return chosen
        largest = max(largest, chosen, key=len)
    return largest


def _by_decade(_: Catalog, column: Column, cells: list[Any], chances: np.ndarray) -> _Answers:
    years = (getattr(cell, "year", cell) for cell in cells)
    holds, starts = _holding([[int(year) // 10 * 10] if year else [] for year in years], chances)
    options = []
    for start in sorted(list(starts)[:OPTIONS]):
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
