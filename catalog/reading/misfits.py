"""Refuses files that would build into junk: orders, and variants in a layout that is not known."""

import re
from collections import defaultdict

from ...errors import InputError
from . import headers
from .cells import as_string
from .table import Table

_ROW_KINDS = {"variant", "variation", "configurable"}
_GROUP = re.compile(r"(?i)parent.?(id|sku|code)?|(item|product|variant).?group.?id")
_PRODUCT_KINDS = {"product", "simple", "parent", "master", "variable"}


def refuse_orders(table: Table) -> None:
    about_orders = [header for header in table.columns if headers.OF_AN_ORDER(header)]
    about_people = [header for header in table.columns if headers.CONTACT(header)]
    if about_orders and (len(about_orders) > 1 or about_people):
        seen = ", ".join(map(repr, [*about_orders[:2], *about_people[:2]]))
        raise InputError(
            f"{table.name} holds orders, not products: it has {seen}. Give the products first, and "
            "this file with --events."
        )


def refuse_variants(table: Table, key: str | None, title: str) -> None:
    if (
        cause := _kinds_of_row(table)
        or _rows_that_go_on(table, title)
        or _repeats(table, key, title)
    ):
        raise InputError(
            f"{table.name} seems to hold products with variants, in a layout that Rechain does not "
            f"know: {cause}. Export all columns, with English headers if you can choose. Or "
            "describe the layout under [platform] in a file for --settings, or name a column with "
            "--id to make each of its values one item."
        )


def _kinds_of_row(table: Table) -> str:
    for header, cells in table.columns.items():
        kinds = {as_string(cell).lower().partition(",")[0] for cell in cells[:5000] if cell}
        if len(kinds) <= 8 and (own := kinds & _ROW_KINDS) and kinds & _PRODUCT_KINDS:
            return f"{header!r} marks rows as {min(own)!r}"
        # WooCommerce leaves these words in English, whatever the language of its headers.
        if kinds == {"simple"} and any("visible" in own for own in table.columns.values()):
            return f"it looks like WooCommerce's, since {header!r} is 'simple'"
    return ""


def _rows_that_go_on(table: Table, title: str) -> str:
    untitled = [row for row, cell in enumerate(table.columns[title]) if cell is None]
    for header in filter(headers.OF_A_VARIANT, table.columns):
        filled = sum(table.columns[header][row] is not None for row in untitled)
        if filled > 0.1 * len(table):
            return f"{filled:,} rows have {header!r} and no {title!r}"
    return ""


def _repeats(table: Table, key: str | None, title: str) -> str:
    """Whether rows of one product differ in an option."""
    groups = [h for h in table.columns if h == key or _GROUP.fullmatch(h)]
    for group in groups if key != title else [title, *groups]:
        for header in (h for h in filter(headers.OF_A_VARIANT, table.columns) if h != group):
            values = defaultdict(set)
            for product, cell in zip(table.columns[group], table.columns[header], strict=True):
                values[product].add(cell)
            differing = sum(len(own) for product, own in values.items() if product and len(own) > 1)
            if differing > 0.2 * len(table):
                return f"rows of one {group!r} differ in {header!r}"
    return ""
