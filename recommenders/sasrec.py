"""SASRec without position embeddings, as InteRecAgent uses it.

`training` defines and trains it in torch. Here its last place is computed in numpy: serving then
need not import torch, and torch's threads do not fight numpy's for the cores.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from ..catalog import Floats, Rows
from .content import TextSpace
from .scoring import LONGEST_HISTORY, Taste, load_array, products, save_array

HEADS = 2
ROTATIONS = 4


@dataclass(frozen=True)
class SASRec:
    weights: dict[str, Floats]
    table: Floats
    space: TextSpace

    def scores(self, taste: Taste, rows: Rows) -> Floats:
        if not len(taste.rows):
            return np.zeros(len(rows), np.float32)
        # The last item counts most, so likes in no order take turns at being last.
        turns = 1 if taste.ordered else min(len(taste.rows), ROTATIONS)
        vector = sum(self.encode(np.roll(taste.rows, turn)) for turn in range(turns))
        return products(self.table, np.asarray(vector / turns, np.float32), rows)

    def encode(self, history: Rows) -> Floats:
        """The vector whose product with an item's says how likely that item is next."""
        states = self._norm("norms.0", self.table[history[-LONGEST_HISTORY:]])
        heads = self._linear("attend", states).reshape(len(states), 3, HEADS, -1)
        query, keys, values = heads[-1, 0], heads[:, 1], heads[:, 2]
        logits = (keys * query).sum(axis=-1, keepdims=True) * query.shape[-1] ** -0.5
        attention = np.exp(logits - logits.max(axis=0))
        mixed = (attention * values).sum(axis=0) / attention.sum(axis=0)
        state = self._norm("norms.1", states[-1] + self._linear("merge", mixed.ravel()))
        hidden = np.maximum(self._linear("feed.0", state), 0)
        return self._norm("norms.2", state + self._linear("feed.2", hidden))

    def _linear(self, name: str, inputs: np.ndarray) -> Floats:
        return inputs @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def _norm(self, name: str, inputs: np.ndarray) -> Floats:
        width = inputs.shape[-1]
        centred = inputs - inputs.sum(axis=-1, keepdims=True) / width
        spread = np.sqrt((centred * centred).sum(axis=-1, keepdims=True) / width + 1e-5)
        return centred / spread * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def with_new_items(self, text_vectors: np.ndarray) -> "SASRec":
        """Items without events are placed by their text alone."""
        added = self.space.place(text_vectors) @ self.weights["from_text.weight"].T
        return SASRec(self.weights, np.concatenate([self.table, added]), self.space)

    def save(self, folder: Path) -> None:
        space = {"text.centre": self.space.centre, "text.axes": self.space.axes}
        arrays = {name: np.ascontiguousarray(a) for name, a in (self.weights | space).items()}
        save_file(arrays, folder / "sasrec.safetensors")
        save_array(folder, "sasrec.items", self.table)

    @classmethod
    def load(cls, folder: Path) -> "SASRec":
        weights = load_file(folder / "sasrec.safetensors")
        space = TextSpace(weights.pop("text.centre"), weights.pop("text.axes"))
        return cls(weights, load_array(folder, "sasrec.items"), space)
