"""Which columns a shopper can be asked about."""

import re

from ...catalog import Catalog, Column
from ...catalog.catalog import per_catalog
from ...catalog.words import header_words, stems_of

SAMPLED = 40
FEW_VALUES = 30
_NO_CHOICE = frozenset("address street postcode zip postal phone telephone email google".split())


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
    # A shop's tags mix colours, campaigns and kinds, so three of them are no choice.
    is_mixed = (
        column.is_tags and column is not schema.kind_column and "tag" in stems_of(column.name)
    )
    return not (is_mixed and schema.has_prose and schema.with_role("price"))
