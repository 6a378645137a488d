"""What each user liked, in order, as the models read it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..catalog import Rows


@dataclass(frozen=True)
class Histories:
    """Parallel arrays, sorted by user and then oldest first. Users are numbered from 0."""

    users: Rows
    rows: Rows
    item_count: int

    @classmethod
    def of_events(cls, users: np.ndarray, rows: Rows, item_count: int) -> "Histories":
        """From events in time order. A repeated item counts once, at its first time."""
        numbers = np.unique(users, return_inverse=True)[1].astype(np.int64)
        firsts = np.sort(np.unique(numbers * item_count + rows, return_index=True)[1])
        order = firsts[np.argsort(numbers[firsts], kind="stable")]
        return cls(numbers[order], rows[order].astype(np.int64), item_count)

    @cached_property
    def starts(self) -> Rows:
        return np.concatenate([[0], np.cumsum(np.bincount(self.users))]).astype(np.int64)

    @property
    def lengths(self) -> Rows:
        return np.diff(self.starts)

    def of(self, user: int) -> Rows:
        return self.rows[self.starts[user] : self.starts[user + 1]]

    def counts(self) -> Rows:
        return np.bincount(self.rows, minlength=self.item_count)

    def shuffled(self, random: np.random.Generator) -> "Histories":
        order = np.argsort(self.users + random.random(len(self.users)))
        return Histories(self.users, self.rows[order], self.item_count)

    def pairs(self, distance: int) -> tuple[Rows, Rows]:
        """Each item with the one that the same user liked `distance` events later."""
        same = self.users[:-distance] == self.users[distance:]
        return self.rows[:-distance][same], self.rows[distance:][same]

    def hold_out(self, most: int, random: np.random.Generator) -> tuple["Histories", "Cases"]:
        """Take the last like from up to `most` users who have at least three."""
        users = np.sort(random.permutation(np.flatnonzero(self.lengths >= 3))[:most])
        last = self.starts[users + 1] - 1
        rest = Histories(np.delete(self.users, last), np.delete(self.rows, last), self.item_count)
        return rest, Cases([rest.of(user) for user in users], self.rows[last])


@dataclass(frozen=True)
class Cases:
    """Held-out likes, each with the history that came before it."""

    histories: list[Rows]
    targets: Rows

    def __len__(self) -> int:
        return len(self.targets)

    def __iter__(self) -> Iterator[tuple[Rows, int]]:
        return zip(self.histories, self.targets.tolist(), strict=True)


def place_of(target: int, scores: np.ndarray, seen: Rows) -> int:
    """The target's place among all unseen items, from 1. Earlier rows win ties, as when served."""
    ahead = scores > scores[target]
    ahead[:target] |= scores[:target] == scores[target]
    ahead[seen] = False
    return int(np.count_nonzero(ahead)) + 1


def gains(places: np.ndarray, cut: int) -> np.ndarray:
    """NDCG at `cut` of each case, which has one relevant item."""
    return np.where(places <= cut, 1 / np.log2(places + 1), 0.0)
