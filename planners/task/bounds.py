"""Reads the form's `limits`, such as "price < 10" or "year > Some Title", as conditions."""

import calendar
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from typing import NamedTuple, cast

from ...catalog import Clause, Column, Condition, Record, Schema, spoken_title
from ...catalog.conditions import Operator
from ...catalog.words import sql_name, stems_of

_LIMIT = re.compile(
    r"(?i)\s*(not\s+)?(.+?)\s*(not\s+)?(<=|>=|==|!=|<>|=|<|>|\bbetween\b)\s*(.+?)\s*"
)
_NUMBER = re.compile(
    r"[$€£¥]?\s*(-?\d+(?:,\d{3})*(?:\.\d+|,\d\d?)?|\.\d+)\s*(?:[$€£¥元%]|dollars?)?"
)
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_DATE = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?")


class Limit(NamedTuple):
    column: str
    op: str
    operands: list[str]
    negated: bool = False


def parse_limit(text: str) -> Limit | None:
    match = _LIMIT.fullmatch(text)
    if not match:
        return None
    column, op, rest = match[2], match[4].lower(), match[5]
    negated = bool(match[1] or match[3]) != (op in ("!=", "<>"))
    op = "=" if op in ("==", "!=", "<>") else op
    operands = re.split(r"(?i)\s+and\s+", rest) if op == "between" else [rest]
    if len(operands) != (2 if op == "between" else 1):
        return None
    operands = [operand.strip("\"' ") for operand in operands]
    if op == "=" and re.fullmatch(r"\d{3}0s", operands[0]):
        op, operands = "between", [operands[0][:4], f"{operands[0][:3]}9"]
    return Limit(column, op, operands, negated)


def opposite(condition: Condition) -> Condition:
    """ "Not over 5" is "at most 5", which an item without a price does not meet."""
    clause, *others = condition.any_of
    if others or clause.op not in _OPPOSITES:
        label = condition.label.replace("mentions", "mentioning")
        return condition.model_copy(update={"label": f"not {label}", "negated": True})
    op = _OPPOSITES[clause.op]
    label = condition.label.replace(f" {clause.op} ", f" {op} ", 1)
    return Condition(label=label, any_of=(clause.model_copy(update={"op": op}),))


def ordered_column(name: str, schema: Schema) -> Column | None:
    """The number or date column of that name. "price" and "year" mean any catalog's own."""
    stems = set(stems_of(name))
    ordered = [column for column in schema.columns if column.is_ordered]
    if exact := [column for column in ordered if column.name == sql_name(name)]:
        return exact[0]
    if stems & {"price", "cost"}:
        return schema.with_role("price")
    if stems & {"year", "date", "released"}:
        return schema.timeline
    partly = [column for column in ordered if stems & set(stems_of(column.name))] or [
        column for column in ordered if stems and stems <= set(stems_of(column.description))
    ]
    return partly[0] if len(partly) == 1 else None


def number_in(operand: str) -> float | None:
    match = _NUMBER.fullmatch(operand)
    return float(re.sub(r",(?=\d\d?$)", ".", match[1]).replace(",", "")) if match else None


def is_literal(operand: str) -> bool:
    return number_in(operand) is not None or _DATE.fullmatch(operand) is not None


def _span(operand: str, column: Column) -> tuple[float, float] | tuple[str, str] | None:
    """The first and last value that an operand covers: a year covers all its days."""
    if column.kind == "number":
        dated = _DATE.fullmatch(operand) if column.role == "year" else None
        number = float(dated[1]) if dated else number_in(operand)
        return None if number is None else (number, number)
    if match := _DATE.fullmatch(operand):
        year, month, day = (int(part or 0) for part in match.groups())
        with suppress(ValueError):
            last = date(year, month or 12, day or calendar.monthrange(year, month or 12)[1])
            return date(year, month or 1, day or 1).isoformat(), last.isoformat()
    return None


def bound(limit: Limit, column: Column, named: Callable[[str], list[Record]]) -> Condition | None:
    """None if an operand is neither a value of the column's kind nor an item that has one."""
    spans, said = [], []
    for operand in limit.operands:
        span = _span(operand, column)
        if span is None:
            records = [record for record in named(operand) if column.name in record]
            if not records:
                return None
            # "Cheaper than those" means cheaper than each of them.
            record = (max if ">" in limit.op else min)(records, key=lambda r: r[column.name])
            span = (record[column.name],) * 2
            operand = f"{record[column.name]} ({spoken_title(record['title'])})"
        spans.append(span)
        said.append(operand)
    first, last = min(span[0] for span in spans), max(span[1] for span in spans)
    if limit.op == "between" or (limit.op == "=" and first != last):
        clause = Clause(column=column.name, op="between", value=first, upper=last)
    else:
        value = last if limit.op in ("<=", ">") else first
        clause = Clause(column=column.name, op=cast(Operator, limit.op), value=value)
    words = " to ".join(said) if limit.op == "between" else f"{limit.op} {said[0]}"
    condition = Condition(label=f"{column.name.replace('_', ' ')} {words}", any_of=(clause,))
    return opposite(condition) if limit.negated else condition


def replaces_bound(new: Condition, old: Condition) -> bool:
    """A new bound replaces an old one, unless the two close a range from opposite sides."""
    if new.negated or old.negated:
        return new.any_of == old.any_of
    clauses = sorted((*new.any_of, *old.any_of), key=lambda clause: clause.op)
    if [clause.op[0] for clause in clauses] != ["<", ">"]:
        return True
    upper, lower = clauses
    return type(upper.value) is not type(lower.value) or upper.value <= lower.value  # pyright: ignore
