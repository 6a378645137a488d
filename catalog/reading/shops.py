"""Shopify and WooCommerce product exports, as one row for each variant."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from ...errors import InputError
from ..schema import OFFERED, ON_SALE, SOLD_OUT, UNPUBLISHED, Report
from ..settings import Settings
from ..words import sql_name
from . import headers
from .cells import Cell, as_string, to_boolean
from .dates import read_dates
from .numbers import written
from .table import Table

Row = dict[str, Cell]

_WOO_TYPES = frozenset({"simple", "variable", "variation", "grouped", "external"})
_WOO_USED = re.compile(
    r"(id|type|sku|name|published|in_stock|stock|images|parent|categories|tags|brands)$"
    r"|visibility|.*description|.*price|external_url|attribute_"
)
_SHOPIFY_OWN = re.compile(
    r"(variant|image|product_image|seo|option\d|included|price|compare_at|inventory|weight|unit_price"
    r"|google_shopping(?!_gender|_age_group))_|(url_)?handle$|title$|body|description$|published"
    r"|status$|gift_card|price$|sku$|barcode|charge_tax|tax_code|requires_shipping|fulfillment"
    r"|continue_selling|tags$"
)


class Price(NamedTuple):
    now: Cell
    before: Cell

    @property
    def is_reduced(self) -> bool:
        now, before = (own.by_mark if (own := written(cell)) else {} for cell in self)
        marks = now.keys() & before.keys()
        return bool(marks) and all(now[mark] < before[mark] for mark in marks)


@dataclass
class Variants:
    """A table with a row for each variant, in which a product's own cells repeat."""

    table: Table
    id: str
    title: str
    statuses: list[str]
    codes: dict[str, str]
    per_variant: set[str]
    unused: list[str] = field(default_factory=list)


class _Collector:
    def __init__(self, source: Table, id_header: str, title_header: str) -> None:
        self.source, self.id, self.title = source, id_header, title_header
        self.rows: list[Row] = []
        self.statuses: list[str] = []
        self.reduced: list[bool] = []
        self.codes: dict[str, str] = {}
        self.options: set[str] = set()

    def add(self, product: Row, options: Row, price: Price, status: str, codes: list[Cell]) -> None:
        options = {_option_name(name, product): values for name, values in options.items()}
        self.rows.append(product | {"price": price.now} | options)
        self.reduced.append(price.is_reduced)
        self.options |= set(options)
        self.statuses.append(status)
        for code in filter(None, codes):
            self.codes.setdefault(as_string(code).lstrip("'"), as_string(product[self.id]))

    def finish(self, unused: Iterable[str] = ()) -> Variants:
        names = dict.fromkeys(name for row in self.rows for name in row)
        # Shopify repeats an option for the whole product, where it would match any variant.
        options = {sql_name(name) for name in self.options}
        kept = [name for name in names if name in self.options or sql_name(name) not in options]
        columns = {name: [row.get(name) for row in self.rows] for name in kept}
        varying = self.options | {"price"}
        if any(self.reduced) and ON_SALE not in map(sql_name, columns):
            columns[ON_SALE] = ["yes" if reduced else "no" for reduced in self.reduced]
            varying.add(ON_SALE)
        table = Table(self.source.name, columns, self.source.separator)
        filled = [header for header in unused if any(self.source.columns[header])]
        return Variants(table, self.id, self.title, self.statuses, self.codes, varying, filled)


def _option_name(name: str, product: Row) -> str:
    name = name.replace("colour", "color")
    return f"{name} option" if name in product or name in ("price", "title", "id") else name


