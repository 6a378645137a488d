"""The baseline without an LLM: a plain language model writes the reply, as DialoGPT does."""

import threading
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from ...errors import ModelError
from ...llm.hardware import best_device
from ...llm.hub import OWN_CODE_ONLY, loading, model_folder
from .acts import Move, Situation

CONTEXT_TOKENS = 400
REPLY_TOKENS = 40


class Generator:
    def __init__(self, name: str) -> None:
        folder, self._lock = model_folder(name), threading.Lock()
        try:
            with loading():
                self._tokenizer: Any = AutoTokenizer.from_pretrained(folder)
                model: Any = AutoModelForCausalLM.from_pretrained(
                    folder, dtype=torch.float32, **OWN_CODE_ONLY
                )
        except (OSError, ValueError) as error:
            raise ModelError(
                f"Cannot load the generator {name}: {str(error).splitlines()[0]}"
            ) from error
        self._model = model.to(best_device()).eval()

    def choose(self, situation: Situation) -> Move:
        """Each turn ends with the end-of-text token."""
        end = self._tokenizer.eos_token_id
        with self._lock:
            turns = (self._tokenizer.encode(text) for _, text in situation.dialogue)
            context = [token for turn in turns for token in (*turn, end)][-CONTEXT_TOKENS:] or [end]
            given = torch.tensor([context], device=self._model.device)
            written = self._model.generate(
                given,
                attention_mask=torch.ones_like(given),
                min_new_tokens=3,
                max_new_tokens=REPLY_TOKENS,
                do_sample=False,
                no_repeat_ngram_size=3,
                pad_token_id=end,
            )
            reply = self._tokenizer.decode(written[0, len(context) :], skip_special_tokens=True)
        return Move(reply=" ".join(reply.split()) or "…")
