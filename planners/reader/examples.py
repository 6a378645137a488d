"""Plays labelled conversations through the product's own code, which gives each turn's view."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

from ...catalog import Catalog, Condition, spoken_title
from ...catalog.sql import quote_text
from ...catalog.words import spans_of, stems_of
from ...errors import InputError
from ..task import Reading, SearchState
from ..task.linking import Linker
from ..task.own_tools import OwnTools
from ..task.planner import Written, link
from ..task.request import SEARCHES
from ..task.search import EXAMPLE, REACTION, wanted_columns
from ..task.syntax import QUOTED, quoted, unquoted
from ..task.view import View, view_of
from .corpus import Said

TODAY = date(2027, 1, 2)
LISTED = 5
# The product asks something in most turns, whether or not the shopper goes on to answer it.
UNANSWERED_QUESTIONS = 0.6
_ITEM_VERBS = r"similar|liked|disliked|seen|with|ask|compare|choose|why|call \S+"
_SEARCH_VERBS = ("want", "avoid", "switch", "prefer", "always", "never", "describe", "sort", "more")


class Example(NamedTuple):
    view: View
    commands: list[str]


class UnusableError(Exception):
    """The label cannot be written from this view, or is refused."""


class UnofferedError(UnusableError):
    def __init__(self, value: str) -> None:
        super().__init__(f"{value!r} is neither offered nor typed.")
        self.value = value


@dataclass
class Replay:
    catalog: Catalog
    tools: OwnTools
    draw: random.Random

    def examples(self, conversation: list[Said]) -> Iterator[Example | str]:
        """For each message an example, or why there is none."""
        search = SearchState()
        for said in conversation:
            search = self._with_question(self._with_screen(search, said), said)
            view = view_of(self.catalog, said.message, search, self.tools.signatures, today=TODAY)
            commands = self._canonical(said.commands, search)
            reading = self._linked(commands, view, search)
            if reading.faults and not reading.faults[0].startswith("Refused (empty)"):
                yield f"{said.message}: {reading.faults[0]}"
                return
            try:
                yield Example(view, list(self._offered(commands, view)))
            except UnusableError as error:
                yield f"{said.message}: {error}"
            search = self._after(search, reading)

    def _offered(self, commands: list[str], view: View) -> Iterator[str]:
        """A wanted value that is out of sight can still be searched for by its meaning."""
        for line in commands:
            try:
                yield as_offered(line, view, self.catalog)
            except UnofferedError as error:
                unseen = re.escape(quoted(error.value))
                if (fewer := re.sub(rf" or {unseen}|{unseen} or (?=\")", "", line)) != line:
                    yield from self._offered([fewer], view)
                    continue
                if not re.fullmatch(rf"(want|switch) \w+ = {QUOTED}", line):
                    raise
                if not any(own.startswith(("describe", "want text")) for own in commands):
                    yield f"describe {quoted(error.value.lower())}"

    def _linked(self, commands: list[str], view: View, search: SearchState) -> Reading:
        # A label names an item by its whole title, which the shopper need not have typed.
        told = replace(view, earlier=tuple(commands))
        return link(Written("\n".join(commands)), Linker(self.catalog, told, search, self.tools))

    def _canonical(self, commands: list[str], search: SearchState) -> list[str]:
        """Where two commands have the same effect, a reader learns only one of them."""
        wanted, kept = wanted_columns(c for c in search.conditions if not c.lasting), []
        for line in commands:
            verb, name = [*line.split(), ""][:2]
            column = self.catalog.schema.by_name.get(name)
            if verb in ("want", "switch") and column:
                is_single = column.kind == "category" or (column.per_variant and column.has_values)
                replaces = is_single or (verb == "switch" and column.has_values)
                is_known = any(str(c.value) in line for o in search.conditions for c in o.clauses)
                replaces = replaces and name in wanted and not (is_known and " or " not in line)
                line = ("switch" if replaces else "want") + line.removeprefix(verb)
            is_idle = line == f"drop {search.open_question}" or (
                line == "new" and not (search.conditions or search.description or search.examples)
            )
            kept += [] if is_idle else [line]
        if kept != commands and not any(line.startswith(_SEARCH_VERBS) for line in kept):
            kept += ["show"] if all(line.startswith("language") for line in kept) else []
        if search.in_focus == search.last_list and len(search.last_list) > 1:
            kept = [re.sub(rf"^({_ITEM_VERBS}) it\b", r"\1 all", line) for line in kept]
        return kept

    def _with_screen(self, search: SearchState, said: Said) -> SearchState:
        ids = [self._id_of(own.title) for own in said.screen]
        places = [int(place) for place in re.findall(r"#(\d+)", " ".join(said.commands))]
        points = places or re.search(r"\b(all|it)\b", re.sub(QUOTED, "", " ".join(said.commands)))
        if not ids and points and len(search.last_list) < max(places, default=1):
            ids = self._drawn(max([LISTED, *places]))
        if not ids or ids == search.last_list:
            return search
        focus = search.in_focus if search.last_question or search.last_call else ids
        return search.model_copy(update={"last_list": ids, "in_focus": focus})

    def _id_of(self, name: str) -> str:
        catalog = self.catalog
        exact = catalog.matching(f"title = {quote_text(name)} OR id = {quote_text(name)}")
        if (row := exact[0] if len(exact) else catalog.names.link(name)) is None:
            raise InputError(f"An example's screen has {name!r}, which is not in the catalog.")
        return catalog.ids[row]

    def _with_question(self, search: SearchState, said: Said) -> SearchState:
        question = said.question
        answers_one = len(said.message.split()) < 4 and "#" in " ".join(said.commands)
        was_listed = search.last_list and not (search.last_question or search.last_call)
        if not question and was_listed and not answers_one:
            question = self._unanswered(search, said)
        about, _, listed = question.partition(": ")
        options = []
        for option in filter(None, listed.split(" | ")):
            column = self.catalog.schema.by_name.get(about)
            test = option if option[0] in "<=>" else f"= {option}"
            test = f"= {quoted(option)}" if column and column.has_values else test
            options += self._conditions(f"want {about} {test}", search)
        about = {"favourite": EXAMPLE, "closest": REACTION}.get(about, about)
        return search.after_asking(about, [], options)

    def _unanswered(self, search: SearchState, said: Said) -> str:
        if self.draw.random() > UNANSWERED_QUESTIONS:
            return ""
        stated, label = wanted_columns(search.conditions), " ".join(said.commands)
        questions = [] if re.search("liked|similar", label) else ["favourite", "closest"]
        for column in self.catalog.schema.columns:
            is_open = column.name not in stated or (
                column.kind == "list" and not column.per_variant
            )
            if not is_open or f"drop {column.name}" in label:
                continue
            if column.has_values:
                values = self.draw.sample(column.common, min(3, len(column.common)))
                questions.append(f"{column.name}: {' | '.join(values)}")
            elif column.role in ("price", "year"):
                low = round(float(column.low or 0), -1) + 10
                questions.append(
                    f"{column.name}: < {low:g} | = {low:g}..{low + 20:g} | > {low + 20:g}"
                )
        return self.draw.choice(questions) if questions else ""

    def _conditions(self, command: str, search: SearchState) -> list[Condition]:
        return self._linked([command], View("", TODAY), search).request.conditions

    def _after(self, search: SearchState, reading: Reading) -> SearchState:
        request = reading.request
        search = search.after(request, self.catalog.schema)
        is_list = request.intent in SEARCHES
        asked = None if is_list or not request.items else request
        search = search.after_answering(asked, reading.calls[-1] if reading.calls else None)
        if is_list:
            count = request.count or self.draw.choice([1, 2, 3, 3, 4, LISTED, LISTED])
            search = search.after_listing(dict.fromkeys(self._drawn(count), ""), "")
        return search

    def _drawn(self, count: int) -> list[str]:
        # The written items come first, and look like this catalog's.
        first = self.catalog.ids[self.catalog.offered[: max(count, 12)]].tolist()
        return self.draw.sample(first, min(count, len(first)))


def as_offered(line: str, view: View, catalog: Catalog) -> str:
    """A label as a reader can write it: with items by their marks, and values that are in sight."""
    refs = {own.title.casefold(): own.ref for own in (*view.named, *view.screen)}
    in_play = " ".join([*view.search, view.asked])

    def item(token: str) -> str:
        name = spoken_title(unquoted(token))
        row = catalog.names.link(name)
        meant = None if row is None else catalog.ids[row]
        marks = [own.ref for own in (*view.named, *view.screen) if own.id == meant]
        ref = refs.get(name.casefold()) or next(iter(marks), "")
        # A small model copies a name more surely than it tells several letters apart.
        is_unique = [own.title.casefold() for own in view.named].count(name.casefold()) == 1
        if ref[1:].isalpha() and is_unique and (whole := _typed(name, view)):
            return quoted(whole)
        if ref:
            return ref
        if view.focus == (meant,):
            return "it"
        runs = (view.message[s.start : s.end] for s in reversed(list(spans_of(view.message, 8))))
        linking = (text for text in runs if row is not None and catalog.names.link(text) == row)
        if typed := _typed(name, view) or next(linking, None):
            return quoted(typed)
        raise UnusableError(f"{name!r} is neither offered nor typed.")

    def value(name: str, token: str) -> str:
        shown = next((own for own in view.columns if own.column.name == name), None)
        if shown is None or shown.column.kind == "text":
            return token
        text, near = unquoted(token), [own.text for own in view.near if own.column == name]
        found = catalog.values.named(name, text) if shown.column.has_values else []
        is_a_title = not found and len(catalog.matching(f"title = {quote_text(text)}")) > 0
        if is_a_title or not shown.column.has_values:
            return item(token)
        same = [own.text for own in found if stems_of(own.text) == stems_of(text)]
        for own in [text, *same]:
            if own in (*shown.values, *near) or quoted(own) in in_play:
                return quoted(own)
        if typed := _typed(text, view):
            return quoted(typed)
        raise UnofferedError(text)

    if found := re.match(rf"({_ITEM_VERBS})((?: (?:{QUOTED}|#\w+|it|all))+)(?! =)", line):
        items = re.sub(QUOTED, lambda own: item(own[0]), found[2])
        return found[1] + items + line[found.end() :]

    def test(found: re.Match[str]) -> str:
        return found[1] + found[2] + re.sub(QUOTED, lambda own: value(found[1], own[0]), found[3])

    is_a_test = line.startswith(("drop", *_SEARCH_VERBS)) and not line.startswith("describe")
    return (
        re.sub(rf"(\w+)( [<=>~]+ )({QUOTED}(?: or {QUOTED})*)", test, line) if is_a_test else line
    )


def _typed(text: str, view: View) -> str | None:
    """The run of the message that spells it."""
    wanted = stems_of(text)
    runs = (view.message[span.start : span.end] for span in spans_of(view.message, 8))
    return next((own for own in runs if stems_of(own) == wanted), None)
