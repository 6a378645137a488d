"""Made-up catalogs of any size, for timing alone."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..catalog import Manifest, Report, Settings
from ..catalog.reading import read_events, read_items
from ..recommenders.build import Progress, write_catalog
from ..recommenders.fitting import counted_parts
from ..recommenders.histories import Histories
from ..recommenders.ranker import Blend, Ranker
from ..recommenders.scoring import Scorer

CATEGORIES = 40
_SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]


def _words(count: int, random: np.random.Generator) -> np.ndarray:
    return np.array(["".join(parts).title() for parts in random.choice(_SYLLABLES, (count, 3))])


def synthetic_items(count: int, seed: int = 0) -> pd.DataFrame:
    """Titles of two to four words, a brand, three categories, a price and a year."""
    random = np.random.default_rng(seed)
    words, categories = _words(20_000, random), _words(CATEGORIES, random)
    titles = zip(
        random.choice(words, (count, 4)).tolist(), random.integers(2, 5, count), strict=True
    )
    return pd.DataFrame(
        {
            "id": [f"p{number}" for number in range(count)],
            "title": [" ".join(parts[:length]) for parts, length in titles],
            "brand": random.choice(words[: count // 100 + 5], count),
            "categories": list(map("|".join, random.choice(categories, (count, 3)).tolist())),
            "price": np.round(random.lognormal(3, 0.8, count), 2),
            "year": random.integers(1970, 2025, count),
        }
    )


def synthetic_events(items: int, count: int, seed: int = 0) -> pd.DataFrame:
    """Twenty events for each user, who drifts through the items from a start that favours a few."""
    random = np.random.default_rng(seed)
    users = count // 20
    starts = (random.random((users, 1)) ** 2 * items).astype(np.int64)
    rows = (starts + random.geometric(0.05, (users, 20)).cumsum(axis=1)) % items
    named = [f"p{row}" for row in rows.ravel().tolist()]
    return pd.DataFrame({"user": np.repeat(np.arange(users), 20), "item": named})


def build_untrained(folder: Path, count: int, progress: Progress) -> Manifest:
    """A whole catalog with every part in use, but with random text vectors and SASRec weights."""
    from ..recommenders.training import Trainer

    random, report = np.random.default_rng(0), Report()
    progress(f"Making up {count:,} items")
    items = read_items(synthetic_items(count), Settings(), report)
    # So a search runs its reranker too.
    items.schema.descriptive_titles = True
    events = read_events(synthetic_events(count, 2 * count), items, report)

    def fit(content: dict[str, Scorer], vectors: np.ndarray, histories: Histories) -> Ranker:
        sasrec = Trainer(vectors, ordered=True, seed=0).model()
        parts = content | counted_parts(histories, ordered=True) | {"sasrec": sasrec}
        weights = dict.fromkeys(parts, 1.0)
        return Ranker(parts, Blend(history=weights, likes=weights, decay=0.75, order_is_real=True))

    def encode(texts: list[str]) -> np.ndarray:
        return random.standard_normal((len(texts), 384), np.float32) / 384**0.5

    return write_catalog(folder, items, events, report, progress, fit, encode)
