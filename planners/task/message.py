"""What can be seen in a message without understanding it: catalog terms, names and numbers.

The LLM must give each term a role, and its form is checked against this evidence.
"""

import calendar
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from rapidfuzz import fuzz

from ...catalog import Catalog
from ...catalog.names import WELL_KNOWN, Mention
from ...catalog.values import Value, carries_meaning
from ...catalog.words import Span, singular, spans_of, stems_of, without_overlaps, words_of
from .vocabulary import NUMBER_WORDS, OPENERS, looks_foreign

_CAPITAL = r"(?!I\b)[A-ZÀ-Þ][\w'’&-]*"
_CAPITALS = re.compile(
    rf"(?<![\w'’-]){_CAPITAL}"
    rf"(?:(?::? |:)(?:(?:of|the) )*{_CAPITAL}|(?:(?<=No)\.)? \d\b(?![.,]\d))*"
)
_SMALL = r"(\d\d?|(?i:one|two|three|four|five|six|seven|eight|nine|ten))"
_COUNTED = re.compile(
    rf"(?i:(?<!my )\b(?:top|best) (?!one)){_SMALL}\b"
    rf"|(?<![$€£¥\w.-])(?<!under )(?<!over )(?<!than )(?<!size )(?<!top )(?<!first )"
    rf"{_SMALL} (?:[a-z]+ )?"
    r"(?<!dollar )(?<!euro )(?<!with )(?<!for )(?<!in )"
    r"(?:TYPE|NOUN|more|ones|other|(?:bottles|pairs|kinds|types) of|options|picks|choices|ideas"
    r"|suggestions|recommendations|titles)"
)
_AMOUNT = (
    r"(?<![A-Za-z#\d])\d+(?:[.,]\d+)*(?!st|nd|rd|th|\d)"
    r"|\b(?:(?:twen|thir|for|fif|six|seven|eigh|nine)t(?:y|ies)|ten|fifteen|hundred|century)\b"
)
_BEFORE_A_VERB = re.compile(r"(?i)\b(I|we|will|(wo|do|does)n['’]t) $")
_SEQUEL = re.compile(r" \d\b(?![.,]\d)| \((?:19|20)\d\d\)")


class Term(NamedTuple):
    """A `name` is written in capitals, but is no title or value of the catalog."""

    text: str
    kind: Literal["title", "type", "maker", "name"]


