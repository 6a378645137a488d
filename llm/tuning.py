"""Tunes a LoRA adapter on examples that share openings. It is seeded, and can be resumed."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from .hub import OWN_CODE_ONLY, quiet_loading

if TYPE_CHECKING:
    from torch import Tensor

PROGRESS = "progress.pt"
SAVED_EVERY = 50
WARM_UP = 0.03
LENGTH_STEP = 32


class Pack(NamedTuple):
    """Prompts with their answers. Each sees the opening, which is read only once, and no other."""

    opening: str
    turns: list[tuple[str, str]]


@dataclass(frozen=True)
class Recipe:
    rank: int = 16
    rate: float = 7e-4
    packs_a_step: int = 2
    seed: int = 0


class Tuner:
    def __init__(self, base: Path, recipe: Recipe, start: Path | None = None) -> None:
        """`start` is an adapter to continue from."""
        import peft
        import torch
        from transformers import AutoModelForCausalLM, AutoTokenizer

        from .hardware import best_device, cpu_multiplies_bfloat16

        quiet_loading()
        torch.manual_seed(recipe.seed)
        self._recipe, self._device = recipe, best_device()
        self._is_quick = self._device == "cuda" or cpu_multiplies_bfloat16()
        self._tokenizer: Any = AutoTokenizer.from_pretrained(base)
        dtype = torch.bfloat16 if self._is_quick else torch.float32
        # On a CPU, the fused kernel is the slower one under a mask.
        attention = "eager" if self._device == "cpu" else "sdpa"
        model: Any = AutoModelForCausalLM.from_pretrained(
            base, dtype=dtype, attn_implementation=attention, **OWN_CODE_ONLY
        )
        if start:
            model = peft.PeftModel.from_pretrained(model, start, is_trainable=True)
        else:
            lora = peft.LoraConfig(
                r=recipe.rank, lora_alpha=2 * recipe.rank, target_modules="all-linear"
            )
            model = peft.get_peft_model(model, lora)
        self._model: Any = model.to(self._device)

    def train(self, packs: Sequence[Pack], folder: Path, report: Callable[[str], None]) -> None:
        """Goes through the packs once, in order. A stopped run goes on from `folder`."""
        import torch

        recipe, saved = self._recipe, folder / PROGRESS
        weights = {n: own for n, own in self._model.named_parameters() if own.requires_grad}
        optimizer = torch.optim.AdamW(
            weights.values(), betas=(0.9, 0.98), weight_decay=0.01, fused=True
        )
        steps, first, mean = -(-len(packs) // recipe.packs_a_step), 0, None
        if saved.exists():
            state = torch.load(saved, self._device, weights_only=True)
            self._model.load_state_dict(state["weights"], strict=False)
            optimizer.load_state_dict(state["optimizer"])
            first = state["step"]
        for step in range(first, steps):
            rising = (step + 1) / max(WARM_UP * steps, 1)
            optimizer.param_groups[0]["lr"] = recipe.rate * min(rising, 1 - step / steps)
            batch, loss = packs[step * recipe.packs_a_step : (step + 1) * recipe.packs_a_step], 0.0
            # A GPU is idle on a short row, and a CPU pays for a long one's attention.
            for row in [batch] if self._device == "cuda" else ([own] for own in batch):
                scores, wanted, _ = self._scores(row)
                part = torch.nn.functional.cross_entropy(scores, wanted, reduction="sum")
                part = part / sum(len(own.turns) for own in batch)
                part.backward()
                loss += part.item()
            torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            mean = loss if mean is None else 0.97 * mean + 0.03 * loss
            report(f"Training: step {step + 1:,} of {steps:,}, loss {mean:.3f}")
            if (step + 1) % SAVED_EVERY == 0:
                state = {"weights": weights, "optimizer": optimizer.state_dict(), "step": step + 1}
                torch.save(state, saved.with_suffix(".new"))
                saved.with_suffix(".new").replace(saved)

    def exact_share(self, packs: Sequence[Pack], free: re.Pattern[str]) -> float:
        """The share of answers whose every token is the likeliest, but for what `free` matches."""
        import torch

        right = 0
        for pack in packs:
            with torch.inference_mode():
                scores, wanted, lengths = self._scores([pack])
            for (_, answer), hits in zip(
                pack.turns, (scores.argmax(1) == wanted).split(lengths), strict=True
            ):
                starts = [
                    a
                    for a, _ in self._tokenizer(
                        answer, add_special_tokens=False, return_offsets_mapping=True
                    )["offset_mapping"]
                ]
                spans = [own.span(1) for own in free.finditer(answer)]
                misses = (
                    at
                    for at, hit in zip([*starts, len(answer) + 1], hits.tolist(), strict=True)
                    if not hit
                )
                right += all(any(a <= at <= b for a, b in spans) for at in misses)
        return right / sum(len(pack.turns) for pack in packs)

    def save(self, folder: Path, base_model: str) -> None:
        self._model.peft_config["default"].base_model_name_or_path = base_model
        self._model.bfloat16().save_pretrained(folder, save_embedding_layers=False)
        for name in ("README.md", PROGRESS):
            (folder / name).unlink(missing_ok=True)

    def _scores(self, packs: Sequence[Pack]) -> "tuple[Tensor, Tensor, list[int]]":
        """The scores for the answers' tokens, those tokens, and each answer's length."""
        import torch

        def encoded(text: str) -> list[int]:
            return self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)

        # For each token: its id, its position, its part of the row, and its opening's part.
        row: list[tuple[int, int, int, int]] = []
        places, wanted, lengths = [], [], []
        for pack in packs:
            opening, shared = encoded(pack.opening), len(row)
            row += [(token, at, shared, shared) for at, token in enumerate(opening)]
            for prompt, answer in pack.turns:
                written, part = encoded(answer), len(row)
                tokens = enumerate([*encoded(prompt), *written], len(opening))
                row += [(token, at, part, shared) for at, token in tokens]
                places += range(len(row) - len(written) - 1, len(row))
                wanted += [*written, self._tokenizer.eos_token_id]
                lengths.append(len(written) + 1)
        # A CPU prepares a kernel for each new length, so lengths are few.
        row += [(0, 0, len(row), len(row))] * (-len(row) % LENGTH_STEP)
        ids, positions, parts, openings = torch.tensor(row, device=self._device).T
        sees = ((parts[:, None] == parts) | (openings[:, None] == parts)).tril()
        with torch.autocast(self._device, torch.bfloat16, enabled=self._is_quick):
            scores = self._model(
                input_ids=ids[None],
                position_ids=positions[None],
                attention_mask=torch.where(sees, 0, -1e9).to(self._model.dtype)[None, None],
                logits_to_keep=torch.tensor(places, device=self._device),
                use_cache=False,
            ).logits[0]
        return scores.float(), torch.tensor(wanted, device=self._device), lengths
