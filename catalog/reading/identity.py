"""Which columns name an item, which rows are items, and which items are on offer."""

import re
from collections import Counter
from pathlib import Path
from statistics import mean

from ...errors import InputError
from ..schema import OFFERED, Report
from ..settings import Settings
from ..words import header_words
from . import headers
from .cells import Cell, as_string, is_a_total, to_text, to_url
from .columns import sample_of, share
from .misfits import refuse_variants
from .numbers import written
from .prices import PriceColumns, price_headers
from .stock import withhold
from .table import Table
from .variants import Variants

# Narrower than for other cells: "Unknown" and "None" can be real titles.
_PLACEHOLDERS = {"unknown", "nan", "NaN", "null", "NULL", "N/A", "n/a", "#N/A", "\\N"}


def id_of(cell: Cell) -> str | None:
    return None if cell is None or cell in _PLACEHOLDERS else as_string(cell)


def title_of(cell: Cell) -> str | None:
    return None if cell in _PLACEHOLDERS else to_text(cell)


def plain_variants(table: Table, settings: Settings, report: Report) -> Variants:
    """An ordinary table, as products that have one variant each."""
    title = table.find(settings.title, "--title") if settings.title else _title(table, report)
    if not settings.id:
        refuse_variants(table, next(filter(headers.OWN_ID, table.columns), title), title)
    key = table.find(settings.id, "--id") if settings.id else _id(table, title, report)
    if headers.SKU(key):
        # A SKU is optional in many shops.
        pairs = zip(table.columns[key], table.columns[title], strict=True)
        table.columns[key] = [code or (None if is_a_total(name) else name) for code, name in pairs]
    seen: set[str] = set()
    kept: list[bool] = []
    filled = [sum(map(bool, row)) for row in zip(*table.columns.values(), strict=True)]
    for cell, name, count in zip(table.columns[key], table.columns[title], filled, strict=True):
        item = id_of(cell)
        if item is None:
            reason = "rows without an id"
        elif item in seen:
            reason = "rows that repeat an earlier id"
        elif (name is None and count == 1) or is_a_total(item):
            reason = "rows that are a note or a total"
        else:
            reason = None
            seen.add(item)
        kept.append(reason is None)
        report.leave_out(f"items: {reason}", reason is not None)
    if not seen:
        raise InputError(f"No row of {table.name} has an id in {key!r}. Name the column with --id.")
    if report.left_out.get("items: rows that repeat an earlier id", 0) > len(seen) / 2:
        report.notes.append(
            f"Many rows repeat a {key!r}. If they are variants, pass their SKU as --id."
        )
    table = table.only(kept)
    variants = Variants(table, key, title, [OFFERED] * len(table), _codes(table, key, title))
    withhold(variants.statuses, table.columns, report)
    _add_prices(variants, settings, report)
    return variants


def _add_prices(variants: Variants, settings: Settings, report: Report) -> None:
    table = variants.table
    parts = price_headers(table, settings)
    if len(parts) < 2:
        return
    cells = {part: table.columns[header] for part, header in parts.items()}
    prices, price = PriceColumns(cells, table, settings).prices(), parts.pop("price")
    for part, header in parts.items():
        variants.used[header] = part.replace("_", " ")
        del table.columns[header]
    variants.set_prices(price, prices)
    if lost := prices.now.count(None) - cells["price"].count(None):
        report.notes.append(f"{lost:,} prices are not in {prices.currency}, and count as missing.")
    for part in parts.keys() & {"sale_price", "discount", "discount_percent"}:
        report.notes.append(f"Took {price!r} as the price, and {parts[part]!r} while it applies.")


def _uniqueness(cells: list[Cell]) -> float:
    return len(set(cells) - {None}) / len(cells)


