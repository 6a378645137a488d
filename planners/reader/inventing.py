"""Builds an invented catalog for real, so that training sees what the product would show."""

import random
import re
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from langchain_core.tools import StructuredTool

from ...catalog import Catalog, Column, Manifest, Report, Schema, Settings
from ...catalog.catalog import VALUE_VECTORS
from ...catalog.reading import Events, Items
from ...catalog.reading.columns import summarise
from ...catalog.schema import OFFERED
from ...catalog.values import carries_meaning
from ...catalog.words import stems_of
from ...catalog.writing import values_of, write_tables
from ...llm.encoder import ENGLISH_MODEL, text_encoder
from ..task.own_tools import OwnTools
from .corpus import Invented, InventedColumn, Titled

FEWEST_ITEMS = 70
CROWD = 120
_KINDS: dict[str, dict[str, Any]] = {
    "option": {"kind": "list", "per_variant": True},
    "maker": {"kind": "category", "role": "maker"},
    "people": {"kind": "list", "role": "maker"},
    "price": {"kind": "number", "role": "price"},
    "year": {"kind": "number", "role": "year"},
}


def built(
    invented: Invented, others: Sequence[Invented], crowded: bool, folder: Path, draw: random.Random
) -> Catalog:
    """A `crowded` one has so many values from the `others` that they have to be searched for."""
    columns = [_crowded(own, others, draw) if crowded else own for own in invented.columns]
    on_screen = (own for talk in invented.conversations for said in talk for own in said.screen)
    titled = {own.title: own for own in [*on_screen, *invented.items]}
    words = {stem for title in titled for stem in stems_of(title)}
    strangers = [t.title for o in others for t in o.items if words.isdisjoint(stems_of(t.title))]
    size = max([FEWEST_ITEMS, len(titled), *(len(own.values) for own in columns)])
    items = [*titled.values(), *(Titled(t, "") for t in draw.choices(strangers or ["?"], k=size))]
    values: dict[str, list[Any]] = {
        "id": [str(row) for row in range(len(items))],
        "title": [own.title for own in items],
        "_status": [OFFERED] * len(items),
    }
    descriptive = median(len(own.title.split()) for own in invented.items) >= 6
    schema = Schema(id="id", title="title", noun=invented.noun, columns=[])
    schema.descriptive_titles = descriptive
    for own in (own for own in columns if own.name not in values):
        traits = _KINDS.get(own.kind, {"kind": own.kind})
        column = Column(name=own.name, header=own.name, unit=own.unit, **traits)
        values[own.name] = [_cell(own, column, item, n, draw) for n, item in enumerate(items)]
        summarise(column, values[own.name])
        schema.columns.append(column)
    return _stored(
        Items(schema, values, values if schema.has_variants else None, {}, Settings()), folder
    )


def tools_of(invented: Invented) -> OwnTools:
    tools = []
    for name, listed, purpose in re.findall(
        r"(?m)^(\w+)\((.*?)\): (.*)", "\n".join(invented.tools)
    ):
        names = ["item_id" if own == "item" else own for own in re.findall(r"\w+", listed)]
        fields = {own: {"type": ["string", "integer"][own.endswith("s")]} for own in names}
        schema = {"type": "object", "properties": fields, "required": names}
        tools.append(StructuredTool(name=name, description=purpose, args_schema=schema, func=str))
    return OwnTools.of(tools)


def _crowded(
    own: InventedColumn, others: Sequence[Invented], draw: random.Random
) -> InventedColumn:
    if own.kind not in ("maker", "people", "list") and len(own.values) < 10:
        return own
    known = {tuple(stems_of(value)) for value in own.values}
    alike = (column for other in others for column in other.columns if column.kind == own.kind)
    pool = sorted({v for column in alike for v in column.values if tuple(stems_of(v)) not in known})
    return own._replace(values=[*own.values, *draw.sample(pool, min(CROWD, len(pool)))])


def _cell(own: InventedColumn, column: Column, item: Titled, row: int, draw: random.Random) -> Any:
    if column.has_values:
        given = [value for value in own.values if f", {value}," in f", {item.values},"]
        # The rows that follow the written items hold every value once.
        chosen = given or [own.values[row % len(own.values)]]
        return tuple(chosen) if column.kind == "list" else chosen[0]
    if column.kind == "date":
        first, last = (date.fromisoformat(f"{end}-01-01"[:10]) for end in own.values)
        return first + timedelta(draw.randint(0, (last - first).days))
    if column.kind == "number":
        given = (
            re.search(r"(?:^|, )\D?(\d+(?:\.\d+)?)$", item.values) if own.kind == "price" else None
        )
        return float(given[1] if given else round(draw.uniform(*map(float, own.values))))
    return draw.random() < 0.5 if column.kind == "boolean" else item.title


def _stored(items: Items, folder: Path) -> Catalog:
    """Reading needs no ranker, so none is made."""
    data, values = folder / f"data-{0:012}", values_of(items)
    data.mkdir(parents=True)
    write_tables(data, items, Events.none(), values)
    texts = [value.text for value in values if carries_meaning(value, items.schema)]
    np.save(data / VALUE_VECTORS, text_encoder(ENGLISH_MODEL).encode(texts))
    manifest = Manifest(
        data=data.name,
        table=items.schema,
        report=Report(),
        settings=items.settings,
        text_model=ENGLISH_MODEL,
    )
    return Catalog(data, manifest)
