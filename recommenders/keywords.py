"""BM25 over each item's title, values and whole description."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from ..catalog import Floats, Schema
from ..catalog.schema import OFFERED
from ..catalog.terms import pieces_of, stemmed
from ..catalog.words import is_typo
from .scoring import load_array, save_array

if TYPE_CHECKING:
    from bm25s import BM25

# Whether an item has a term matters far more than how often, or among how many.
SATURATION, LENGTH_WEIGHT = 0.6, 0.3
NUMBER_WEIGHT = 1.5
MOST_TERMS = 32
MOST_WORDS = 100_000
WORDS_WITH_VECTORS = 8000
LONGEST_WORD = 24
WORD_VECTORS = "word-vectors"


@dataclass(frozen=True)
class Keywords:
    index: "BM25"
    words: list[str]
    """The catalog's words as they are spelt, the commonest first."""

    @classmethod
    def of(cls, schema: Schema, cells: Mapping[str, Sequence[Any]]) -> "Keywords":
        """`cells` are by column. An item that is not offered has no terms."""
        from bm25s import BM25

        # The library sets its own logger to show everything.
        logging.getLogger("bm25s").setLevel(logging.NOTSET)
        counts, numbers, documents = Counter[str](), {"": 0}, []
        for pieces in _documents(schema, cells):
            counts.update(pieces)
            terms = stemmed(pieces) or [""]
            documents.append([numbers.setdefault(term, len(numbers)) for term in terms])
        index = BM25(SATURATION, LENGTH_WEIGHT, csc_backend="scipy")
        index.index((documents, numbers), show_progress=False)
        spelt = (w for w, _ in counts.most_common() if w.isalpha() and len(w) <= LONGEST_WORD)
        return cls(index, list(spelt)[:MOST_WORDS])

    def save(self, folder: Path) -> None:
        self.index.save(folder)
        save_array(folder, "words", np.array(self.words, str))

    @classmethod
    def load(cls, folder: Path) -> "Keywords":
        from bm25s import BM25

        index = BM25.load(folder, mmap=True, show_progress=False)
        return cls(index, load_array(folder, "words").tolist())

    def shares(self, query: str) -> Floats:
        """For every row, about the share of the query that it has. Rare terms count more."""
        pieces = pieces_of(query)[:MOST_TERMS]
        found = [self._matches(term) for term in stemmed(pieces)]
        size = self.index.scores["num_docs"]
        # "snow board" and "snowboard" are one thing.
        for place, term in enumerate(stemmed(list(map("".join, pairwise(pieces))))):
            if term.isalpha() and (joined := self._matches(term)) is not None:
                for n in (place, place + 1):
                    found[n] = joined if (own := found[n]) is None else np.maximum(own, joined)
        total, whole = np.zeros(size, np.float32), 1e-6
        for piece, own in zip(pieces, found, strict=True):
            rarity = _idf(0 if own is None else int(np.count_nonzero(own)), size) ** 0.5
            whole += (weight := rarity * (NUMBER_WEIGHT if piece[-1].isdigit() else 1))
            if own is not None:
                total += weight * own
        total /= whole
        return total

    def mended(self, query: str, is_a_word: Callable[[str], bool]) -> str:
        """With the catalog's spelling for what is neither one of its words nor an everyday one."""

        def mend(found: re.Match[str]) -> str:
            word = found[0].lower()
            is_odd = word.isascii() and stemmed([word])[0] not in self.index.vocab_dict
            return self._meant(word) if is_odd and not is_a_word(word) else found[0]

        return re.sub(rf"(?<![^\W\d_])[^\W\d_]{{4,{LONGEST_WORD}}}(?![^\W\d_])", mend, query)

    def _meant(self, word: str) -> str:
        """The commonest word that is one slip away, else two words run together, else two slips."""
        slips, places = 1 + (len(word) > 6), self._places
        near = process.extract(word, self.words, scorer=OSA.distance, score_cutoff=slips, limit=50)
        readings = [
            (float(distance), place, other)
            for other, distance, place in near
            if other[0] == word[0] or is_typo(word, other)
        ]
        for cut in range(3, len(word) - 2):
            if (start := word[:cut]) in places and (end := word[cut:]) in places:
                readings.append((1.5, max(places[start], places[end]), f"{start} {end}"))
        return min(readings, default=(0, 0, word))[2]

    def _matches(self, term: str) -> Floats | None:
        """For every row, about 1 if it has the term once. None if no row has it."""
        if term not in self.index.vocab_dict:
            return None
        scores = self.index.get_scores([term])
        scores *= (1 + SATURATION) / _idf(int(np.count_nonzero(scores)), len(scores))
        return scores

    @cached_property
    def _places(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.words)}


def searched_columns(schema: Schema) -> list[str]:
    return [c.name for c in schema.columns if c.is_searched and (c.has_values or c.kind == "text")]


def _documents(schema: Schema, cells: Mapping[str, Sequence[Any]]) -> Iterator[list[str]]:
    # Beside prose, which names many other things, the title counts for more.
    titles = ["title"] * (3 if schema.has_prose else 1)
    columns = (cells[name] for name in ("_status", *titles, *searched_columns(schema)))
    for status, *own in zip(*columns, strict=True):
        texts = (cell if isinstance(cell, str) else ", ".join(cell) for cell in own if cell)
        yield pieces_of(", ".join(texts)) if status == OFFERED else []


def _idf(holders: int, size: int) -> float:
    return float(np.log1p((size - holders + 0.5) / (holders + 0.5)))
