"""Checks each sentence of a reply against what the tools returned."""

import re
from collections.abc import Iterable, Iterator

from ..catalog import Catalog, Record
from ..catalog.names import WELL_KNOWN
from ..catalog.values import carries_meaning
from ..catalog.words import stems_of
from .briefing import LABEL, Brief
from .wording import name_of

_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b(?:Dr|Mr|St|vs))[.!?]+[\"”')]*\s+|[。！？]|\n+")
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:[.,]\d+)?")
_COMPARED = re.compile(
    r"(?i)\b(under|over|below|above|than|after|before|since|within|between|the|your) \D?$"
    r"|\d ?(and|to|-|–) ?\D?$"
)
_PLURAL = re.compile(r"(?i)\b(both|they|these|each|either|other)\b|[?？]$")
_QUOTED = re.compile(r"[\"“«《*_]+([^\"“”«»《》*_]+)[\"”»》*_]+")
_ADDRESS = re.compile(r"(?i)https?:|www\.|\w@\w|\w\.(com|net|org|io)\b")
_SPELT_PRICE = re.compile(
    r"(?i)\b(\w+(ty|teen)|one|two|three|four|five|six|seven|eight|nine|ten|hundred) "
    r"(dollar|euro|pound|buck)"
)
_SUBJECT = re.compile(r"(\w+)(?: \(| (?:is|was|has|came|costs|offers|would|might|fits)\b)")
_MISTAKEN = re.compile(r"\b(?:an?|another) (?:[\w-]+ )?(?<!like )\[[A-Z]\](?!-)")
_EVERYDAY = frozenset(
    stems_of(
        "I I'm I'd I'll I've It This That There Here He She We You They What Which Who Where When "
        "How Why Both Each Either Neither One Another Other Nothing Everything OK January February "
        "March April May June July August September October November December"
    )
)


def sentences(pieces: Iterable[str]) -> Iterator[str]:
    """Whole sentences from streamed text, each as soon as it ends."""
    text = ""
    for piece in pieces:
        text += piece
        while end := _SENTENCE_END.search(text):
            sentence, text = text[: end.end()].strip(), text[end.end() :]
            if sentence:
                yield sentence
    if text.strip():
        yield text.strip()


def _numbers(text: str) -> set[float]:
    return {_value(number) for number in _NUMBER.findall(text)}


def _value(number: str) -> float:
    return float(re.sub(r",(?=\d{3}(?!\d))", "", number).replace(",", "."))


