"""Names, values and wishes as a shop assistant says them."""

import re
from collections.abc import Sequence
from typing import Any

from ..catalog import AllOf, Clause, Column, Condition, Record, Schema, spoken_title
from ..catalog.database import plain
from .phrases import Phrasebook

LONGEST_NAME = 70
LONGEST_VALUE = 60
MOST_LISTED = 20
_AMOUNTS = {"<": "under", "<=": "at_most", ">": "over", ">=": "at_least"}
_TIMES = {"<": "before", "<=": "up_to", ">": "after", ">=": "since"}


def name_of(record: Record) -> str:
    name = spoken_title(record["title"])
    if len(name) <= LONGEST_NAME:
        return name
    return name[:LONGEST_NAME].rsplit(" ", 1)[0].rstrip(",;-") + "…"


def names_of(records: Sequence[Record], schema: Schema) -> list[str]:
    """Namesakes are told apart by the first short field in which they differ."""
    names = list(map(name_of, records))
    columns = sorted(schema.columns, key=lambda c: (c is not schema.timeline, c.is_ordered))
    for place, name in enumerate(list(names)):
        same = [own for own in records if name_of(own) == name]
        for column in columns if len(same) > 1 else ():
            marks = [column.shown(own[column.name]) if column.name in own else "" for own in same]
            is_short = column.kind != "boolean" and all(0 < len(own) <= 24 for own in marks)
            if is_short and len(set(marks)) == len(same):
                names[place] = f"{name} ({column.shown(records[place][column.name])})"
                break
    return names


def spoken(column_name: str) -> str:
    """A column's name as a shopper would say it.

    >>> spoken("pricerange"), spoken("vendor"), spoken("has_parking")
    ('price range', 'brand', 'parking')
    """
    words = column_name.removeprefix("is_").removeprefix("has_").replace("_", " ")
    return "brand" if words == "vendor" else re.sub(r"(?<=\w{4})(range|name)$", r" \1", words)


def amount(column: Column, value: Any) -> str:
    """A price without a currency has its cents, or it would not read as one."""
    value = plain(round(value, 6)) if isinstance(value, float) else value
    if column.role == "price" and not column.unit and value and isinstance(value, int | float):
        return f"{value:.2f}"
    return column.shown(value)


def whole_list(texts: Sequence[str], say: Phrasebook, count: int = 0) -> str:
    """A list that is cut says so. `count` is its length, if `texts` are only its start."""
    shown = [text for text in texts if len(text) <= LONGEST_VALUE][:MOST_LISTED]
    more = max(count, len(texts)) - len(shown)
    return say.listed([*shown, *([say("more", count=f"{more:,}")] if more else [])])


def wishes(conditions: Sequence[Condition], schema: Schema, say: Phrasebook) -> str:
    return say.listed([_wish(condition, schema, say) for condition in conditions])


def chip(condition: Condition, schema: Schema, say: Phrasebook) -> str:
    """A wish that stands alone, and so needs no quotation marks and no word for a price."""
    # A suggested answer, such as "the 1970s", is in a shopper's words already.
    if condition.is_bound and not any(
        condition.label.startswith(c.replace("_", " ")) for c in condition.columns
    ):
        return condition.label
    bare = _Bare(say.noun, say.language)
    wish = _wish(condition, schema, bare)
    return bare("ideally", wish=wish) if condition.preferred and not condition.is_nested else wish


class _Bare(Phrasebook):
    def __call__(self, key: str, **slots: object) -> str:
        return str(slots["bound"]) if key == "priced" else super().__call__(key, **slots)

    def quoted(self, text: str) -> str:
        return text


def _wish(condition: Condition, schema: Schema, say: Phrasebook) -> str:
    clauses = [part for part in condition.any_of if isinstance(part, Clause)]
    if condition.is_nested:
        sides = (own.all_of if isinstance(own, AllOf) else () for own in condition.any_of)
        each = [wishes(own, schema, say) for own in sides]
        if not all(each) or condition.preferred:
            return condition.label
        wish = say.listed(each, "or")
        return say("not", wish=wish) if condition.negated else wish
    if condition.is_bound and condition.columns <= schema.by_name.keys():
        wish = say.listed([_bound(own, schema, say) for own in clauses], "or")
    elif all(own.op == "mentions" for own in clauses):
        wish = say.listed([say.quoted(str(own.value)) for own in clauses], "or")
    else:
        label = condition.label.removeprefix("ideally " * condition.preferred)
        wish = say.quoted(label.removeprefix("not " * condition.negated))
    return say("not", wish=wish) if condition.negated else wish


def _bound(clause: Clause, schema: Schema, say: Phrasebook) -> str:
    column = schema.by_name[clause.column]
    said = amount(column, clause.value)
    if clause.op == "between":
        said = say("between", low=said, high=amount(column, clause.upper))
    elif key := (_TIMES if column.kind == "date" or column.role == "year" else _AMOUNTS).get(
        clause.op
    ):
        said = say(key, value=said)
    is_a_price = column.role == "price" and clause.op != "="
    return (
        say("priced", bound=said)
        if is_a_price
        else say("cell", field=spoken(column.name), value=said)
    )
