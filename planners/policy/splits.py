"""Finds the attribute whose answer would best split the likely candidates."""

import math
from collections import Counter
from collections.abc import Collection, Sequence

from ...catalog import Record, Schema
from .acts import Split

OPTIONS = 3
FEWEST_BITS = 0.8


def best_split(records: Sequence[Record], schema: Schema, settled: Collection[str]) -> Split | None:
    """Only the offered options count, so a column of a hundred rare values is a poor question."""
    splits = []
    for column in schema.columns:
        if not column.has_values or column.name in settled:
            continue
        cells = [record.get(column.name, []) for record in records]
        lists = [cell if isinstance(cell, list) else [cell] for cell in cells]
        counts = Counter(value for values in lists for value in values)
        # A value that nearly every candidate has would tell nothing.
        telling = [value for value, count in counts.most_common() if count <= 0.6 * len(records)]
        options = [value for value in telling if len(value) <= 30][:OPTIONS]
        answers = Counter(next((o for o in options if o in values), None) for values in lists)
        shares = [count / len(records) for count in answers.values()]
        bits = -sum(share * math.log2(share) for share in shares)
        if len(options) > 1 and bits >= FEWEST_BITS:
            splits.append(Split(column.name, tuple(options), bits))
    return max(splits, key=lambda split: split.bits, default=None)
