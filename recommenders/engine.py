"""A catalog together with its models: all that the tools need."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from safetensors import SafetensorError

from ..catalog import Catalog
from ..catalog.catalog import damaged
from .assortment import Assortment
from .ranker import Ranker
from .search import TextSearch
from .storage import load_ranker

TEXT_VECTORS = "sentences"


@dataclass(frozen=True)
class Engine:
    catalog: Catalog
    ranker: Ranker
    text_vectors: np.ndarray
    search: TextSearch
    assortment: Assortment

    @classmethod
    def open(cls, folder: str | Path) -> "Engine":
        catalog = Catalog.open(folder)
        try:
            ranker = load_ranker(catalog.data)
            # Torch takes no read-only array, and this mode never writes to the file.
            vectors = np.load(catalog.data / f"{TEXT_VECTORS}.npy", "c", allow_pickle=False)
            search = TextSearch(catalog, vectors := np.asarray(vectors))
        except (OSError, ValueError, EOFError, SafetensorError) as error:
            raise damaged(catalog.data, error) from error
        return cls(catalog, ranker, vectors, search, Assortment(catalog, ranker))

    def restricted(self, where: str) -> "Engine":
        """No tool of this engine sees an item that fails the SQL condition."""
        return replace(self, catalog=self.catalog.restricted(where))
