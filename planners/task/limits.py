"""Links a form's limits, and checks that the shopper gave each number in them."""

import re
from dataclasses import dataclass

from ...catalog import Column, Condition, Record
from .bounds import Limit, bound, is_literal, number_in, ordered_column, parse_limit
from .cues import includes_the_bound, stated_comparison, stated_direction
from .references import References
from .terms import any_of


@dataclass(frozen=True)
class Limits:
    references: References

    def link(self, text: str) -> list[Condition]:
        """Two limits joined by "or" are one condition, and by "and" two."""
        both = re.split(r"(?i)\s+and\s+(?=\w+\s*[<>=])", text)
        if len(both) > 1:
            return [condition for part in both for condition in self.link(part)]
        either = re.split(r"(?i)\s+or\s+(?=\w+\s*(?:[<>=]|between))", text)
        found = [condition for part in either if (condition := self._one(part))]
        if len(found) < len(either):
            return []
        return found if len(found) == 1 else [any_of(found)]

    def relative(self, comparison: str, name: str) -> list[Condition]:
        """As in ("price <", "a title"). The title is never read as a number."""
        column_name, op = comparison.split()
        column = ordered_column(column_name, self.references.message.catalog.schema)
        limit = Limit(column_name, op, [""])
        condition = column and bound(
            self._facing_right(limit, column), column, lambda _: self._records(name)
        )
        if condition is None:
            self.references.reading.unchecked.append(f"{comparison} {name}")
        return [condition] if condition else []

    def _one(self, text: str) -> Condition | None:
        reading, schema = self.references.reading, self.references.message.catalog.schema
        limit = parse_limit(text)
        if limit is None:
            reading.faults.append(f'Write "{text}" as a column, <, > or between, and a value.')
            return None
        column = ordered_column(limit.column, schema)
        numbers = [number for number in map(number_in, limit.operands) if number is not None]
        if column and column is schema.timeline and any(number < 1000 for number in numbers):
            reading.faults.append(f'"{text}" has no year of four digits.')
        elif invented := self._invented(limit, column):
            message = self.references.message
            if message.amounts:
                reading.faults.append(f"The shopper never gave the number {invented}.")
            elif message.may_be_foreign:
                reading.doubts.append(f'Is "{text}" what the message means?')
            else:
                # "Cheap" or "recent" gives a direction, and no number.
                if column and limit.op[0] in "<>":
                    reading.request.order_by = column.name
                    reading.request.descending = limit.op[0] == ">"
                reading.repairs.append(f"The shopper never gave the number {invented}")
                return None
        condition = column and bound(self._facing_right(limit, column), column, self._records)
        if condition is None:
            reading.unchecked.append(text)
        return condition

    def _facing_right(self, limit: Limit, column: Column) -> Limit:
        if limit.op[0] not in "<>" or limit.negated:
            return limit
        message = self.references.message
        if is_literal(limit.operands[0]):
            stated = stated_direction(message.text, limit.operands[0], column.role == "price")
            if stated and includes_the_bound(message.text, limit.operands[0]):
                limit = limit._replace(op=f"{limit.op[0]}=")
        else:
            measure = "year" if column is message.catalog.schema.timeline else column.role
            stated = stated_comparison(message.with_placeholders(), measure or "")
        if stated in (None, limit.op[0]):
            return limit
        self.references.reading.repairs.append(f"The bound on {column.name} faced the wrong way")
        return limit._replace(op=f"{stated}{limit.op[1:]}")

    def _invented(self, limit: Limit, column: Column | None) -> str | None:
        said = (self.references.message, self.references.earlier)
        for operand in filter(is_literal, limit.operands):
            is_year = re.match(r"(19|20)\d\d(-|$)", operand) and not (
                column and column.role == "price"
            )
            number = float(operand[:4]) if is_year else number_in(operand)
            if number and not any(message.gives(number, bool(is_year)) for message in said):
                return operand
        # A number next to a given one passes above, but "before 1970" does not start in 1969.
        if limit.op == "between" and len(self.references.message.amounts) == 1:
            low, high = (number_in(operand) or 0 for operand in limit.operands)
            if low and low + 1 == high and high in self.references.message.numbers:
                return limit.operands[0]
        return None

    def _records(self, name: str) -> list[Record]:
        """The look-up that a relative bound rests on."""
        catalog = self.references.message.catalog
        return catalog.fetch(catalog.rows_of(self.references.ids(name)))