def shop_variants(table: Table, settings: Settings, report: Report) -> Variants | None:
    """None if the table is neither kind of export."""
    own = {sql_name(header): header for header in table.columns}
    types = {as_string(cell).split(",")[0] for cell in table.columns.get(own.get("type", ""), [])}
    is_woocommerce = own.keys() >= {"name", "regular_price"} and own.keys() & {"id", "sku"}
    is_shopify = "title" in own and own.keys() & {"handle", "url_handle"}
    if is_shopify and own.keys() & {"option1_value", "variant_price"}:
        shop, variants = "Shopify", _shopify(table, own, report)
    elif is_woocommerce and types & _WOO_TYPES:
        shop, variants = "WooCommerce", _woocommerce(table, own, settings.date_order, report)
    elif any(len(_WOO_TYPES & set(cells[:2000])) > 1 for cells in table.columns.values()):
        raise InputError(
            f"{table.name} looks like a WooCommerce export without its English columns Type, Name "
            "and Regular price. Export all columns, with English as your profile's language."
        )
    else:
        return None
    for flag, given, used in (
        ("--id", settings.id, variants.id),
        ("--title", settings.title, variants.title),
    ):
        if given and sql_name(given) != sql_name(used):
            raise InputError(f"{flag} cannot change a {shop} export, which always uses {used!r}.")
    report.notes.append(f"Read as a {shop} export: one item for each product.")
    return variants


def _rows(table: Table) -> list[Row]:
    names = [sql_name(header) for header in table.columns]
    rows = zip(*table.columns.values(), strict=True)
    return [dict(zip(names, row, strict=True)) for row in rows]


def _first(row: Row, *names: str) -> Cell:
    return next((row[name] for name in names if row.get(name) is not None), None)


def _word(row: Row, *names: str) -> str:
    return as_string(_first(row, *names)).lower()


def _split(cell: Cell) -> tuple[str, ...] | None:
    parts = re.split(r"(?<!\\),|\s>\s|\|", as_string(cell))
    return tuple(part.strip().replace("\\,", ",") for part in parts if part.strip()) or None


def none_left(cell: Cell) -> bool:
    number = written(cell)
    return number is not None and max(number.by_mark.values()) <= 0


def _shopify(table: Table, own: dict[str, str], report: Report) -> Variants:
    collector = _Collector(table, own.get("handle") or own["url_handle"], own["title"])
    extras = [name for name in own if not _SHOPIFY_OWN.match(name) or headers.PRIVATE(own[name])]
    products: dict[Cell, list[Row]] = defaultdict(list)
    for row in _rows(table):
        products[_first(row, "handle", "url_handle")].append(row)
    report.leave_out("items: rows without an id", len(products.pop(None, [])))
    for handle, rows in products.items():
        head: Row = {name: cell for row in reversed(rows) for name, cell in row.items() if cell}
        product: Row = {
            collector.id: handle,
            collector.title: head.get("title"),
            "description": _first(head, "body_html", "description"),
            "tags": _split(head.get("tags")),
            "image": _first(head, "image_src", "product_image_url", "variant_image"),
        } | {_short(own[name]): head.get(name) for name in extras}
        withheld = to_boolean(_first(head, "published", "published_on_online_store")) is False
        withheld |= _word(head, "status") in ("draft", "archived", "unlisted")
        variants = [row for row in rows if _first(row, "option1_value", "variant_price", "price")]
        report.leave_out("items: rows that only add a picture", len(rows) - (len(variants) or 1))
        for row in variants or rows[:1]:
            options: Row = {
                _word(head, f"option{place}_name"): (as_string(row[f"option{place}_value"]),)
                for place in (1, 2, 3)
                if row.get(f"option{place}_value")
                and _word(head, f"option{place}_name") not in ("", "title")
            }
            status = UNPUBLISHED if withheld else SOLD_OUT if _shopify_sold_out(row) else OFFERED
            codes = [_first(row, "variant_sku", "sku"), _first(row, "variant_barcode", "barcode")]
            chosen = " / ".join(map(as_string, options.values()))
            codes += [head.get("title"), f"{head.get('title')} - {chosen}"]
            before = _first(row, "variant_compare_at_price", "compare_at_price")
            price = Price(_first(row, "variant_price", "price"), before)
            collector.add(product, options, price, status, codes)
    return collector.finish()


