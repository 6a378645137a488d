"""Infers the kind of a column from its cells and header, and reads it as that kind."""

import re
from collections import Counter
from collections.abc import Callable
from statistics import mean
from typing import Any

from ..schema import Column, Kind, Report, Role
from ..settings import Settings
from . import headers
from .cells import (
    Cell,
    as_string,
    each,
    is_missing,
    list_literal,
    to_boolean,
    to_list,
    to_prose,
    to_text,
    to_url,
)
from .dates import could_be_date, looks_like_date, read_dates
from .numbers import is_currency, is_free, read_numbers, written
from .table import Table

SAMPLE = 3000
LISTED_VALUES = 30
_CLEAR_SEPARATORS = (r"\|", r"\s>\s")
_POSSIBLE_SEPARATORS = (r";", r"(?<!\\),(?!\d{3}\b)", r"\s/\s", r"[、，]")
_BETWEEN_WORDS = r"(?<=[^\W\d]{3})/(?=[^\W\d]{3})"


def sample_of(cells: list[Cell]) -> list[Cell]:
    missing = {cell for cell in set(cells) if is_missing(cell)}
    present = [cell for cell in cells if cell not in missing]
    return present[:: max(1, len(present) // SAMPLE)]


def share(test: Callable[[Cell], object], sample: list[Cell]) -> float:
    return sum(bool(test(cell)) for cell in sample) / max(len(sample), 1)


def infer_kind(header: str, sample: list[Cell]) -> Kind:
    if share(to_url, sample) > 0.7:
        return "url"
    if share(list_literal, sample) > 0.3:
        return "list"
    if headers.PRICE(header) and share(lambda cell: written(cell) or is_free(cell), sample) >= 0.5:
        return "number"
    if all(to_boolean(cell) is not None for cell in sample):
        return "boolean"
    dated = headers.DATE(header) or headers.YEAR(header)
    just_years = share(lambda cell: re.fullmatch(r"\d{4}", as_string(cell)), sample) > 0.9
    if not just_years and share(could_be_date if dated else looks_like_date, sample) >= 0.7:
        return "date"
    if _is_numeric(sample):
        return "number"
    if headers.PROSE(header) and not _are_labels(sample):
        return "text"
    if _separator(header, sample):
        return "list"
    texts = [to_text(cell) or "" for cell in sample]
    varied = len(set(texts)) > 0.8 * len(texts)
    if headers.OTHER_TITLE(header) or mean(map(len, texts)) > 60:
        return "text"
    wordy = mean(len(text.split()) for text in texts) > 4
    return "text" if varied and wordy else "category"


def _are_labels(sample: list[Cell]) -> bool:
    """A few short values that many items share, as in a wine's `Body`."""
    return len(set(sample)) < len(sample) / 5 and all(len(as_string(c)) < 30 for c in sample)


def _is_numeric(sample: list[Cell]) -> bool:
    numbers = [number for number in map(written, sample) if number]
    units = Counter(number.unit for number in numbers if number.unit)
    one_unit = units.total() - max(units.values(), default=0) <= 0.05 * len(sample)
    codes = share(lambda cell: re.fullmatch(r"0\d+|\d{12,}", as_string(cell)), sample) > 0.02
    enough = len(numbers) >= 0.8 * len(sample)
    return enough and not codes and (one_unit or all(map(is_currency, units)))


def _separator(header: str, sample: list[Cell]) -> re.Pattern[str] | None:
    """What splits this column's cells into values, if they are lists."""
    texts = [to_text(cell) or "" for cell in sample]

    def splits(separator: str, clear: bool) -> bool:
        split = [parts for text in set(texts) if len(parts := re.split(separator, text)) > 1]
        if len(split) < max(1, 0.02 * len(set(texts))):
            return False
        parts = [part.strip() for parts in split for part in parts]
        if mean(map(len, parts)) > 40:
            return False
        # "steel; plastic" is a list wherever it stands.
        is_terse = separator == ";" and max(len(part.split()) for part in parts) <= 3
        if clear or is_terse or headers.MANY(header):
            return True
        # "Red, Blue" and "Blue, Green" share parts in any place. "Smith, John" keeps its order.
        firsts = {parts[0].strip() for parts in split}
        later = {part.strip() for parts in split for part in parts[1:]}
        mixed = len(firsts & later) > 0.25 * len(firsts)
        return mixed and len(set(parts)) < 0.7 * len(parts)

    found = [separator for separator in _CLEAR_SEPARATORS if splits(separator, clear=True)]
    found = found or [s for s in _POSSIBLE_SEPARATORS if splits(s, clear=False)][:1]
    found += [_BETWEEN_WORDS] * (headers.BLENDED(header) and splits(_BETWEEN_WORDS, clear=True))
    return re.compile("|".join(found)) if found else None


def read_column(table: Table, column: Column, settings: Settings, report: Report) -> list[Any]:
    """The column's values. Also fills in its unit, role and summary."""
    cells, place = table.columns[column.header], table.place(column.header)
    sample = sample_of(cells)
    values: list[Any]
    match column.kind:
        case "number":
            values, column.unit = read_numbers(
                cells,
                place,
                mark=settings.decimal,
                likely_mark=table.decimal_mark,
                price=headers.PRICE(column.header) or share(_has_currency, sample) > 0.5,
            )
        case "date":
            values = [m and m.date() for m in read_dates(cells, place, settings.date_order)]
        case "list":
            unsplit = [cell for cell in sample if not list_literal(cell)]
            separator = _separator(f"{column.header} tags", unsplit)
            values = each(lambda cell: to_list(cell, separator), cells)
        case "boolean":
            values = each(to_boolean, cells)
        case "url":
            values = each(to_url, cells)
        case "category":
            values = each(to_text, cells)
        case "text":
            values = each(to_text if headers.OTHER_TITLE(column.header) else to_prose, cells)
    if column.is_ordered or column.kind == "boolean":
        pairs = zip(cells, values, strict=True)
        unread = [cell for cell, value in pairs if value is None and not is_missing(cell)]
        if unread:
            report.notes.append(
                f"{len(unread):,} cells of {column.header!r} are no {column.kind}"
                f"{f' in {column.unit}' if column.unit else ''} and count as missing, such as "
                f"{as_string(unread[0])[:40]!r}."
            )
    column.role = _role(column, sample)
    return values


def _has_currency(cell: Cell) -> bool:
    number = written(cell)
    return number is not None and is_currency(number.unit)


def _role(column: Column, sample: list[Cell]) -> Role | None:
    header = column.header
    if column.kind == "url":
        pictures = share(lambda c: re.search(r"(?i)\.(jpe?g|png|webp|gif)\b", as_string(c)), sample)
        if headers.IMAGE(header) or pictures > 0.5:
            return "image"
        return "link" if headers.LINK(header) else None
    if column.kind == "number":
        if headers.PRICE(header) or is_currency(column.unit):
            return "price"
        return "year" if headers.YEAR(header) else "votes" if headers.VOTES(header) else None
    if headers.OTHER_TITLE(header):
        return "other_title"
    return "maker" if column.has_values and headers.MAKER(header) else None


def summarise(column: Column, values: list[Any]) -> None:
    """Record what a prompt may say about the column."""
    present = [value for value in values if value is not None]
    if column.has_values:
        lists = present if column.kind == "list" else ([value] for value in present)
        counts = Counter(part for parts in lists for part in parts)
        column.distinct = len(counts)
        column.common = sorted(counts, key=lambda value: (-counts[value], value))[:LISTED_VALUES]
    elif column.is_ordered and present:
        convert = str if column.kind == "date" else float
        column.low, column.high = convert(min(present)), convert(max(present))
        if column.kind == "date":
            # Most of these days were never in the file, so no reply should state one.
            column.in_months = sum(day.day == 1 for day in present) > len(present) / 2
