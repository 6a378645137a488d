"""Links phrases to the values of category, list and boolean columns."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from .conditions import Clause
from .database import Database
from .names import is_typo
from .schema import Floats, Schema
from .words import Span, singular, spans_of, stems_of, without_overlaps

# A value that is common in one column is rarely meant in another where it is this much rarer.
STRAY_SHARE = 0.02
RARE_SHARE = 0.1
CROWD = 5
LEAD = 0.1
ORDINARY = 5


class Value(NamedTuple):
    column: str
    text: str
    items: int


def carries_meaning(value: Value, schema: Schema) -> bool:
    """Names of makers do not: one perfume house is close in meaning to any other."""
    return schema.by_name[value.column].role != "maker"


class ValueIndex:
    def __init__(
        self,
        database: Database,
        schema: Schema,
        vectors: np.ndarray,
        encode: Callable[[Sequence[str]], Floats],
    ) -> None:
        self._database, self._schema = database, schema
        self._vectors, self._encode = vectors, encode

    def clauses(self, values: Iterable[Value]) -> list[Clause]:
        return [
            Clause(
                column=value.column,
                op="is",
                value=self._schema.by_name[value.column].kind == "boolean" or value.text,
            )
            for value in values
        ]

    def by_spelling(self, phrase: str) -> list[Value]:
        """The values that a phrase spells, also beside its column's name or the catalog's noun."""
        stems = stems_of(phrase)
        bare = [stem for stem in stems if stem != singular(self._schema.noun)] or stems
        for reading in (stems, bare):
            if found := self._exact(reading) or self._beside_column(reading):
                return self._with_longer_names(found)
        if (found := self._starting_with(bare)) and not self._is_ordinary(phrase, bare, found):
            return found
        return self._abbreviated("".join(bare)) or self._misspelt("".join(bare))

    def by_part(self, phrase: str) -> list[Value]:
        """The values that hold the phrase as whole words."""
        part = f" {' '.join(stems_of(phrase))} "
        return _without_strays(
            [v for v, words in self._spelt if part in words and carries_meaning(v, self._schema)]
        )

    def by_meaning(self, phrase: str, bar: float) -> list[Value]:
        """The value closest in meaning, if its cosine reaches the bar and it stands out.

        Words that the encoder hardly knows, such as grape names, are all close to one another.
        """
        closest = self.closest(self._encode([phrase])[0], CROWD)
        if not closest or closest[0][1] < bar:
            return []
        crowded = len(closest) == CROWD and closest[0][1] - closest[-1][1] < LEAD
        return [] if crowded else self._exact(stems_of(closest[0][0].text))

    def nearest(self, phrase: str, count: int) -> list[str]:
        texts = (value.text for value, _ in self.closest(self._encode([phrase])[0], 3 * count))
        return [text for text in dict.fromkeys(texts) if stems_of(text)][:count]

    def closest(self, vector: Floats, count: int) -> list[tuple[Value, float]]:
        cosines = self._vectors @ vector
        order = np.argsort(-cosines, kind="stable")[:count]
        return [(self._meaningful[place], float(cosines[place])) for place in order]

    def mentions(self, text: str) -> list[tuple[Span, list[Value]]]:
        """The values that a text spells exactly, longest first where they overlap."""
        found = {
            span: values
            for span in spans_of(text, 8)
            if (values := self._exact([singular(word) for word in span.words]))
        }
        return [(span, found[span]) for span in without_overlaps(list(found))]

    def _exact(self, stems: list[str]) -> list[Value]:
        return _without_strays(self._by_key.get("".join(stems), []))

    def _beside_column(self, stems: list[str]) -> list[Value]:
        for name in self._schema.by_name:
            own = stems_of(name)
            rest = [stem for stem in stems if stem not in own]
            if rest != stems:
                key = "".join(rest)
                found = self._by_key.get(key, []) + self._abbreviated(key)
                if found := [value for value in found if value.column == name]:
                    return list(dict.fromkeys(found))
        return []

    def _abbreviated(self, key: str) -> list[Value]:
        """Options go by their capitals too: size M is Medium, and XL is X-Large."""
        options = (value for value in self.all if self._schema.by_name[value.column].per_variant)
        return [
            value for value in options if key and re.sub(r"[a-z -]", "", value.text).lower() == key
        ]

    def _starting_with(self, stems: list[str]) -> list[Value]:
        """Makers go by their first words: "Acme" is also "Acme Labs"."""
        start = f" {' '.join(stems)} "
        found = [value for value, words in self._spelt if words.startswith(start)]
        return [] if any(carries_meaning(value, self._schema) for value in found) else found

    def _is_ordinary(self, phrase: str, stems: list[str], makers: list[Value]) -> bool:
        """A word that starts a maker's name may be far more common as a word, as "soap" is."""
        items = sum(maker.items for maker in makers)
        ((titled,),) = self._database.tuples(
            "SELECT count(*) FROM stored.items WHERE contains(' ' || lower(title), ?)",
            [f" {' '.join(stems)}"],
        )
        return titled > ORDINARY * items or (phrase.islower() and items < self._many)

    def _with_longer_names(self, found: list[Value]) -> list[Value]:
        """Acme is also Acme Labs, and a red variant also a dark red one. Large is not X-Large."""
        columns = [self._schema.by_name[value.column] for value in found]
        makers = {column.name for column in columns if column.role == "maker"}
        shades = {c.name for c in columns if c.per_variant and "size" not in c.name}
        part = f" {' '.join(stems_of(found[0].text))} "
        longer = (
            value
            for value, words in self._spelt
            if (value.column in makers and words.startswith(part))
            or (value.column in shades and part in words)
        )
        return list(dict.fromkeys([*found, *longer])) if makers or shades else found

    def _misspelt(self, key: str) -> list[Value]:
        near = process.extract(key, self._by_key.keys(), scorer=OSA.distance, score_cutoff=1)
        found = [self._by_key[other] for other, _, _ in near if is_typo(key, other)]
        found = [
            own
            for own in found
            if carries_meaning(own[0], self._schema) or own[0].items >= self._many
        ]
        return _without_strays(max(found, key=lambda values: values[0].items, default=[]))

    @property
    def _many(self) -> float:
        """Among thousands of makers, obscure ones lie close to any ordinary word."""
        return min(len(self.all) / 500, 10)

    @cached_property
    def all(self) -> list[Value]:
        """The commonest first."""
        return [Value(*row) for row in self._database.tuples("SELECT * FROM stored.values")]

    @cached_property
    def holders(self) -> dict[tuple[str, str], int]:
        """How many items have each column's value."""
        return {(value.column, value.text): value.items for value in self.all}

    @cached_property
    def _meaningful(self) -> list[Value]:
        return [value for value in self.all if carries_meaning(value, self._schema)]

    @cached_property
    def _spelt(self) -> list[tuple[Value, str]]:
        return [(value, f" {' '.join(stems_of(value.text))} ") for value in self.all]

    @cached_property
    def _by_key(self) -> dict[str, list[Value]]:
        by_key = defaultdict(list)
        for value, words in self._spelt:
            # A note in brackets, such as an author's country, is not part of the name.
            unbracketed = "".join(stems_of(re.sub(r"[(\[（【].*?[)\]）】]", " ", value.text)))
            for key in {words.replace(" ", ""), unbracketed} - {""}:
                by_key[key].append(value)
        for value in self._meaningful:
            for stems in _listed_in(value.text):
                # One word of a pair is often an ordinary word, so it only joins a rare namesake.
                own = by_key.get("".join(stems))
                if own[0].items < RARE_SHARE * value.items if own else len(stems) > 1:
                    by_key["".join(stems)].insert(0, value)
        return dict(by_key)


def _listed_in(text: str) -> list[list[str]]:
    """The kinds that "Desk Lamps & Shades" lists: desk lamps, shades and desk shades."""
    first, *others = map(stems_of, re.split(r", | & ", text))
    shared = [[*first[:-1], *stems] for stems in others if len(stems) == 1 < len(first)]
    return list(filter(None, [first, *others, *shared])) if others else []


def _without_strays(values: list[Value]) -> list[Value]:
    columns = {value.column for value in values if value.items >= STRAY_SHARE * values[0].items}
    return [value for value in values if value.column in columns]
