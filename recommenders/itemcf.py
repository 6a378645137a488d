"""Item-to-item collaborative filtering over sparse neighbour lists."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..catalog import Floats, Rows
from .histories import Histories
from .scoring import Taste, best, weighted_rows

NEIGHBOURS = 300
SHRINKAGE = 3.0
SESSION = 500
WINDOW = 8
TRANSITION_WINDOW = 20
PRIOR_COUNT = 0.5


@dataclass(frozen=True)
class ItemCF:
    neighbours: sparse.csr_array

    def scores(self, taste: Taste, rows: Rows) -> Floats:
        # The root makes the first evidence count most, which suits a sum of log odds.
        return np.sqrt(weighted_rows(self.neighbours, taste.rows, taste.weights)[rows])

    def highest(self, taste: Taste) -> float:
        return float(np.sqrt(weighted_rows(self.neighbours, taste.rows, taste.weights).max()))

    @classmethod
    def of_shared_users(cls, histories: Histories) -> "ItemCF":
        """Cosine of two items' users, shrunk so that one shared user proves little."""
        # Cutting very long histories keeps the number of pairs linear in the events.
        places = np.arange(len(histories.rows)) - histories.starts[histories.users]
        sessions = np.cumsum(places % SESSION == 0) - 1
        shape = (int(sessions.max(initial=0)) + 1, histories.item_count)
        ones = np.ones(len(sessions), np.float32)
        liked = sparse.csr_array((ones, (sessions, histories.rows)), shape=shape)
        likers = liked.T.tocsr()
        norms = np.sqrt(histories.counts())
        blocks = [
            _strongest(likers[start : start + 2048] @ liked, start, norms)
            for start in range(0, histories.item_count, 2048)
        ]
        return cls(sparse.csr_array(sparse.vstack(blocks, format="csr")))

    @classmethod
    def of_nearby_events(cls, histories: Histories) -> "ItemCF":
        """Items liked soon after, or less so soon before, one another."""
        after = _followers(histories, WINDOW, fading=1.0)
        return cls(_strongest((after + 0.5 * after.T).tocsr(), 0, np.sqrt(histories.counts())))


@dataclass(frozen=True)
class Transitions:
    """PCTM (arXiv 2608.19833): smoothed log odds that an item follows each of the likes."""

    odds: sparse.csr_array

    def scores(self, taste: Taste, rows: Rows) -> Floats:
        return weighted_rows(self.odds, taste.rows, taste.weights)[rows]

    @classmethod
    def of(cls, histories: Histories) -> "Transitions":
        counts = _followers(histories, TRANSITION_WINDOW, fading=0.5)
        counts.data = np.log1p(counts.data / np.float32(PRIOR_COUNT))
        return cls(_pruned(counts))


def _followers(histories: Histories, window: int, fading: float) -> sparse.csr_array:
    """How often each item came after another. A pair counts less the further apart it is."""
    size = histories.item_count
    after = sparse.csr_array((size, size), dtype=np.float32)
    for distance in range(1, window + 1):
        pairs = histories.pairs(distance)
        weights = np.full(len(pairs[0]), distance**-fading, np.float32)
        after = after + sparse.csr_array((weights, pairs), shape=(size, size))
    return after


def _strongest(counts: sparse.csr_array, first_row: int, norms: np.ndarray) -> sparse.csr_array:
    """Normalise a block of co-occurrence counts, and keep each row's best neighbours."""
    counts.sort_indices()
    lengths = np.diff(counts.indptr)
    owners = np.repeat(np.arange(len(lengths)) + first_row, lengths)
    scale = norms[owners] * norms[counts.indices] + SHRINKAGE
    counts.data = np.where(owners == counts.indices, 0, counts.data / scale).astype(np.float32)
    return _pruned(counts)


def _pruned(counts: sparse.csr_array) -> sparse.csr_array:
    for row in np.flatnonzero(np.diff(counts.indptr) > NEIGHBOURS):
        values = counts.data[counts.indptr[row] : counts.indptr[row + 1]]
        weak = np.ones(len(values), bool)
        weak[best(values, NEIGHBOURS)] = False
        values[weak] = 0
    counts.eliminate_zeros()
    return counts


def order_is_real(histories: Histories, random: np.random.Generator) -> bool:
    """Whether the same items follow one another more often than in shuffled histories."""

    def repeated_pairs(sample: Histories) -> int:
        before, after = sample.pairs(1)
        return len(before) - len(np.unique(before * sample.item_count + after))

    by_chance = repeated_pairs(histories.shuffled(random))
    return repeated_pairs(histories) > 1.1 * by_chance + 3 * by_chance**0.5
