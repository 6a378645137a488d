"""Links wanted and avoided terms to conditions."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

from pydantic import BaseModel

from ... import prompts
from ...catalog import Catalog, Clause, Condition
from ...catalog.values import Value, carries_meaning
from ...catalog.words import singular, stems_of
from ...llm.calls import Speaker, Usage

SYNONYM = 0.72
RELATED = 0.43
CHOICES = 20
_JOINERS = frozenset({"and", "with", "for", "by", "from", "in", "of", "a", "an", "the"})


class Choice(BaseModel):
    means: str = ""
    values: list[str]


def any_of(conditions: Sequence[Condition]) -> Condition:
    clauses = dict.fromkeys(clause for condition in conditions for clause in condition.any_of)
    labels = dict.fromkeys(condition.label for condition in conditions)
    return Condition(label=" or ".join(labels), any_of=tuple(clauses))


def is_maker(condition: Condition, catalog: Catalog) -> bool:
    columns = (catalog.schema.by_name.get(name) for name in condition.columns)
    return any(column and column.role == "maker" for column in columns)


@dataclass(frozen=True)
class Terms:
    catalog: Catalog
    speaker: Speaker
    usage: Usage
    language: str = ""

    def link(self, term: str, said: bool) -> list[Condition]:
        """Conditions that together mean the term, by the surest reading that gives any.

        Only what the shopper `said` is looked for word by word in titles and prose.
        """
        return self._by_code(term, said) or self._by_llm(term)

    def _by_code(self, term: str, said: bool) -> list[Condition]:
        if found := self.catalog.values.by_spelling(term):
            return [self._condition(term, found)]
        noun = singular(self.catalog.schema.noun)
        term = " ".join(word for word in term.split() if stems_of(word) != [noun]) or term
        parts, rest = self._parts(term)
        if parts and not rest:
            return parts
        whole = self.by_words(term, said)
        if whole and whole not in parts:
            return [whole]
        # A phrase is close in meaning to its own noun, which alone would lose the other word.
        if whole and said and (phrase := self._mention(term)):
            return [phrase]
        further = [self.by_words(word, said) for word in rest]
        if parts and all(further):
            return [*parts, *filter(None, further)]
        return [whole] if whole else []

    def by_words(self, term: str, said: bool = True) -> Condition | None:
        values = self.catalog.values
        if found := values.by_meaning(term, SYNONYM) or values.by_part(term):
            return self._condition(term, found)
        return self._mention(term) if said else None

    def _parts(self, term: str) -> tuple[list[Condition], list[str]]:
        """The values inside a phrase such as "red boots", and its other words."""
        schema, values = self.catalog.schema, self.catalog.values
        parts, rest = [], term
        for span, found in reversed(values.mentions(term)):
            if carries_meaning(found[0], schema) or found[0].items >= 5:
                text = term[span.start : span.end]
                parts.insert(0, self._condition(text, values.by_spelling(text)))
                rest = f"{rest[: span.start]} {rest[span.end :]}"
        filler = _JOINERS | {singular(schema.noun)}
        return parts, [word for word in rest.split() if set(stems_of(word)) - filler]

    def _by_llm(self, term: str) -> list[Condition]:
        """Where spelling and vectors fail, the LLM glosses the term and picks among near values."""
        values = self.catalog.values
        nearest = [text for text in values.nearest(term, CHOICES) if len(text) <= 40]
        choice = self._ask(term, nearest) if nearest else None
        if choice is None:
            return []
        meanings = filter(stems_of, choice.means.split(","))
        if glossed := self._by_code(next(meanings, term), said=False):
            return glossed
        # Made to choose, a small model picks something even where nothing is close.
        picks = [text for text in nearest if text in choice.values]
        vectors = self.catalog.encoder.encode([term, choice.means, *picks])
        close = (vectors[2:] @ vectors[:2].T).max(axis=1) >= RELATED
        return [self._condition(text, values.by_spelling(text)) for text in compress(picks, close)]

    def _ask(self, term: str, nearest: list[str]) -> Choice | None:
        fields = {
            "means": {"type": "string", "maxLength": 40},
            "values": {"type": "array", "items": {"enum": nearest}, "maxItems": 2},
        }
        schema = {"type": "object", "properties": fields, "required": list(fields)}
        kind = f"Kind of {self.catalog.schema.noun}: {json.dumps(term, ensure_ascii=False)}"
        kind += f" (translate from {self.language})" if self.language else ""
        prompt = prompts.with_examples("values", f"{kind}\nValues: {', '.join(nearest)}")
        return self.speaker.structured(
            prompt, Choice, self.usage, schema | {"additionalProperties": False}
        )

    def _condition(self, term: str, values: list[Value]) -> Condition:
        schema, clauses = self.catalog.schema, self.catalog.values.clauses(values)
        if schema.descriptive_titles and not carries_meaning(values[0], schema):
            # Shops often leave the brand empty, or misspell it, where the title has it.
            clauses.append(Clause(column="title", op="mentions", value=values[0].text))
        same = [value.text for value in values if stems_of(value.text) == stems_of(term)]
        label = same[0] if same else values[0].text if len(values) <= 2 else term
        return Condition(label=label, any_of=tuple(clauses))

    def _mention(self, term: str) -> Condition | None:
        """Where titles or prose describe the items, a word in them is something to test."""
        schema = self.catalog.schema
        prose = [
            column.name for column in schema.columns if column.kind == "text" and not column.role
        ]
        if not (prose or schema.descriptive_titles) or not stems_of(term):
            return None
        clauses = tuple(
            Clause(column=name, op="mentions", value=term) for name in ("title", *prose)
        )
        condition = Condition(label=f"mentions “{term}”", any_of=clauses)
        # Among thousands of items, a phrase that one or two hold is not how the rest would say it.
        enough = 5 if len(self.catalog.offered) > 1000 and " " in term else 1
        return condition if len(self.catalog.matching(condition.sql(schema))) >= enough else None
