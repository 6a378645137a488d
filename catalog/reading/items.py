"""Reads an items file into typed, public columns."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any
from urllib.parse import quote

from ...errors import InputError
from ..pages import PagePassage
from ..schema import OFFERED, ON_SALE, SKU, SOLD_OUT, UNPUBLISHED, Column, Report, Schema
from ..settings import ColumnSettings, Settings
from ..words import sql_name
from . import headers
from .cells import Cell, as_string, each
from .columns import infer_kind, read_column, sample_of, summarise
from .files import Source, read_table
from .identity import id_of, noun_for, plain_variants, title_of
from .misfits import refuse_orders
from .numbers import currency_sign, is_currency
from .prices import price_likelihood
from .shops import layout_of, shop_variants
from .variants import Variants

Values = dict[str, list[Any]]
_TITLE_YEAR = re.compile(r"[(\[（]((?:18|19|20)\d\d)(?:[-–]\d{0,4})?[)\]）]\s*$")


@dataclass
class Items:
    """`values` has `id`, `title`, `_status` and the schema's columns, one entry for each item."""

    schema: Schema
    values: Values
    variants: Values | None
    codes: dict[str, str]
    settings: Settings
    pages: Sequence[PagePassage] = ()


def read_items(
    source: Source, settings: Settings, report: Report, stock: Source | None = None
) -> Items:
    """`stock` is a shop's inventory file."""
    table = read_table(source, "items", settings, report)
    if layout := layout_of(table, settings):
        left = None if stock is None else read_table(stock, "stock", settings, report)
        variants = shop_variants(layout, left, settings, report)
    elif stock is not None:
        raise InputError(f"--stock goes with a shop's export. Give {table.name} a stock column.")
    else:
        refuse_orders(table)
        variants = plain_variants(table, settings, report)
    if not variants.statuses:
        raise InputError(f"{table.name} has no products. Export it again.")
    ids = [as_string(cell) for cell in variants.table.columns[variants.id]]
    titles = [title_of(cell) for cell in variants.table.columns[variants.title]]
    if untitled := len({item for item, title in zip(ids, titles, strict=True) if not title}):
        report.notes.append(f"{untitled:,} items have no title, so their id stands for it.")
    values: Values = {
        "id": ids,
        "title": [title or item for item, title in zip(ids, titles, strict=True)],
        "_status": variants.statuses,
    }
    schema = Schema(
        id=variants.id,
        title=variants.title,
        noun=settings.noun or noun_for(variants),
        columns=[],
        used=variants.used,
        descriptive_titles=median(len(title.split()) for title in values["title"]) >= 6,
    )
    _read_columns(variants, schema, values, settings, report)
    _settle_price(schema, values, variants, settings, report)
    _add_derived(schema, values, settings)
    offers = None
    if variants.per_variant:
        values, offers = _products(schema, values | ({SKU: variants.skus} if variants.skus else {}))
        values.pop(SKU, None)
    for column in schema.columns:
        pairs = zip(values[column.name], values["_status"], strict=True)
        summarise(column, [value for value, status in pairs if status == OFFERED])
    report.items = len(values["id"])
    report.not_offered = dict(Counter(s for s in values["_status"] if s != OFFERED))
    return Items(schema, values, offers, variants.codes, _as_inferred(schema, settings))


def _read_columns(
    variants: Variants, schema: Schema, values: Values, settings: Settings, report: Report
) -> None:
    table = variants.table
    present = set(map(sql_name, [*table.columns, *variants.used]))
    if absent := [header for header in settings.columns if sql_name(header) not in present]:
        report.notes.append(
            f"The settings name columns that {table.name} lacks: {', '.join(absent)}."
        )
    for header, cells in table.columns.items():
        if header in (variants.id, variants.title):
            continue
        own = settings.of_column(header)
        sample = sample_of(cells)
        is_idle = header in variants.unwanted and not sample
        if _is_private(header, cells) and not is_idle if own.hidden is None else own.hidden:
            schema.hidden.append(header)
            continue
        wanted = own.kind is not None or own.hidden is False
        if reason := _why_ignored(header, variants, wanted) if sample else "empty":
            schema.ignored[header] = reason
            continue
        name = sql_name(header)
        while name in values or name in ("reason", "because", "unavailable", "is_boosted"):
            name += "_2"
        column = Column(
            name=name,
            header=header,
            kind=own.kind or infer_kind(header, sample),
            description=own.description,
            per_variant=header in variants.per_variant,
        )
        read = read_column(table, column, settings, report)
        if header == variants.regular_price:
            column.role, column.header = "regular_price", ""
        if (
            column.kind == "url"
            and not wanted
            and (not column.role or schema.with_role(column.role))
        ):
            schema.ignored[header] = "a further link"
        else:
            schema.columns.append(column)
            values[name] = read


def _is_private(header: str, cells: list[Cell]) -> bool:
    """By its header, or by the keys of the JSON objects or key=value pairs in its cells."""
    objects = (cell for cell in cells[:1000] if isinstance(cell, str) and cell[0] in "{[")
    keys = {key for cell in objects for key in re.findall(r"[\"']([^\"']+)[\"']\s*:", cell)}
    pairs = (
        cell for cell in set(cells) if isinstance(cell, str) and "=" in cell and "<" not in cell
    )
    short = () if headers.PROSE(header) else (own for own in set(cells) if isinstance(own, str))
    keys |= {
        key for own in short for key in re.findall(r"(?:^|[,;|])\s*([\w ]{2,30}): ?\W?\d", own)
    }
    keys |= {key for cell in pairs for key in re.findall(r"(?:^|[,;|&])\s*([\w ]{2,30})=", cell)}
    return headers.OF_A_CUSTOMER(header) or any(map(headers.PRIVATE, {header, *keys}))


