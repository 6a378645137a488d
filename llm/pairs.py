"""Small classifiers that read two texts together: for entailment, and for reranking."""

import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from ..errors import ModelError
from .hub import OWN_CODE_ONLY, loading, model_folder

ENGLISH_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
MULTILINGUAL_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
LONGEST_PAIR = 384


class PairModel:
    def __init__(self, name: str, is_narrow: bool = False) -> None:
        """A narrow model gains nothing from 8-bit layers where bfloat16 is quick."""
        self._name, self._is_narrow, self._lock = name, is_narrow, threading.RLock()
        self._loaded: tuple[Any, Any] | None = None

    def logits(
        self, firsts: Sequence[str], seconds: Sequence[str], longest: int = LONGEST_PAIR
    ) -> NDArray[np.float32]:
        import torch

        with self._lock:
            tokenizer, model = self.load()
            given = tokenizer(
                list(firsts),
                list(seconds),
                padding=True,
                truncation=True,
                max_length=longest,
                return_tensors="pt",
            )
        with torch.inference_mode():
            return model(**given.to(model.device)).logits.float().cpu().numpy()

    def load(self) -> tuple[Any, Any]:
        """Download and load the weights now, and not at the first pair."""
        with self._lock:
            self._loaded = self._loaded or self._read()
            return self._loaded

    def _read(self) -> tuple[Any, Any]:
        folder = model_folder(self._name)
        import torch
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        from .hardware import best_device, cpu_multiplies_bfloat16, cpu_multiplies_integers
        from .quantizing import quantized

        on_cpu = best_device() == "cpu"
        in_half = on_cpu and self._is_narrow and cpu_multiplies_bfloat16()
        try:
            with loading():
                model: Any = AutoModelForSequenceClassification.from_pretrained(
                    folder, dtype=torch.bfloat16 if in_half else torch.float32, **OWN_CODE_ONLY
                )
            if on_cpu and not in_half and cpu_multiplies_integers():
                quantized(model.base_model.encoder.layer)
            return AutoTokenizer.from_pretrained(folder), model.to(best_device()).eval()
        except (OSError, ValueError, RuntimeError) as error:
            raise ModelError(f"Cannot load {self._name}: {str(error).splitlines()[0]}.") from error


class Entailment(PairModel):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.chance = lru_cache(maxsize=4096)(self._chance)
        """That a claim follows from a premise."""

    def chances(self, premises: Sequence[str], claim: str) -> NDArray[np.float32]:
        chances = softmax(self.logits(premises, [claim] * len(premises)), axis=1)
        return chances[:, self.load()[1].config.label2id["entailment"]]

    def _chance(self, premise: str, claim: str) -> float:
        return float(self.chances([premise], claim)[0])


@cache
def entailment(is_english: bool) -> Entailment:
    return Entailment(ENGLISH_MODEL if is_english else MULTILINGUAL_MODEL)


@cache
def reranker() -> PairModel:
    """Its one logit says how well the second text answers the first. It reads English."""
    return PairModel(RERANKER, is_narrow=True)
