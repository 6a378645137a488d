"""Which columns a shopper can be asked about."""

import re

from ...catalog import Catalog, Column
from ...catalog.catalog import per_catalog
from ...catalog.words import header_words, stems_of

SAMPLED = 40
FEW_VALUES = 30
_NO_CHOICE = frozenset("address street postcode zip postal phone telephone email google".split())
_OF_MANY_KINDS = frozenset("tag keyword label spec feature collection".split())


def is_mixed(column: Column) -> bool:
    """Whether its values may be a colour, a campaign and a kind side by side."""
    return column.is_tags and not _OF_MANY_KINDS.isdisjoint(stems_of(column.name))


@per_catalog
def askable_columns(catalog: Catalog) -> frozenset[str]:
    """The owner's `ask` setting comes first."""
    settings, found = catalog.manifest.settings, set[str]()
    for column in catalog.schema.columns:
        marked = settings.of_column(column.header).ask
        if _is_a_choice(column, catalog) if marked is None else marked:
            found.add(column.name)
    return frozenset(found)


def _is_a_choice(column: Column, catalog: Catalog) -> bool:
    schema = catalog.schema
    if not column.has_values or column.per_variant or column.role == "maker":
        return True
    if not _NO_CHOICE.isdisjoint(header_words(column.header)):
        return False
    values = catalog.values.commonest(column.name, SAMPLED)
    codes = sum(bool(re.search(r"[^\W\d]\d|\d{5}", value)) for value in values)
    if codes > len(values) / 2 and column.distinct > FEW_VALUES:
        return False
    # A shop's tags are largely its own bookkeeping, and its other columns say the rest.
    return not (schema.is_a_shop and is_mixed(column) and column is not schema.kind_column)
