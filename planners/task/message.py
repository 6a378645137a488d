"""What can be seen in a message without understanding it: catalog terms, words and numbers.

This gives the LLM hints, and is the evidence against which its form is checked.
"""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from rapidfuzz import fuzz

from ...catalog import Catalog
from ...catalog.names import Mention
from ...catalog.values import Value, carries_meaning
from ...catalog.words import Span, singular, spans_of, stems_of, without_overlaps, words_of

WELL_KNOWN = 40
_NUMBER_WORDS = {
    word: number
    for numbers, words in (
        (range(13), "zero one two three four five six seven eight nine ten eleven twelve"),
        (range(13, 20), "thirteen fourteen fifteen sixteen seventeen eighteen nineteen"),
        (range(20, 100, 10), "twenty thirty forty fifty sixty seventy eighty ninety"),
        (
            (0, 1, 2, 2, 12, 100, 1000, 2000),
            "free single couple pair dozen hundred thousand century",
        ),
    )
    for number, word in zip(numbers, words.split(), strict=True)
}


@dataclass(frozen=True)
class Message:
    text: str
    catalog: Catalog

    @cached_property
    def _terms(self) -> dict[Span, list[Value] | None]:
        """Spans that spell values, or a title (None). The longer wins where they overlap."""
        values = {s: v for s, v in self.catalog.values.mentions(self.text) if self._is_value(s, v)}
        titles = [m.span for m in self.catalog.names.mentions(self.text) if self._is_title(m)]
        longest_first = sorted([*values, *titles], key=lambda span: -len(_content(span)))
        return {span: values.get(span) for span in without_overlaps(longest_first)}

    @property
    def values(self) -> list[tuple[str, list[Value]]]:
        return [(self._typed(span), found) for span, found in self._terms.items() if found]

    @property
    def titles(self) -> list[str]:
        return [self._typed(span) for span, found in self._terms.items() if not found]

    def hints(self) -> str:
        return ", ".join(
            f"{self._typed(span)} ({found[0].column if found else 'title'})"
            for span, found in self._terms.items()
        )

    def with_placeholders(self) -> str:
        """The message's form without its subject, as demonstrations are written."""
        text = self.text
        for span, found in reversed(self._terms.items()):
            meaning = found and carries_meaning(found[0], self.catalog.schema)
            placeholder = "TYPE" if meaning else "MAKER" if found else "ITEM"
            text = text[: span.start] + placeholder + text[span.end :]
        return text

    def spells(self, phrase: str) -> bool:
        """Whether the shopper typed the phrase, give or take a slip or an ending."""
        wanted, typed = "".join(stems_of(phrase)), "".join(stems_of(self.text))
        if len(wanted) < 5:
            return set(stems_of(phrase)) <= set(stems_of(self.text)) or wanted in stems_of(
                self.text
            )
        return len(wanted) <= len(typed) + 2 and fuzz.partial_ratio(wanted, typed) >= 80

    def closeness(self, phrase: str) -> float:
        """How near in meaning the nearest few words of the message come to a phrase."""
        pieces = list({" ".join(span.words) for span in spans_of(self.text[:400], 2)} | {self.text})
        vectors = self.catalog.encoder.encode([phrase, *pieces])
        return float(np.max(vectors[1:] @ vectors[0]))

    @cached_property
    def numbers(self) -> set[float]:
        found: set[float] = set()
        for digits, scale in re.findall(r"(\d+(?:[.,]\d+)*)(k\b|万)?", self.text):
            times = {"k": 1000, "万": 10_000}.get(scale, 1)
            readings = (digits.replace(",", ""), digits.replace(".", "").replace(",", "."))
            found |= {float(text) * times for text in readings if text.count(".") <= 1}
        spelt = [_NUMBER_WORDS.get(singular(word)) for word in words_of(self.text)]
        for number, following in zip(spelt, [*spelt[1:], None], strict=False):
            if number is not None:
                found |= {number, number + (following or 0), number * (following or 1)}
        return found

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

    def _is_capitalised(self, span: Span) -> bool:
        typed, before = self._typed(span), self.text[: span.start].rstrip()
        opens_sentence = not before or before[-1] in ".!?"
        capitals = [
            word for word in typed.split() if word[0].isupper() and word[:2] not in ("I", "I'")
        ]
        unspaced = not typed.isascii() and len(span.words) > 2 and " " not in typed
        return unspaced or len(capitals) > (
            opens_sentence and typed[0].isupper() and typed[:2] != "I "
        )

    def _is_title(self, mention: Mention) -> bool:
        span = mention.span
        famous = len(span.words) > 1 and mention.known >= WELL_KNOWN
        starts_well = not self._typed(span)[0].islower() or famous
        return starts_well and (famous or self._is_capitalised(span))

    def _is_value(self, span: Span, values: list[Value]) -> bool:
        typed = self._typed(span)
        if typed.isdigit() or singular(typed.lower()) == singular(self.catalog.schema.noun):
            return False
        if carries_meaning(values[0], self.catalog.schema):
            return len(typed) > 1 or (typed != "I" and typed.isupper()) or not typed.isascii()
        return self._is_capitalised(span) or (values[0].items >= 20 and len(typed) > 2)


def _content(span: Span) -> tuple[str, ...]:
    return span.words[1:] if span.words[0] in ("a", "an", "the") else span.words
