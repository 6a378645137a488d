"""Whether a variant is on offer, from its own row or from a file of quantities."""

import re
from collections import Counter

from ...errors import InputError
from ..schema import OFFERED, SOLD_OUT, UNPUBLISHED, Report
from . import headers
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
_WITHHELD = re.compile(
    r"(?i)'?-1|draft|archived?|un(published|listed)|hidden|disabled|inactive|private|deleted|trash"
    r"|incomplete|pending( review)?|offline|invisible|not (visible|published|active).*|deactivated"
    r"|entwurf|inaktiv|deaktiviert|versteckt|brouillon|masqué|inactif|désactivé|borrador|oculto"
    r"|inactivo|bozza|nascosto|rascunho|inativo|concept|verborgen|черновик|скрыт|下架|草稿"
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


def withhold(statuses: list[str], columns: dict[str, list[Cell]], report: Report) -> None:
    """Changes the `statuses` by any column whose header speaks of stock or of being published."""

    def unpublished(cell: Cell) -> bool:
        return to_boolean(cell) is False or _WITHHELD.fullmatch(as_string(cell)) is not None

    for meaning, test, status in (
        (headers.IN_STOCK, none_left, SOLD_OUT),
        (headers.OUT_OF_STOCK, to_boolean, SOLD_OUT),
        (headers.PUBLISHED, says_sold_out, SOLD_OUT),
        (headers.PUBLISHED, unpublished, UNPUBLISHED),
        (headers.WITHHELD, to_boolean, UNPUBLISHED),
    ):
        for header in filter(meaning, columns):
            rows = [row for row, cell in enumerate(columns[header]) if test(cell)]
            for row in (row for row in rows if statuses[row] != UNPUBLISHED):
                statuses[row] = status
            if rows:
                report.notes.append(f"By {header!r}, {len(rows):,} items are {status}.")


def read_stock(table: Table, layout: Layout) -> Stock:
    """An inventory file has a row for each variant and place, or a column for each place."""
    own, stock = Layout(layout.platform, table), Stock()
    places = [header for header in table.columns if header not in own.headers(_NO_PLACES)]
    counted = own.headers(_AVAILABLE)[:1] if own.headers("Location") else places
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
    # A variant without a price cannot be bought, where others have one.
    priced = [layout.cell(row, platform.price) for row in (*rows, *product.variants)]
    if product.has_own_row and not any(priced[:2]) and any(priced):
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