def _short(header: str) -> str:
    return header if headers.PRIVATE(header) else re.sub(r" \(product\.metafields.*", "", header)


def _shopify_sold_out(row: Row) -> bool:
    trackers = [row[n] for n in ("variant_inventory_tracker", "inventory_tracker") if n in row]
    policy = _word(row, "variant_inventory_policy", "continue_selling_when_out_of_stock")
    left = _first(row, "variant_inventory_qty", "inventory_quantity")
    return all(trackers) and policy not in ("continue", "true") and none_left(left)


def _woocommerce(
    table: Table, own: dict[str, str], date_order: str | None, report: Report
) -> Variants:
    rows = _rows(table)
    for name in own.keys() & {"date_sale_price_starts", "date_sale_price_ends"}:
        days = read_dates(table.columns[own[name]], table.place(own[name]), date_order)
        for row, day in zip(rows, days, strict=True):
            row[name] = day and day.date().isoformat()
    key = "id" if any(row.get("id") for row in rows) else "sku"
    collector = _Collector(table, own[key], own["name"])
    private = [name for name in own if headers.PRIVATE(own[name])]
    children: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        if "variation" in _word(row, "type"):
            children[as_string(row.get("parent"))].append(row)
    for head in (row for row in rows if "variation" not in _word(row, "type")):
        if not (head.get(key) or head.get("sku")):
            report.leave_out("items: rows without an id", 1)
            continue
        texts = [as_string(head.get(name)) for name in ("short_description", "description")]
        product: Row = {
            collector.id: head.get(key) or head["sku"],
            collector.title: head["name"],
            "description": " ".join(texts).replace("\\n", " ").strip() or None,
            "image": head.get("images"),
            "url": head.get("external_url"),
        }
        product |= {n: _split(head[n]) for n in ("categories", "tags", "brands") if n in own}
        product |= {own[name]: head.get(name) for name in private}
        variants = children.pop(f"id:{as_string(head.get('id'))}", [])
        variants += children.pop(as_string(head["sku"]), []) if head.get("sku") else []
        for row in variants or [head]:
            status = OFFERED
            if _word(row, "in_stock") in ("0", "false", "no", "outofstock"):
                status = SOLD_OUT
            if _woo_withheld(head) or _woo_withheld(row):
                status = UNPUBLISHED
            # A variation that leaves an attribute empty comes in any of its parent's values.
            options = _woo_attributes(head, shown_only=not variants) | (
                _woo_attributes(row, shown_only=False) if variants else {}
            )
            codes = [row.get("sku"), row.get("id"), head.get("sku")]
            collector.add(product, options, _woo_price(row), status, codes)
    report.leave_out("items: variations without their product", sum(map(len, children.values())))
    return collector.finish(own[n] for n in own if not _WOO_USED.match(n) and n not in private)


def _woo_withheld(row: Row) -> bool:
    unpublished = _word(row, "published").lstrip("'") in ("0", "-1", "2", "false")
    return unpublished or _word(row, "visibility_in_catalog") == "hidden"


def _woo_attributes(row: Row, shown_only: bool) -> Row:
    prefixes = [name.removesuffix("_name") for name in row if re.match(r"attribute_\d+_name", name)]
    return {
        _word(row, f"{prefix}_name"): values
        for prefix in prefixes
        if (values := _split(row.get(f"{prefix}_value_s")))
        and _word(row, f"{prefix}_name")
        and not (shown_only and row.get(f"{prefix}_visible") == "0")
    }


def _woo_price(row: Row) -> Price:
    today = date.today().isoformat()
    starts = _word(row, "date_sale_price_starts")[:10] or today
    ends = _word(row, "date_sale_price_ends")[:10] or today
    on_sale = starts <= today <= ends
    now = _first(row, "sale_price", "regular_price") if on_sale else row["regular_price"]
    return Price(now, row["regular_price"])
