"""Turns a form into a request, checking each part against the message and the catalog.

What is certain is repaired. What is certainly wrong is a fault, and the rest is a doubt.
"""

import re

from ...catalog import Condition, Record
from ...catalog.words import stems_of
from .bounds import Limit, bound, is_literal, number_in, ordered_column, parse_limit
from .form import Form
from .message import Message
from .request import MOST_ITEMS, Reading, Request
from .terms import Terms
from .wishes import Wishes

IMPLIED = 0.5
_PRONOUNS = frozenset({"that", "this", "it", "those", "these", "them", "that one", "this one"})


class Linker:
    """Used once. `earlier` is what the shopper said before this message."""

    def __init__(self, form: Form, message: Message, earlier: str, wishes: Wishes) -> None:
        self.form, self.message, self.wishes = form, message, wishes
        self.catalog = message.catalog
        self.earlier = Message(earlier, self.catalog)
        self.terms = Terms(self.catalog)
        self.request = Request(intent=form.do, description=form.about, sql=form.sql)
        self.reading = Reading(request=self.request, form=form)

    def read(self) -> Reading:
        form = self.form
        for slot in ("liked", "disliked", "seen", "items"):
            for name in getattr(form, slot):
                self._name(name, slot)
        for slot in ("want", "avoid", "always", "never", "limits"):
            for term in getattr(form, slot):
                self._term(term, slot)
        self._drops()
        self._sort()
        self._count()
        self._settle_intent()
        self._ignored_mentions()
        return self.reading

    def _name(self, name: str, slot: str) -> None:
        ids = self._pointed_at(name)
        if ids is None:
            row = self._link(name)
            as_value = self.catalog.values.by_spelling(name)
            if as_value and (row is None or self._was_typed_as_value(name)):
                self.reading.repairs.append(f'"{name}" is a value, not a title')
                self._term(name, "avoid" if slot == "disliked" else "want")
                return
            ids = [] if row is None else [self.catalog.ids[row]]
            if not self._was_said(name) and not set(ids) & set(self.wishes.shown):
                if row is None or self.message.text.isascii():
                    self.reading.faults.append(f'The shopper did not name "{name}".')
                    return
                self.reading.doubts.append(f'Does the message name "{name}"?')
            if row is None:
                self.reading.unknown.append(name)
        own = getattr(self.request, slot)
        own += [item for item in ids if item not in own]

    def _link(self, name: str) -> int | None:
        recent = self.catalog.rows_of([*self.wishes.last_list, *self.wishes.in_focus])
        return self.catalog.names.link(name, recent.tolist())

    def _pointed_at(self, name: str) -> list[str] | None:
        """The items that "#2" or "that" means, or None for any other name."""
        listed = self.wishes.last_list
        if name.lower() in _PRONOUNS and (
            name.islower() or (self.wishes.in_focus and not self.message.titles)
        ):
            ids = self.wishes.in_focus
        elif place := re.fullmatch(r"#(\d{1,2}|last)", name):
            ids = listed[-1:] if place[1] == "last" else listed[int(place[1]) - 1 :][:1]
        else:
            return None
        ids = [item for item in ids if item in self.catalog.row_of]
        if not ids:
            self.reading.faults.append(f'"{name}" points at no item: {len(listed)} were shown.')
        return ids

    def _was_said(self, phrase: str) -> bool:
        bare = re.sub(r"^(?i:the|an?) |\s*\(\d{4}\)$", "", phrase)
        return self.message.spells(bare) or self.earlier.spells(bare)

    def _was_typed_as_value(self, name: str) -> bool:
        """A title that is also a value is the title where the shopper gave it capitals."""
        return not any(word[0].isupper() and word in self.message.text[1:] for word in name.split())

    def _term(self, term: str, slot: str) -> None:
        negated, lasting = slot in ("avoid", "never"), slot in ("always", "never")
        if (limit := parse_limit(term.split(" or ")[0])) and ordered_column(
            limit.column, self.catalog.schema
        ):
            conditions = self._limits(term)
            if negated:
                changes = {"negated": True}
                conditions = [
                    c.model_copy(update=changes | {"label": f"not {c.label}"}) for c in conditions
                ]
        elif limit:
            conditions = self._value_limit(term, limit, negated)
        elif slot == "limits" and re.search(r"\d", term):
            self.reading.faults.append(f'Write "{term}" as a column, <, > or between, and a value.')
            return
        else:
            conditions = self._values(term, negated)
        for condition in conditions:
            condition = condition.model_copy(update={"lasting": lasting})
            if all(condition.any_of != other.any_of for other in self.request.conditions):
                self.request.conditions.append(condition)

    def _value_limit(self, term: str, limit: Limit, negated: bool) -> list[Condition]:
        """A limit on what is no number column: a value written as one, or nothing to test."""
        column, value = limit.column.rstrip(" !"), limit.operands[0]
        if limit.op == "=":
            for phrase in (f"{column} {value}", value):
                if self.catalog.values.by_spelling(phrase):
                    return self._values(phrase, negated != limit.column.endswith("!"))
        numbers = [number for number in map(number_in, limit.operands) if number is not None]
        if all(self.message.gives(number, 1800 < number < 2100) for number in numbers):
            self.reading.unchecked.append(term)
        return []

    def _values(self, term: str, negated: bool) -> list[Condition]:
        if term in self.message.titles and not self.catalog.values.by_spelling(term):
            self.reading.repairs.append(f'"{term}" is a title, not a value')
            self._name(term, "seen" if negated else "liked")
            return []
        linked = self.terms.link(term, negated)
        said = all(self._was_said(part) for part in term.split(" or "))
        if linked is None:
            if not negated:
                self.request.description = ", ".join(filter(None, [self.request.description, term]))
            if said or negated:
                self.reading.unchecked.append(f"not {term}" if negated else term)
            return []
        if all(condition in self.wishes.conditions for condition in linked.conditions):
            return linked.conditions
        if linked.loose or not said:
            for condition in linked.conditions:
                name = condition.label.removeprefix("not ")
                if linked.loose or self.message.closeness(name) < IMPLIED:
                    self.reading.doubts.append(f'Is "{name}" what the message means?')
        return linked.conditions

    def _limits(self, term: str) -> list[Condition]:
        """ "a < 1 or a > 2" is one condition, and "a > 1 and a < 2" two."""
        both = re.split(r"\s+and\s+(?=\w+\s*[<>=])", term, flags=re.IGNORECASE)
        if len(both) > 1:
            return [condition for part in both for condition in self._limits(part)]
        either = re.split(r"\s+or\s+(?=\w+\s*(?:[<>=]|between))", term, flags=re.IGNORECASE)
        found = [condition for part in either if (condition := self._limit(part))]
        if len(found) < len(either):
            return []
        label = " or ".join(condition.label for condition in found)
        return [Condition(label=label, any_of=tuple(c.any_of[0] for c in found))]

    def _limit(self, text: str) -> Condition | None:
        limit = parse_limit(text)
        column = limit and ordered_column(limit.column, self.catalog.schema)
        if not limit or not column:
            self.reading.faults.append(f'Write "{text}" as a column, <, > or between, and a value.')
            return None
        condition = bound(limit, column, self._records)
        if condition is None:
            self.reading.unchecked.append(text)
            return None
        is_year = column is self.catalog.schema.timeline
        for operand in filter(is_literal, limit.operands):
            number = (
                float(operand[:4]) if is_year and operand[:4].isdigit() else number_in(operand) or 0
            )
            given = self.message.gives(number, is_year) or self.earlier.gives(number, is_year)
            if not given and not (number == 0 and limit.op == "between"):
                if self.message.text.isascii():
                    self.reading.faults.append(f"The shopper never gave the number {operand}.")
                else:
                    self.reading.doubts.append(f'Is "{text}" what the message means?')
        return condition

    def _records(self, name: str) -> list[Record]:
        """The look-up that a relative bound rests on."""
        ids = self._pointed_at(name)
        if ids is not None:
            return self.catalog.fetch(self.catalog.rows_of(ids))
        row = self._link(name)
        if not self._was_said(name):
            self.reading.faults.append(f'The shopper did not name "{name}".')
        elif row is None and name not in self.reading.unknown:
            self.reading.unknown.append(name)
        return [] if row is None else self.catalog.fetch([row])

    def _drops(self) -> None:
        for phrase in self.form.drop:
            limit = parse_limit(phrase)
            column = ordered_column(limit.column if limit else phrase, self.catalog.schema)
            stems = set(stems_of(phrase)) - {"not"}
            for condition in self.wishes.conditions:
                columns = {stem for name in condition.columns for stem in stems_of(name)}
                if (
                    (phrase == "all" and not condition.lasting)
                    or (column and column.name in condition.columns)
                    or (stems and stems <= set(stems_of(condition.label)) | columns)
                ):
                    self.request.drop.append(condition.label)

    def _sort(self) -> None:
        name, _, direction = self.form.sort.lower().rpartition(" ")
        if column := ordered_column(name or direction, self.catalog.schema):
            self.request.order_by, self.request.descending = column.name, direction == "desc"

    def _count(self) -> None:
        count = self.form.count
        if count > 0 and (count in self.message.numbers or not self.message.text.isascii()):
            self.request.count = min(count, MOST_ITEMS)
        elif count:
            self.reading.repairs.append(f"Nobody asked for {count} items")

    def _settle_intent(self) -> None:
        request, reading = self.request, self.reading
        searches = bool(request.conditions or request.description or request.order_by)
        if request.intent in ("facts", "choose") and not (
            request.items or reading.unknown or request.sql
        ):
            if request.intent == "facts" and request.liked and not searches:
                request.items, request.liked = request.liked, []
            elif searches or request.liked:
                request.intent = "find"
            elif self.wishes.in_focus:
                request.items = self.wishes.in_focus
            elif not reading.faults:
                reading.faults.append(f'"{request.intent}" needs the titles in "items".')
        elif request.intent == "chat" and any(not c.lasting for c in request.conditions):
            request.intent = "refine"
        elif request.intent in ("find", "refine", "swap", "more") and request.items:
            request.liked, request.items = [*request.liked, *request.items], []
        if request.intent == "find" and self._only_narrows():
            request.intent = "refine"
        if request.intent != self.form.do:
            reading.repairs.append(f'Read "{self.form.do}" as "{request.intent}"')

    def _only_narrows(self) -> bool:
        """An exclusion or a bound alone names no new subject."""
        request = self.request
        narrowing = all(c.negated or c.is_bound for c in request.conditions)
        subject = request.liked or request.description or request.drop or self.reading.unknown
        return self.wishes.has_subject and bool(request.conditions) and narrowing and not subject

    def _ignored_mentions(self) -> None:
        if self.request.intent == "facts":
            return
        written = {stem for text in self.form.texts() for stem in stems_of(text)}
        used = {
            clause.value for condition in self.request.conditions for clause in condition.any_of
        }
        ignored = [
            typed for typed, values in self.message.values if not used & {v.text for v in values}
        ]
        for typed in (*ignored, *self.message.titles):
            if not written & (set(stems_of(typed)) - {"the", "a", "of"}):
                self.reading.doubts.append(f'Is it right to leave out "{typed}"?')
