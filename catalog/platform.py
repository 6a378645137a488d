"""How a shop platform lays out products, variants, prices and stock in its export."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"it is no regular expression: {error}") from error
    return pattern


def _gives_pairs(pattern: str) -> str:
    if not re.compile(pattern).groupindex.keys() >= {"name", "value"}:
        raise ValueError("it needs the groups (?P<name>…) and (?P<value>…)")
    return pattern


Headers = str
"""Alternatives between "|", in any case and spacing. "*" is any text, and "#" a number."""
Rule = dict[Headers, list[str]]
"""Holds for a row that has one of the values in one of the columns. "no" is also false and 0."""
Pattern = Annotated[str, AfterValidator(_compiles)]
Pairs = Annotated[Pattern, AfterValidator(_gives_pairs)]


class Platform(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    name: str = "mapped"
    needs: list[Headers] = []
    """A file is of this platform if it has all of these, and a row for which `marked` holds."""
    marked: Rule = {}

    # Products. Rows of one id, or of one `group`, are one product.
    id: Headers
    group: Headers = ""
    title: Headers
    description: Headers = ""
    image: Headers = ""
    link: Headers = ""
    fields: dict[str, Headers] = {}
    separators: dict[str, Pattern] = {}
    """What splits those of the `fields` that are lists."""
    attributes: Headers = ""
    """A column that packs further fields into one cell, which `pairs` finds."""
    pairs: Pairs = r"(?P<name>[^=,;|]+)=(?P<value>[^=;|]*?)(?=[,;|][^=,;|]+=|[;|]|$)"
    ignored: Headers = ""
    ignored_attributes: Headers = ""
    header_noise: Pattern = ""

    # Variants. Where `variant_rows` or `children` tell them apart, a product's row is no variant.
    skipped_rows: Rule = {}
    variant_rows: Rule = {}
    parent: Headers = ""
    """The id or SKU of a variant's product. Without it, that is the product above."""
    children: Headers = ""
    """A product's variants between "|", each as `pairs` of its sku and its options."""
    sku: Headers = ""
    barcode: Headers = ""
    options: Headers = ""
    """Columns that are options themselves."""
    option_name: Headers = ""
    option_value: Headers = ""
    option_shown: Headers = ""
    option_separator: Pattern = ""
    packed_options: Headers = ""
    option_pairs: Pairs = r"(?P<name>[^=,;|]+)=(?P<value>[^,;|]*)"

    # Prices
    price: Headers = ""
    surcharge: Headers = ""
    sale_price: Headers = ""
    compare_at: Headers = ""
    discount: Headers = ""
    discount_percent: Headers = ""
    discount_type: Headers = ""
    """Says where `discount` is in percent."""
    on_sale: Headers = ""
    sale_starts: Headers = ""
    sale_ends: Headers = ""
    sale_dates: Headers = ""
    """Both, as START/END."""
    currency: Headers = ""

    # Availability
    unpublished: Rule = {}
    unlisted: Rule = {}
    """As `unpublished`, but it does not hold against a variant."""
    sold_out: Rule = {}
    quantity: Headers = ""
    unlimited: Rule = {}
    """Where the quantity does not count."""
    stock_of_product: Rule = {}
    """Where the product's quantity counts for its variants."""
    tracked: Headers = ""
    """Filled where the shop counts stock, even if the file has no quantities."""
