"""Any transformers encoder as a reader of dialogues, frozen or tuned."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ...errors import ModelError
from ...llm.batching import Batcher
from ...llm.hardware import best_device, cpu_multiplies_bfloat16
from ...llm.hub import OWN_CODE_ONLY, loading, model_folder
from .cases import Dialogue, as_script

MOST_TURNS = 8
REMEMBERED = 50_000
_BATCH = 64


class Encoder(nn.Module):
    """Reads a dialogue as one text, as PPDPP does. Its oldest turns are cut first."""

    def __init__(self, name: str | Path, tokens: int, with_weights: bool = True) -> None:
        super().__init__()
        folder = model_folder(str(name)) if with_weights else name
        from transformers import AutoConfig, AutoModel, AutoTokenizer

        try:
            with loading():
                self.tokenizer: Any = AutoTokenizer.from_pretrained(folder, truncation_side="left")
                self.model: Any = (
                    AutoModel.from_pretrained(folder, dtype=torch.float32, **OWN_CODE_ONLY)
                    if with_weights
                    else AutoModel.from_config(AutoConfig.from_pretrained(folder))
                )
        except (OSError, ValueError) as error:
            raise ModelError(
                f"Cannot load the encoder {name}: {str(error).splitlines()[0]}"
            ) from error
        self.tokens = min(tokens, self.tokenizer.model_max_length)
        self.width: int = self.model.config.hidden_size

    def forward(self, dialogues: Sequence[Dialogue]) -> Tensor:
        return self.vectors(list(map(as_script, dialogues)))

    def vectors(self, texts: list[str]) -> Tensor:
        device = self.model.device
        batch = self.tokenizer(
            texts, truncation=True, max_length=self.tokens, padding=True, return_tensors="pt"
        ).to(device)
        quick = device.type == "cuda" or (device.type == "cpu" and cpu_multiplies_bfloat16())
        with torch.autocast(device.type, torch.bfloat16, enabled=quick and self.training):
            states = self.model(**batch).last_hidden_state
        mask = batch["attention_mask"].unsqueeze(-1)
        return (states.float() * mask).sum(dim=1) / mask.sum(dim=1).clamp(min=1)

    def save_without_weights(self, folder: Path) -> None:
        self.model.config.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)


class FrozenEncoder:
    """Gives the last turn's vector and the mean of those before, so a turn is encoded only once."""

    def __init__(self, name: str, tokens: int) -> None:
        self._encoder = Encoder(name, tokens).to(best_device()).eval()
        if best_device() == "cpu" and cpu_multiplies_bfloat16():
            self._encoder.bfloat16()
        self.width = 2 * self._encoder.width
        self._known: OrderedDict[bytes, Tensor] = OrderedDict()
        self._lock, self._batched = threading.Lock(), Batcher(self._encode)

    def __call__(self, dialogues: Sequence[Dialogue]) -> Tensor:
        recent = [[text for _, text in turns[-MOST_TURNS:]] or [""] for turns in dialogues]
        vectors = self._vectors(list(dict.fromkeys(text for own in recent for text in own)))
        rows = []
        for *earlier, last in ([vectors[text] for text in own] for own in recent):
            before = torch.stack(earlier).mean(dim=0) if earlier else torch.zeros_like(last)
            rows.append(torch.cat([last, before]))
        return torch.stack(rows)

    def _vectors(self, texts: list[str]) -> dict[str, Tensor]:
        # By digest, so that no shopper's words outlive their thread here.
        keys = {text: hashlib.sha1(text.encode(errors="replace")).digest() for text in texts}
        with self._lock:
            vectors = {text: self._known[key] for text, key in keys.items() if key in self._known}
        if new := sorted((text for text in texts if text not in vectors), key=len):
            vectors.update(zip(new, self._batched(new), strict=True))
        with self._lock:
            self._known.update((keys[text], vectors[text]) for text in new)
            while len(self._known) > REMEMBERED:
                self._known.popitem(last=False)
        return vectors

    @torch.no_grad()
    def _encode(self, texts: list[str]) -> Tensor:
        batches = (texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH))
        return nn.functional.normalize(torch.cat(list(map(self._encoder.vectors, batches)))).cpu()


frozen_encoder = cache(FrozenEncoder)