@dataclass(frozen=True)
class Message:
    text: str
    catalog: Catalog
    translated: bool = False

    @cached_property
    def _terms(self) -> dict[Span, Term]:
        schema = self.catalog.schema
        values = {
            span: self._term(span, "type" if carries_meaning(found[0], schema) else "maker")
            for span, found in self.catalog.values.mentions(self.text)
            if self._is_value(span, found)
        }
        runs = [
            self._with_sequel(self._whole_title(part))
            for run in _CAPITALS.finditer(self.text)
            for part in self._apart(self._name_in(run))
        ]
        values |= {run: self._term(run, "maker") for run in runs if self._is_maker(run)}
        titles = [m for m in self.catalog.names.mentions(self.text) if self._is_title(m, runs)]
        found = {
            span: self._term(span, "title") for span in (self._with_sequel(m.span) for m in titles)
        }
        found |= values
        for span in runs if any(word.islower() for word in self.text.split()) else []:
            covered = sum(len(_content(own)) for own in values if _within(own, span))
            if covered < len(_content(span)) and (kind := self._kind_of_run(span, bool(covered))):
                found.setdefault(span, self._term(span, kind))
        longest_first = sorted(
            found, key=lambda span: (-len(_content(span)), span not in values, span.start)
        )
        return {span: found[span] for span in without_overlaps(longest_first)}

    @property
    def terms(self) -> list[Term]:
        return list(self._terms.values())

    @property
    def keys(self) -> dict[str, Term]:
        """The terms as a form's keys. A title named again is told apart by the word before it."""
        keys: dict[str, Term] = {}
        for span, term in self._terms.items():
            again = term.text in keys and term.kind == "title"
            before = self.text[: span.start].split()[-1:] if again else []
            keys[" ".join([*before, term.text])] = term
        return keys

    @property
    def titles(self) -> list[str]:
        return [term.text for term in self.terms if term.kind == "title"]

    def with_placeholders(self) -> str:
        """The message's form without its subject, as demonstrations are written."""
        text = self.text
        for span, term in reversed(self._terms.items()):
            placeholder = {"type": "TYPE", "maker": "MAKER"}.get(term.kind, "ITEM")
            text = text[: span.start] + placeholder + text[span.end :]
        return re.sub(rf"(?i)\b{re.escape(self.catalog.schema.noun)}(?=s?\b)", "NOUN", text)

    def spells(self, phrase: str) -> bool:
        """Whether the shopper typed the phrase, give or take a slip or an ending."""
        wanted, typed = "".join(stems_of(phrase)), stems_of(self.text)
        if len(wanted) < 5:
            return set(stems_of(phrase)) <= set(typed) or wanted in typed
        joined = "".join(typed)
        return len(wanted) <= len(joined) + 2 and fuzz.partial_ratio(wanted, joined) >= 80

    def closeness(self, phrase: str) -> float:
        """How near in meaning the nearest few words of the message come to a phrase."""
        pieces = sorted(
            {" ".join(span.words) for span in spans_of(self.text[:400], 2)} | {self.text}
        )
        vectors = self.catalog.encoder.encode([phrase, *pieces])
        return float(np.max(vectors[1:] @ vectors[0]))

    @cached_property
    def numbers(self) -> set[float]:
        found: set[float] = set()
        for digits, scale in re.findall(r"(\d+(?:[.,]\d+)*)(k\b|万)?", self.text):
            times = {"k": 1000, "万": 10_000}.get(scale, 1)
            readings = (digits.replace(",", ""), digits.replace(".", "").replace(",", "."))
            found |= {float(text) * times for text in readings if text.count(".") <= 1}
        spelt = [NUMBER_WORDS.get(singular(word)) for word in words_of(self.text)]
        for number, following in zip(spelt, [*spelt[1:], None], strict=False):
            if number is not None:
                found |= {number, number + (following or 0), number * (following or 1)}
        return found

    @cached_property
    def counts(self) -> set[int]:
        """Numbers that stand where a count does, as in "three good ones"."""
        found = (match[1] or match[2] for match in _COUNTED.finditer(self.with_placeholders()))
        return set(map(_as_number, found)) - {0}

    @property
    def possible_counts(self) -> set[int]:
        """Number words are known in English only, so another language may hold any small one."""
        given = {int(number) for number in self.numbers if 1 <= number <= 100 and number % 1 == 0}
        pointed_at = rf"(?i)\b(?:my top|favou?rite|first|last|those|these) {_SMALL}\b"
        given -= set(map(_as_number, re.findall(pointed_at, self.text)))
        if not re.search(r"(?i)\b(1|single|(just|only|exactly|pick|me) one)\b", self.text):
            # As in "the first one".
            given = given - {1} | self.counts
        return given | set(range(1, 11)) if self.may_be_foreign else given

    @cached_property
    def may_be_foreign(self) -> bool:
        bare = re.sub(r"ITEM|TYPE|MAKER|\d+", " ", self.with_placeholders())
        return not self.translated and looks_foreign(bare)

    @cached_property
    def amounts(self) -> list[str]:
        """The other numbers that are no part of a name. They are likely to be bounds."""
        price = self.catalog.schema.with_role("price")
        free = r"|(?<![-\w])(?<![Ff]eel )[Ff]ree(?![-\w]| time)" if price and price.low == 0 else ""
        return re.findall(_AMOUNT + free, _COUNTED.sub("", self.with_placeholders()))

    @property
    def names_a_bound(self) -> bool:
        """Whether an amount is surely a price or a time, and so not an age or a size."""
        sure = r"[$€£¥] ?\d|\d ?(?:[$€£¥元]|dollar|buck|euro)|\b(?:19|20)\d\d\b|\d0s\b"
        return bool(self.amounts) and re.search(sure, self.with_placeholders()) is not None

    @property
    def compares(self) -> bool:
        """Whether a title may be the measure of a column that no role stands for."""
        others = any(c.kind == "number" and not c.role for c in self.catalog.schema.columns)
        text = self.with_placeholders()
        measured = re.search(r"than (the )?ITEM|ITEM.*\bthan (it|that|this)\b", text)
        return others and measured is not None

    def gives(self, number: float, is_year: bool) -> bool:
        """Whether a number was stated or follows from one, as a decade's ends and cents do."""
        if not is_year:
            return any(abs(number - n * scale) < 0.011 for n in self.numbers for scale in (1, 0.01))
        years = {
            n + century for n in self.numbers for century in ((1900, 2000) if n < 100 else (0,))
        }
        return any(-1 <= number - year <= (10 if year % 10 == 0 else 1) for year in years)

    def _typed(self, span: Span) -> str:
        return self.text[span.start : span.end]

    def _term(self, span: Span, kind: Literal["title", "type", "maker", "name"]) -> Term:
        return Term(self._typed(span), kind)

    def _span(self, start: int, end: int) -> Span:
        return Span(start, end, tuple(words_of(self.text[start:end])))

    def _name_in(self, run: re.Match[str]) -> Span:
        first, _, rest = run[0].partition(" ")
        is_opener = first.lower() in OPENERS or first.endswith("ed")
        link = self.catalog.names.link
        skips = is_opener and rest[:1].isupper() and link(run[0]) is None
        if skips and (self._opens_sentence(run.start()) or link(rest) is not None):
            return self._span(run.end() - len(rest), run.end())
        return self._span(*run.span())

    def _apart(self, run: Span) -> list[Span]:
        """A colon may stand between two titles, as well as inside one."""
        link, typed = self.catalog.names.link, self._typed(run)
        first, _, second = typed.partition(": ")
        if not second or link(typed) is not None or None in (link(first), link(second)):
            return [run]
        return [
            self._span(run.start, run.start + len(first)),
            self._span(run.end - len(second), run.end),
        ]

    def _whole_title(self, run: Span) -> Span:
        """A product's title goes on past commas, small words and sizes, to its last capital."""
        rest = self.text[run.start :]
        if not self.catalog.schema.descriptive_titles or rest == self._typed(run):
            return run
        ends = [
            word.end for word in self.catalog.names.continued(rest) if rest[word.start].isupper()
        ]
        return self._span(run.start, max(run.end, run.start + max(ends, default=0)))

    def _is_maker(self, run: Span) -> bool:
        """After "by", a maker's first word is the maker, even where it is a title too."""
        after_by = re.search(r"(?<!ed )\bby $|(developed|published) by $", self.text[: run.start])
        found = self.catalog.values.by_spelling(self._typed(run)) if after_by else []
        return bool(found) and not carries_meaning(found[0], self.catalog.schema)

    def _with_sequel(self, span: Span) -> Span:
        """A number after a title makes it another title, which the catalog may lack."""
        sequel = _SEQUEL.match(self.text, span.end)
        return self._span(span.start, sequel.end()) if sequel else span

    def _opens_sentence(self, place: int) -> bool:
        return self.text[:place].rstrip(" \"'“¿¡")[-1:] in ("", ".", "!", "?", "\n")

    def _kind_of_run(self, span: Span, holds_a_value: bool) -> Literal["title", "name"] | None:
        """What a run of capitalised words is. A sentence's first word has its capital anyway."""
        typed, opens = self._typed(span), self._opens_sentence(span.start)
        if len(typed) < 2 or typed in (*calendar.day_name, *calendar.month_name):
            return None
        if opens and len(span.words) == 1:
            return None
        if self.catalog.names.link(typed) is not None:
            return "title"
        is_unit = re.search(r"\d ?$", self.text[: span.start])
        # In a pasted chat, each line starts anew after its speaker.
        after_speaker = re.search(r"(?m)^\w+: \Z", self.text[: span.start]) and "\n" in self.text
        return None if opens or is_unit or after_speaker or holds_a_value else "name"

    def _has_capitals(self, span: Span) -> bool:
        typed = self._typed(span)
        capitals = len(re.findall(rf"(?<![\w'’]){_CAPITAL}", typed))
        unspaced = not typed.isascii() and len(span.words) > 2 and " " not in typed
        return unspaced or capitals > (self._opens_sentence(span.start) and typed[0].isupper())

    def _is_title(self, mention: Mention, runs: list[Span]) -> bool:
        span, typed = mention.span, self._typed(mention.span)
        # "A thriller" and "the 300" are more often a kind and an amount than titles.
        ordinary = re.fullmatch(r"an? \w+|the \d+", " ".join(span.words))
        ordinary = ordinary or (typed.islower() and self._is_noun(span.words[-1]))
        famous = mention.known >= WELL_KNOWN and not ordinary
        if famous and len(span.words) > 1:
            return True
        # A word of a longer name is not that other, shorter title.
        if any(_within(span, run) and len(_content(run)) > len(span.words) for run in runs):
            return False
        long = len(typed) > 5 and typed[0].isupper()
        return (famous and long) or (not typed[0].islower() and self._has_capitals(span))

    def _is_noun(self, word: str) -> bool:
        return singular(word.lower()) == singular(self.catalog.schema.noun)

    def _is_value(self, span: Span, values: list[Value]) -> bool:
        typed = self._typed(span)
        if (
            typed.isdigit()
            or self._is_noun(typed)
            or _BEFORE_A_VERB.search(self.text, 0, span.start)
        ):
            return False
        if carries_meaning(values[0], self.catalog.schema):
            return len(typed) > 1 or (typed != "I" and typed.isupper())
        return self._has_capitals(span) or (values[0].items >= 20 and len(typed) > 2)


def _as_number(text: str) -> int:
    return NUMBER_WORDS.get(text.lower()) or int(text)


def _within(inner: Span, outer: Span) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end


def _content(span: Span) -> tuple[str, ...]:
    return span.words[1:] if span.words[0] in ("a", "an", "the") else span.words
