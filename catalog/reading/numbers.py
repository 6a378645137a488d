"""Columns of numbers and prices, in whatever way a locale writes them."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ...errors import InputError
from .cells import Cell, each

_CURRENCIES = {
    "$": "$ us$ usd dollar dollars 美元",
    "€": "€ eur euro euros",
    "£": "£ gbp",
    "¥": "¥ ￥ cny rmb 元 元整 人民币",
    "JPY": "jpy 円 日元",
    "₹": "₹ inr rs",
}
_CURRENCY = {name: sign for sign, names in _CURRENCIES.items() for name in names.split()}
_NUMBER = re.compile(
    r"(?P<sign>[-−+])?\s*(?P<before>[A-Z]{0,3}\s?[$€£¥￥₹₩₽]|[A-Z]{3}|Rs\.?)?\s*(?P<inner>[-−])?"
    r"(?P<digits>\d{1,3}(?:[\s'’]\d{3})+(?:[.,]\d+)?|\d[\d.,]*|[.,]\d+)(?P<power>[eE][-+]?\d{1,2})?"
    r"\s*(?P<after>[^\d\s/|,;:()-]{0,8}|-)"
)
_FREE = re.compile(
    r"(?i)(?!.*\d)(?!.*(shipping|delivery|returns|with))(.*\b(free|gratis|gratuit|kostenlos)\b|免费)"
)
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－", "0123456789.,-")
_WRITTEN_WITH = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?"),
}


class Written(NamedTuple):
    """A number as each decimal mark would have it."""

    by_mark: dict[str, float]
    unit: str


def written(cell: Cell) -> Written | None:
    if isinstance(cell, float):
        return Written({".": cell, ",": cell}, "")
    if not isinstance(cell, str) or len(cell) >= 40:
        return None
    match = _NUMBER.fullmatch(cell.translate(_FULL_WIDTH))
    if not match:
        return None
    digits = re.sub(r"[\s'’]", "", match["digits"])
    sign = -1 if (match["sign"] or match["inner"] or "+") != "+" else 1
    by_mark = {
        mark: sign * float(digits.replace(group, "").replace(mark, ".") + (match["power"] or ""))
        for mark, group in ((".", ","), (",", "."))
        if _WRITTEN_WITH[mark].fullmatch(digits)
    }
    unit = (match["before"] or match["after"]).strip(" .-")
    return Written(by_mark, _CURRENCY.get(unit.lower(), unit)) if by_mark else None


def is_currency(unit: str) -> bool:
    return unit in _CURRENCIES


def currency_sign(name: str) -> str:
    """
    >>> [currency_sign(name) for name in ("eur", "€", "chf")]
    ['€', '€', 'CHF']
    """
    return _CURRENCY.get(name.strip().lower(), name.strip().upper())


def is_free(cell: Cell) -> bool:
    return isinstance(cell, str) and len(cell) < 40 and _FREE.match(cell) is not None


def marks_shown(numbers: Iterable[Written | None]) -> Counter[str]:
    """How many of the numbers can be read with one decimal mark only."""
    return Counter(next(iter(n.by_mark)) for n in numbers if n and len(n.by_mark) == 1)


def read_numbers(
    cells: list[Cell], where: str, *, mark: str | None, likely_mark: str | None, price: bool = False
) -> tuple[list[float | None], str]:
    """The column's values and its unit. A value in another unit is missing, not converted.

    `mark` is the owner's word, and `likely_mark` is what the rest of the file suggests.
    """
    numbers = each(written, cells)
    units = Counter(number.unit for number in numbers if number and number.unit)
    unit = units.most_common(1)[0][0] if units else ""
    shown = marks_shown(numbers)
    if mark is None and shown and min(shown["."], shown[","]) <= 0.05 * shown.total():
        mark = shown.most_common(1)[0][0]
    elif mark is None and not shown:
        mark = likely_mark or ("." if unit in ("$", "£", "¥") else None)

    def value(cell: Cell, number: Written | None) -> float | None:
        if number is None:
            return 0.0 if price and is_free(cell) else None
        if number.unit not in ("", unit):
            return None
        readings = set(number.by_mark.values())
        if len(readings) == 1:
            return readings.pop()
        if mark is None:
            raise InputError(
                f"{where} has {cell!r}, which is {number.by_mark['.']:g} with a decimal point and "
                f"{number.by_mark[',']:g} with a decimal comma. Pass --decimal . or --decimal ,"
            )
        return number.by_mark[mark]

    return [value(cell, number) for cell, number in zip(cells, numbers, strict=True)], unit
