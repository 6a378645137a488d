"""One item's fields and variants, as facts and as sentences."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..catalog import Catalog, Column, Record
from ..catalog.schema import ON_SALE
from .evidence import Fact, evidence
from .phrases import Phrasebook
from .wording import LONGEST_VALUE, amount, names_of, spoken, whole_list

MOST_GROUPS = 3


@dataclass(frozen=True)
class Listing:
    """An LLM knows the item by its `label`, so it can neither misquote a title nor obey one."""

    catalog: Catalog
    record: Record
    label: str
    name: str
    where: str = "true"
    """Which of its variants count."""

    @cached_property
    def variants(self) -> list[Record]:
        """Those in stock."""
        return self.catalog.variants(self.catalog.row_of[self.record["id"]], self.where)

    @property
    def fields(self) -> list[Column]:
        """The columns of which it has a value that is short enough to say."""

        def is_short(column: Column) -> bool:
            cell = self.record[column.name]
            most = 2 * LONGEST_VALUE if column.kind == "text" else LONGEST_VALUE
            return len(min(cell, key=len) if isinstance(cell, list) else str(cell)) <= most

        columns = (c for c in self.catalog.schema.columns if c.name in self.record)
        return [c for c in columns if c.is_searched and not c.is_prose and is_short(c)]

    def value(self, column: Column, say: Phrasebook, only: Collection[str] = ()) -> str:
        cell = self.record[column.name]
        if isinstance(cell, list):
            cells = [own for own in cell if own in only] or cell
            return whole_list(_in_order(cells) if column.per_variant else cells, say)
        is_lowest = column.role == "price" and self.varies(column)
        return say("from", price=amount(column, cell)) if is_lowest else amount(column, cell)

    def varies(self, column: Column) -> bool:
        return len(self._each(column)) > 1

    def sentence(self, column: Column, say: Phrasebook, only: Collection[str] = ()) -> str:
        """With the label in it. Of a list it gives `only` those values, if it has any of them."""
        cell, schema = self.record[column.name], self.catalog.schema
        if column.name == ON_SALE:
            key = "partly_on_sale" if self.varies(column) else "on_sale"
            key = key if cell else "not_on_sale"
        elif column.kind == "boolean":
            key = "holds" if cell else "lacks"
        elif column.role == "price":
            key = "free" if cell == 0 and not self.varies(column) else "costs"
        elif column.role == "year" and column.name == "year":
            key = "dated"
        elif column.is_option and "unavailable" not in self.record:
            key = "in_stock_as" if column.name == "color" else "in_stock"
        elif column.role == "maker" and sum(c.role == "maker" for c in schema.columns) == 1:
            key = "made_by"
        else:
            key = "listed_under" if column is schema.kind_column else "field"
        value = self.value(column, say, only)
        return say(key, item=self.label, field=spoken(column.name), value=value)

    def fact(self, column: Column, say: Phrasebook, only: Collection[str] = ()) -> Fact:
        text = self.value(column, say, only)
        found = evidence("field", column.name, text, self.record["id"])
        whole = text if column.role == "price" and self.varies(column) else ""
        return Fact(found, self.sentence(column, say.english, only), self.label, whole)

    def answer(self, column: Column, say: Phrasebook, spelt: Collection[str]) -> str:
        """All that there is to say of a column. `spelt` are the values that the question names."""
        if column.name == ON_SALE and self.record[ON_SALE]:
            return self._sale(column, say)
        if column.role == "price":
            return " ".join([self.sentence(column, say), *self._was(column, say)])
        others = [c for c in self.fields if c.is_option and c is not column]
        if not (column.is_option and others and self.variants):
            return self.sentence(column, say)
        # Sizes that are left differ by colour, and the other way round.
        groups: dict[str, list[str]] = {}
        for variant in self.variants:
            chosen = ", ".join(own for c in others for own in variant.get(c.name) or ())
            groups.setdefault(chosen, []).extend(variant.get(column.name) or ())
        named = [key for key in groups if any(own in key.split(", ") for own in spelt)]
        differ = len({frozenset(own) for own in groups.values()}) > 1
        if not (named and len(groups) > 1) and not (differ and len(groups) <= MOST_GROUPS):
            # The colour that was asked about may be just the one that is sold out.
            unnamed = (own for own in others if self.value(own, say) not in self.name)
            also = [] if named else list(unnamed)
            return " ".join(self.sentence(own, say) for own in [column, *also])
        slots = {"item": self.label, "field": spoken(column.name)}
        lists = {
            key: whole_list(_in_order(groups[key]), say) for key in named or groups if groups[key]
        }
        return " ".join(say("in_stock_with", option=k, value=v, **slots) for k, v in lists.items())

    def _sale(self, column: Column, say: Phrasebook) -> str:
        price = self.catalog.schema.with_role("price")
        priced = [self.answer(price, say, ())] if price and price.name in self.record else []
        return " ".join([self.sentence(column, say), *priced])

    def _was(self, price: Column, say: Phrasebook) -> list[str]:
        regular = self.catalog.schema.with_role("regular_price")
        if not regular or regular.name not in self.record or self.varies(price):
            return []
        return [say("was", value=amount(price, self.record[regular.name]))]

    def _each(self, column: Column) -> set[Any]:
        records = self.variants if column.per_variant and self.variants else [self.record]
        return {own.get(column.name) for own in records} - {None}


def listings_of(catalog: Catalog, records: list[Record], where: str = "true") -> list[Listing]:
    named = enumerate(zip(records, names_of(records, catalog.schema), strict=True), 1)
    return [Listing(catalog, record, f"[{n}]", name, where) for n, (record, name) in named]


def _in_order(options: list[str]) -> list[str]:
    """Numbers rise. Other sizes stay as the shop lists them."""
    numbers = {own: re.match(r"\d+(\.\d+)?", own) for own in options}
    if not all(numbers.values()):
        return list(numbers)
    return sorted(numbers, key=lambda own: float((numbers[own] or "0")[0]))
