"""Likeness from the items' own text and attributes. It needs no events."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..catalog import Floats, Rows
from .scoring import Taste, products, weighted_rows

TOPIC_WIDTH = 96
_BLOCK = 65_536


@dataclass(frozen=True)
class TextSpace:
    """The directions in which a catalog's texts differ most, scaled to count more evenly.

    All of one shop's texts point much the same way. Without that common part, closeness means
    more, and a fraction of the dimensions carry it.
    """

    centre: Floats
    axes: Floats

    @classmethod
    def of(cls, vectors: np.ndarray, width: int, evenness: float) -> "TextSpace":
        sample = vectors[:: len(vectors) // 20_000 + 1].astype(np.float64)
        centre = sample.mean(axis=0)
        spreads, axes = np.linalg.eigh((sample - centre).T @ (sample - centre) / len(sample))
        scaled = axes[:, -width:] / np.maximum(spreads[-width:], 1e-4) ** evenness
        return cls(centre.astype(np.float32), scaled.astype(np.float32))

    def place(self, vectors: np.ndarray) -> Floats:
        placed = np.empty((len(vectors), self.axes.shape[1]), np.float32)
        for start in range(0, len(vectors), _BLOCK):
            block = (vectors[start : start + _BLOCK] - self.centre) @ self.axes
            lengths = np.linalg.norm(block, axis=1, keepdims=True)
            placed[start : start + _BLOCK] = block / np.maximum(lengths, 1e-6)
        return placed


@dataclass(frozen=True)
class TextLikeness:
    topics: Floats

    @classmethod
    def of(cls, vectors: np.ndarray) -> "TextLikeness":
        return cls(TextSpace.of(vectors, TOPIC_WIDTH, evenness=0.25).place(vectors))

    def scores(self, taste: Taste, rows: Rows) -> Floats:
        return products(self.topics, taste.weights @ self.topics[taste.rows], rows)


@dataclass(frozen=True)
class SharedAttributes:
    """Cosine over the values that items have, in which rare values count more."""

    by_item: sparse.csr_array
    by_value: sparse.csr_array

    @classmethod
    def of(cls, labels: Sequence[Sequence[object]]) -> "SharedAttributes":
        numbers: dict[object, int] = {}
        flat = [numbers.setdefault(label, len(numbers)) for own in labels for label in own]
        values = np.array(flat, np.int32)
        rows = np.repeat(np.arange(len(labels), dtype=np.int32), [len(own) for own in labels])
        counts = np.bincount(values)[values]
        # A value that one item has links it to nothing, and would only shorten its vector.
        weights = np.where(counts > 1, np.log1p(len(labels) / counts), 0)
        lengths = np.sqrt(np.bincount(rows, weights**2, len(labels)))
        weights = (weights / np.maximum(lengths[rows], 1e-9)).astype(np.float32)
        by_item = sparse.csr_array((weights, (rows, values)), shape=(len(labels), len(numbers) + 1))
        return cls(by_item, by_item.T.tocsr())

    def scores(self, taste: Taste, rows: Rows) -> Floats:
        wanted = weighted_rows(self.by_item, taste.rows, taste.weights)
        if len(rows) <= 30:
            matrix = self.by_item
            spans = (slice(matrix.indptr[row], matrix.indptr[row + 1]) for row in rows)
            return np.array([matrix.data[s] @ wanted[matrix.indices[s]] for s in spans], np.float32)
        values = np.flatnonzero(wanted)
        return (wanted[values] @ self.by_value[values])[rows]


@dataclass(frozen=True)
class Popularity:
    logs: Floats

    @classmethod
    def of(cls, counts: np.ndarray) -> "Popularity":
        return cls(np.log1p(counts).astype(np.float32))

    def scores(self, taste: Taste, rows: Rows) -> Floats:
        return self.logs[rows]

    def highest(self, taste: Taste) -> float:
        return float(self.logs.max())
