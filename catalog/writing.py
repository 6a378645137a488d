"""Writes the table, the name index, the values and the events, and reads them back."""

import json
from collections import Counter
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

from ..errors import CatalogError
from .catalog import EVENTS, ITEMS, Catalog
from .database import DATABASE
from .keys import letters_of
from .names import spellings
from .reading import Events, Items
from .reading.items import Values
from .schema import OFFERED, SKU, SOLD_OUT, Schema
from .values import Value

CODES = "codes.json"
FEW_EVENTS = 5000
_TYPES = {
    "number": pa.float64(),
    "date": pa.date32(),
    "list": pa.list_(pa.string()),
    "boolean": pa.bool_(),
}


def labels_of(items: Items) -> list[list[tuple[str, str]]]:
    """Each item's values as (column, text). A true boolean's text is its column's name."""
    labels: list[list[tuple[str, str]]] = [[] for _ in items.values["id"]]
    for column in items.schema.columns:
        if column.has_values or column.kind == "boolean":
            for own, cell in zip(labels, items.values[column.name], strict=True):
                if cell is True:
                    own.append((column.name, column.name.removeprefix("is_").replace("_", " ")))
                elif cell:
                    parts = cell if column.kind == "list" else [cell]
                    own += [(column.name, part) for part in parts]
    return labels


def values_of(items: Items) -> list[Value]:
    """The values that offered items have, the commonest first."""
    pairs = zip(labels_of(items), items.values["_status"], strict=True)
    counts = Counter(label for labels, status in pairs if status == OFFERED for label in labels)
    return [Value(*label, counts[label]) for label in sorted(counts, key=lambda x: (-counts[x], x))]


def renown(items: Items, events: Events) -> np.ndarray:
    """How well known each item is: its events and, while those are few, a column of votes."""
    votes = items.schema.with_role("votes")
    counts = np.bincount(events.rows, minlength=len(items.values["id"]))
    if votes and len(events.rows) < FEW_EVENTS:
        counts += np.array([max(count or 0, 0) for count in items.values[votes.name]], np.int64)
    return counts


def write_tables(data: Path, items: Items, events: Events, values: list[Value]) -> None:
    row_of = {item: row for row, item in enumerate(items.values["id"])}
    tables = {
        "items": (_table(items.schema, items.values, row_of), "_row"),
        "names": (_names(items, renown(items, events)), "size, key, _row"),
        "values": (_values(values), "items DESC, name, text"),
    }
    if items.variants is not None:
        tables["variants"] = (_table(items.schema, items.variants, row_of), "_row")
    offered = f"WHERE _status = '{OFFERED}'"
    try:
        with duckdb.connect(data / DATABASE) as database:
            database.execute("CREATE SCHEMA stored")
            for name, (table, order) in tables.items():
                database.register("source", table)
                database.execute(f"CREATE TABLE stored.{name} AS FROM source ORDER BY {order}")
            source = "stored.variants" if items.variants is not None else "stored.items"
            database.execute(
                f"CREATE VIEW stored.offers AS SELECT * EXCLUDE (_status) FROM {source} {offered};"
                f"CREATE VIEW items AS SELECT * EXCLUDE (_row, _status) FROM stored.items {offered}"
            )
    except duckdb.IOException as error:
        raise CatalogError(f"Cannot write the catalog to {data.parent}: {error}") from error
    (data / CODES).write_text(json.dumps(items.codes), encoding="utf-8")
    users = pa.array(events.users, pa.string())
    table = pa.table({"user": users, "row": events.rows, "liked": events.liked})
    for name, mapped in ((ITEMS, tables["items"][0]), (EVENTS, table)):
        with pa.ipc.new_file(str(data / name), mapped.schema) as writer:
            writer.write_table(mapped)


def stored_events(catalog: Catalog) -> Events:
    return Events(*(column.to_numpy() for column in catalog.events.columns))


def stored_items(catalog: Catalog) -> Items:
    """The items as `write_tables` was given them."""
    schema, settings = catalog.schema, catalog.manifest.settings

    def values(table: str) -> Values:
        stored = f"SELECT * EXCLUDE (_row) FROM stored.{table} ORDER BY _row, rowid"
        return {
            name: [tuple(cell) if isinstance(cell, list) else cell for cell in cells]
            for name, cells in catalog.database.table(stored).to_pydict().items()
        }

    variants = values("variants") if schema.has_variants else None
    settings = settings.updated(text_model=catalog.manifest.text_model)
    path = catalog.data / CODES
    codes = json.loads(path.read_bytes()) if path.exists() else {}
    return Items(schema, values("items"), variants, codes, settings, catalog.pages)


def _table(schema: Schema, values: Values, row_of: dict[str, int]) -> pa.Table:
    kinds = dict.fromkeys(("_status", "id", "title"), "text")
    kinds |= {column.name: column.kind for column in schema.columns}
    kinds |= {SKU: "text"} if SKU in values else {}
    columns = {n: pa.array(values[n], _TYPES.get(kind, pa.string())) for n, kind in kinds.items()}
    return pa.table({"_row": pa.array([row_of[i] for i in values["id"]], pa.int64())} | columns)


def _values(values: list[Value]) -> pa.Table:
    fields = pa.schema({"name": pa.string(), "text": pa.string(), "items": pa.int64()})
    return pa.table([[value[place] for value in values] for place in range(3)], schema=fields)


def _names(items: Items, known: np.ndarray) -> pa.Table:
    values, schema = items.values, items.schema
    others = [values[column.name] for column in schema.columns if column.role == "other_title"]
    timeline = values[schema.timeline.name] if schema.timeline else [None] * len(known)
    entries = []
    for row, (title, status) in enumerate(zip(values["title"], values["_status"], strict=True)):
        if status in (OFFERED, SOLD_OUT):
            cells = [cell for column in others if (cell := column[row])]
            titles = [t for cell in cells for t in (cell if isinstance(cell, tuple) else [cell])]
            year = getattr(timeline[row], "year", timeline[row])
            entries += [
                (len(spelling.key), letters_of(spelling.key), *spelling, row, int(known[row]), year)
                for spelling in spellings(title, map(str, titles), known[row])
            ]
    text, number = pa.string(), pa.int64()
    fields = pa.schema(
        {"size": number, "letters": number, "key": text, "words": text, "rank": number}
        | {"_row": number, "known": number, "year": pa.float64()}
    )
    return pa.table([[entry[place] for entry in entries] for place in range(8)], schema=fields)
