"""What a catalog holds, as its manifest records it."""

import re
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

Rows: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float32]
Record: TypeAlias = dict[str, Any]

Kind = Literal["number", "date", "category", "list", "text", "boolean", "url"]
Role = Literal["price", "regular_price", "year", "image", "link", "maker", "other_title", "votes"]

OFFERED = "offered"
SOLD_OUT = "sold out"
UNPUBLISHED = "unpublished"
REMOVED = "removed"
SKU = "_sku"
ON_SALE = "on_sale"
REGULAR_PRICE = "regular_price"
_KIND = re.compile(r"^(product_|item_)?(type|kind|categor|genre)")


class Column(BaseModel):
    name: str
    header: str
    kind: Kind
    role: Role | None = None
    description: str = ""
    unit: str = ""
    per_variant: bool = False
    in_months: bool = False
    distinct: int = 0
    common: list[str] = []
    low: float | str | None = None
    high: float | str | None = None

    @property
    def is_tags(self) -> bool:
        return self.kind == "list" and not self.per_variant

    @property
    def is_plain_list(self) -> bool:
        """Such as genres or tags, and not a list of people."""
        return self.is_tags and not self.role

    @property
    def is_option(self) -> bool:
        """Such as a variant's size or colour."""
        return self.per_variant and self.has_values

    @property
    def is_searched(self) -> bool:
        """Whether a wish can be about it. A budget is never about the price before a sale."""
        return self.kind != "url" and self.role != "regular_price"

    @property
    def is_prose(self) -> bool:
        return self.kind == "text" and not self.role

    @property
    def has_values(self) -> bool:
        return self.kind in ("category", "list")

    @property
    def is_ordered(self) -> bool:
        return self.kind in ("number", "date")

    def shown(self, value: Any) -> str:
        """A cell of this column, as a card or a reply gives it."""
        if isinstance(value, list):
            return ", ".join(value)
        if isinstance(value, bool):
            return "yes" if value else "no"
        if self.in_months:
            return value[:7]
        if self.role == "price" and value == 0:
            return "free"
        if self.role in ("price", "regular_price"):
            value = f"{value:.2f}" if isinstance(value, float) else value
            if len(self.unit) == 1:
                return f"{self.unit}{value}"
        return f"{value} {self.unit}".strip()


class Schema(BaseModel):
    """The public columns. In SQL, the owner's id and title columns are `id` and `title`."""

    id: str
    title: str
    noun: str
    columns: list[Column]
    hidden: list[str] = []
    ignored: dict[str, str] = {}
    used: dict[str, str] = {}
    """Columns of the file that went into others, each with its purpose."""
    descriptive_titles: bool = False

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def with_role(self, role: Role) -> Column | None:
        return next((column for column in self.columns if column.role == role), None)

    @property
    def has_variants(self) -> bool:
        return any(column.per_variant for column in self.columns)

    @property
    def has_prose(self) -> bool:
        return any(column.is_prose for column in self.columns)

    @property
    def is_a_shop(self) -> bool:
        """Whether the items are products, with prices and descriptions."""
        return self.has_prose and bool(self.with_role("price"))

    @property
    def timeline(self) -> Column | None:
        """The column that "newer" and "from the 90s" refer to."""
        dates = (column for column in self.columns if column.kind == "date")
        return self.with_role("year") or next(dates, None)

    @cached_property
    def kind_column(self) -> Column | None:
        """The column that says what sort of thing an item is: by its header, else the first."""
        sorts = [c for c in self.columns if c.has_values and not (c.role or c.per_variant)]
        return min(sorts, key=lambda column: not _KIND.search(column.name), default=None)


class Report(BaseModel):
    """How the files were read: every row is an item, an event, or counted in `left_out`."""

    items: int = 0
    events: int = 0
    likes: int = 0
    users: int = 0
    pages: int = 0
    not_offered: dict[str, int] = {}
    left_out: dict[str, int] = {}
    notes: list[str] = []

    def leave_out(self, reason: str, count: int) -> None:
        if count:
            self.left_out[reason] = self.left_out.get(reason, 0) + int(count)
