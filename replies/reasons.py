"""Answers "why?" from the reasons that an item's card was given."""

from collections.abc import Iterator

from ..catalog import Record, spoken_title
from ..planners.task import Request
from ..tools.cards import BY_LIKES, FEATURED, GOES_WITH, MEETS, NAMED, POPULAR, SIMILAR
from ..tools.findings import MOST_FACTS
from .briefs import with_names
from .evidence import evidence
from .listing import listings_of
from .outcome import Outcome
from .phrases import Phrasebook
from .wording import name_of, spoken, wishes
from .writer import Writer


def why(outcome: Outcome, question: Request, writer: Writer) -> Iterator[str]:
    say, price = writer.say, outcome.catalog.schema.with_role("price")
    for listing in listings_of(outcome.catalog, outcome.records(question.items)[:MOST_FACTS]):
        item = listing.record["id"]
        if not (reason := outcome.search.reasons.get(item)):
            yield say("not_suggested", item=listing.name)
            continue
        writer.rest_on([evidence("search", "reason", reason, item)])
        reasons = list(_reasons(outcome, reason, say))
        yield say("why" if reasons else "why_none", item=listing.name, reasons=say.listed(reasons))
        if price and price in listing.fields and price.name in reason:
            writer.rest_on([listing.fact(price, say).evidence])
            yield with_names(listing.sentence(price, say), {listing.label: listing.name})


def _reasons(outcome: Outcome, reason: str, say: Phrasebook) -> Iterator[str]:
    """The parts of the search that the card's `reason` names."""
    search, schema = outcome.search, outcome.catalog.schema
    likes: list[Record] = outcome.records([*search.examples, *search.goes_with, *search.liked])
    for lead, key in ((SIMILAR, "why_similar"), (GOES_WITH, "why_goes_with")):
        named = (
            own for own in likes if f"{reason}.".startswith(f"{lead} {spoken_title(own['title'])}.")
        )
        if like := next(named, None):
            yield say(key, other=name_of(like))
    listed = f", {reason.partition(MEETS)[2]}."
    met = [c for c in search.in_force(schema) if any(f", {c.label}{end}" in listed for end in ",.")]
    if met:
        yield say("why_meets", wishes=wishes(met, schema, say))
    if search.description and search.description in reason:
        yield say("why_described", words=say.quoted(search.description))
    for order in search.orders[:1]:
        yield say("why_highest" if order.descending else "why_lowest", field=spoken(order.column))
    yield from [say("why_featured")] if reason.endswith(FEATURED) else []
    plain = {POPULAR: "why_popular", BY_LIKES: "why_likes", NAMED: "why_named"}
    yield from [say(plain[reason])] if reason in plain else []
