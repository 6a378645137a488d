"""Answers questions about items, and about the shop."""

from collections.abc import Iterator, Sequence

from ..catalog import Column, Schema
from ..catalog.schema import ON_SALE
from ..planners.task import Request
from ..tools.findings import MOST_FACTS
from .briefs import Brief, names_in, with_names
from .comparing import differing, distinctive, measured, worked_out
from .evidence import Fact, evidence
from .listing import Listing, listings_of
from .outcome import Outcome
from .passages import passages_of
from .quoting import Found, in_listing, in_pages, said
from .suggesting import instruction
from .wording import spoken
from .writer import Writer

MOST_TOPICS = 3
MOST_TOLD = 4


def about_items(outcome: Outcome, question: Request, writer: Writer) -> Iterator[str]:
    records = [own for own in outcome.records(question.items) if "unavailable" not in own]
    listings, schema = listings_of(outcome.catalog, records[:MOST_FACTS]), outcome.catalog.schema
    if len(records) > MOST_FACTS:
        yield writer.say("too_many", count=MOST_FACTS)
    if not listings:
        return
    topics = [own for own in question.about if outcome.message or not _is_prose(own, schema)]
    if not topics:
        yield from _without_a_topic(outcome, listings, question.intent == "compare", writer)
    columns = [schema.by_name[own] for own in topics if own in schema.by_name]
    exact = [column for column in columns if _fields_settle(column, listings, outcome, writer)]
    yield from _from_fields(outcome, listings, exact, writer)
    for topic in topics[:MOST_TOPICS]:
        column = schema.by_name.get(topic)
        unsaid = [own for own in listings if not (column in exact and column in own.fields)]
        # Of a message with several questions, the LLM would answer the first each time.
        message = outcome.message if len(topics) == 1 and outcome.message else f"{spoken(topic)}?"
        yield from _from_text(unsaid, topic, message, writer)


def _without_a_topic(
    outcome: Outcome, listings: list[Listing], comparing: bool, writer: Writer
) -> Iterator[str]:
    # A prompted LLM often leaves out the topic of a question that has one.
    may_have_one = len(listings) == 1 and outcome.reading.reader == "prompted"
    found = in_listing(listings[0], outcome.message, "", writer) if may_have_one else None
    if found and found.answers:
        yield from said(found, listings[0], writer)
    else:
        names = writer.say.listed([own.name for own in listings])
        nothing = writer.say("no_difference" if len(listings) > 1 else "no_details", items=names)
        yield from list(_in_general(listings, comparing, writer)) or [nothing]


def _is_prose(topic: str, schema: Schema) -> bool:
    return topic in schema.by_name and schema.by_name[topic].is_prose


def _fields_settle(
    column: Column, listings: list[Listing], outcome: Outcome, writer: Writer
) -> bool:
    """A question about a kind, a tag or a lone size is often about what only the text says."""
    listing, schema = listings[0], outcome.catalog.schema
    if (
        len(listings) > 1
        or not (writer.speaker and outcome.message)
        or column not in listing.fields
    ):
        return True
    is_loose = column is schema.kind_column or (column.is_tags and not column.role)
    is_lone = column.is_option and len(listing.record[column.name]) == 1
    return not ((is_loose or is_lone) and passages_of(listing.record, outcome.catalog))


def about_the_shop(outcome: Outcome, writer: Writer) -> Iterator[str]:
    say, contact = writer.say, outcome.catalog.manifest.settings.contact
    found = in_pages(outcome.message, outcome.reading.beyond, writer)
    if found:
        yield from said(found, None, writer)
    else:
        yield say("no_page" if outcome.catalog.pages else "beyond")
    if contact and not (found and found.answers):
        writer.rest_on([evidence("page", "contact", contact)])
        yield say("contact", contact=contact)


