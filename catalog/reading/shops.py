"""Reads a shop's export as its platform's description says, into a row for each variant."""

import re
from collections import Counter

from ...errors import InputError
from ..platform import Platform
from ..schema import Report
from ..settings import Settings
from ..words import sql_name
from . import headers
from .cells import Cell, as_string, to_prose
from .layout import Layout, Row, is_named, platforms
from .prices import PARTS, PriceColumns
from .products import Options, Product, options_of, pairs_in, products_of, split
from .stock import Stock, key_of, read_stock, status_of, withhold
from .table import Table
from .variants import Variants

_RESERVED = ("price", "title", "id", "description", "image", "url")
_NO_COLUMNS = {
    "name",
    "needs",
    "marked",
    "fields",
    "separators",
    "ignored",
    "ignored_attributes",
    "options",
}
_PATTERNS = {"pairs", "option_pairs", "option_separator", "header_noise"}


def layout_of(table: Table, settings: Settings) -> Layout | None:
    """By the owner's description or, without one, by the first that fits."""
    if own := settings.platform:
        layout = Layout(own, table)
        for purpose, wanted in _purposes(own):
            if not layout.headers(wanted):
                table.find(wanted, f"`{purpose}` under [platform]")
        return layout
    layouts = (Layout(platform, table) for platform in platforms())
    return next((layout for layout in layouts if layout.fits), None)


def shop_variants(
    layout: Layout, stock_table: Table | None, settings: Settings, report: Report
) -> Variants:
    platform, source = layout.platform, layout.table
    ids = layout.headers(platform.id)
    if not ids:
        raise InputError(
            f"{source.name} is a {platform.name} export without its ids. Export all columns."
        )
    key = next((header for header in ids if any(source.columns[header])), ids[0])
    title = layout.headers(platform.title)[0]
    for flag, given, used in (("--id", settings.id, key), ("--title", settings.title, title)):
        if given and sql_name(given) != sql_name(used):
            raise InputError(
                f"{flag} cannot change a {platform.name} export, which always uses {used!r}."
            )
    report.notes.append(f"Read as a {platform.name} export: one item for each product.")
    products = products_of(layout, report)
    every = [(product, row) for product in products for row in product.variants]
    stock = read_stock(stock_table, layout) if stock_table else Stock()
    _note_unknown_stock(layout, every, stock, report)
    options = [options_of(layout, *own) for own in every]
    used = {
        h: purpose
        for purpose, wanted in reversed(_purposes(platform))
        for h in layout.headers(wanted)
    }
    used |= {h: name for name, wanted in platform.fields.items() for h in layout.headers(wanted)}
    used |= dict.fromkeys(layout.headers(platform.options), "options")
    others = _other_headers(layout, used)
    cells = {own.id: _cells(layout, own, others) for own in products}
    columns = {
        key: [own.id for own, _ in every],
        title: [layout.cell(own.head, platform.title) for own, _ in every],
    }
    names = dict.fromkeys(name for own in cells.values() for name in own)
    columns |= {
        name: [cells[own.id].get(name) for own, _ in every] for name in names if name not in columns
    }
    table = Table(source.name, columns, source.separator)
    statuses = [status_of(layout, *own, stock) for own in every]
    variants = Variants(table, key, title, statuses, _codes(layout, every, options), {"price"})
    if not any(settings.of_column(header).hidden for header in layout.headers(platform.sku)):
        variants.skus = [layout.text(row, platform.sku) or None for _, row in every]
    variants.used = {h: why.replace("_", " ") for h, why in used.items() if h not in (key, title)}
    variants.unwanted = {
        name for header, name in others.items() if is_named(header, platform.ignored)
    }
    variants.unwanted |= {name for name in names if is_named(name, platform.ignored_attributes)}
    if every:
        variants.set_prices(
            "price", PriceColumns(_price_cells(layout, every), source, settings).prices()
        )
    _add_options(variants, options, platform)
    unmapped = {
        n: columns[n] for n in others.values() if n in columns and n not in variants.unwanted
    }
    withhold(variants.statuses, unmapped, report)
    return variants


def _purposes(platform: Platform) -> list[tuple[str, str]]:
    """Each column that the description reads, with what for."""
    given = platform.model_dump(exclude=_NO_COLUMNS | _PATTERNS, exclude_defaults=True)
    each = ((name, [own] if isinstance(own, str) else own) for name, own in given.items())
    return [(name, wanted) for name, own in each for wanted in own]


