"""What a shopper pays today, and what the item costs when it is not on sale."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from ...errors import InputError
from ..settings import Settings
from . import headers
from .cells import Cell, as_string, each, to_boolean
from .columns import sample_of, share
from .dates import read_dates
from .numbers import currency_sign, is_free, read_numbers, written
from .table import Table

PARTS = (
    *("price", "surcharge", "sale_price", "compare_at", "discount", "discount_percent"),
    *("on_sale", "sale_starts", "sale_ends", "sale_dates", "discount_type", "currency"),
)


class Prices(NamedTuple):
    now: list[Cell]
    regular: list[float | None]
    """Only where the price is reduced."""
    currency: str


@dataclass
class PriceColumns:
    """The cells of some of `PARTS`, with one entry for each variant."""

    cells: dict[str, list[Cell]]
    source: Table
    settings: Settings

    def prices(self) -> Prices:
        parts = ("price", "surcharge", "sale_price", "compare_at", "discount", "discount_percent")
        self._sort_discounts()
        read = [self._numbers(part) for part in parts]
        # A spreadsheet holds 20% as 0.2.
        shares = [abs(own) for own in read[-1][0] if own]
        whole = 1 if read[-1][1] != "%" and max(shares, default=0) < 1 else 100
        units = [unit for _, unit in read[:4] if unit]
        currency, is_foreign = self._currency()
        prices = Prices([], [], currency or next(iter(units), ""))
        rows = zip(self.cells["price"], self._is_on(), *(own for own, _ in read), strict=True)
        for row, (cell, is_on, listed, extra, sale, before, amount, percent) in enumerate(rows):
            now = usual = listed + (extra or 0) if listed is not None else None
            if is_on and sale and (usual is None or sale < usual):
                now = sale
            elif is_on and usual:
                cut = abs(usual * (percent or 0) / whole or amount or 0)
                now = round(usual - cut, 2) if 0 < cut <= usual else usual
            usual = max(usual or 0, before or 0)
            # A cell that stays as written keeps its currency, or is reported as unreadable.
            prices.now.append(None if is_foreign[row] else cell if now == listed else now)
            prices.regular.append(
                usual if now is not None and now < usual and not is_foreign[row] else None
            )
        return prices

    def _sort_discounts(self) -> None:
        """A discount is in percent where its cell or its type says so."""
        amounts, percents = self._column("discount"), self._column("discount_percent")
        for row, kind in enumerate(self._column("discount_type")):
            if re.search("(?i)%|perc|proz", f"{kind} {amounts[row]}"):
                amounts[row], percents[row] = None, percents[row] or amounts[row]
        self.cells |= {"discount": amounts, "discount_percent": percents}

    def _column(self, part: str) -> list[Cell]:
        return self.cells.get(part) or [None] * len(self.cells["price"])

    def _place(self, part: str) -> str:
        return f"The {part.replace('_', ' ')} in {self.source.name}"

    def _numbers(self, part: str) -> tuple[list[float | None], str]:
        marks = {"mark": self.settings.decimal, "likely_mark": self.source.decimal_mark}
        return read_numbers(self._column(part), self._place(part), price=part == "price", **marks)

    def _currency(self) -> tuple[str, list[bool]]:
        signs = each(lambda cell: currency_sign(as_string(cell)), self._column("currency"))
        commonest = next(iter(dict(Counter(filter(None, signs)).most_common(1))), "")
        return commonest, [bool(sign and sign != commonest) for sign in signs]

    def _is_on(self) -> list[bool]:
        """Whether a sale is switched on, and its dates hold today."""
        switches = [to_boolean(cell) for cell in self._column("on_sale")]
        switches = switches if set(switches) != {None} else [True] * len(switches)
        try:
            current = self._is_current(self.settings.date_order)
        except InputError:
            # Which of the day and month comes first seldom matters to whether a sale is on.
            current = self._is_current("day-first")
            if current != self._is_current("month-first"):
                raise
        return [bool(one and other) for one, other in zip(switches, current, strict=True)]

    def _is_current(self, order: str | None) -> list[bool]:
        spans = [as_string(cell).partition("/") for cell in self._column("sale_dates")]
        starts = [
            own or span[0] or None
            for own, span in zip(self._column("sale_starts"), spans, strict=True)
        ]
        ends = [
            own or span[2] or None
            for own, span in zip(self._column("sale_ends"), spans, strict=True)
        ]
        days = [
            own and own.date()
            for own in read_dates([*starts, *ends], self._place("sale_date"), order)
        ]
        today = date.today()
        pairs = zip(days[: len(starts)], days[len(starts) :], strict=True)
        return [(first or today) <= today <= (last or today) for first, last in pairs]


def price_likelihood(header: str) -> tuple[bool, ...]:
    """Of several prices, the greatest by this is the one that a shopper pays."""
    is_main = (
        not headers.SIDE_PRICE(header),
        headers.PRICE(header),
        not headers.FORMER_PRICE(header),
    )
    # A shop's "unit price" is the one per kilo, where there is any other.
    return (
        header.lower() == "price",
        *is_main,
        "unit" not in header.lower(),
        headers.SELLING_PRICE(header),
    )


def price_headers(table: Table, settings: Settings) -> dict[str, str]:
    """Which columns of an ordinary table are which of `PARTS`. What the owner has set stays."""

    def holds_prices(header: str) -> bool:
        sample = sample_of(table.columns[header])
        return share(lambda cell: written(cell) or is_free(cell), sample) >= 0.5

    def likelihood(header: str) -> tuple[int, ...]:
        return *price_likelihood(header), -table.columns[header].count(None)

    def is_open(header: str) -> bool:
        hidden = settings.of_column(header).hidden
        return not (headers.PRIVATE(header) if hidden is None else hidden)

    priced = [h for h in table.columns if headers.PRICE(h) and is_open(h) and holds_prices(h)]
    usual = [h for h in priced if not (headers.SALE_PRICE(h) or headers.DISCOUNT(h))]
    if not usual:
        return {}
    found = {"price": max(usual, key=likelihood)}
    meanings = {"sale_price": headers.SALE_PRICE, "compare_at": headers.EARLIER_PRICE}
    meanings |= {"discount": headers.DISCOUNT, "currency": headers.CURRENCY}
    meanings |= {"discount_type": headers.DISCOUNT_TYPE}
    meanings |= {"on_sale": headers.ON_SALE, "sale_dates": headers.SALE_DATES}
    meanings |= {"sale_starts": headers.SALE_STARTS, "sale_ends": headers.SALE_ENDS}
    for part, meaning in meanings.items():
        free = (
            h
            for h in table.columns
            if h not in found.values() and settings.of_column(h).hidden is None
        )
        found |= {part: header} if (header := next(filter(meaning, free), None)) else {}
    if discount := found.pop("discount", None):
        # Beside another price it is taken off already, and without a unit it cannot be.
        mains = [header for header in priced if not headers.SIDE_PRICE(header)]
        is_open_still = len(mains) == 1 and not headers.REDUCED_PRICE(mains[0])
        cells = " ".join(map(as_string, table.columns[discount][:200]))
        if is_open_still and re.search("(?i)%|percent|pct|prozent", discount):
            found["discount_percent"] = discount
        elif is_open_still and (
            "discount_type" in found or "%" in cells or "amount" in discount.lower()
        ):
            found["discount"] = discount
    if found.keys().isdisjoint(("sale_price", "discount", "discount_percent")):
        kept = ("price", "currency", *["compare_at"] * ("on_sale" not in found))
        return {part: header for part, header in found.items() if part in kept}
    return found
