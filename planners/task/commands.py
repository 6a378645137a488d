"""The commands that a reader writes. Each applies itself to the reading, or is refused."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, ClassVar, Self, cast

from ...catalog import ANY_TEXT, Clause, Condition
from ...tools import Order
from .joining import without
from .linking import Linker
from .request import MOST_ITEMS, Intent, Reading, Request
from .syntax import NUMBER, QUOTED, Formula, RefusedError, Tokens, unquoted

LONGEST_WORDING = 300


@dataclass(frozen=True)
class Command:
    verb: str

    verbs: ClassVar[tuple[str, ...]] = ()
    searches: ClassVar[bool] = True
    """Whether a list of items should follow."""

    @classmethod
    def parse(cls, verb: str, tokens: Tokens) -> Self:
        raise NotImplementedError

    def apply(self, reading: Reading, linker: Linker) -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class Require(Command):
    formula: Formula
    verbs = ("want", "avoid", "switch", "prefer", "always", "never")

    @classmethod
    def parse(cls, verb: str, tokens: Tokens) -> Self:
        return cls(verb, tokens.formula())

    def apply(self, reading: Reading, linker: Linker) -> None:
        request, negated = reading.request, self.verb in ("avoid", "never")
        strength = {"lasting": self.verb in ("always", "never"), "preferred": self.verb == "prefer"}
        for linked in linker.conditions(self.formula, negated):
            label = f"ideally {linked.label}" if strength["preferred"] else linked.label
            new = linked.model_copy(update=strength | {"label": label})
            if self.verb == "switch":
                wanted = [c for c in linker.search.conditions if not (c.negated or c.lasting)]
                _drop(request, [own for own in wanted if own.id != new.id], columns=new.subjects)
            if all(new.id != other.id for other in request.conditions):
                request.conditions.append(new)


@dataclass(frozen=True)
class Drop(Command):
    column: str
    formula: Formula = ()
    verbs = ("drop",)

    @classmethod
    def parse(cls, verb: str, tokens: Tokens) -> Self:
        if tokens.peek(1):
            return cls(verb, tokens.peek(), tokens.formula())
        return cls(verb, tokens.take("a column"))

    def apply(self, reading: Reading, linker: Linker) -> None:
        request = reading.request
        if self.column in ("sort", "describe", "similar") and not self.formula:
            request.forget.append(self.column)
        elif self.formula:
            tests = [c for own in linker.conditions(self.formula, False) for c in own.clauses]
            _drop(request, linker.search.conditions, tests=tests)
        else:
            column = linker.column_name(self.column)
            _drop(request, linker.search.conditions, columns={column})
            request.any_value.append(column)


def _drop(
    request: Request,
    conditions: list[Condition],
    columns: Collection[str] = (),
    tests: Collection[Clause] = (),
) -> None:
    for old in conditions:
        is_meant = not old.subjects.isdisjoint(columns) or any(c in tests for c in old.clauses)
        if is_meant and old.id not in request.drop:
            request.drop.append(old.id)
            request.conditions += without(old, columns, tests)


@dataclass(frozen=True)
class Describe(Command):
    words: str
    verbs = ("describe",)

    @classmethod
    def parse(cls, verb: str, tokens: Tokens) -> Self:
        return cls(verb, tokens.words())

    def apply(self, reading: Reading, linker: Linker) -> None:
        request = reading.request
        request.description = ", ".join(filter(None, [request.description, self.words]))


@dataclass(frozen=True)
class Relate(Command):
    items: tuple[str, ...]
    verbs = ("similar", "liked", "disliked", "seen", "with")

    @classmethod
    def parse(cls, verb: str, tokens: Tokens) -> Self:
        return cls(verb, tokens.items())

    def apply(self, reading: Reading, linker: Linker) -> None:
        own: list[str] = getattr(reading.request, "goes_with" if self.verb == "with" else self.verb)
        own += [item for item in linker.ids(self.items) if item not in own]


@dataclass(frozen=True)
class Sort(Command):
    order: Order
    verbs = ("sort",)

    @classmethod
    def parse(cls, verb: str, tokens: Tokens) -> Self:
        column, way = tokens.take("a column"), tokens.take("asc or desc", "asc|desc")
        return cls(verb, Order(column=column, descending=way == "desc"))

    def apply(self, reading: Reading, linker: Linker) -> None:
        request, column = reading.request, linker.column(self.order.column)
        if not column.is_ordered:
            raise RefusedError("wrong kind", f"{column.name} is no number or date to sort by.")
        if request.order_by:
            request.then_by.append(self.order)
        else:
            request.order_by, request.descending = column.name, self.order.descending


@dataclass(frozen=True)
class Move(Command):
    count: int = 0
    verbs = ("new", "undo", "more", "show")

    @classmethod
    def parse(cls, verb: str, tokens: Tokens) -> Self:
        counted = verb == "show" and tokens.peek()
        return cls(verb, int(tokens.take("a count", r"[1-9]\d{0,5}")) if counted else 0)

    def apply(self, reading: Reading, linker: Linker) -> None:
        request = reading.request
        request.undo |= self.verb == "undo"
        request.others |= self.verb == "more"
        if self.count:
            request.count, reading.too_many = min(self.count, MOST_ITEMS), self.count > MOST_ITEMS


@dataclass(frozen=True)
class Ask(Command):
    items: tuple[str, ...]
    topics: tuple[str, ...]
    verbs, searches = ("ask", "compare", "choose", "why"), False

    @classmethod
    def parse(cls, verb: str, tokens: Tokens) -> Self:
        items, topics = tokens.items(), []
        while tokens.skip("," if topics else "about"):
            topics.append(unquoted(tokens.take("a topic", rf"\w+|{QUOTED}")))
        return cls(verb, items, tuple(topics))

    def apply(self, reading: Reading, linker: Linker) -> None:
        intent = cast(Intent, "facts" if self.verb == "ask" else self.verb)
        question = Request(intent=intent, items=linker.ids(self.items), about=list(self.topics))
        reading.asked.append(question)


@dataclass(frozen=True)
class Survey(Command):
    """A question about the catalog."""

    subject: str = ""
    verbs, searches = ("count", "list", "sql"), False

    @classmethod
    def parse(cls, verb: str, tokens: Tokens) -> Self:
        if verb == "count":
            return cls(verb)
        return cls(verb, tokens.words() if verb == "sql" else tokens.take("a column"))

    def apply(self, reading: Reading, linker: Linker) -> None:
        if self.verb == "sql":
            reading.asked.append(Request(intent="facts", sql=self.subject))
        else:
            about = [linker.column(self.subject).name] if self.subject else []
            reading.asked.append(Request(intent="values" if about else "count", about=about))


@dataclass(frozen=True)
class CallTool(Command):
    tool: str
    items: tuple[str, ...]
    arguments: tuple[tuple[str, Any], ...]
    verbs, searches = ("call",), False

    @classmethod
    def parse(cls, verb: str, tokens: Tokens) -> Self:
        tool, arguments = tokens.take("a tool"), []
        while mark := tokens.skip("-", "."):
            tool += mark + tokens.take("a tool")
        items = tokens.items(fewest=0)
        while tokens.peek():
            tokens.skip(",")
            name, _ = tokens.take("an argument", r"\w+"), tokens.take("=", "=")
            value = tokens.take("a value", rf"{QUOTED}|{NUMBER}|[\w-]+")
            arguments.append((name, unquoted(value)))
        return cls(verb, tool, items, tuple(arguments))

    def apply(self, reading: Reading, linker: Linker) -> None:
        items = linker.ids(self.items)
        if items or not self.items:
            reading.calls += linker.calls(self.tool, items, self.arguments)


@dataclass(frozen=True)
class Talk(Command):
    words: str = ""
    verbs, searches = ("chat", "done", "unclear", "beyond", "questions", "language"), False

    @classmethod
    def parse(cls, verb: str, tokens: Tokens) -> Self:
        if verb == "beyond":
            return cls(verb, tokens.words())
        patterns = {"questions": "on|off", "language": r"[A-Za-z]{2,20}"}
        word = tokens.take("one word", patterns[verb]) if verb in patterns else ""
        if verb == "language" and tokens.peek():
            # The message in English, which a small LLM reads better once it has written it.
            tokens.words()
        return cls(verb, word)

    def apply(self, reading: Reading, linker: Linker) -> None:
        if self.verb == "beyond":
            reading.beyond.append(self.words)
        elif self.verb == "questions":
            reading.request.questions = self.words == "on"
        elif self.verb == "language" and self.words != "English":
            reading.language = self.words


_BY_VERB = {verb: kind for kind in Command.__subclasses__() for verb in kind.verbs}


def parse(text: str) -> list[Command]:
    """
    >>> parse("sort price asc")
    [Sort(verb='sort', order=Order(column='price', descending=False))]
    """
    commands = []
    for tokens in Tokens.by_line(text):
        if (verb := tokens.take("a verb")) not in _BY_VERB:
            raise RefusedError("syntax", f"`{verb[:40]}` is no command.")
        commands.append(_BY_VERB[verb].parse(verb, tokens))
        tokens.end()
    return commands


def apply_all(commands: list[Command], linker: Linker) -> Reading:
    """Raises `RefusedError`, so that no part of a refused reading takes effect."""
    reading, verbs = linker.reading, {command.verb for command in commands}
    if not verbs - {"language"}:
        raise RefusedError("empty", "Write at least one command, or `unclear`.")
    for command in commands:
        command.apply(reading, linker)
    request, searches = reading.request, any(command.searches for command in commands)
    is_worded = all(own.columns <= {ANY_TEXT} for own in request.conditions)
    is_worded &= len(linker.view.message) <= LONGEST_WORDING
    if request.description and is_worded and verbs <= {"describe", "want", "avoid", "never", "new"}:
        request.wording = linker.view.message
    # A choice or a count is made under the message's conditions. Other questions stand beside them.
    leading = [q for q in reading.asked if q.sql or q.intent in ("choose", "count", "values")]
    if question := next(iter(leading or ([] if searches else reading.asked)), None):
        reading.asked.remove(question)
        asked = question.model_dump(include={"intent", "items", "about", "sql"})
        reading.request = request.model_copy(update=asked | {"within": "new" not in verbs})
    elif searches:
        request.intent = "find" if "new" in verbs else "refine"
    elif reading.calls or reading.beyond or reading.unknown:
        request.intent = "facts"
        request.items = list(dict.fromkeys(call.item for call in reading.calls if call.item))
    else:
        request.intent = "unclear" if "unclear" in verbs else "done" if "done" in verbs else "chat"
    return reading
