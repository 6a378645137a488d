"""Works out the tests of number and date columns: the arithmetic that a reader leaves to code."""

import math
import re
from collections.abc import Callable
from datetime import date
from typing import Any, cast

from dateutil.relativedelta import relativedelta

from ...catalog import Clause, Column, Condition, Record, spoken_title
from ...catalog.conditions import Operator
from .syntax import NUMBER, Operand, RefusedError, Test, is_item, unquoted

AROUND = 0.25
AROUND_YEARS = 2
_UNITS = {"d": "days", "w": "weeks", "m": "months", "y": "years", "": "years"}
_DATE = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?")

Records = Callable[[str, Column], list[Record]]


def bound(test: Test, column: Column, records: Records, today: date) -> Condition | None:
    """None if it goes by an item that the catalog lacks."""
    try:
        spans = [_span(operand, test.op, column, records, today) for operand in test.operands]
        if not all(spans):
            return None
        firsts, lasts, said = zip(*filter(None, spans), strict=True)
        first, last = min(firsts), max(lasts)
        if test.op == "~":
            first, last = _around(first, last, column)
    except (ValueError, OverflowError) as error:
        detail = f"{column.name} takes a {column.kind}, and {test.operands[0].base} is none."
        raise RefusedError("wrong kind", detail) from error
    is_range = test.op in ("..", "~") or (test.op == "=" and first != last)
    first, last = (end.isoformat() if isinstance(end, date) else end for end in (first, last))
    if is_range:
        clause = Clause(column=column.name, op="between", value=first, upper=last)
    else:
        value = last if test.op in ("<=", ">") else first
        clause = Clause(column=column.name, op=cast(Operator, test.op), value=value)
    words = {"..": " to ".join(said), "~": f"around {said[0]}"}.get(test.op, f"{test.op} {said[0]}")
    return Condition(label=f"{column.name.replace('_', ' ')} {words}", any_of=(clause,))


def _span(
    operand: Operand, op: str, column: Column, records: Records, today: date
) -> tuple[Any, Any, str] | None:
    """The first and last value that an operand covers, and its words. A year covers its days."""
    text, source = unquoted(operand.base), ""
    if is_item(operand.base) and not re.fullmatch(rf"{NUMBER}|{_DATE.pattern}", text):
        if not (found := records(operand.base, column)):
            return None
        # "Cheaper than those" means cheaper than each of them.
        record = (max if ">" in op else min)(found, key=lambda own: own[column.name])
        text, source = str(record[column.name]), f" ({spoken_title(record['title'])})"
    if text == "today" and (column.kind == "date" or column.role == "year"):
        day = _shifted(today, operand)
        value = day if column.kind == "date" else day.year
        return value, value, str(value)
    if column.kind == "date":
        if not (match := _DATE.fullmatch(text)):
            raise ValueError(text)
        year, month, day = (int(part or 0) for part in match.groups())
        first = _shifted(date(year, month or 1, day or 1), operand)
        length = relativedelta(days=1) if day else relativedelta(months=1 if month else 12)
        return first, first + length - relativedelta(days=1), str(first)[: len(text)] + source
    number, amount = float(text), operand.amount
    number = {"*": number * amount, "+": number + amount, "-": number - amount}.get(
        operand.sign, number
    )
    if not math.isfinite(number := round(number, 6)):
        raise ValueError(text)
    return number, number, f"{number:.12g}{source}"


def _shifted(day: date, operand: Operand) -> date:
    step: dict[str, Any] = {_UNITS[operand.unit]: int(operand.amount)}
    return day - relativedelta(**step) if operand.sign == "-" else day + relativedelta(**step)


def _around(first: Any, last: Any, column: Column) -> tuple[Any, Any]:
    if column.kind == "date":
        whole_year = (last - first).days > 31
        margin = relativedelta(years=AROUND_YEARS) if whole_year else relativedelta(weeks=1)
    else:
        margin = AROUND_YEARS if column.role == "year" else round(AROUND * abs(first), 6)
    return first - margin, last + margin
