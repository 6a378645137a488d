"""The differences between items. Code does the arithmetic."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from ..catalog import Column
from .evidence import Fact, evidence
from .listing import Listing
from .passages import are_planted, boilerplate, passages_of
from .phrases import Phrasebook
from .wording import amount, spoken

MOST_FIELDS = 4
MOST_PASSAGES = 2
LONGEST_QUOTE = 140
_MEASURE = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?) ?([^\W\d]{1,6}|%)(?!\w)")


def differing(listings: Sequence[Listing]) -> list[Column]:
    """The price, and the other fields in which they differ, the most telling first."""
    schema = listings[0].catalog.schema

    def differs(column: Column) -> bool:
        if not all(column in own.fields for own in listings):
            return False
        is_plain = column is schema.kind_column or not (column.kind == "list" or column.per_variant)
        cells = {str(own.record[column.name]) for own in listings}
        return column.role == "price" or (is_plain and len(cells) > 1)

    def priority(column: Column) -> tuple[bool, ...]:
        return column.role != "price", column is not schema.kind_column, not column.role

    return sorted(filter(differs, schema.columns), key=priority)[:MOST_FIELDS]


def worked_out(listings: Sequence[Listing], column: Column, say: Phrasebook) -> str:
    """Which is cheaper, older or lower, and by how much. Empty where that cannot be said."""
    if len(listings) < 2 or not column.is_ordered:
        return ""
    if not all(column.name in own.record for own in listings):
        return ""
    first, second, *rest = sorted(listings, key=lambda own: own.record[column.name])
    last = [second, *rest][-1]
    low, next_low, high = (own.record[column.name] for own in (first, second, last))
    # Of prices that depend on the variant, only the lowest are known here.
    if any(own.varies(column) for own in listings):
        return ""
    if low == next_low:
        return say("same_price") if column.role == "price" and low == high else ""
    if column.kind == "date" or column.role == "year":
        keys, difference = ("older", "oldest"), ""
    else:
        keys = ("cheaper", "cheapest") if column.role == "price" else ("lower", "lowest")
        difference = amount(column, high - low)
    if rest and column.role != "price" and [second, *rest][-2].record[column.name] == high:
        return ""
    slots = {"item": first.label, "other": last.label, "field": spoken(column.name)}
    return say(keys[bool(rest)], difference=difference, **slots)


def measured(facts: Sequence[Fact], topic: str, say: Phrasebook) -> str:
    """The difference between two passages that each give one measure, in the same unit."""
    found = [(_MEASURE.findall(own.evidence["text"]), own) for own in facts]
    if len(found) != 2 or any(len(own) != 1 for own, _ in found):
        return ""
    if any(len(re.findall(r"\d+(?:\.\d+)?", own.evidence["text"])) > 1 for own in facts):
        return ""
    measures = sorted((float(own[0][0]), own[0][1].lower(), fact.label) for own, fact in found)
    (low, unit, item), (high, other_unit, other) = measures
    if unit != other_unit or low == high:
        return ""
    return say("lower", field=topic, item=item, other=other, difference=f"{high - low:.6g} {unit}")


def distinctive(listings: Sequence[Listing]) -> Iterator[tuple[Listing, list[Fact]]]:
    """For each item, the passages that are least like any of the others'."""
    catalog, common = listings[0].catalog, boilerplate(listings[0].catalog)
    passages = [
        (listing, name, text)
        for listing in listings
        for name, text in passages_of(listing.record, catalog)[:40]
        if text not in common and len(text) <= LONGEST_QUOTE and name != "title"
    ]
    vectors = catalog.encoder.encode([text for *_, text in passages])
    honest, owners = (
        ~are_planted(vectors, catalog.encoder),
        np.array([own.label for own, *_ in passages]),
    )
    for listing in listings if passages else ():
        places = np.flatnonzero((owners == listing.label) & honest)
        likeness = (vectors[places] @ vectors[owners != listing.label].T).max(1, initial=0)
        # "Weight: 490 g" is very like "Weight: 550 g", and yet just what tells two items apart.
        others = {text for own, _, text in passages if own is not listing}
        keys = {text.partition(":")[0] for text in others if ":" in text}
        is_a_spec = [passages[n][2].partition(":")[0] in keys for n in places]
        order = places[np.argsort(np.where(is_a_spec, -1, likeness), kind="stable")]
        chosen = [passages[n] for n in order if passages[n][2] not in others][:MOST_PASSAGES]
        item = listing.record["id"]
        yield (
            listing,
            [Fact(evidence("passage", name, text, item), text) for _, name, text in chosen],
        )
