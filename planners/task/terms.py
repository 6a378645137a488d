"""Links the form's wanted and avoided terms to conditions."""

import re
from typing import NamedTuple

from ...catalog import Catalog, Clause, Condition
from ...catalog.values import SAME_MEANING, Value, carries_meaning
from ...catalog.words import singular, stems_of

NEAR_SYNONYM = 0.8
_JOINERS = frozenset({"and", "with", "for", "by", "from", "in", "of", "a", "the"})


class Linked(NamedTuple):
    """Conditions that must all hold. `loose` if only closeness in meaning speaks for them."""

    conditions: list[Condition]
    loose: bool = False


class Terms:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._values, self._schema = catalog, catalog.values, catalog.schema

    def link(self, term: str, negated: bool) -> Linked | None:
        """From the surest reading to the least sure. None if the catalog cannot test the term."""
        if found := self._values.by_spelling(term):
            return Linked([self._condition(term, found, negated)])
        if len(options := re.split(r"(?i)\s+or\s+|\s*\|\s*", term)) > 1:
            return self._either(options, negated)
        parts, rest = self._parts(term) if not negated else ([], [])
        if parts and not rest:
            return Linked(parts)
        if found := self._values.by_part(term) or self._values.by_meaning(term, NEAR_SYNONYM):
            return Linked([self._condition(term, found, negated)])
        further = [self._one_word(word) for word in rest]
        if parts and all(further):
            return Linked([*parts, *filter(None, further)])
        if mention := self._mention(term, negated):
            return Linked([mention])
        if found := self._values.by_meaning(term, SAME_MEANING):
            return Linked([self._condition(term, found, negated)], loose=True)
        return None

    def _either(self, options: list[str], negated: bool) -> Linked | None:
        """An option that the catalog lacks matches nothing, so the others decide."""
        linked = [found for option in options if (found := self.link(option, negated))]
        if negated and linked:
            return Linked([condition for found in linked for condition in found.conditions])
        single = [found.conditions[0] for found in linked if len(found.conditions) == 1]
        if not single:
            return None
        clauses = tuple(clause for condition in single for clause in condition.any_of)
        label = " or ".join(condition.label for condition in single)
        return Linked(
            [Condition(label=label, any_of=clauses)], any(found.loose for found in linked)
        )

    def _parts(self, term: str) -> tuple[list[Condition], list[str]]:
        """The values inside a phrase such as "red boots", and its other words."""
        parts, rest = [], term
        for span, values in reversed(self._values.mentions(term)):
            if carries_meaning(values[0], self._schema) or values[0].items >= 5:
                text = term[span.start : span.end]
                parts.insert(0, self._condition(text, self._values.by_spelling(text), False))
                rest = f"{rest[: span.start]} {rest[span.end :]}"
        filler = _JOINERS | {singular(self._schema.noun)}
        return parts, [word for word in rest.split() if set(stems_of(word)) - filler]

    def _one_word(self, word: str) -> Condition | None:
        found = self._values.by_meaning(word, NEAR_SYNONYM)
        return self._condition(word, found, False) if found else self._mention(word, False)

    def _condition(self, term: str, values: list[Value], negated: bool) -> Condition:
        clauses = self._values.clauses(values)
        if self._schema.descriptive_titles and not carries_meaning(values[0], self._schema):
            # Shops often leave the brand empty, or misspell it, where the title has it.
            clauses.append(Clause(column="title", op="mentions", value=values[0].text))
        same = [value.text for value in values if stems_of(value.text) == stems_of(term)]
        label = same[0] if same else values[0].text if len(values) <= 2 else term
        return Condition(
            label=f"not {label}" if negated else label, any_of=tuple(clauses), negated=negated
        )

    def _mention(self, term: str, negated: bool) -> Condition | None:
        """Where titles or prose describe the items, a word in them is something to test."""
        columns = [c.name for c in self._schema.columns if c.kind == "text" and not c.role]
        if self._schema.descriptive_titles or negated or columns:
            columns.insert(0, "title")
        if not columns or not stems_of(term):
            return None
        clauses = tuple(Clause(column=name, op="mentions", value=term) for name in columns)
        condition = Condition(label=f"mentions “{term}”", any_of=clauses)
        if not len(self._catalog.matching(condition.sql(self._schema))):
            return None
        label = f"no mention of “{term}”"
        return Condition(label=label, any_of=clauses, negated=True) if negated else condition
