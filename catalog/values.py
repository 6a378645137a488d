"""Links phrases to the values of category, list and boolean columns."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from rapidfuzz import process
from rapidfuzz.distance import OSA

from .conditions import ANY_TEXT, Clause, Condition
from .database import Database
from .schema import Floats, Schema
from .word_index import WordIndex
from .words import Span, is_typo, singular, spans_of, stems_of, without_overlaps, words_of

# A value that is common in one column is rarely meant in another where it is this much rarer.
STRAY_SHARE = 0.02
RARE_SHARE = 0.1
EXACT = 1000
LEAST_COVERAGE = 0.3
MOST_IN_PART = 4
MOST_BY_MEANING = 3
KINDS_IN_PART = 3
KINDS_BY_MEANING = 2
RELATED = 0.5
RELATED_AMONG_MANY = 0.6
MANY = 100
COMMON_BONUS = 0.03
LONGEST_COMPARED = 240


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

    def unsettled(self, conditions: Iterable[Condition]) -> list[Clause]:
        """What is ruled out and no column settles, as tests of the listing's words.

        That is a word of the text, a value that no item has, or a tag that owners may forget.
        """
        schema, found = self._schema, []
        parts = (p for own in conditions if own.negated and not own.preferred for p in own.any_of)
        for part in (own for own in parts if isinstance(own, Clause)):
            column, text = schema.by_name.get(part.column), str(part.value)
            if part.op == "mentions":
                found += [part] if column or part.column == ANY_TEXT else []
            elif column and column.has_values and not (column.role or column.per_variant):
                is_a_tag = schema.has_prose and column.is_tags and column is not schema.kind_column
                if stems_of(text) and (is_a_tag or (column.name, text) not in self.holders):
                    found.append(Clause(column=ANY_TEXT, op="mentions", value=text))
        return found

    def named(self, column: str, phrase: str) -> list[Value]:
        """One column's values that a phrase spells: whole, by capitals, in part or mistyped."""
        stems = stems_of(phrase)
        key, part = "".join(stems), f" {' '.join(stems)} "

        def own(values: Iterable[Value]) -> list[Value]:
            return [value for value in values if value.column == column]

        literal = own(self._by_text.get(phrase.casefold(), []))
        # Spelling is blind to signs, which alone tell size 10.5 from 105, and C++ from C#.
        alike = [
            v for v in own(self._by_key.get(key, [])) if not literal or _same_signs(v, literal[0])
        ]
        if found := list(dict.fromkeys([*literal, *alike])) or own(self._abbreviated(key)):
            return self._with_longer_names(found)
        holding = own(value for value, words in self._spelt if part in words) if key else []
        return holding if key.isalpha() and holding else own(self._misspelt(key))

    def options(self, phrase: str) -> list[Value]:
        """The sizes or colours of variants that a phrase spells whole."""
        spelt = [*self._by_text.get(phrase.casefold(), []), *self._abbreviated(phrase.lower())]
        column = next((v.column for v in spelt if self._schema.by_name[v.column].is_option), None)
        return self.named(column, phrase) if column else []

    def commonest(self, column: str, count: int) -> list[str]:
        values = self._by_column.get(column, []) if self._schema.by_name[column].has_values else []
        return list(islice((own.text for own in values if not self._repeats_an_option(own)), count))

    def _repeats_an_option(self, value: Value) -> bool:
        """Such a tag is never offered, since variants settle sizes and colours."""
        columns, namesakes = self._schema.by_name, self._by_text[value.text.casefold()]
        return columns[value.column].is_tags and any(columns[v.column].is_option for v in namesakes)

    def near(self, text: str, columns: Collection[str], most: int) -> list[Value]:
        """The values of those columns that a text may mean: by spelling, then by meaning.

        Kinds of item come first and have places of their own, or a shop's tags crowd them out.
        """
        scores, noun = dict[Value, float](), set(stems_of(self._schema.noun))
        kind = self._schema.kind_column and self._schema.kind_column.name
        is_tag = {c.name: c.is_tags and c.name != kind for c in self._schema.columns}
        for span in spans_of(text, 6):
            key = "".join(map(singular, span.words))
            for value in [*self._by_key.get(key, []), *self._abbreviated(key)]:
                scores.setdefault(value, EXACT + len(key) + math.log1p(value.items))
        whole = {"".join(stems_of(value.text)) for value in scores}
        for shared in self._words.sharing(text):
            value = self.all[shared.place]
            telling = any(len(word) > 3 or word in whole for word in shared.words.keys() - noun)
            if shared.coverage >= LEAST_COVERAGE and (telling or shared.coverage > 0.99):
                scores.setdefault(value, shared.score + math.log1p(value.items))

        def is_wanted(value: Value) -> bool:
            if value.column not in columns or self._repeats_an_option(value):
                return False
            # A tag is linked in all its spellings, so the commonest stands for them.
            alike = self._by_key.get("".join(stems_of(value.text)), [])
            same = (v for v in alike if v.column == value.column and _is_respelt(v, value))
            return not is_tag[value.column] or next(same, value) == value

        def first(values: list[Value], count: int, kinds: int) -> list[Value]:
            return [*values[:count], *[own for own in values if own.column == kind][:kinds]]

        spelt = sorted(filter(is_wanted, scores), key=lambda value: -scores[value])
        exact = sum(scores[value] > EXACT for value in spelt)
        found = first(spelt, min(most, exact + MOST_IN_PART), KINDS_IN_PART)
        # What a word spells, it is not also taken to mean by likeness, unless it spells a mere tag.
        taken = {s for own in spelt[:exact] if not is_tag[own.column] for s in stems_of(own.text)}
        rest = " ".join(word for word in words_of(text) if singular(word) not in taken | noun)
        meant = [own for own in self._by_meaning(rest, columns) if own not in found]
        meant = [
            own for own in meant if is_wanted(own) and not (is_tag[own.column] and own in scores)
        ]
        found += first(meant, MOST_BY_MEANING, KINDS_BY_MEANING)
        return sorted(dict.fromkeys(found), key=lambda value: value.column != kind)

    def _by_meaning(self, text: str, columns: Collection[str]) -> list[Value]:
        places = np.flatnonzero(np.isin(self._meaningful_columns, list(columns)))
        if not len(places) or not text:
            return []
        spans = (" ".join(span.words) for span in spans_of(text[:LONGEST_COMPARED], 2))
        # In one batch, every short piece would be padded to the length of the text.
        pieces = self._encode(list(dict.fromkeys(span for span in spans if len(span) > 3)))
        wanted = np.concatenate([self._encode([text]), pieces])
        cosines = (np.asarray(self._vectors[places], np.float32) @ wanted.T).max(1)
        # Among thousands of values some obscure one is close to any word.
        _, column, sizes = np.unique(
            self._meaningful_columns[places], return_inverse=True, return_counts=True
        )
        close = np.flatnonzero(
            cosines >= np.where(sizes[column] > MANY, RELATED_AMONG_MANY, RELATED)
        )
        values = [self._meaningful[place] for place in places[close]]
        scores = cosines[close] + COMMON_BONUS * np.log([value.items for value in values])
        return [values[place] for place in np.argsort(-scores, kind="stable")]

    def closest(self, vector: Floats, count: int) -> list[tuple[Value, float]]:
        cosines = self._vectors @ vector
        order = np.argsort(-cosines, kind="stable")[:count]
        return [(self._meaningful[place], float(cosines[place])) for place in order]

    def vectors_of(self, column: str, texts: Sequence[str]) -> Floats:
        """A value that no offered item has gets zeros."""
        places = self._places[column]
        vectors = np.zeros((len(texts), self._vectors.shape[1]), np.float32)
        known = [n for n, text in enumerate(texts) if text in places]
        vectors[known] = self._vectors[[places[texts[n]] for n in known]]
        return vectors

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

    def _abbreviated(self, key: str) -> list[Value]:
        """Sizes go by their capitals too: M is Medium, and XL is X-Large."""
        return self._by_capitals.get(key, [])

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
        return [v for other, _, _ in near if is_typo(key, other) for v in self._by_key[other]]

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
    def _places(self) -> dict[str, dict[str, int]]:
        places = defaultdict[str, dict[str, int]](dict)
        for place, value in enumerate(self._meaningful):
            places[value.column][value.text] = place
        return places

    @cached_property
    def _meaningful_columns(self) -> np.ndarray:
        return np.array([value.column for value in self._meaningful], str)

    @cached_property
    def _words(self) -> WordIndex:
        return WordIndex(pa.array([words.strip() for _, words in self._spelt], pa.string()))

    @cached_property
    def _by_column(self) -> dict[str, list[Value]]:
        return _grouped((value.column, value) for value in self.all)

    @cached_property
    def _by_text(self) -> dict[str, list[Value]]:
        return _grouped((value.text.casefold(), value) for value in self.all)

    @cached_property
    def _by_capitals(self) -> dict[str, list[Value]]:
        options = (value for value in self.all if self._schema.by_name[value.column].per_variant)
        capitals = ((re.sub(r"[a-z -]", "", value.text).lower(), value) for value in options)
        return _grouped((key, v) for key, v in capitals if key and "size" in v.column)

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


def _grouped(pairs: Iterable[tuple[str, Value]]) -> dict[str, list[Value]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return dict(groups)


def _same_signs(value: Value, other: Value) -> bool:
    """Whether two values have the same signs beside their letters and digits."""
    return (
        len({"".join(re.findall(r"[+#]|(?<=\d)[./](?=\d)", v.text)) for v in (value, other)}) == 1
    )


def _is_respelt(value: Value, other: Value) -> bool:
    keys = {"".join(stems_of(own.text)) for own in (value, other)}
    return len(keys) == 1 and _same_signs(value, other)


def _listed_in(text: str) -> list[list[str]]:
    """The kinds that "Desk Lamps & Shades" lists: desk lamps, shades and desk shades."""
    first, *others = map(stems_of, re.split(r", | & ", text))
    shared = [[*first[:-1], *stems] for stems in others if len(stems) == 1 < len(first)]
    return list(filter(None, [first, *others, *shared])) if others else []


def _without_strays(values: list[Value]) -> list[Value]:
    columns = {value.column for value in values if value.items >= STRAY_SHARE * values[0].items}
    return [value for value in values if value.column in columns]
