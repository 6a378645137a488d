"""Links what a command names to the catalog's items, columns and values.

Linking settles spellings only. The operator, polarity and role are the reader's.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...catalog import ANY_TEXT, Catalog, Clause, Column, Condition, Record
from ...catalog.values import Value
from ...catalog.words import spells, stems_of
from .bounds import bound
from .joining import all_of, any_of, opposite
from .own_tools import OwnTools
from .request import Call, Reading
from .search import SearchState
from .syntax import Formula, Operand, RefusedError, Test, is_item, quoted, unquoted
from .view import Listed, View

FEW_CHOICES = 8
FEW_NAMESAKES = 3
SPARSE = 0.25


@dataclass
class Linker:
    """Used for one reading, in which it records the names that it cannot find."""

    catalog: Catalog
    view: View
    search: SearchState
    tools: OwnTools
    reading: Reading = field(default_factory=Reading)
    linked: list[str] = field(default_factory=list)
    """The ids of all the items that the commands name."""

    def column(self, name: str) -> Column:
        if column := self.catalog.schema.by_name.get(name):
            return column
        advice = 'Use a listed one, text = "words", or describe "words".'
        raise RefusedError("no such column", f"The catalog has no {name}. {advice}")

    def column_name(self, name: str) -> str:
        worded = {"text": ANY_TEXT, "title": "title"}
        is_own = name in self.catalog.schema.by_name or name not in worded
        return self.column(name).name if is_own else worded[name]

    def ids(self, items: Iterable[str]) -> list[str]:
        found = list(dict.fromkeys(own for item in items for own in self._ids(item)))
        self.linked += found
        return found

    def _ids(self, item: str) -> list[str]:
        view = self.view
        if item.startswith('"'):
            return self._named(unquoted(item))
        by_place = {own.ref: [own.id] for own in (*view.named, *view.screen)}
        by_place |= {"all": [own.id for own in view.screen], "it": list(view.focus)}
        if not by_place.get(item):
            raise RefusedError("no such item", f"{item} is no item: {len(view.screen)} are shown.")
        return by_place[item]

    def _named(self, name: str) -> list[str]:
        catalog, words = self.catalog, stems_of(name)
        offered = [*self.view.named, *self.view.screen]
        row = catalog.names.link(name, catalog.rows_of(own.id for own in offered).tolist())
        # People call a product by its maker or kind too: "the fjord ridge jacket".
        called = (own.id for own in offered if words and own.is_called(words))
        item = next(called, None) if row is None else catalog.ids[row]
        # Among namesakes, the rest of the message may tell: "the gala jacket" is not the binding.
        alike = [own for own in offered if words and set(words) <= set(stems_of(own.title))]
        told = [o.id for o in alike if any(spells(self.view.message, note) for note in o.notes)]
        item = told[0] if told and item not in told and len(words) == 1 else item
        # A reader may cut a name short: "the custom 20th" is not the Custom.
        item = self._spelt_further(words, alike) or item
        if item is None and len(words) == 1 and catalog.schema.is_a_shop:
            # A shop's product goes by a word of its name that few others have.
            having: list[str] = catalog.ids[catalog.names.having(words[0])].tolist()
            having = [own for own in having if own in catalog.row_of]
            item = having[0] if 0 < len(having) <= FEW_NAMESAKES else None
        if all(item != own.id for own in offered) and not spells(self.view.said, name):
            if item is None or not self.reading.language:
                raise RefusedError("no such item", f'The shopper did not name "{name}".')
            self.reading.doubts.append(f'Does the message name "{name}"?')
        if item is None and (typed := self.view.as_typed(name)) not in self.reading.unknown:
            self.reading.unknown.append(typed)
        return [item] if item else []

    def _spelt_further(self, words: list[str], alike: list[Listed]) -> str | None:
        """The item whose title goes on from those words as the message does each time."""
        typed, size = stems_of(self.view.message), len(words)
        starts = (n for n in range(len(typed)) if typed[n : n + size] == words)
        following = {"".join(typed[n + size : n + size + 1]) for n in starts}
        word = following.pop() if len(following) == 1 else ""
        # A short word such as "in" or "and" goes on with many a title by chance.
        if not word or (len(word) <= 3 and word.isalpha()):
            return None
        return next((o.id for o in alike if stems_of(o.title)[: size + 1] == [*words, word]), None)

    def calls(self, tool: str, items: list[str], given: Sequence[tuple[str, Any]]) -> list[Call]:
        return self.tools.calls(tool, items, given, self.view.said, self.search.last_call)

    def conditions(self, formula: Formula, negated: bool) -> list[Condition]:
        """As many as can be dropped one by one. None is left of a test on an unknown item."""
        if negated:
            # Ruling out "A or B" rules out each.
            pairs = (all_of(self._tests(tests)) for tests in _one_by_one(formula))
            return [opposite(pair) for pair in pairs if pair]
        if len(formula) == 1:
            return self._tests(formula[0])
        sides = [side for tests in formula if (side := all_of(self._tests(tests)))]
        return [any_of(sides)] if sides else []

    def _tests(self, tests: Iterable[Test]) -> list[Condition]:
        linked = ((test, self._test(test)) for test in tests)
        return [opposite(own) if test.negated else own for test, own in linked if own]

    def _test(self, test: Test) -> Condition | None:
        name = self.column_name(test.column)
        column = self.catalog.schema.by_name.get(name)
        if column and column.is_ordered:
            each = [test] if test.op == ".." else _by_operand(test)
            found = [bound(own, column, self._records, self.view.today) for own in each]
        elif test.op != "=" or any(operand.sign for operand in test.operands):
            raise RefusedError("wrong kind", f'{test.column} takes only = "VALUE" or "VALUE".')
        else:
            found = [self._equal(name, column, operand) for operand in test.operands]
        return any_of(list(filter(None, found))) if any(found) else None

    def _equal(self, name: str, column: Column | None, operand: Operand) -> Condition | None:
        text = unquoted(operand.base)
        if column and is_item(operand.base) and self._is_an_item(operand.base, column):
            return self._as_the_items(column, operand.base)
        if column and column.kind == "boolean":
            if text not in ("yes", "no"):
                raise RefusedError("wrong kind", f"{name} takes only yes or no.")
            return _flag(column, text == "yes")
        if not stems_of(text) and not (column and column.has_values):
            raise RefusedError("syntax", f"{operand.base} has no word to look for.")
        values = self.catalog.values.named(name, text) if column and column.has_values else []
        if not values and (meant := self.catalog.synonyms.applied(text)) != text:
            values = self.catalog.values.named(name, meant) if column and column.has_values else []
            known = self._worded(name, column, meant, values)
            return (
                known
                if column and column.has_values
                else any_of([self._worded(name, column, text, []), known])
            )
        return self._worded(name, column, text, values)

    def _worded(
        self, name: str, column: Column | None, text: str, values: list[Value]
    ) -> Condition:
        """`values` are those of the column that the text spells."""
        # A tag cannot say which sizes are left.
        if name == ANY_TEXT or (column and column.kind == "list" and not column.per_variant):
            values = self.catalog.values.options(text) or values
        if not values and column and column is self.catalog.schema.kind_column:
            values = self._as_a_tag(text)
        if values:
            return self._values(text, values)
        if column and column.has_values and (worded := self._in_words(text, column)):
            # With its own column in it, a later value of that column replaces it.
            return Condition(label=text, any_of=(Clause(column=name, op="is", value=text), worded))
        if column and column.has_values:
            if column.distinct <= FEW_CHOICES:
                # With so few values, a word for one of them is likelier than a wish for another.
                choices = ", ".join(map(quoted, self.catalog.values.commonest(name, FEW_CHOICES)))
                hint = f"{name} has no {quoted(text)}. Use one of {choices} only if it means that."
                self.reading.hints.append(hint)
            return Condition(label=text, any_of=(Clause(column=name, op="is", value=text),))
        label = f"mentions “{text}”" if name == ANY_TEXT else f"{name} has “{text}”"
        return Condition(label=label, any_of=(Clause(column=name, op="mentions", value=text),))

    def _as_a_tag(self, text: str) -> list[Value]:
        """Catalogs keep their narrower kinds among the tags."""
        tags = (c.name for c in self.catalog.schema.columns if c.is_plain_list)
        found = (own for name in tags for own in self.catalog.values.named(name, text))
        return [own for own in found if "".join(stems_of(own.text)) == "".join(stems_of(text))][:1]

    def _in_words(self, text: str, column: Column) -> Clause | None:
        """What a shop's column lacks may stand in its titles, if it is a kind, or in its prose."""
        schema = self.catalog.schema
        if column is schema.kind_column:
            # A Sola Candle is a candle, but a film called Western need be none.
            where, is_told = "title", schema.descriptive_titles or column.kind == "category"
        else:
            where, is_told = ANY_TEXT, schema.has_prose and not (column.role or column.per_variant)
        if not (is_told and schema.with_role("price") and stems_of(text)):
            return None
        test = Clause(column=where, op="mentions", value=text)
        return test if len(self.catalog.matching(test.sql(schema))) else None

    def _is_an_item(self, token: str, column: Column) -> bool:
        if not token.startswith('"') or column.kind == "text":
            return not token.startswith('"')
        titles = [own.title for own in (*self.view.screen, *self.view.named)]
        text = unquoted(token)
        return text in titles and not self.catalog.values.named(column.name, text)

    def _as_the_items(self, column: Column, item: str) -> Condition | None:
        cells = [record[column.name] for record in self._records(item, column)]
        if cells and column.kind == "boolean":
            return _flag(column, cells[0])
        texts = dict.fromkeys(t for cell in cells for t in (cell if type(cell) is list else [cell]))
        clauses = tuple(Clause(column=column.name, op="is", value=text) for text in texts)
        return Condition(label=" or ".join(texts), any_of=clauses) if clauses else None

    def _records(self, item: str, column: Column) -> list[Record]:
        records = self.catalog.fetch(self.catalog.rows_of(self.ids([item])))
        if records and not (records := [own for own in records if column.name in own]):
            raise RefusedError("no such item", f"{item} has no {column.name} to go by.")
        return records

    def _values(self, text: str, values: list[Value]) -> Condition:
        catalog, first = self.catalog, values[0]
        clauses, column = catalog.values.clauses(values), catalog.schema.by_name[first.column]
        if catalog.schema.descriptive_titles and column.role == "maker":
            # Shops often leave the brand empty, or misspell it, where the title has it.
            clauses.append(Clause(column="title", op="mentions", value=first.text))
        if catalog.schema.is_a_shop and self._is_sparse(column):
            clauses.append(Clause(column=ANY_TEXT, op="mentions", value=first.text))
        is_same = stems_of(first.text) == stems_of(text) or len(values) == 1
        label = first.text if is_same else text
        offered = any(clauses[0] in own.clauses for own in self.search.familiar)
        guessed = not (offered or spells(self.view.message, text))
        guessed |= not (spells(label, text) or column.per_variant)
        if len(label) < 3 or not any(map(str.isalpha, label)) or self._is_shared(first):
            label = f"{column.name.replace('_', ' ')} {label}"
        return Condition(label=label, any_of=tuple(clauses), guessed=guessed)

    def _is_sparse(self, column: Column) -> bool:
        """Where a shop fills in a column for a few items, the others say it in their text."""
        filled = sum(own.items for own in self.catalog.values.all if own.column == column.name)
        return (
            not column.role
            and filled < SPARSE * len(self.catalog.offered)
            and "size" not in column.name
        )

    def _is_shared(self, value: Value) -> bool:
        """One name can be a film's director and its actor."""
        columns = self.catalog.schema.columns
        holding = [c for c in columns if (c.name, value.text) in self.catalog.values.holders]
        return len(holding) > 1 and any(column.role == "maker" for column in holding)


def _by_operand(test: Test) -> list[Test]:
    return [test._replace(operands=(operand,)) for operand in test.operands]


def _one_by_one(formula: Formula) -> Formula:
    """The same alternatives, with each value of a lone test as one."""
    return tuple(
        side
        for tests in formula
        for side in (
            [(own,) for own in _by_operand(tests[0])]
            if len(tests) == 1 and tests[0].op != ".." and not tests[0].negated
            else [tests]
        )
    )


def _flag(column: Column, value: bool) -> Condition:
    label = "no " * (not value) + column.name.removeprefix("is_").replace("_", " ")
    return Condition(label=label, any_of=(Clause(column=column.name, op="is", value=value),))
