"""What the page is told of the catalog."""

from itertools import islice

from ...catalog import Catalog, Condition
from ...catalog.values import carries_meaning
from ...graphs.limits import LONGEST_MESSAGE
from ...graphs.state import Json
from ...planners.policy.askable import askable_columns

STARTERS = 5
_LOOKED_AT = 40


def welcome(catalog: Catalog) -> Json:
    schema, settings = catalog.schema, catalog.manifest.settings
    own = settings.assistant
    return {
        "noun": schema.noun,
        "assistant": {
            "name": own.name,
            "greeting": own.greeting,
            "color": own.color,
            "ink": _ink_on(own.color),
            "contact": settings.contact,
            "has_cart": bool(own.cart_url),
        },
        "columns": [
            column.model_dump(include={"name", "kind", "role", "unit", "per_variant"})
            | {"is_kind": column is schema.kind_column, "is_constant": column.distinct == 1}
            for column in schema.columns
        ],
        "starters": starters_of(catalog),
        "longest_message": LONGEST_MESSAGE,
    }


def _ink_on(color: str) -> str:
    """Black or white, whichever has the greater contrast."""
    red, green, blue = ((part / 255) ** 2.2 for part in bytes.fromhex(color[1:]))
    return "#000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 else "#fff"


def starters_of(catalog: Catalog) -> list[Json]:
    """Searches to start with: kinds that some items are of, but not most."""
    schema, total, starters = catalog.schema, len(catalog.offered), {}
    askable = askable_columns(catalog)
    # A shop's commonest values are its tags and sizes, which would crowd its kinds out.
    kinds = (
        v
        for v in catalog.values.all
        if v.column in askable and not schema.by_name[v.column].per_variant
    )
    for value in islice(kinds, _LOOKED_AT):
        is_a_kind = carries_meaning(value, schema)
        if is_a_kind and len(value.text) <= 24 and not value.text.isdigit():
            condition = Condition(label=value.text, any_of=tuple(catalog.values.clauses([value])))
            count = len(catalog.matching(condition.sql(schema)))
            if 1 < count < 0.6 * total:
                request = {"intent": "find", "conditions": [condition.model_dump(mode="json")]}
                starter = {"text": value.text, "request": request}
                starters.setdefault(value.text.casefold(), (count, starter))
    commonest = sorted(starters.values(), key=lambda own: -own[0])
    return [starter for _, starter in commonest[:STARTERS]]