def _why_ignored(header: str, variants: Variants, wanted: bool) -> str | None:
    cells = variants.table.columns[header]
    if header in variants.unwanted and not wanted:
        return "not for shoppers"
    if wanted or headers.PRICE(header) or header in (*variants.per_variant, ON_SALE):
        return None
    if headers.ID(header) or headers.BOOKKEEPING(header):
        return "bookkeeping"
    if (headers.IN_STOCK(header) or headers.OUT_OF_STOCK(header)) and infer_kind(
        header, sample_of(cells)
    ) != "date":
        return "stock"
    if headers.WITHHELD(header) and infer_kind(header, sample_of(cells)) == "boolean":
        return "status"
    if len(cells) >= 5 and len(set(cells)) == 1:
        return "constant"
    titles = each(id_of, variants.table.columns[variants.title])
    same = sum(
        cell is not None and cell == title for cell, title in zip(cells, titles, strict=True)
    )
    return "repeats the title" if same > 0.9 * (len(cells) - cells.count(None)) else None


def _settle_price(
    schema: Schema, values: Values, variants: Variants, settings: Settings, report: Report
) -> None:
    """Leave the price role to one column: what the shopper pays."""
    prices = [column for column in schema.columns if column.role == "price"]

    def likelihood(column: Column) -> tuple[int, ...]:
        filled = sum(value is not None for value in values[column.name])
        return column.header == variants.price, *price_likelihood(column.header), filled

    if not (main := max(prices, key=likelihood, default=None)):
        return
    main.unit = _currency(main.unit or variants.currency or _in_header(main.header), settings)
    if regular := schema.with_role("regular_price"):
        regular.unit = main.unit
    for column in (column for column in prices if column is not main):
        column.role = None
        # Any other price beside the shopper's may well be the owner's own.
        public = headers.FORMER_PRICE(column.header) or headers.SIDE_PRICE(column.header)
        if not public and settings.of_column(column.header).hidden is not False:
            schema.columns.remove(column)
            schema.hidden.append(column.header)
            del values[column.name]
    if len(prices) > 1:
        report.notes.append(f"Took {main.header!r} as the price.")
    if headers.BY_MEASURE(main.header):
        main.role = None
        report.notes.append(f"{main.header!r} is a price by weight or volume, so items have none.")


def _in_header(header: str) -> str:
    signs = map(currency_sign, re.findall(r"[^\W_]+|\S", header))
    return next(filter(is_currency, signs), "")


def _currency(found: str, settings: Settings) -> str:
    given = currency_sign(settings.currency or found)
    # Many currencies are written with a dollar sign, and two with the yen's.
    if settings.currency and found not in ("", "$", "¥", given):
        raise InputError(f"--currency says {given}, but the file's prices are in {found}.")
    return given if settings.currency else found


def _add_derived(schema: Schema, values: Values, settings: Settings) -> None:
    if "year" not in values and not schema.with_role("year"):
        years = [float(m[1]) if (m := _TITLE_YEAR.search(t)) else None for t in values["title"]]
        if years.count(None) <= len(years) / 2:
            schema.columns.append(Column(name="year", header="", kind="number", role="year"))
            values["year"] = years
    if template := settings.url_template:
        link = schema.with_role("link")
        if link is None:
            link = Column(name="product_link", header="", kind="url", role="link")
            schema.columns.append(link)
        values[link.name] = [template.replace("{id}", quote(i, safe="")) for i in values["id"]]


def _products(schema: Schema, variants: Values) -> tuple[Values, Values]:
    """One entry for each product, which has its lowest price and every option still on offer."""
    statuses = variants["_status"]
    groups: dict[str, list[int]] = defaultdict(list)
    for row, item in enumerate(variants["id"]):
        groups[item].append(row)
    products: Values = {name: [] for name in variants}
    prices = variants[price.name] if (price := schema.with_role("price")) else [0] * len(statuses)
    for rows in groups.values():
        status = min((statuses[row] for row in rows), key=(OFFERED, SOLD_OUT, UNPUBLISHED).index)
        rows = [row for row in rows if statuses[row] == status]
        for name, cells in variants.items():
            column = schema.by_name.get(name)
            present = [cells[row] for row in rows if cells[row] is not None]
            if column and column.per_variant and column.kind == "list":
                merged = tuple(dict.fromkeys(part for parts in present for part in parts)) or None
            elif name == ON_SALE:
                merged = max(present, default=None)
            elif column and column.role == "regular_price":
                merged = cells[min(rows, key=lambda row: prices[row] or 0)]
            else:
                merged = min(present, default=None)
            products[name].append(merged)
    offered = [row for row, status in enumerate(statuses) if status == OFFERED]
    return products, {name: [cells[row] for row in offered] for name, cells in variants.items()}


def _as_inferred(schema: Schema, settings: Settings) -> Settings:
    # A column that this export lacks may be back in the next, and must be hidden then too.
    columns = {header: own for header, own in settings.columns.items() if own.hidden}
    columns |= {header: ColumnSettings(hidden=True) for header in schema.hidden}
    for column in (column for column in schema.columns if column.header):
        own = settings.of_column(column.header)
        shown = False if own.hidden is False else None
        columns[column.header] = ColumnSettings(
            kind=column.kind, description=column.description, hidden=shown, ask=own.ask
        )
    return settings.updated(id=schema.id, title=schema.title, noun=schema.noun, columns=columns)
