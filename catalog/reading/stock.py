"""Whether a variant is on offer, from its own row or from a file of quantities."""

import re
from collections import Counter

from ...errors import InputError
from ..schema import OFFERED, SOLD_OUT, UNPUBLISHED
from .cells import Cell, as_string, to_boolean
from .layout import Layout, Row
from .numbers import written
from .products import Product
from .table import Table

_SOLD_OUT = re.compile(
    r"(?i)out.?of.?stock|^sold|unavailable|discontinued|^not (in stock|avail|stocked)|^no stock"
    r"|ausverkauft|nicht (vorrätig|lieferbar|verfügbar|auf lager)|épuisé|rupture|indisponi|agotado"
    r"|sin (stock|existencias)|no disponible|esaurito|non disponibile|esgotado|uitverkocht"
    r"|niet op voorraad|нет в наличии|缺货|售罄|无货"
)
_AVAILABLE = "Available*|On hand (current)|On hand|Quantity|Stock"
_NO_PLACES = "Title|Option*|SKU|HS Code|COO|Location|Bin name|Handle|URL handle"

Stock = Counter[tuple[str, ...]]


def says_sold_out(cell: Cell) -> bool:
    return _SOLD_OUT.search(as_string(cell)) is not None


def none_left(cell: Cell) -> bool:
    if number := written(cell.lstrip("'") if isinstance(cell, str) else cell):
        return max(number.by_mark.values()) <= 0
    return says_sold_out(cell) or to_boolean(cell) is False


def read_stock(table: Table, layout: Layout) -> Stock:
    """An inventory file has a row for each variant and place, or a column for each place."""
    own, stock = Layout(layout.platform, table), Stock()
    places = [header for header in table.columns if header not in own.headers(_NO_PLACES)]
    counted = own.headers(_AVAILABLE)[:1] or places
    if not (
        own.headers(own.platform.id) and any(any(map(written, table.columns[h])) for h in counted)
    ):
        raise InputError(
            f"{table.name} is no inventory file of this shop: it needs the column "
            f"{layout.headers(own.platform.id)[0]!r}, the options and quantities."
        )
    for row in own.rows():
        numbers = (written(as_string(row[header]).lstrip("'")) for header in counted)
        left = sum(max(0, *number.by_mark.values()) for number in numbers if number)
        stock[key_of(own, own.text(row, own.platform.id), row)] += round(left)
    return stock


def key_of(layout: Layout, product: str, row: Row) -> tuple[str, ...]:
    values = (
        as_string(row[header]).lower() for header in layout.headers(layout.platform.option_value)
    )
    return product, *(value for value in values if value not in ("", "default title"))


def status_of(layout: Layout, product: Product, variant: Row, stock: Stock) -> str:
    platform, head = layout.platform, product.head
    if any(layout.holds(platform.unpublished, row) for row in (head, variant)):
        return UNPUBLISHED
    if layout.holds(platform.unlisted, head):
        return UNPUBLISHED
    rows = [head, variant] if product.has_own_row else [variant]
    if any(layout.holds(platform.sold_out, row) for row in rows):
        return SOLD_OUT
    counting = head if layout.holds(platform.stock_of_product, head) else variant
    left = layout.cell(counting, platform.quantity)
    if (key := key_of(layout, product.id, variant)) in stock:
        left = str(stock[key])
    filled = {name: cell for name, cell in variant.items() if cell is not None}
    is_counted = not layout.holds(
        platform.unlimited, head | filled if product.has_own_row else variant
    )
    return SOLD_OUT if is_counted and none_left(left) else OFFERED
