"""What a reader sees: the message, the search, the screen, and the catalog as far as it matters."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import compress
from string import ascii_lowercase
from typing import NamedTuple

from ...catalog import ANY_TEXT, AllOf, Catalog, Clause, Column, Condition, Record, spoken_title
from ...catalog.values import Value
from ...catalog.word_index import MOST_WORDS
from ...catalog.words import spells, stems_of
from .search import EXAMPLE, REACTION, SearchState
from .syntax import quoted

MOST_COLUMNS = 24
FEW_VALUES = 30
LISTED_VALUES = 80
SAMPLED_VALUES = 2
MOST_NEAR = 10
MOST_NAMED = 5
MOST_TITLED = 3
STRAY = 10
TITLED_SHARE = 0.8
LONGEST_VALUE = 40
LONGEST_TITLE = 36


class Listed(NamedTuple):
    """An item that a command can point at. `notes` are values that people may call it by."""

    ref: str
    id: str
    title: str
    notes: tuple[str, ...] = ()

    def is_called(self, stems: list[str]) -> bool:
        own = stems_of(self.title)
        rest = " ".join(stem for stem in stems if stem not in own)
        return rest != " ".join(stems) and all(
            spells(" ".join(self.notes), s) for s in rest.split()
        )

    def line(self, longest: int) -> str:
        notes = [f"({', '.join(quoted(note)[1:-1] for note in self.notes)})"] if self.notes else []
        return " ".join([self.ref, quoted(_cut(self.title, longest)), *notes])


class Shown(NamedTuple):
    """A column, with all its values or else a sample."""

    column: Column
    values: tuple[str, ...] = ()
    whole: bool = True

    def line(self) -> str:
        column = self.column
        kind = "yes/no" if column.kind == "boolean" else f"{column.kind} {column.unit}".strip()
        values = ",".join(map(quoted, self.values)) + ("" if self.whole else "...")
        note = f" ({_cut(column.description, 80)})" if column.description else ""
        return f"{column.name}{note}: {values if column.has_values else kind}"


@dataclass(frozen=True)
class View:
    message: str
    today: date
    noun: str = ""
    columns: tuple[Shown, ...] = ()
    tools: tuple[str, ...] = ()
    near: tuple[Value, ...] = ()
    named: tuple[Listed, ...] = ()
    screen: tuple[Listed, ...] = ()
    focus: tuple[str, ...] = ()
    search: tuple[str, ...] = ()
    last: str = ""
    asked: str = ""
    earlier: tuple[str, ...] = ()
    """The shopper's earlier words. Only a prompted LLM is shown them."""

    @property
    def said(self) -> str:
        return "\n".join([*self.earlier, self.message])

    def as_typed(self, words: str) -> str:
        start = self.message.lower().find(words.lower())
        return self.message[start : start + len(words)] if start >= 0 else words

    def header(self) -> str:
        """The part that is the same in every turn, so that a model's cache holds it."""
        lines = [f"Catalog of {self.noun}s", *(shown.line() for shown in self.columns)]
        if any(shown.column.kind == "date" for shown in self.columns):
            lines.append(f"Today: {self.today:%A %Y-%m-%d}")
        return "\n".join([*lines, *(f"Tool {tool}" for tool in self.tools)]) + "\n"

    def turn(self) -> str:
        flags = {shown.column.name for shown in self.columns if shown.column.kind == "boolean"}
        by_column = defaultdict(list)
        for value in self.near:
            by_column[value.column].append(
                "yes/no" if value.column in flags else quoted(value.text)
            )
        near = (f"{name} {','.join(texts)}" for name, texts in by_column.items())
        parts = {
            "Search": "; ".join(self.search),
            "Screen": " ".join(own.line(LONGEST_TITLE) for own in self.screen),
            "Last": self.last,
            "Asked": self.asked,
            "Values": "; ".join(near),
            "Names": " ".join(own.line(2 * LONGEST_TITLE) for own in self.named),
            "Shopper": quoted(" ".join(self.message.split())),
        }
        return "".join(f"{name}: {text}\n" for name, text in parts.items() if text)


