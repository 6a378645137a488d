"""The ranker as served: a weighted sum of its parts, and the measure of "like this one"."""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from ..catalog import Floats, Rows
from .content import Popularity
from .itemcf import ItemCF
from .scoring import Scorer, Taste

Weights = dict[str, float]

# For catalogs whose events are too few to fit weights on.
PLAIN_WEIGHTS: Weights = {"popularity": 0.3, "itemcf": 3.0, "text": 3.0, "attributes": 3.0}
# What people call similar is first of all the same kind of thing. Shared fans alone favour
# bestsellers; with a little fame they choose among the things of that kind.
LIKENESS: Weights = {"attributes": 6.0, "text": 3.0, "itemcf": 5.0, "popularity": 2.0}
DISLIKE = 0.4
_TIES: Weights = {"itemcf": 20.0, "attributes": 5.0, "text": 3.0}


class Blend(BaseModel):
    """Weights for a history in order, and for a few likes in none."""

    history: Weights = PLAIN_WEIGHTS
    likes: Weights = PLAIN_WEIGHTS
    decay: float = 1.0
    order_is_real: bool = False


@dataclass(frozen=True)
class Ranker:
    parts: dict[str, Scorer]
    blend: Blend

    def taste(self, liked: Rows, in_order: bool) -> Taste:
        if not in_order:
            return Taste.of_likes(liked)
        return Taste.of_history(liked, self.blend.decay, self.blend.order_is_real)

    def scores(self, liked: Rows, rows: Rows, in_order: bool = False) -> Floats:
        """How likely each row is to be liked next, on a log scale."""
        if not len(liked):
            return self.parts["popularity"].scores(Taste.of_likes(liked), rows)
        weights = self.blend.history if in_order else self.blend.likes
        return self._sum(weights, self.taste(liked, in_order), rows)

    def likeness(self, examples: Rows, rows: Rows) -> Floats:
        """How similar each row is to the examples, on the scale of `scores`."""
        taste = Taste.of_likes(examples)
        weights = dict(LIKENESS)
        for name, part in self.parts.items():
            if name in weights and isinstance(part, ItemCF | Popularity):
                weights[name] /= max(part.highest(taste), 0.1)
        if "sasrec" not in self.parts:
            # Among events too few to train on, the strongest tie is one chance shopper.
            weights["itemcf"] = PLAIN_WEIGHTS["itemcf"]
        return self._sum(weights, taste, rows)

    def aversion(self, disliked: Rows, rows: Rows) -> Floats:
        """What to take off for resembling something disliked. Fame is not held against a row."""
        weights = {name: DISLIKE * LIKENESS[name] for name in ("attributes", "text", "itemcf")}
        return self._sum(weights, Taste.of_likes(disliked), rows)

    def closest_likes(self, liked: Rows, rows: Rows, weights: Weights) -> list[int | None]:
        """For each row, the like that gives it the highest score under `weights`.

        None if no like shares a fan, a value or a topic with the row.
        """
        scores, ties = np.zeros((2, len(liked), len(rows)), np.float32)
        for place, like in enumerate(liked):
            alone = Taste(np.array([like]), np.ones(1, np.float32), ordered=False)
            for name, part in self.parts.items():
                if name != "popularity" and (weights.get(name) or name in _TIES):
                    own = part.scores(alone, rows)
                    scores[place] += weights.get(name, 0) * own
                    ties[place] += _TIES.get(name, 0) * own
        closest = np.where(ties > 1, scores, -np.inf).argmax(axis=0)
        return [int(liked[like]) if ties[like, n] > 1 else None for n, like in enumerate(closest)]

    def _sum(self, weights: Weights, taste: Taste, rows: Rows) -> Floats:
        total = np.zeros(len(rows), np.float32)
        for name, weight in weights.items():
            if weight and name in self.parts:
                total += np.float32(weight) * self.parts[name].scores(taste, rows)
        return total
