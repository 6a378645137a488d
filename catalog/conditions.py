"""Typed conditions, which can be carried over, checked and dropped one by one."""

import re
import zlib
from collections.abc import Iterable, Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from ..errors import QueryError
from .schema import Schema
from .sql import quote_name, quote_text
from .words import UNSPACED

Operator = Literal["is", "mentions", "<", "<=", "=", ">=", ">", "between"]
# As a column: the title, the prose and every value of an item.
ANY_TEXT = "*"
# How listings say that an item lacks something.
_DENIALS = r"\b(?:no|non|without|free of|free from|faux|imitation)[ -]"
_LOOKALIKES = r"\bvegan[ -](leather|suede|fur)"
# In "eggs, free range" nothing is denied.
_OTHER_FREE = r"(?i)[ -](free[ -](?:range|shipping|delivery|returns|from|of)\b)"


class Clause(BaseModel):
    """One test of one column. A missing value passes no test."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    column: str
    op: Operator = Field(description="`is` tests a value of a category, list or boolean column")
    value: bool | float | str
    upper: float | str | None = Field(default=None, description="The other end of `between`")

    def sql(self, schema: Schema) -> str:
        if self.column == ANY_TEXT and self.op == "mentions":
            return mentions_sql(ANY_TEXT, [str(self.value)], schema)
        column = schema.by_name.get(self.column)
        if column is None and self.column not in ("id", "title"):
            raise QueryError(f"The catalog has no column {self.column!r}.")
        name = quote_name(self.column)
        if self.op == "mentions":
            return mentions_sql(self.column, [str(self.value)], schema)
        if self.op == "between":
            if self.upper is None:
                raise QueryError("`between` needs an `upper` end.")
            return f"{name} BETWEEN {_literal(self.value)} AND {_literal(self.upper)}"
        if column and column.kind == "list":
            return f"list_contains({name}, {_literal(self.value)})"
        return f"{name} {'=' if self.op == 'is' else self.op} {_literal(self.value)}"


class AllOf(BaseModel):
    """One side of an "or" that has several parts, as in "an 80s comedy or a 90s horror"."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    all_of: tuple["Condition", ...] = Field(min_length=1)

    def sql(self, schema: Schema) -> str:
        return f"({where_sql(self.all_of, schema)})"


class Condition(BaseModel):
    """Holds when any of its parts does or, if negated, when none does."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    label: str = Field(description="The condition in words")
    any_of: tuple[Clause | AllOf, ...] = Field(min_length=1)
    negated: bool = False
    lasting: bool = Field(default=False, description="It outlives a change of subject")
    preferred: bool = Field(default=False, description="It only ranks, and excludes nothing")
    guessed: bool = Field(default=False, description="The shopper said it in other words")

    @property
    def id(self) -> str:
        """The same for any two conditions that test the same, whatever their labels."""
        tests = "".join(_identity(part) for part in self.any_of)
        return f"c{zlib.crc32(f'{tests}{self.negated}{self.preferred}'.encode()):08x}"

    @property
    def clauses(self) -> list[Clause]:
        return [
            clause
            for part in self.any_of
            for clause in (
                [part] if isinstance(part, Clause) else [c for p in part.all_of for c in p.clauses]
            )
        ]

    @property
    def columns(self) -> set[str]:
        return {clause.column for clause in self.clauses}

    @property
    def subjects(self) -> set[str]:
        """Its columns, less the text or title in which a column's value is looked for as well."""
        values = {clause.value for clause in self.clauses if clause.op == "is"}
        return {c.column for c in self.clauses if c.op != "mentions" or c.value not in values}

    @property
    def is_nested(self) -> bool:
        return any(isinstance(part, AllOf) for part in self.any_of)

    @property
    def is_bound(self) -> bool:
        return all(clause.op not in ("is", "mentions") for clause in self.clauses)

    def sql(self, schema: Schema) -> str:
        either = " OR ".join(part.sql(schema) for part in self.any_of)
        return f"NOT coalesce({either}, false)" if self.negated else f"({either})"


def _identity(part: Clause | AllOf) -> str:
    return part.model_dump_json() if isinstance(part, Clause) else str([c.id for c in part.all_of])


def where_sql(conditions: Iterable[Condition], schema: Schema) -> str:
    return " AND ".join(condition.sql(schema) for condition in conditions) or "true"


def _literal(value: bool | float | str) -> str:
    return quote_text(value) if isinstance(value, str) else repr(value)


def mentions_sql(column: str, phrases: Sequence[str], schema: Schema) -> str:
    """Whether the text has any of the phrases, other than to deny it: "nut-free" has no nuts."""
    if column == ANY_TEXT:
        worded = [c.name for c in schema.columns if c.has_values or c.kind == "text"]
        return f"({' OR '.join(mentions_sql(own, phrases, schema) for own in ('title', *worded))})"
    either = f"(?:{'|'.join(map(_pattern, phrases))})"
    edge = "" if re.search(f"[{UNSPACED}]", either) else r"(?:^|$|[^\pL\pN])"
    lookalikes = f"|{_LOOKALIKES}" * ("vegan" not in either)
    found, denied = (
        f"strip_accents({quote_text(f'(?i){own}')})"
        for own in (f"{edge}{either}{edge}", rf"{_DENIALS}{either}|{either}[ -]free\b{lookalikes}")
    )
    text = f"strip_accents({quote_name(column)}::VARCHAR)"
    parted = f"regexp_replace({text}, {quote_text(_OTHER_FREE)}, ', \\1', 'g')"
    # Replacing is several times slower than matching, so it runs only on what matches.
    return (
        f"CASE WHEN regexp_matches({text}, {found}) "
        f"THEN regexp_matches(regexp_replace({parted}, {denied}, '#', 'g'), {found}) ELSE false END"
    )


def _pattern(phrase: str) -> str:
    """Matches the phrase in the singular or plural, spaced or not."""
    words = [re.sub(r"(?<=\w\w[^s])s$", "", word) for word in re.findall(r"\w+", phrase.lower())]
    return r"[\s'’-]*".join(f"{word}(?:'?e?s)?" for word in words)