class Grounding:
    """`stated` is what the shopper and their conditions say, which a reply may repeat."""

    def __init__(self, brief: Brief, catalog: Catalog, stated: str, answering: bool) -> None:
        self._brief, self._catalog = brief, catalog
        self._told = " ".join([*brief.facts, brief.task])
        # "Did it come out in 1985?" must not make 1985 a fact.
        self._stated_numbers = set() if answering and brief.items else _numbers(stated)
        self._named: list[str] = []
        self._stated = set(stems_of(f"{stated} {brief.task}"))
        names = " ".join(map(name_of, brief.items.values()))
        self._known = self._stated | set(stems_of(f"{self._told} {names}")) | _EVERYDAY

    def fault(self, sentence: str) -> str | None:
        """Why a sentence, with its labels still in it, must not be said."""
        for label, record in self._brief.items.items():
            sentence = re.sub(rf"(?<![\w[]){re.escape(name_of(record))}(?!\w)", label, sentence)
        # A sentence that names no item speaks of the one last named.
        labels = [label for label in LABEL.findall(sentence) if label[1].isdigit()]
        if not labels and self._named and not _PLURAL.search(sentence):
            sentence = f"{sentence} {self._named[-1]}"
        self._named += [label for label in labels if label in self._brief.items]
        if stray := set(re.findall(r"\[[^]]*]?", sentence)) - self._brief.items.keys():
            return f"{min(stray)} is no item"
        if _ADDRESS.search(sentence) or re.match(r"(Shopper|Task|Reply):", sentence):
            return "it is not part of a reply"
        if _MISTAKEN.search(sentence):
            return "it calls an item by the name of a liked one"
        return (
            self._wrong_number(sentence)
            or self._wrong_maker(sentence)
            or self._wrong_name(sentence)
            or self._wrong_value(sentence)
        )

    def _subject_at(self, sentence: str, place: int) -> Record | None:
        """The recommended item last named before a place, or else the first named after it."""
        named = [label for label in LABEL.finditer(sentence) if label[0][1].isdigit()]
        before = [label for label in named if label.start() < place]
        label = before[-1] if before else named[0] if named else None
        return self._brief.items[label[0]] if label else None

    def _own_text(self, record: Record) -> str:
        columns = self._catalog.schema.by_name
        return " ".join(
            " ".join(map(str, value)) if isinstance(value, list) else str(value)
            for name, value in record.items()
            if name not in ("id", "reason", "because")
            and (name not in columns or columns[name].kind not in ("text", "url"))
        )

    def _wrong_number(self, sentence: str) -> str | None:
        blank = LABEL.sub(lambda label: " " * len(label[0]), sentence)
        if _SPELT_PRICE.search(blank):
            return "a price in words cannot be checked"
        for number in _NUMBER.finditer(blank):
            subject, value = self._subject_at(sentence, number.start()), _value(number[0])
            given = _numbers(self._own_text(subject) if subject else LABEL.sub("", self._told))
            decade = blank[number.end() :].startswith(("s", "'s"))
            years = {year // 10 * 10 for year in given if 1800 < year < 2100}
            # Other languages name a decade without the "s", so the shopper's own number counts.
            if decade or (
                value in self._stated_numbers and not blank[: number.start()].endswith("$")
            ):
                given |= {year % 100 for year in years} | (years if decade else set())
            if not self._brief.items or decade or _COMPARED.search(blank[: number.start()]):
                given |= self._stated_numbers
            if value not in given:
                return f"no tool gave {number[0]}"
        return None

    def _wrong_name(self, sentence: str) -> str | None:
        plain = LABEL.sub("it", sentence)
        capitals = [word for word in re.findall(r"\w[\w'’]*", plain)[1:] if word[0].isupper()]
        opening = _SUBJECT.match(plain)
        names = [*capitals, *_QUOTED.findall(plain)]
        # A famous title needs no capital, unless it is short enough to be an everyday word.
        famous = (m.span for m in self._catalog.names.mentions(plain) if m.known >= WELL_KNOWN)
        names += [plain[s.start : s.end] for s in famous if s.end - s.start > (7 if s.start else 3)]
        for name in names + ([opening[1]] if opening else []):
            if not set(stems_of(re.sub(r"['’]s$", "", name))) <= self._known:
                return f"no tool gave “{name}”"
        return None

    def _wrong_maker(self, sentence: str) -> str | None:
        """Small models give the second item the first one's brand."""
        blank = LABEL.sub(lambda label: " " * len(label[0]), sentence)
        for span, values in [] if sentence.endswith("?") else self._catalog.values.mentions(blank):
            if carries_meaning(values[0], self._catalog.schema) or not blank[span.start].isupper():
                continue
            # In "Acme's [2]", the item follows its maker.
            following = re.match(r"(['’]s)? \[\d", sentence[span.end :])
            subject = self._subject_at(sentence, span.end + (following.end() if following else 0))
            name = set(stems_of(values[0].text))
            holders = [
                own
                for own in self._brief.items.values()
                if name <= set(stems_of(self._own_text(own)))
            ]
            is_an_option = values[0].text in self._brief.topics
            if subject and (holders or is_an_option) and subject not in holders:
                return f"the item is not by “{values[0].text}”"
        return None

    def _wrong_value(self, sentence: str) -> str | None:
        named = [self._brief.items[label] for label in LABEL.findall(sentence)]
        named = named or ([] if sentence.endswith("?") else list(self._brief.items.values()))
        if not named:
            return None
        schema = self._catalog.schema
        true = self._stated | set(stems_of(" ".join([schema.noun, *map(self._own_text, named)])))
        for span, values in self._catalog.values.mentions(LABEL.sub(" ", sentence)):
            claimed = carries_meaning(values[0], schema) and len("".join(span.words)) > 2
            if claimed and not set(stems_of(values[0].text)) <= true:
                return f"the item is not “{values[0].text}”"
        return None
