"""The one contract that every model follows, and the array helpers behind it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from scipy import sparse

from ..catalog import Floats, Rows

LONGEST_HISTORY = 50


@dataclass(frozen=True)
class Taste:
    """Liked rows, oldest first, and how much each one counts."""

    rows: Rows
    weights: Floats
    ordered: bool

    @classmethod
    def of_likes(cls, rows: Rows) -> "Taste":
        """Likes in no order: any permutation gives the same scores."""
        return cls(np.unique(rows), _shares(np.ones(len(np.unique(rows)))), ordered=False)

    @classmethod
    def of_history(cls, rows: Rows, decay: float, ordered: bool = True) -> "Taste":
        """Each step back in time multiplies a like's weight by `decay`."""
        recent = rows[-LONGEST_HISTORY:]
        return cls(recent, _shares(decay ** np.arange(len(recent))[::-1]), ordered)


class Scorer(Protocol):
    def scores(self, taste: Taste, rows: Rows) -> Floats:
        """One score for each of `rows`, higher is better, whatever else `rows` holds."""
        ...


def _shares(weights: np.ndarray) -> Floats:
    return (weights / max(weights.sum(), 1e-9)).astype(np.float32)


def best(scores: np.ndarray, count: int) -> Rows:
    """Positions of the highest scores, best first. The earlier position wins a tie."""
    if count <= 0:
        return np.empty(0, np.int64)
    if count >= len(scores):
        return np.argsort(-scores, kind="stable")
    bar = np.partition(scores, -count)[-count]
    above = np.flatnonzero(scores > bar)
    kept = np.concatenate([above, np.flatnonzero(scores == bar)[: count - len(above)]])
    return kept[np.argsort(-scores[kept], kind="stable")]


def products(table: np.ndarray, vector: Floats, rows: Rows) -> Floats:
    # Gathering rows costs several times more for each one than scanning them all.
    if len(rows) * 6 < len(table):
        return table[rows] @ vector
    return (table @ vector)[rows]


def weighted_rows(matrix: sparse.csr_array, rows: Rows, weights: Floats) -> Floats:
    """`weights @ matrix[rows]` as a dense vector, without scipy's cost for each call."""
    total = np.zeros(matrix.shape[1], np.float32)  # pyright: ignore[reportOptionalSubscript]
    for row, weight in zip(rows, weights, strict=True):
        span = slice(matrix.indptr[row], matrix.indptr[row + 1])
        total[matrix.indices[span]] += weight * matrix.data[span]
    return total


def load_array(folder: Path, name: str) -> np.ndarray:
    return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r", allow_pickle=False))


def save_array(folder: Path, name: str, array: np.ndarray) -> None:
    np.save(folder / f"{name}.npy", array, allow_pickle=False)


def load_sparse(folder: Path, name: str) -> sparse.csr_array:
    parts = tuple(load_array(folder, f"{name}.{part}") for part in ("data", "indices", "indptr"))
    return sparse.csr_array(parts, shape=tuple(load_array(folder, f"{name}.shape")))


def save_sparse(folder: Path, name: str, matrix: sparse.csr_array) -> None:
    for part in ("data", "indices", "indptr", "shape"):
        save_array(folder, f"{name}.{part}", np.asarray(getattr(matrix, part)))
