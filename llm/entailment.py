"""A small classifier that says whether a sentence follows from a text."""

import threading
from functools import cache, lru_cache
from typing import Any

from ..errors import ModelError
from .hub import OWN_CODE_ONLY, model_folder, quiet_loading

ENGLISH_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
MULTILINGUAL_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
LONGEST_PAIR = 384


class Entailment:
    def __init__(self, name: str) -> None:
        self._name, self._lock = name, threading.RLock()
        self._loaded: tuple[Any, Any] | None = None
        self.chance = lru_cache(maxsize=4096)(self._chance)
        """That a claim follows from a premise."""

    def _chance(self, premise: str, claim: str) -> float:
        import torch

        with self._lock:
            tokenizer, model = self.load()
            given = tokenizer(
                premise, claim, truncation=True, max_length=LONGEST_PAIR, return_tensors="pt"
            )
        with torch.inference_mode():
            chances = model(**given.to(model.device)).logits[0].float().softmax(0)
            return float(chances[model.config.label2id["entailment"]])

    def load(self) -> tuple[Any, Any]:
        """Download and load the weights now, and not at the first sentence."""
        with self._lock:
            self._loaded = self._loaded or self._read()
            return self._loaded

    def _read(self) -> tuple[Any, Any]:
        folder = model_folder(self._name)
        quiet_loading()
        import torch
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        from .hardware import best_device, cpu_multiplies_integers
        from .quantizing import quantized

        try:
            model: Any = AutoModelForSequenceClassification.from_pretrained(
                folder, dtype=torch.float32, **OWN_CODE_ONLY
            )
            if best_device() == "cpu" and cpu_multiplies_integers():
                quantized(model.base_model.encoder.layer)
            return AutoTokenizer.from_pretrained(folder), model.to(best_device()).eval()
        except (OSError, ValueError, RuntimeError) as error:
            raise ModelError(f"Cannot load {self._name}: {str(error).splitlines()[0]}.") from error


@cache
def entailment(is_english: bool) -> Entailment:
    return Entailment(ENGLISH_MODEL if is_english else MULTILINGUAL_MODEL)