def view_of(
    catalog: Catalog,
    message: str,
    search: SearchState,
    tools: Sequence[str] = (),
    earlier: Sequence[str] = (),
    today: date | None = None,
) -> View:
    columns = shown_columns(catalog)
    # A listed value is pointed out too, since a small reader finds it far more surely then.
    valued = [s.column.name for s in columns if s.column.has_values or s.column.kind == "boolean"]
    # What the owner's synonyms point to is offered beside the rest. The message stays as it is.
    wordings = list(dict.fromkeys([catalog.synonyms.applied(message), message]))
    near = [value for text in wordings for value in catalog.values.near(text, valued, MOST_NEAR)]
    near = list(dict.fromkeys([*_kinds_titled(catalog, wordings[0], near), *near]))
    near = [value for value in near if not _is_a_stray(value, near, catalog)]
    spelt = [value for _, values in catalog.values.mentions(message) for value in values]
    shown = catalog.fetch(catalog.rows_of(search.last_list))
    places = {item: f"#{place}" for place, item in enumerate(search.last_list, 1)}
    screen = [_listed(places[own["id"]], own, _mentioned(own, spelt, message)) for own in shown]
    plain = {*stems_of(catalog.schema.noun), *(s for v in spelt for s in stems_of(v.text))}
    letters, named = iter(ascii_lowercase), []
    for own in catalog.fetch(catalog.names.sharing_words(message, MOST_NAMED, plain)):
        ref = places.get(own["id"]) or f"#{next(letters)}"
        named.append(_listed(ref, own, _marks(own, catalog)))
    focus = catalog.fetch(catalog.rows_of(search.in_focus))
    it = [places.get(own["id"]) or quoted(_cut(_title(own), LONGEST_TITLE)) for own in focus]
    return View(
        message=message,
        today=today or date.today(),
        noun=catalog.schema.noun,
        columns=columns,
        tools=tuple(tools),
        near=tuple(value for value in near if len(value.text) <= 2 * LONGEST_VALUE),
        named=tuple(named),
        screen=tuple(screen),
        focus=tuple(own["id"] for own in focus),
        search=tuple(search_lines(search, catalog)),
        last=_last(search, " ".join(it)),
        asked=_asked(search),
        earlier=tuple(earlier),
    )


def _is_a_stray(value: Value, near: list[Value], catalog: Catalog) -> bool:
    """Beside "women's shoes", the kind "Women's" that one item was given would only mislead."""
    column, own = catalog.schema.kind_column, set(stems_of(value.text))
    if not column or value.column != column.name or column.kind != "category":
        return False
    return any(
        other.column == value.column
        and other.items > STRAY * value.items
        and own < set(stems_of(other.text))
        for other in near
    )


