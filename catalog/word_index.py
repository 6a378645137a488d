"""Finds the phrases that share words with a text. Rare words count most, and slips are forgiven."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import compute
from rapidfuzz import process
from rapidfuzz.distance import OSA

from .words import is_typo, singular, words_of

MOST_COMPARED = 200
MOST_WORDS = 80


class Shared(NamedTuple):
    """What a phrase has in common with a text."""

    place: int
    words: dict[str, int]
    """Each with the number of phrases that have it."""
    coverage: float
    """The share of the phrase, by weight."""
    run: int
    """The most words that stand together in both."""
    score: float


class WordIndex:
    def __init__(self, phrases: Any) -> None:
        """`phrases` is an Arrow array of folded words with spaces between."""
        lists = compute.call_function("utf8_split_whitespace", [pa.chunked_array([phrases])])
        lists = lists.combine_chunks()
        coded = lists.flatten().dictionary_encode()
        self._numbers: dict[str, int] = {}
        stems = map(singular, coded.dictionary.to_pylist())
        numbers = [self._numbers.setdefault(stem, len(self._numbers)) for stem in stems]
        self._vocabulary = list(self._numbers)
        self._words = np.array(numbers, np.int64)[coded.indices.to_numpy()]
        self._starts = lists.offsets.to_numpy()
        owners = np.repeat(np.arange(len(lists)), np.diff(self._starts))
        self._counts = np.bincount(self._words, minlength=len(self._numbers))
        self._weights = np.log(2 + len(lists) / np.maximum(self._counts, 1))
        self._totals = np.bincount(owners, self._weights[self._words], len(lists))
        self._holders = owners[np.argsort(self._words, kind="stable")]
        self._ends = np.cumsum(self._counts)

    def sharing(self, text: str) -> list[Shared]:
        typed = [self._number(singular(word)) for word in words_of(text)[:MOST_WORDS]]
        known = sorted({number for number in typed if number is not None})
        if not known:
            return []
        holders = list(map(self._having, known))
        each = np.repeat(self._weights[known], self._counts[known])
        weights = np.bincount(np.concatenate(holders), each)
        places = np.flatnonzero(weights)
        promise = weights[places] * (0.5 + weights[places] / self._totals[places])
        positions = defaultdict(list)
        for position, number in enumerate(typed):
            positions[number].append(position)
        best = places[np.argsort(-promise, kind="stable")[:MOST_COMPARED]]
        return [self._compared(int(place), positions) for place in best]

    def having(self, stem: str) -> np.ndarray:
        """The places of the phrases with a word."""
        number = self._number(stem)
        return self._holders[:0] if number is None else self._having(number)

    def _having(self, number: int) -> np.ndarray:
        return self._holders[self._ends[number] - self._counts[number] : self._ends[number]]

    def _compared(self, place: int, positions: dict[int | None, list[int]]) -> Shared:
        own: list[int] = self._words[self._starts[place] : self._starts[place + 1]].tolist()
        runs: dict[int, int] = {}
        run = 0
        for number in own:
            runs = {at: runs.get(at - 1, 0) + 1 for at in positions.get(number, ())}
            run = max(run, *runs.values(), 0)
        common = [number for number in own if number in positions]
        weight = float(self._weights[common].sum())
        coverage = weight / self._totals[place]
        words = {self._vocabulary[number]: int(self._counts[number]) for number in common}
        return Shared(place, words, coverage, run, weight * (0.5 + coverage) + run)

    def _number(self, word: str) -> int | None:
        if word in self._numbers or len(word) < 5:
            return self._numbers.get(word)
        near = process.extract(word, self._vocabulary, scorer=OSA.distance, score_cutoff=1)
        return next((number for other, _, number in near if is_typo(word, other)), None)
