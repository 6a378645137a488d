"""Answers a question from an item's text or from the owner's pages.

The LLM is shown the nearest passages. It names the one that bears on the question, and words the
answer or says that there is none. Its sentence is checked against that passage alone, and if it
fails the passage is quoted.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain

from langchain_core.messages import HumanMessage, SystemMessage

from .. import prompts
from ..catalog import Column
from ..catalog.words import singular, spans_of, stems_of
from ..errors import ModelError
from .briefs import with_names
from .evidence import Fact, evidence
from .listing import Listing
from .passages import makes_an_offer, passages_of, ranked
from .writer import Writer

MOST_PASSAGES = 6
MOST_CHARACTERS = 560
# Scores of `ranked`. Below the first no LLM is asked. From the second on, a passage is worth
# quoting though it may not answer.
RELATED = 0.1
CLOSE = 0.3
# Below these odds that a line answers, the embedded model's own answer from it is not believed.
DOUBTED = -2.5
# The number of a line, and the verdict on it.
_OPENING = re.compile(r"(?i)\W*(\d+)\W+(settled|open)\W")

Scored = tuple[Fact, float]


@dataclass
class Found:
    """A passage that `answers`, or one that is only the nearest."""

    fact: Fact
    answers: bool
    sentences: list[str] = field(default_factory=list)
    """The LLM's answer, if it passed."""


def in_listing(
    listing: Listing, message: str, topic: str, writer: Writer, worded: bool = True
) -> Found | None:
    """Unless it is `worded`, the LLM only picks the passage."""
    record, label, catalog = listing.record, listing.label, listing.catalog
    passages, english = passages_of(record, catalog), writer.say.english
    facts = [
        Fact(evidence("passage", own.column, own.text, record["id"]), f"{label}: {own.text}", label)
        for own in passages
    ]
    facts += [listing.fact(own, english) for own in listing.fields if _is_plain(own, listing)]
    message = _with_label(message, listing)
    paragraphs = [*(own.paragraph for own in passages), *range(len(passages) - len(facts), 0)]
    questions, texts = (
        [*filter(None, [topic]), message.replace("[1]", "it")],
        list(map(_line, facts)),
    )
    scored = ranked(texts, questions, catalog.encoder, paragraphs) if facts else []
    called = Fact(
        evidence("field", "title", listing.name), f"{label} is called {listing.name}.", label
    )
    beside = [called, *(own for own in facts if own.evidence["kind"] == "field")][:4]
    kept = [(facts[n], score) for n, score in scored if not makes_an_offer(texts[n])]
    # Without a topic, the message may be no question at all.
    is_asked = topic or (kept and kept[0][1] >= CLOSE)
    return _answer(kept, message, writer, worded, beside) if is_asked else None


def _with_label(message: str, listing: Listing) -> str:
    """Every passage that repeats the item's name would seem to answer, so the name is left out."""
    maker = listing.catalog.schema.with_role("maker")
    own = set(stems_of(f"{listing.record['title']} {maker and listing.record.get(maker.name)} the"))
    runs = (run for run in spans_of(message, 8) if own >= set(map(singular, run.words)))
    name = next((run for run in runs if run.words != ("the",)), None)
    return f"{message[: name.start]}[1]{message[name.end :]}" if name else message


def _is_plain(column: Column, listing: Listing) -> bool:
    """Tags are the shop's own shorthand, and prices and options are answered from variants."""
    is_kind = column is listing.catalog.schema.kind_column
    is_shorthand = column.name == "tags" and not is_kind
    return not (column.per_variant or column.role == "price" or is_shorthand)


def in_pages(message: str, topics: Sequence[str], writer: Writer) -> Found | None:
    catalog = writer.catalog
    if not catalog.pages:
        return None
    texts = [own.in_context for own in catalog.pages]
    scored = ranked(texts, [*topics, message], catalog.encoder, vectors=catalog.page_vectors)
    facts = (
        (Fact(evidence("page", catalog.pages[n].page, texts[n]), texts[n]), score)
        for n, score in scored[:MOST_PASSAGES]
    )
    return _answer(list(facts), message, writer, worded=True)


