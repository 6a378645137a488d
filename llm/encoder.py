"""Sentence vectors. The library takes seconds to import, so it loads on first use."""

from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from .batching import Batcher
from .hub import OWN_CODE_ONLY, loading, model_folder

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

ENGLISH_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LONGEST_TEXT = 128


class TextEncoder:
    def __init__(self, name: str, revision: str = "") -> None:
        self.name, self._pinned = name, revision
        self._model: SentenceTransformer | None = None
        self._batched = Batcher(self._encode)

    @cached_property
    def revision(self) -> str:
        """Its commit on the hub. A model in a folder has none."""
        return (
            ""
            if Path(self.name).expanduser().is_dir()
            else model_folder(self.name, self._pinned).name
        )

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One vector of length 1 for each text."""
        return self._batched(texts)

    def has_word(self, word: str) -> bool:
        """Whether it is so common a word that the model has a token for it."""
        return any(mark + word in self._tokens for mark in ("", "▁", "Ġ"))

    @cached_property
    def _tokens(self) -> frozenset[str]:
        self.encode([])
        assert self._model is not None
        return frozenset(self._model.tokenizer.get_vocab())

    def _encode(self, texts: list[str]) -> NDArray[np.float32]:
        if self._model is None:
            self._model = self._load()
        found = self._model.encode(texts or [""], batch_size=64, show_progress_bar=False)
        vectors = np.asarray(found, np.float32)[: len(texts)]
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def _load(self) -> "SentenceTransformer":
        folder = model_folder(self.name, self._pinned)
        from sentence_transformers import SentenceTransformer

        from .hardware import cpu_multiplies_bfloat16

        with loading():
            model = SentenceTransformer(
                str(folder), local_files_only=True, model_kwargs=dict(OWN_CODE_ONLY)
            )
        if model.device.type == "cpu" and cpu_multiplies_bfloat16():
            model.bfloat16()
        model.max_seq_length = min(model.max_seq_length or LONGEST_TEXT, LONGEST_TEXT)
        return model


_shared = cache(TextEncoder)


def text_encoder(name: str, revision: str = "") -> TextEncoder:
    """Vectors of two revisions cannot be compared, so a catalog asks for the one that it has."""
    latest = _shared(name)
    return _shared(name, revision) if revision and revision != latest.revision else latest
