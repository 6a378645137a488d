"""The differences between items. Code does the arithmetic."""

import re
from collections.abc import Iterator, Sequence

from ..catalog import Column, Floats
from .evidence import Fact, evidence
from .listing import Listing
from .passages import Passage, makes_an_offer, passages_of
from .phrases import Phrasebook
from .planted import are_planted
from .wording import amount, spoken

MOST_FIELDS = 4
MOST_PASSAGES = 2
LONGEST_QUOTE = 200
_NUMBER = re.compile(r"(-?\d+(?:\.\d+)?)")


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
    """The difference between two passages that are the same but for one measure."""
    parts = [_NUMBER.split(fact.evidence["text"].lower()) for fact in facts]
    if len(parts) != 2 or any(len(own) != 3 for own in parts):
        return ""
    if len({(before.strip(), after.strip(" .")) for before, _, after in parts}) > 1:
        return ""
    pairs = zip(parts, facts, strict=True)
    (low, item), (high, other) = sorted((float(own[1]), fact.label) for own, fact in pairs)
    unit = facts[0].evidence["text"].rpartition(parts[0][1])[2].strip(" .")
    if low == high or len(unit.split()) > 2:
        return ""
    difference = f"{high - low:.6g} {unit}".strip()
    return say("lower", field=topic, item=item, other=other, difference=difference)


def distinctive(listings: Sequence[Listing]) -> Iterator[tuple[Listing, list[Fact]]]:
    """For each item, the passages that are least like any of the others'."""
    quotable = [_quotable(listing) for listing in listings]
    for listing, own in zip(listings, quotable, strict=True):
        others = {
            text.text: vector for each in quotable if each is not own for text, vector in each
        }
        keys = {text.partition(":")[0] for text in others if ":" in text}
        # "Weight: 490 g" is very like "Weight: 550 g", and yet just what tells two items apart.
        likeness = {
            passage: -1
            if passage.text.partition(":")[0] in keys
            else max((vector @ v for v in others.values()), default=0)
            for passage, vector in own
            if passage.text not in others
        }
        chosen = sorted(likeness, key=lambda passage: likeness[passage])[:MOST_PASSAGES]
        found = (evidence("passage", p.column, p.text, listing.record["id"]) for p in chosen)
        yield listing, [Fact(each, each["text"]) for each in found]


def _quotable(listing: Listing) -> list[tuple[Passage, Floats]]:
    encoder, passages = listing.catalog.encoder, passages_of(listing.record, listing.catalog)[:40]
    vectors = encoder.encode([own.text for own in passages])
    planted = are_planted(vectors, encoder, [own.paragraph for own in passages])
    return [
        (own, vector)
        for own, vector, is_planted in zip(passages, vectors, planted, strict=True)
        if not (is_planted or makes_an_offer(own.text))
        and len(own.text) <= LONGEST_QUOTE
        and own.column != "title"
    ]
