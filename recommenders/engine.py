"""A catalog together with its models: all that the tools need."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError

from ..catalog import Catalog, Floats, Rows
from ..catalog.catalog import damaged
from .ranker import Ranker
from .scoring import load_array
from .storage import load_ranker

TEXT_VECTORS = "sentences"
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

    def closeness(self, description: str, rows: Rows) -> Floats:
        """The cosine between a description and each row's text."""
        import torch

        wanted = torch.from_numpy(self.catalog.encoder.encode([description])[0])
        # The vectors are stored in half precision, which torch widens far faster than numpy.
        blocks = np.array_split(rows, len(rows) // _BLOCK + 1)
        scores = [torch.from_numpy(self.text_vectors[block]).float() @ wanted for block in blocks]
        return torch.cat(scores).numpy()