def _other_headers(layout: Layout, used: dict[str, str]) -> dict[str, str]:
    """The file's other columns, each with the name that it goes by."""
    found, taken = {}, {*_RESERVED, *layout.platform.fields}
    for header in (header for header in layout.table.columns if header not in used):
        short = (
            header if headers.PRIVATE(header) else re.sub(layout.platform.header_noise, "", header)
        )
        names = (short, header, f"{header} field")
        found[header] = next(name for name in names if sql_name(name) not in taken)
        taken.add(sql_name(found[header]))
    return found


def _cells(layout: Layout, product: Product, others: dict[str, str]) -> Row:
    platform, head = layout.platform, product.head
    # WooCommerce writes a line break as \n.
    texts = (
        as_string(head.get(h)).replace("\\n", "\n") for h in layout.headers(platform.description)
    )
    own: Row = {"description": "\n".join(dict.fromkeys(filter(None, map(to_prose, texts)))) or None}
    for name, wanted in (platform.fields | {"image": platform.image, "url": platform.link}).items():
        if layout.headers(wanted):
            cell, separator = layout.cell(head, wanted), platform.separators.get(name)
            own[name] = (split(as_string(cell), separator) or None) if separator else cell
    own |= {name: head.get(header) for header, name in others.items()}
    taken = {*_RESERVED, *map(sql_name, own)}
    for name, value in pairs_in(layout.text(head, platform.attributes), platform.pairs).items():
        own[f"{name.lower()} attribute" if sql_name(name) in taken else name.lower()] = value
    return own


def _price_cells(layout: Layout, every: list[tuple[Product, Row]]) -> dict[str, list[Cell]]:
    platform, cells = layout.platform, {part: list[Cell]() for part in PARTS}
    for product, variant in every:
        # A variant without a price of its own has its product's, and so its product's sale.
        inherits = product.has_own_row and not layout.cell(variant, platform.price)
        row = (
            product.head | {n: c for n, c in variant.items() if c is not None}
            if inherits
            else variant
        )
        own = {part: layout.cell(row, getattr(platform, part)) for part in PARTS}
        for part, cell in own.items():
            cells[part].append(cell)
    return cells


def _add_options(variants: Variants, options: list[Options], platform: Platform) -> None:
    columns = variants.table.columns
    for name in dict.fromkeys(name for own in options for name in own):
        cells: list[Cell] = [own.get(name) for own in options]
        header, namesake = name, variants.table.names.get(sql_name(name))
        if sql_name(name) in (*_RESERVED, *platform.fields) or namesake in (
            variants.id,
            variants.title,
        ):
            header = f"{name} option"
        elif namesake and namesake not in variants.unwanted:
            # Products that lack the option may have a field of that name, such as a colour.
            fields = (split(as_string(cell), "[;|]") or None for cell in columns.pop(namesake))
            cells = [option or field for option, field in zip(cells, fields, strict=True)]
        elif namesake:
            variants.used[namesake] = "replaced by an option"
            del columns[namesake]
        columns[header] = cells
        variants.per_variant.add(header)


def _codes(
    layout: Layout, every: list[tuple[Product, Row]], options: list[Options]
) -> dict[str, str]:
    """Orders name a variant by its SKU, barcode or title. A name of two products joins neither."""
    platform, pairs = layout.platform, set[tuple[str, str]]()
    for (product, row), chosen in zip(every, options, strict=True):
        title, values = (
            layout.text(product.head, platform.title),
            list(map(as_string, chosen.values())),
        )
        codes = [layout.text(row, own) for own in (platform.sku, platform.barcode, platform.title)]
        codes += [layout.text(product.head, platform.sku), title]
        codes += [f"{title} - {joint.join(values)}" for joint in (" / ", ", ")]
        # Where variants follow their product, their ids are a series of their own.
        codes += (
            [layout.text(row, platform.id)] if platform.parent or not platform.variant_rows else []
        )
        pairs |= {(code, product.id) for code in codes if code}
    counts = Counter(code for code, _ in pairs)
    return {code: item for code, item in pairs if counts[code] == 1}


def _note_unknown_stock(
    layout: Layout, every: list[tuple[Product, Row]], stock: Stock, report: Report
) -> None:
    platform = layout.platform
    unknown = sum(
        layout.cell(row, platform.tracked) is not None
        and layout.cell(row, platform.quantity) is None
        and key_of(layout, product.id, row) not in stock
        for product, row in every
    )
    if stock and not any(key_of(layout, product.id, row) in stock for product, row in every):
        raise InputError(
            "No row of the inventory file names a variant of these products. Check --stock."
        )
    if unknown:
        report.notes.append(
            f"Stock is tracked for {unknown:,} variants, but no quantity is given for them, so "
            "they are offered even if sold out. Export the inventory too (in Shopify: Products, "
            "Inventory, Export), and pass that file with --stock."
        )