def _title(table: Table, report: Report) -> str:
    def likelihood(header: str) -> float:
        sample = sample_of(table.columns[header])
        if not sample or headers.PRIVATE(header) or share(to_url, sample) > 0.5:
            return 0
        named = 3 * headers.OWN_TITLE(header) + headers.TITLE(header)
        coded = headers.ID(header) or share(written, sample) > 0.5 or _are_codes(sample)
        if coded and not headers.OWN_TITLE(header):
            return 0
        unlikely = (
            2 * headers.MAKER(header) + (headers.OTHER_TITLE(header) or headers.PROSE(header)) / 2
        )
        long = mean(len(as_string(cell)) for cell in sample) > 150
        return 3 + named + 2 * _uniqueness(table.columns[header]) - unlikely - 0.9 * long

    scores = {header: likelihood(header) for header in table.columns}
    chosen = max(scores, key=lambda header: scores[header])
    if not scores[chosen]:
        known = ", ".join(table.columns)
        raise InputError(f"No column of {table.name} holds titles ({known}). Name it with --title.")
    if not headers.OWN_TITLE(chosen) or sum(map(headers.OWN_TITLE, scores)) > 1:
        report.notes.append(f"Took {chosen!r} as the title. --title names another column.")
    return chosen


def _id(table: Table, title: str, report: Report) -> str:
    def likelihood(header: str) -> float:
        unique = _uniqueness(table.columns[header])
        if headers.OWN_ID(header) and unique:
            return 1 + 2 * unique
        coded = headers.ID(header) or (header == first and _are_codes(table.columns[header]))
        return 2 * unique + 0.1 * (header == first) if coded and unique > 0.8 else 0

    first = next(iter(table.columns))
    public = (header for header in table.columns if not headers.PRIVATE(header))
    scores = {
        header: score for header in public if header != title and (score := likelihood(header))
    }
    titles = Counter(filter(None, table.columns[title]))
    if not scores and len(set(zip(*table.columns.values(), strict=True))) > len(
        titles
    ) + table.columns[title].count(None):
        links = (h for h, cells in table.columns.items() if share(to_url, cells[:100]) == 1)
        scores = {
            h: 1 for h in links if not headers.IMAGE(h) and _uniqueness(table.columns[h]) == 1
        }
        if not scores:
            raise InputError(
                f"{table.name} has no id column, and different rows share the title "
                f"{titles.most_common(1)[0][0]!r}. Add an id column, or name one with --id. "
                f"--id {title!r} keeps the first row of each title."
            )
    if not scores:
        report.notes.append("Found no id column, so the titles serve as ids. --id names one.")
        return title
    chosen = max(scores, key=lambda header: scores[header])
    if len(scores) > 1 or not headers.ID(chosen):
        report.notes.append(f"Took {chosen!r} as the id. --id names another column.")
    return chosen


def _are_codes(cells: list[Cell]) -> bool:
    coded = share(lambda cell: re.fullmatch(r"[\w-]*\d[\w-]*", as_string(cell)), sample_of(cells))
    return coded > 0.95 and _uniqueness(cells) > 0.98


def _codes(table: Table, key: str, title: str) -> dict[str, str]:
    """Other names that events may use for an item: its SKU, ISBN or title, if it alone has it."""
    codes: dict[str, str] = {}
    for header, cells in table.columns.items():
        own = header == title or re.search(r"(?i)sku|isbn|asin|upc|ean|gtin|handle|slug", header)
        if header != key and own and not headers.PRIVATE(header):
            counts = Counter(cells)
            for cell, item in zip(cells, table.columns[key], strict=True):
                if cell and counts[cell] == 1:
                    codes.setdefault(as_string(cell), as_string(item))
    return codes


def noun_for(variants: Variants) -> str:
    """What one item is called: from a header such as `WineName`, or a file such as `books.csv`."""
    if variants.per_variant:
        return "product"
    for header in (variants.id, variants.title):
        match = re.fullmatch(r"([a-z]{4,}) ?(id|name|title)", " ".join(header_words(header)))
        if match and match[1] not in ("original", "display", "unique", "full", "short"):
            return match[1]
    last = header_words(Path(variants.table.name).name.split(".")[0])[-1]
    plural = re.fullmatch(r"([a-z]{3,}(?<![siu])(?<!ie)|movie)s", last)
    return plural[1] if plural else "item"