def _from_fields(
    outcome: Outcome, listings: list[Listing], columns: Sequence[Column], writer: Writer
) -> Iterator[str]:
    say, brief, sentences, needed = writer.say, Brief(names=names_in(listings)), [], []
    spelt = [
        own.text for _, values in outcome.catalog.values.mentions(outcome.message) for own in values
    ]
    for column in columns:
        holding = [own for own in listings if column in own.fields]
        sentences += [own.answer(column, say, spelt) for own in holding]
        brief.facts += [own.fact(column, say) for own in holding]
        cells = [own.record[column.name] for own in holding if column.kind != "boolean"]
        needed += [str(v) for cell in cells for v in (cell if isinstance(cell, list) else [cell])]
        if result := worked_out(holding, column, say.english):
            # Among many figures, the answer would come too late.
            sentences.insert(
                0 if len(holding) > 2 else len(sentences), worked_out(holding, column, say)
            )
            text = with_names(result, brief.names)
            brief.facts.append(Fact(evidence("search", "comparison", text), result))
    brief.plain, brief.needed = " ".join(sentences), needed
    # What is left in stock, and a long list, code says exactly.
    is_exact = any(c.is_option or c.kind == "boolean" for c in columns)
    is_reduced = len(listings) == 1 and listings[0].record.get(ON_SALE)
    if 0 < len(needed) <= MOST_TOLD and not (is_exact or is_reduced):
        brief.task = instruction("answer")
    yield from brief.said(writer)


def _from_text(listings: list[Listing], topic: str, message: str, writer: Writer) -> Iterator[str]:
    column, facts, silent = writer.catalog.schema.by_name.get(topic), [], []
    for listing in listings:
        found = in_listing(listing, message, spoken(topic), writer, worded=len(listings) == 1)
        own = listing.fact(column, writer.say) if column and column in listing.fields else None
        # Where the field says the same, it also says what is in stock.
        if own and found and (not found.answers or own.evidence["text"] in found.fact.statement):
            found = None
        if found:
            facts += [found.fact] * found.answers
            yield from said(found, listing, writer)
        if (
            column
            and own
            and (not found or (column.is_option and own.evidence["text"] not in listing.name))
        ):
            writer.rest_on([own.evidence])
            yield with_names(listing.sentence(column, writer.say), names_in([listing]))
        elif not found:
            silent.append(listing.name)
    if len(facts) == len(listings) and (result := measured(facts, spoken(topic), writer.say)):
        yield with_names(result, names_in(listings))
    if silent:
        # After another answer, "that" would seem to take it back.
        say, key = writer.say, "not_stated_on" if writer.evidence else "not_stated"
        yield say(key, items=say.listed(silent, "or"), topic=say.quoted(spoken(topic)))
        # A warranty, say, is often the same for all that a shop sells.
        if (found := in_pages(message, [spoken(topic)], writer)) and found.answers:
            yield from said(Found(found.fact, True), None, writer)


def _in_general(listings: list[Listing], comparing: bool, writer: Writer) -> Iterator[str]:
    """What tells them apart or, of one item, the main things."""
    say, schema, names = writer.say, writer.catalog.schema, names_in(listings)
    main = [schema.kind_column, *map(schema.with_role, ("price", "maker", "year"))]
    main = [column for column in main if column and column in listings[0].fields]
    main += [
        own for own in listings[0].fields if not (own.per_variant or own.is_tags or own in main)
    ]
    has_prose = any(column.is_prose for column in schema.columns)
    columns = differing(listings) if len(listings) > 1 else main[: 3 if has_prose else 6]
    for column in columns if comparing or len(listings) < 3 else columns[:1]:
        holding = [own for own in listings if column in own.fields]
        writer.rest_on(own.fact(column, say).evidence for own in holding)
        sentences = [own.sentence(column, say) for own in holding]
        yield from (
            with_names(own, names) for own in [*sentences, worked_out(holding, column, say)] if own
        )
    for listing, facts in distinctive(listings) if len(listings) < 4 else ():
        if facts:
            writer.rest_on(fact.evidence for fact in facts)
            quotes = [say.quoted(fact.evidence["text"]) for fact in facts]
            yield say("passage_answers", item=listing.name, text=say.listed(quotes))
