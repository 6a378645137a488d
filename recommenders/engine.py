"""A catalog together with its models: all that the tools need."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from safetensors import SafetensorError

from ..catalog import Catalog, Floats, Rows
from ..catalog.catalog import damaged
from .ranker import Ranker
from .scoring import load_array
from .storage import load_ranker

TEXT_VECTORS = "sentences"
CLOSE_VALUES = 3
RELATED = 0.3
_BLOCK = 8192


@dataclass(frozen=True)
class Engine:
    catalog: Catalog
    ranker: Ranker
    text_vectors: np.ndarray

    @classmethod
    def open(cls, folder: str | Path) -> "Engine":
        catalog = Catalog.open(folder)
        try:
            return cls(catalog, load_ranker(catalog.data), load_array(catalog.data, TEXT_VECTORS))
        except (OSError, ValueError, EOFError, SafetensorError) as error:
            raise damaged(catalog.data, error) from error

    def restricted(self, where: str) -> "Engine":
        """No tool of this engine sees an item that fails the SQL condition."""
        return replace(self, catalog=self.catalog.restricted(where))

    def closeness(self, description: str, rows: Rows) -> Floats:
        """The cosine between a description and each row's text, and a bonus for a close value.

        A short text is mostly its title, and a title such as "Scared Stiff" says less about an
        item than the value Horror does.
        """
        import torch

        catalog = self.catalog
        wanted = catalog.encoder.encode([description])[0]
        # The vectors are stored in half precision, which torch widens far faster than numpy.
        blocks = np.array_split(rows, len(rows) // _BLOCK + 1)
        vectors = (torch.from_numpy(self.text_vectors[block]).float() for block in blocks)
        cosines = torch.cat([block @ torch.from_numpy(wanted) for block in vectors]).numpy()
        bonus = np.zeros(len(self.text_vectors), np.float32)
        for value, cosine in reversed(catalog.values.closest(wanted, CLOSE_VALUES)):
            if cosine > RELATED:
                holders = catalog.matching(catalog.values.clauses([value])[0].sql(catalog.schema))
                bonus[holders] = cosine - RELATED
        return cosines + bonus[rows]