def said(found: Found, listing: Listing | None, writer: Writer) -> Iterator[str]:
    say, own = writer.say, found.fact.evidence
    writer.rest_on([own])
    names, text = {listing.label: listing.name} if listing else {}, say.quoted(own["text"])
    fit = "answers" if found.answers else "nearest"
    if found.sentences:
        yield from (with_names(sentence, names) for sentence in found.sentences)
    elif listing is None:
        yield say(f"page_{fit}", page=say.quoted(own["source"]), text=text)
    elif own["kind"] == "field":
        yield with_names(listing.sentence(writer.catalog.schema.by_name[own["source"]], say), names)
    else:
        yield say(f"passage_{fit}", item=listing.name, text=text)


def _line(fact: Fact) -> str:
    own = fact.evidence
    return f"{own['source'].replace('_', ' ')}: " * (own["kind"] == "field") + own["text"]


def _answer(
    scored: list[Scored], message: str, writer: Writer, worded: bool, beside: Sequence[Fact] = ()
) -> Found | None:
    if not scored or scored[0][1] < RELATED:
        return None
    try:
        found = (
            _chosen(_fitting(scored), message, writer, worded, beside) if writer.speaker else None
        )
        found = found or (Found(scored[0][0], False) if scored[0][1] >= CLOSE else None)
        if found and (odds := _odds(found.fact, message, writer)) is not None:
            answers = odds > (DOUBTED if found.answers else 0)
            found = Found(found.fact, answers, found.sentences * answers)
        if found and not found.answers and scored[0][1] >= CLOSE:
            found = Found(scored[0][0], False)
    except ModelError as error:
        writer.failed(error)
        return _answer(scored, message, writer, worded)
    is_idle = (
        found and writer.speaker and not found.answers and found.fact.evidence["kind"] == "field"
    )
    return None if is_idle else found


def _odds(fact: Fact, message: str, writer: Writer) -> float | None:
    """A small model takes a rider's weight for the ski's, and sees that when it has one line."""
    asked = f"Text: {_line(fact)}\nQuestion: {message.replace('[1]', 'it').rstrip('?')}?"
    rules, last = prompts.render("answerable"), "Can the question be answered from the text?"
    prompt = [SystemMessage(rules), HumanMessage(f"{asked}\n{last}")]
    return writer.speaker and writer.speaker.odds_of_yes(prompt, writer.usage)


def _fitting(scored: list[Scored]) -> list[Scored]:
    kept, room = [], MOST_CHARACTERS
    for fact, score in scored[:MOST_PASSAGES]:
        if (length := len(_line(fact))) <= room or len(kept) < 2:
            kept.append((fact, score))
            room -= length
    return kept


def _chosen(
    scored: list[Scored], message: str, writer: Writer, worded: bool, beside: Sequence[Fact]
) -> Found | None:
    lines = [f"{number}. “{_line(fact)}”" for number, (fact, _) in enumerate(scored, 1)]
    source = "Listing of [1]" if scored[0][0].label else "The shop's pages"
    asked = f"Shopper: {json.dumps(message, ensure_ascii=False)}"
    question = "\n".join([asked, f"{source}:", *lines, writer.task("Answer.")])
    with closing(writer.pieces(prompts.with_examples("answerer", question))) as pieces:
        start = ""
        for piece in pieces:
            if _OPENING.match(start := start + piece) or len(start) > 40:
                break
        opening = _OPENING.match(f"{start} ")
        if not opening or not 0 < int(opening[1]) <= len(scored) or opening[2].lower() == "open":
            return None
        fact = scored[int(opening[1]) - 1][0]
        if not worded:
            return Found(fact, True)
        rest = chain([start[opening.end() :].lstrip(" :.-")], pieces)
        sentence, is_true = next(writer.checked(rest, [*beside, fact]), ("", False))
    # A bare copy does not say whose line it is, and may leave out a rule's exception.
    is_a_copy = (
        "[" not in sentence
        and f" {' '.join(stems_of(sentence))} " in f" {' '.join(stems_of(_line(fact)))} "
    )
    is_said = is_true and not is_a_copy and not re.search("[?？؟]", sentence)
    return Found(fact, bool(is_true or (sentence and is_a_copy)), [sentence] * is_said)
