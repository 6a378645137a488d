"""Groups an export's rows into products and their variants."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import takewhile

from ..schema import Report
from .cells import Cell, as_string, is_a_total
from .layout import Layout, Row

Options = dict[str, tuple[str, ...]]


@dataclass
class Product:
    id: str
    head: Row
    """Its own cells."""
    variants: list[Row] = field(default_factory=list)
    has_own_row: bool = False
    """Whether `head` is a row apart from the variants, which take from it what they lack."""
    listed_options: dict[str, Options] = field(default_factory=dict)
    """By SKU, where the product's row gives its variants' options."""


def products_of(layout: Layout, report: Report) -> list[Product]:
    platform, left_out = layout.platform, Counter[str]()
    group = _with_own_rows if platform.variant_rows or platform.children else _of_equal_rows
    rows = [row for row in layout.rows() if not _is_a_note(layout, row)]
    left_out["rows that are a note or a total"] = len(layout.table) - len(rows)
    products = group(layout, rows, left_out)
    for reason, count in left_out.items():
        report.leave_out(f"items: {reason}", count)
    return products


def _is_a_note(layout: Layout, row: Row) -> bool:
    first, *others = [cell for cell in row.values() if cell is not None]
    return (is_a_total(first) or not others) and not layout.cell(row, layout.platform.title)


def _of_equal_rows(layout: Layout, rows: list[Row], left_out: Counter[str]) -> list[Product]:
    """Every row is a variant, and a product's own cells are in any of its rows."""
    platform, groups, key = layout.platform, dict[str, list[Row]](), ""
    grouped = {layout.text(row, platform.group): layout.text(row, platform.title) for row in rows}
    for row in rows:
        own = layout.text(row, platform.group) or as_string(layout.cell(row, platform.id))
        # An item's own id may be another product's group by chance.
        is_apart = own and own in grouped and not layout.cell(row, platform.group)
        if is_apart and not grouped[own].startswith(layout.text(row, platform.title)):
            own += "-item"
        goes_on = not layout.cell(row, platform.title) and layout.cell(row, platform.option_value)
        if layout.holds(platform.skipped_rows, row):
            left_out["rows that are no product or variant"] += 1
        elif key := own or (key if goes_on else ""):
            groups.setdefault(key, []).append(row)
        else:
            left_out["rows without an id"] += 1
    products = []
    for key, own in groups.items():
        # A feed has a link and a picture for each variant, and the card's should be in stock.
        first = sorted(own, key=lambda row: layout.holds(platform.sold_out, row))
        head: Row = {name: cell for row in reversed(first) for name, cell in row.items() if cell}
        marks = "|".join([platform.option_value, platform.options, platform.price])
        variants = [row for row in own if layout.cell(row, marks)] or own[:1]
        left_out["rows that only add a picture"] += len(own) - len(variants)
        head |= dict.fromkeys(layout.headers(platform.title), _shared_title(layout, own))
        products.append(Product(key, head, variants))
    return products


def _shared_title(layout: Layout, rows: list[Row]) -> Cell:
    """In a feed, each variant's title may have its size or colour in it."""
    platform = layout.platform
    titles = {title: row for row in rows if (title := layout.text(row, platform.title))}
    if len(titles) < 2:
        return next(iter(titles), None)
    bare = []
    for title, row in titles.items():
        for option in filter(None, (row[header] for header in layout.headers(platform.options))):
            title = re.sub(rf"(?i)(?<![\w']){re.escape(as_string(option))}(?!\w)", "", title)
        bare.append(title.split())
    columns = zip(*bare, strict=False)
    shared = [own[0] for own in takewhile(lambda own: len(set(own)) == 1, columns)]
    is_telling = 2 * len(shared) >= len(bare[0])
    return (is_telling and " ".join(shared).strip(" -–,/|():")) or next(iter(titles))


def _with_own_rows(layout: Layout, rows: list[Row], left_out: Counter[str]) -> list[Product]:
    platform, products, variants = layout.platform, dict[str, Product](), []
    children = {sku for row in rows for sku in _children(layout, row)}
    above = None
    for row in rows:
        key = as_string(layout.cell(row, platform.id))
        if layout.holds(platform.skipped_rows, row):
            left_out["rows that are no product or variant"] += 1
            # A picture may have a row of its own, after its product's.
            if above and not layout.cell(above.head, platform.image):
                above.head |= {header: row[header] for header in layout.headers(platform.image)}
        elif layout.holds(platform.variant_rows, row) or key in children:
            variants.append((row, above))
        elif not key or key in products:
            left_out["rows that repeat an earlier id" if key else "rows without an id"] += 1
            above = None
        else:
            products[key] = above = Product(key, row, [], True, _children(layout, row))
    # WooCommerce names a parent by its SKU, or as id:12.
    by_sku = {sku: own for own in products.values() if (sku := layout.text(own.head, platform.sku))}
    by_name = products | {f"id:{key}": own for key, own in products.items()}
    by_name = by_sku | by_name if platform.parent == platform.id else by_name | by_sku
    by_child = {sku: own for own in products.values() for sku in own.listed_options}
    for row, above in variants:
        if platform.children:
            product = by_child.get(layout.text(row, platform.id))
        elif platform.parent:
            product = by_name.get(layout.text(row, platform.parent))
        else:
            product = above
        if product:
            product.variants.append(row)
        else:
            left_out["variations without their product"] += 1
    for product in (own for own in products.values() if not own.variants):
        product.variants, product.has_own_row = [product.head], False
    return list(products.values())


def _children(layout: Layout, row: Row) -> dict[str, Options]:
    found = {}
    for entry in filter(None, layout.text(row, layout.platform.children).split("|")):
        pairs = pairs_in(entry, layout.platform.pairs)
        sku = pairs.pop("sku", "")
        found[sku] = {name: (value,) for name, value in pairs.items()}
    return found


def pairs_in(text: str, pattern: str) -> dict[str, str]:
    found = ((own["name"].strip(), own["value"].strip(' "')) for own in re.finditer(pattern, text))
    return {name: value for name, value in found if name and value}


def split(text: str, separator: str) -> tuple[str, ...]:
    parts = re.split(separator, text) if separator else [text]
    return tuple(re.sub(r"\\(?=[,/])", "", part.strip()) for part in parts if part.strip())


def options_of(layout: Layout, product: Product, variant: Row) -> Options:
    """A variant that leaves an option empty comes in any of its product's values."""
    platform, found = layout.platform, Options()
    names, shown = layout.numbered(platform.option_name), layout.numbered(platform.option_shown)
    for row in [product.head, variant] if product.has_own_row else [variant]:
        for number, header in layout.numbered(platform.option_value).items():
            name = as_string(
                row.get(names.get(number, "")) or product.head.get(names.get(number, ""))
            )
            is_chosen = product.has_own_row and any(
                own.get(other) == name for own in product.variants for other in names.values()
            )
            is_shown = is_chosen or row.get(shown.get(number, "")) != "0"
            if (
                values := split(as_string(row.get(header)), platform.option_separator)
            ) and is_shown:
                found[name.lower()] = values
    found |= {
        h.lower(): split(as_string(variant[h]), platform.option_separator)
        for h in layout.headers(platform.options)
        if variant[h]
    }
    if product.has_own_row:
        packed = pairs_in(layout.text(variant, platform.packed_options), platform.option_pairs)
        found |= {name.lower(): (value,) for name, value in packed.items()}
    found |= product.listed_options.get(layout.text(variant, platform.id), {})
    # Shopify gives a product without options one called Title.
    return {n.replace("colour", "color"): own for n, own in found.items() if n not in ("", "title")}
