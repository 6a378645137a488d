"""The parts that code's own sentences are made of."""

from typing import Any

from ..catalog import Column, Record, Schema, spoken_title

LONGEST_NAME = 70
LONGEST_VALUE = 40


def name_of(record: Record) -> str:
    name = spoken_title(record["title"])
    if len(name) <= LONGEST_NAME:
        return name
    return name[:LONGEST_NAME].rsplit(" ", 1)[0].rstrip(",;-") + "…"


def listed(texts: list[str], word: str = "and") -> str:
    return f" {word} ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def in_quotes(texts: list[str], word: str = "and") -> str:
    """A label that has quotes of its own gets no more."""
    return listed([text if "“" in text else f"“{text}”" for text in texts], word)


def short_columns(record: Record, schema: Schema) -> list[Column]:
    return [c for c in schema.columns if c.name in record and c.kind not in ("text", "url")]


def field_of(column: Column, value: Any) -> str:
    return f"{column.name.replace('_', ' ')}: {column.shown(value)}"


def labels_in(value: Any) -> list[str]:
    parts = value if isinstance(value, list) else [value]
    return [part for part in parts if len(part) <= LONGEST_VALUE]


def fields_of(record: Record, schema: Schema, about: list[str]) -> str:
    """Those that were asked about or, if the question goes beyond them, all the short ones."""
    fields, columns = [], short_columns(record, schema)
    # An address is text, and yet short enough to say.
    cells = (
        (schema.by_name[name], record[name])
        for name in about
        if name in schema.by_name.keys() & record
    )
    asked = [c for c, cell in cells if c.kind != "text" or len(cell) <= 2 * LONGEST_VALUE]
    for column in asked if len(asked) == len(about) > 0 else columns[:20]:
        value = record[column.name]
        value = labels_in(value)[: None if column in asked else 6] if column.has_values else value
        fields += [field_of(column, value)] if value != [] else []
    return "; ".join(fields) or "in the catalog"
