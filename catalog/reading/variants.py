"""The one shape that every items file is brought into: a row for each variant."""

from dataclasses import dataclass, field

from ..schema import ON_SALE, REGULAR_PRICE
from .prices import Prices
from .table import Table


@dataclass
class Variants:
    """A product's own cells repeat in each of its rows."""

    table: Table
    id: str
    title: str
    statuses: list[str]
    codes: dict[str, str]
    """Other names that events may use for an item."""
    per_variant: set[str] = field(default_factory=set)
    unwanted: set[str] = field(default_factory=set)
    """Columns that are ignored unless the owner asks for them."""
    used: dict[str, str] = field(default_factory=dict)
    """The file's columns that went into others, each with its purpose."""
    price: str = ""
    regular_price: str = ""
    currency: str = ""
    skus: list[str | None] = field(default_factory=list)

    def set_prices(self, header: str, prices: Prices) -> None:
        columns, added = self.table.columns, {header: prices.now}
        self.price, self.currency = header, prices.currency
        if any(prices.regular):
            self.regular_price = REGULAR_PRICE + " before" * (REGULAR_PRICE in self.table.names)
            added[self.regular_price] = list(prices.regular)
            added[ON_SALE] = ["yes" if usual else "no" for usual in prices.regular]
            columns.pop(self.table.names.get(ON_SALE, ""), None)
        columns |= added
        self.per_variant |= set(added) if self.per_variant else set()
