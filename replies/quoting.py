"""Answers a question from an item's text or from the owner's pages.

The LLM is shown the nearest passages. It names the one that answers, or none, and words the answer.
That sentence is checked against that passage alone, and if it fails the passage is quoted.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from .. import prompts
from ..catalog.words import stems_of, words_of
from ..errors import ModelError
from .briefs import with_names
from .evidence import Fact, evidence
from .listing import Listing
from .passages import passages_of, ranked
from .writer import Writer

MOST_PASSAGES = 6
MOST_CHARACTERS = 480
# Scores of `ranked`. Below the first no LLM is asked, and from the second code quotes by itself.
RELATED = 0.12
CLOSE = 0.42


@dataclass
class Found:
    """A passage that answers. Where it is not `sure`, it is only the closest."""

    fact: Fact
    sure: bool
    sentences: list[str] = field(default_factory=list)
    """The LLM's answer, if it passed."""


def in_listing(
    listing: Listing, message: str, topics: Sequence[str], writer: Writer, worded: bool = True
) -> Found | None:
    """Unless it is `worded`, the LLM only picks the passage."""
    record, label = listing.record, listing.label
    facts = [
        Fact(evidence("passage", name, text, record["id"]), f"{label}: {text}", label)
        for name, text in passages_of(record, listing.catalog)
    ]
    plain = [
        column for column in listing.fields if not column.per_variant and column.role != "price"
    ]
    facts += [
        listing.fact(column, writer.say.english)
        for column in plain
        if not column.is_tags or column is listing.catalog.schema.kind_column
    ]
    # Every passage that repeats the item's name would seem to answer.
    name = set(stems_of(record["title"]))
    rest = " ".join(word for word in words_of(message) if name.isdisjoint(stems_of(word)))
    texts = [_line(fact) for fact in facts]
    scored = ranked(texts, [*topics, rest or message], listing.catalog.encoder) if facts else []
    kind = listing.catalog.schema.kind_column
    what = [listing.fact(kind, writer.say.english)] if kind in listing.fields else []
    return _answer([(facts[n], score) for n, score in scored], message, writer, worded, what)


def in_pages(message: str, topics: Sequence[str], writer: Writer) -> Found | None:
    catalog = writer.catalog
    if not catalog.pages:
        return None
    texts = [own.in_context for own in catalog.pages]
    scored = ranked(texts, [*topics, message], catalog.encoder, catalog.page_vectors)
    facts = (
        (Fact(evidence("page", catalog.pages[n].page, texts[n]), texts[n]), score)
        for n, score in scored[:MOST_PASSAGES]
    )
    return _answer(list(facts), message, writer, worded=True)


def said(found: Found, listing: Listing | None, writer: Writer) -> Iterator[str]:
    say, own = writer.say, found.fact.evidence
    writer.rest_on([own])
    names = {listing.label: listing.name} if listing else {}
    if found.sentences:
        yield from (with_names(sentence, names) for sentence in found.sentences)
    elif listing is None:
        key = "page_quote" if found.sure else "closest_page"
        yield say(key, page=say.quoted(own["source"]), text=say.quoted(own["text"]))
    elif own["kind"] == "field":
        yield with_names(listing.sentence(writer.catalog.schema.by_name[own["source"]], say), names)
    else:
        key = "quote" if found.sure else "closest_quote"
        yield say(key, item=listing.name, text=say.quoted(own["text"]))


def _line(fact: Fact) -> str:
    own = fact.evidence
    return (
        f"{own['source'].replace('_', ' ')}: {own['text']}"
        if own["kind"] == "field"
        else own["text"]
    )


def _answer(
    scored: list[tuple[Fact, float]],
    message: str,
    writer: Writer,
    worded: bool,
    beside: Sequence[Fact] = (),
) -> Found | None:
    if not scored or scored[0][1] < RELATED:
        return None
    if writer.speaker:
        try:
            return _chosen(_fitting([fact for fact, _ in scored]), message, writer, worded, beside)
        except ModelError as error:
            writer.failed(error)
    return Found(scored[0][0], sure=False) if scored[0][1] >= CLOSE else None


def _fitting(facts: list[Fact]) -> list[Fact]:
    kept, room = [], MOST_CHARACTERS
    for fact in facts[:MOST_PASSAGES]:
        if (length := len(_line(fact))) <= room or len(kept) < 2:
            kept.append(fact)
            room -= length
    return kept


def _chosen(
    facts: list[Fact], message: str, writer: Writer, worded: bool, beside: Sequence[Fact]
) -> Found | None:
    lines = [f"{n}. {json.dumps(_line(own), ensure_ascii=False)}" for n, own in enumerate(facts, 1)]
    source = "Listing of [1]" if facts[0].label else "The shop's pages"
    asked = f"Shopper: {json.dumps(message, ensure_ascii=False)}"
    task = writer.task("Answer.") if worded else "Task: Give the number alone."
    prompt = prompts.with_examples("answerer", "\n".join([f"{source}:", *lines, asked, task]))
    pieces, start = writer.pieces(prompt), ""
    for piece in pieces:
        start += piece
        if re.match(r"\W*(\d+\D|[^\W\d])", start):
            break
    choice = re.match(r"\W*(\d+)[\s:.)-]*", start)
    if not choice or not 0 < int(choice[1]) <= len(facts):
        return None
    fact = facts[int(choice[1]) - 1]
    if not worded:
        return Found(fact, sure=True)
    rest = chain([start[choice.end() :]], pieces)
    sentence, is_true = next(writer.checked(rest, [*beside, fact]), ("", False))
    is_true &= not re.search("[?？؟]", sentence)
    return Found(fact, is_true, [sentence] * is_true)
