"""Exact look-up of a title's spelling. It is in memory, since every sentence asks for dozens."""

from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from .database import Database

MOST_NAMESAKES = 200


class Named(NamedTuple):
    """An item that a spelling can mean."""

    row: int
    rank: int
    known: int
    year: float | None


def letters_of(key: str) -> int:
    """A bit for each character that the key has an odd number of."""
    bits = 0
    for character in key:
        bits ^= 1 << ord(character) % 61
    return bits


class Keys:
    def __init__(self, database: Database) -> None:
        self._database = database

    def named(self, key: str) -> list[Named]:
        """Whole titles come first, and of those the best known."""
        (table, letters), wanted = self._sorted, letters_of(key)
        start = bisect_left(letters, wanted)
        if start == len(letters) or letters[start] != wanted:
            return []
        alike = table[start : bisect_right(letters, wanted, start)]
        entries = (entry for batch in alike.to_batches(64) for entry in batch.to_pylist())
        found = (Named(**entry) for entry in entries if entry.pop("key") == key)
        return list(islice(found, MOST_NAMESAKES))

    @cached_property
    def _sorted(self) -> tuple[pa.Table, memoryview]:
        table = self._database.table(
            'SELECT letters, key, _row AS "row", rank, known, year FROM stored.names'
        )
        order = [table[name].to_numpy() for name in ("row", "known", "rank", "letters")]
        places = np.lexsort((order[0], -order[1], *order[2:]))
        # numpy's own search would hand the GIL to another thread for each key.
        return table.drop_columns("letters").take(places), order[3][places].data
