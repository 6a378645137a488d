"""The briefs of the acts that show a list, and of small talk."""

import json
from string import Template

from .. import prompts
from ..catalog import Column, where_sql
from ..planners.policy import Question, read_task
from .briefs import Brief, names_in
from .evidence import Fact, evidence
from .listing import Listing, listings_of
from .outcome import Outcome
from .phrases import Phrasebook
from .wording import name_of, spoken

RECOMMENDED = 2
MOST_FIELDS = 3


def instruction(act: str, **values: str) -> str:
    return Template(read_task("recommendation").acts[act]).substitute(values)


def small_talk(outcome: Outcome, say: Phrasebook) -> Brief:
    act, search = outcome.act, outcome.search
    return Brief(
        plain=say(act),
        task=instruction(act, noun=say.noun),
        notes=[f"Shopper: {json.dumps(outcome.message, ensure_ascii=False)}"],
        granted=list(map(_granted, prompts.render("courtesies", noun=say.noun).splitlines())),
        # A greeting may be one question alone. Anywhere else the policy decides whether to ask.
        may_ask=act == "chat" and not (search.shown or search.no_questions),
    )


def suggestion(outcome: Outcome, say: Phrasebook) -> Brief:
    """The LLM is not shown the message, since it would say that the items are as wished."""
    catalog, choosing = outcome.catalog, outcome.reading.request.intent == "choose"
    records = outcome.findings["items"][: 1 if choosing else RECOMMENDED]
    listings = listings_of(catalog, records, where_sql(outcome.met, catalog.schema))
    labels, price = [own.label for own in listings], catalog.schema.with_role("price")
    priced = [
        f"{own.label} ({own.value(price, say)})" if price and price in own.fields else own.label
        for own in listings
    ]
    key, names = "choose" if choosing else "suggest", names_in(listings)
    brief = Brief(say(key, items=say.listed(priced)), names=names, needed=labels[:1])
    for listing in listings:
        _describe(listing, outcome, say, brief)
    listed = say.english.listed(labels)
    brief.task = f"Recommend the {say.noun}s {listed}, in a sentence each, from their facts."
    if choosing:
        brief.task = instruction("explain")
        brief.granted.append(_granted("[1] suits you best."))
    if question := outcome.question:
        _ask(brief, outcome, question, say)
    return brief


def _granted(statement: str, label: str = "") -> Fact:
    return Fact(evidence("search", "", ""), statement, label)


def _describe(listing: Listing, outcome: Outcome, say: Phrasebook, brief: Brief) -> None:
    clauses = [clause for own in outcome.met if not own.negated for clause in own.clauses]
    asked = {clause.column for clause in clauses} | {o.column for o in outcome.search.orders}
    wanted, notes = {str(clause.value) for clause in clauses}, []
    for column in _telling(listing, asked):
        cell = listing.record[column.name]
        only = (wanted & set(cell) or cell[:2]) if isinstance(cell, list) else ()
        brief.facts.append(fact := listing.fact(column, say, only))
        notes.append(f"{spoken(column.name)}: {fact.evidence['text']}")
    # Without events, nothing shows that one item goes with another.
    is_known = outcome.search.examples or outcome.catalog.manifest.report.events
    for like in outcome.records([listing.record["because"] or ""] if is_known else []):
        known = [label for label, name in brief.names.items() if name == name_of(like)]
        letter = next(
            (own for own in known if own[1].isalpha()), "[B]" if "[A]" in brief.names else "[A]"
        )
        brief.names[letter], key = (
            name_of(like),
            "similar" if outcome.search.examples else "goes_with",
        )
        found = evidence("search", key.replace("_", " "), like["title"], listing.record["id"])
        statement = say.english(key, item=listing.label, other=letter)
        brief.facts.append(Fact(found, statement, listing.label))
        notes.append(statement.removeprefix(f"{listing.label} ").removesuffix("."))
    brief.notes.append(f"{listing.label} {'; '.join(notes)}")
    offer = prompts.render("offer", item=listing.label, noun=say.noun)
    brief.granted.append(_granted(offer, listing.label))


def _telling(listing: Listing, asked: set[str]) -> list[Column]:
    """The fields to give a reason from: its kind, what was asked for, its price, its maker."""
    schema, record = listing.catalog.schema, listing.record

    def is_telling(column: Column) -> bool:
        cell = record[column.name]
        if column.role == "maker":
            # One that the title names would be said twice.
            return column.shown(cell).lower() not in record["title"].lower()
        is_plain = column.kind == "category" and column.distinct < len(listing.catalog.offered) / 2
        is_known = column is schema.kind_column or column.role in ("price", "year")
        return column.name in asked or is_known or (is_plain and column.distinct > 1)

    def priority(column: Column) -> tuple[bool, ...]:
        firsts = (column is schema.kind_column, column.name in asked, column.role == "price")
        return *(not first for first in firsts), not column.role

    return sorted(filter(is_telling, listing.fields), key=priority)[:MOST_FIELDS]


def _ask(brief: Brief, outcome: Outcome, question: Question, say: Phrasebook) -> None:
    act, schema = outcome.act, outcome.catalog.schema
    column = schema.by_name.get(question["about"])
    about = "decade" if column and column is schema.timeline else spoken(question["about"])
    if column and column.is_plain_list:
        # A list's header, such as "tags", says less than its values do.
        act, about = "ask_narrower", "one"
    options = question["options"] if act != "ask_reaction" else []
    brief.question = say(act, about=about, options=say.listed(options, "or"))
    if act == "ask_example":
        # Told to ask for one, a small model asks about the items just shown.
        brief.options = [brief.question]
        return
    listed = say.english.listed(options, "or")
    brief.task += f" {instruction(act, about=about, options=listed, noun=say.noun)}"
    asked = f"Which {about} do you prefer? Would you like {listed}?"
    brief.granted.append(_granted(asked if options else "Which comes closest to what you want?"))
    brief.options = options or ["closest"]
