"""Finds the passages of a description, or of the owner's pages, that a question may be about."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ..catalog import Catalog, Floats, Record
from ..catalog.catalog import per_catalog
from ..catalog.prose import passages_in
from ..catalog.words import stems_of
from ..llm.encoder import TextEncoder
from .grounding import ADDRESS, MONEY
from .planted import are_planted

MOST_COMPARED = 80
SHARED_WORDS = 0.35
SAMPLED_ITEMS = 40


class Passage(NamedTuple):
    column: str
    paragraph: int
    text: str


def passages_of(record: Record, catalog: Catalog) -> list[Passage]:
    """Those that are the item's own."""
    common = _boilerplate(catalog)
    return [own for own in _all_passages(record, catalog) if own.text not in common]


def makes_an_offer(text: str) -> bool:
    """An item's price or link comes from its field, and never from its prose."""
    return bool(ADDRESS.search(text) or MONEY.search(text))


def _all_passages(record: Record, catalog: Catalog) -> list[Passage]:
    row, columns = catalog.rows_of([record["id"]]), catalog.schema.columns
    texts = [(own.name, catalog.cells(own.name, row)[0] or "") for own in columns if own.is_prose]
    texts += [("title", record["title"])] if catalog.schema.descriptive_titles else []
    paragraphs = ((name, own) for name, text in texts for own in passages_in(text))
    found = (Passage(name, n, own) for n, (name, each) in enumerate(paragraphs) for own in each)
    return list({passage.text: passage for passage in found}.values())


@per_catalog
def _boilerplate(catalog: Catalog) -> set[str]:
    """Passages that nearly all items have, such as a shop's own advertisement."""
    records = catalog.fetch(catalog.offered[:: len(catalog.offered) // SAMPLED_ITEMS + 1])
    counts = Counter(own.text for record in records for own in _all_passages(record, catalog))
    return {own for own, count in counts.items() if count > max(20, 0.9 * len(records))}


def ranked(
    texts: Sequence[str],
    questions: Sequence[str],
    encoder: TextEncoder,
    paragraphs: Sequence[int] = (),
    vectors: Floats | None = None,
) -> list[tuple[int, float]]:
    """The places of the texts, the closest first, by meaning and by the rare words shared."""
    shared = _shared_words(texts, {stem for own in questions for stem in stems_of(own)})
    places = list(range(len(texts)))
    if vectors is None:
        places = sorted(sorted(places, key=lambda place: -shared[place])[:MOST_COMPARED])
        vectors = encoder.encode([texts[place] for place in places])
    cosines = vectors @ encoder.encode(questions).T
    scores = (cosines.max(1) + cosines.mean(1)) / 2 + SHARED_WORDS * shared[places]
    planted = are_planted(vectors, encoder, [paragraphs[n] for n in places] if paragraphs else ())
    return [(places[n], float(scores[n])) for n in np.argsort(-scores) if not planted[n]]


def _shared_words(texts: Sequence[str], wanted: Collection[str]) -> Floats:
    """From 0 to 1. Words count as one if they start alike, as "wash" and "washable" do."""
    starts = sorted({word[:4] for word in wanted if len(word) > 3 or not word.isascii()})
    owns = ({word[:4] for word in stems_of(text)} for text in texts)
    has = np.array([[start in own for start in starts] for own in owns], np.float32)
    has = has.reshape(len(texts), len(starts))
    return np.tanh(has @ (1 / np.maximum(has.sum(0), 1)))