def _kinds_titled(catalog: Catalog, message: str, near: list[Value]) -> list[Value]:
    """A shop has many kinds, and yet none called "clutch". The items of that name tell which."""
    column, found = catalog.schema.kind_column, []
    if not column or column.kind != "category" or column.distinct <= FEW_VALUES:
        return []
    is_settled = (not catalog.schema.by_name[own.column].is_tags for own in near)
    taken = {stem for own in compress(near, is_settled) for stem in stems_of(own.text)}
    for stem in dict.fromkeys(stems_of(message)[:MOST_WORDS]):
        if len(stem) < 3 or not stem.isalpha() or stem in taken:
            continue
        rows = catalog.names.having(stem)
        kinds = Counter(catalog.cells(column.name, rows[:: len(rows) // 200 + 1]))
        first = kinds.most_common(MOST_TITLED)
        if sum(count for _, count in first) >= TITLED_SHARE * kinds.total():
            found += [(len(rows), kind) for kind, count in first if count * 8 > kinds.total()]
    holders = catalog.values.holders
    named = dict.fromkeys((column.name, kind) for _, kind in sorted(found, key=lambda f: -f[0]))
    return [Value(*own, holders[own]) for own in named if own in holders][:MOST_TITLED]


def shown_columns(catalog: Catalog) -> tuple[Shown, ...]:
    """Columns with few values are given whole while there is room, the kind of item first."""
    schema, room, shown = catalog.schema, LISTED_VALUES, {}
    columns = [column for column in schema.columns if column.is_searched][:MOST_COLUMNS]
    for column in sorted(columns, key=lambda c: (c is not schema.kind_column, c.distinct)):
        values = catalog.values.commonest(column.name, FEW_VALUES + 1)
        # Names and codes are found by their spelling, so a list of them would only cost time.
        are_names = column.role == "maker" or len(values) > max(8, len(catalog.offered) / 2)
        short = [text for text in values if len(text) <= LONGEST_VALUE]
        whole = short == values and len(values) <= min(FEW_VALUES, room) and not are_names
        room -= len(values) * whole
        shown[column.name] = Shown(column, tuple(short if whole else short[:SAMPLED_VALUES]), whole)
    return tuple(shown[column.name] for column in columns)


def written(condition: Condition) -> str:
    """A condition's tests in the language of commands."""
    parts = [own for own in condition.any_of if isinstance(own, AllOf) or own.column != "title"]
    # The text only stands in for a column's value that it repeats.
    valued = {own.value for own in parts if isinstance(own, Clause) and own.op == "is"}
    parts = [p for p in parts if isinstance(p, AllOf) or p.op == "is" or p.value not in valued]
    said, before = [], None
    for part in (parts or condition.any_of)[:4]:
        if isinstance(part, AllOf):
            said.append(" and ".join("not " * c.negated + written(c) for c in part.all_of))
        else:
            said.append(_test(part) if part.column != before or part.op != "is" else _value(part))
        before = isinstance(part, Clause) and part.column
    return " or ".join(said)


def _test(clause: Clause) -> str:
    op = "=" if clause.op in ("is", "mentions", "between") else clause.op
    return f"{'text' if clause.column == ANY_TEXT else clause.column} {op} {_value(clause)}"


def _value(clause: Clause) -> str:
    if isinstance(clause.value, bool):
        return "yes" if clause.value else "no"
    if clause.op in ("is", "mentions"):
        return quoted(_cut(str(clause.value), 2 * LONGEST_VALUE))
    ends = [end for end in (clause.value, clause.upper) if end is not None]
    return "..".join(end[:10] if isinstance(end, str) else f"{end:.12g}" for end in ends)


def search_lines(search: SearchState, catalog: Catalog) -> Iterable[str]:
    for own in search.in_force(catalog.schema)[-12:]:
        verbs = ("always", "never") if own.lasting else ("want", "avoid")
        verb = "prefer" + " not" * own.negated if own.preferred else verbs[own.negated]
        yield f"{verb} {written(own)}"
    yield from [f"describe {quoted(search.description)}"] if search.description else []
    for verb, ids in (("similar", search.examples), ("with", search.goes_with)):
        for record in catalog.fetch(catalog.rows_of(ids[:2])):
            yield f"{verb} {quoted(_cut(_title(record), LONGEST_TITLE))}"
    yield from (f"sort {o.column} {'desc' if o.descending else 'asc'}" for o in search.orders)


def _last(search: SearchState, it: str) -> str:
    """The question that was just answered, so that "and the third?" can put it again."""
    question, call = search.last_question, search.last_call
    if call:
        given = ", ".join(f"{name} = {quoted(str(own))}" for name, own in call.arguments.items())
        return " ".join(filter(None, ["call", call.tool, call.item and it, given]))
    if not question or not question.items:
        return ""
    about = f" about {', '.join(map(quoted, question.about))}" if question.about else ""
    return f"{'ask' if question.intent == 'facts' else question.intent} {it}{about}"


def _asked(search: SearchState) -> str:
    others = {EXAMPLE: "a favourite of theirs", REACTION: "which comes closest"}
    options = " | ".join(map(written, search.options))
    return options or others.get(search.open_question, search.open_question)


def _listed(ref: str, record: Record, notes: Iterable[str]) -> Listed:
    short = (note for note in notes if len(note) <= LONGEST_VALUE)
    return Listed(ref, record["id"], _title(record), tuple(dict.fromkeys(short)))


def _title(record: Record) -> str:
    return spoken_title(record["title"])


def _mentioned(record: Record, spelt: list[Value], message: str) -> Iterable[str]:
    """What the message has of an item's values, for "the red one" or "the 89 dollar one"."""
    for value in spelt:
        cell = record.get(value.column)
        if value.text in (cell if isinstance(cell, list) else [cell]):
            yield value.text
    if isinstance(price := record.get("price"), int | float) and spells(message, str(int(price))):
        yield f"{price:g}"


def _marks(record: Record, catalog: Catalog) -> Iterable[str]:
    """What tells namesakes apart: the maker, the kind and the year."""
    schema = catalog.schema
    for column in (schema.with_role("maker"), schema.kind_column, schema.with_role("year")):
        cell = record.get(column.name) if column else None
        if isinstance(cell, str | int) and str(cell).lower() not in _title(record).lower():
            yield str(cell)


def _cut(text: str, longest: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= longest else text[:longest].rsplit(" ", 1)[0]
