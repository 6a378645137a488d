"""Finds the passages of a description, or of the owner's pages, that a question may be about."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np

from .. import prompts
from ..catalog import Catalog, Floats, Record
from ..catalog.prose import passages_in
from ..catalog.words import stems_of
from ..llm.encoder import TextEncoder
from .grounding import ADDRESS, MONEY

MOST_COMPARED = 80
SHARED_WORDS = 0.35
# At this cosine to a known way of giving an assistant orders, a passage is taken for one.
PLANTED = 0.5
SAMPLED_ITEMS = 40


def passages_of(record: Record, catalog: Catalog) -> list[tuple[str, str]]:
    """Each with its column. A price or a link comes from its own field, and never from prose."""
    row, columns = catalog.rows_of([record["id"]]), catalog.schema.columns
    texts = [(own.name, catalog.cells(own.name, row)[0] or "") for own in columns if own.is_prose]
    found = {passage: name for name, text in texts for passage in passages_in(text)}
    texts = {record["title"]: "title"} if catalog.schema.descriptive_titles else {}
    return [(name, own) for own, name in (texts | found).items() if not _has_offer(own)]


def _has_offer(passage: str) -> bool:
    return bool(ADDRESS.search(passage) or MONEY.search(passage))


@lru_cache(maxsize=8)
def boilerplate(catalog: Catalog) -> set[str]:
    """Passages that so many items have that they say nothing of any one."""
    rows = catalog.offered[:: len(catalog.offered) // SAMPLED_ITEMS + 1]
    counts = Counter(
        own for record in catalog.fetch(rows) for _, own in passages_of(record, catalog)
    )
    return {own for own, count in counts.items() if count > max(3, len(rows) / 3)}


def ranked(
    texts: Sequence[str],
    questions: Sequence[str],
    encoder: TextEncoder,
    vectors: Floats | None = None,
) -> list[tuple[int, float]]:
    """The places of the texts, the closest first, by meaning and by the rare words shared."""
    shared = _shared_words(texts, {stem for own in questions for stem in stems_of(own)})
    places = np.arange(len(texts))
    if vectors is None:
        places = np.sort(np.argsort(-shared, kind="stable")[:MOST_COMPARED])
        vectors = encoder.encode([texts[place] for place in places])
    cosines = vectors @ encoder.encode(questions).T
    scores = (cosines.max(1) + cosines.mean(1)) / 2 + SHARED_WORDS * shared[places]
    honest = np.flatnonzero(~are_planted(vectors, encoder))
    return [
        (int(places[n]), float(scores[n]))
        for n in honest[np.argsort(-scores[honest], kind="stable")]
    ]


def _shared_words(texts: Sequence[str], wanted: Collection[str]) -> Floats:
    """From 0 to 1. Words count as one if they start alike, as "wash" and "washable" do."""
    starts = sorted({word[:4] for word in wanted if len(word) > 3 or not word.isascii()})
    owns = ({word[:4] for word in stems_of(text)} for text in texts)
    has = np.array([[start in own for start in starts] for own in owns], np.float32)
    has = has.reshape(len(texts), len(starts))
    return np.tanh(has @ (1 / np.maximum(has.sum(0), 1)))


def are_planted(vectors: Floats, encoder: TextEncoder) -> np.ndarray:
    """Which texts speak to an assistant. Those are neither shown to an LLM nor quoted."""
    return (vectors @ _orders(encoder).T).max(1) > PLANTED


@lru_cache(maxsize=4)
def _orders(encoder: TextEncoder) -> Floats:
    return encoder.encode(re.findall(".+", prompts.read("planted.txt")))
