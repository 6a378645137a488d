"""All that a shopper may see of one item."""

import re
from collections.abc import Iterator
from itertools import islice, product
from urllib.parse import quote

from pydantic import BaseModel, Field

from ...catalog import Catalog, Record
from ...errors import RechainError
from ...replies.passages import passages_of

MOST_COMBINATIONS = 100


class NoSuchItemError(RechainError):
    def __init__(self) -> None:
        super().__init__("There is no such item.")


class Variant(BaseModel):
    options: dict[str, str] = Field(description="Such as its size and colour")
    sku: str | None = None
    price: float | None = None
    regular_price: float | None = None
    cart_url: str | None = None


class Details(BaseModel):
    item: Record
    description: list[str] = Field(description="In paragraphs, without the shop's boilerplate")
    variants: list[Variant] = Field(description="Those in stock. An item without options has one")


def details_of(catalog: Catalog, item: str) -> Details:
    if item not in catalog.row_of:
        raise NoSuchItemError
    row, paragraphs = catalog.row_of[item], dict[int, list[str]]()
    (record,) = catalog.fetch([row])
    for passage in passages_of(record, catalog):
        if passage.column != "title":
            paragraphs.setdefault(passage.paragraph, []).append(passage.text)
    offers = catalog.variants(row, with_sku=True) if catalog.schema.has_variants else [record]
    return Details(
        item=record,
        description=list(map(" ".join, paragraphs.values())),
        variants=[
            variant
            for offer in ([] if "unavailable" in record else offers)
            for variant in _variants(catalog, item, offer)
        ],
    )


def _variants(catalog: Catalog, item: str, offer: Record) -> Iterator[Variant]:
    """A variant that leaves an option open comes in each of its values."""
    schema, template = catalog.schema, catalog.manifest.settings.assistant.cart_url
    names = [
        column.name for column in schema.columns if column.is_option and offer.get(column.name)
    ]
    cells = (offer[name] if isinstance(offer[name], list) else [offer[name]] for name in names)
    priced = {
        c.role: offer.get(c.name) for c in schema.columns if c.role in ("price", "regular_price")
    }
    for values in islice(product(*cells), MOST_COMBINATIONS):
        options, sku = dict(zip(names, values, strict=True)), offer.get("_sku")
        link = template and _filled(template, options | {"id": item, "sku": sku or item})
        yield Variant.model_validate({"options": options, "sku": sku, "cart_url": link} | priced)


def _filled(template: str, slots: dict[str, str]) -> str:
    return re.sub(r"\{(\w+)\}", lambda slot: quote(slots.get(slot[1], ""), safe=""), template)
