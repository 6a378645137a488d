"""Tunes a LoRA adapter on examples that share openings. It is seeded, and can be resumed."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .hub import OWN_CODE_ONLY, loading

if TYPE_CHECKING:
    from torch import Tensor

PROGRESS = "progress.pt"
SAVED_EVERY = 50
WARM_UP = 0.03


class Pack(NamedTuple):
    """Prompts with their answers. Each sees the opening, which is read only once, and no other."""

    opening: str
    turns: list[tuple[str, str]]


class _Place(NamedTuple):
    token: int
    position: int
    turn: int
    """0 in the opening."""
    wanted: int = -1
    """The token to predict here, if any."""


@dataclass(frozen=True)
class Recipe:
    rank: int = 16
    rate: float = 7e-4
    packs_a_step: int = 4
    seed: int = 0


class Tuner:
    def __init__(self, base: Path, recipe: Recipe, start: Path | None = None) -> None:
        """`start` is an adapter to continue from."""
        import peft
        import torch
        from transformers import AutoModelForCausalLM, AutoTokenizer

        from .hardware import best_device, cpu_multiplies_bfloat16

        torch.manual_seed(recipe.seed)
        self._recipe, self._device = recipe, best_device()
        self._is_quick = self._device == "cuda" or cpu_multiplies_bfloat16()
        self._tokenizer: Any = AutoTokenizer.from_pretrained(base)
        dtype = torch.bfloat16 if self._is_quick else torch.float32
        # On a CPU, the fused kernel is the slower one under a mask.
        attention = "eager" if self._device == "cpu" else "sdpa"
        with loading():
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
        self._is_sped_up = False

    def train(self, packs: Sequence[Pack], folder: Path, report: Callable[[str], None]) -> None:
        """Goes through the packs once, in order. A stopped run goes on from `folder`."""
        import torch

        from .cpu_training import is_worth_it, speed_up

        if self._device == "cpu" and not self._is_sped_up and is_worth_it(len(packs)):
            speed_up(self._model)
            self._is_sped_up = True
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
            # A GPU is idle on one row, and a CPU would pay for the padding of several.
            for rows in [batch] if self._device == "cuda" else ([own] for own in batch):
                scores, wanted = self._scores(rows)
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
                scores, wanted = self._scores([pack])
            hits = iter((scores.argmax(1) == wanted).tolist())
            for _, answer in pack.turns:
                starts = [*(start for start, _ in self._encoded(answer).offsets), len(answer) + 1]
                missed = [start for start in starts if not next(hits)]
                spans = [own.span(1) for own in free.finditer(answer)]
                right += all(any(a - 1 <= start <= b for a, b in spans) for start in missed)
        return right / sum(len(pack.turns) for pack in packs)

    def save(self, folder: Path, base_model: str) -> None:
        self._model.peft_config["default"].base_model_name_or_path = base_model
        self._model.bfloat16().save_pretrained(folder, save_embedding_layers=False)
        for name in ("README.md", PROGRESS):
            (folder / name).unlink(missing_ok=True)

    def _scores(self, packs: Sequence[Pack]) -> "tuple[Tensor, Tensor]":
        """The scores for the answers' tokens, and those tokens. Each pack is a row."""
        import torch

        from .cpu_training import BLOCK, windows

        rows = list(map(self._row, packs))
        # A CPU prepares a kernel for each new length, so lengths are few.
        length = -(-max(map(len, rows)) // BLOCK) * BLOCK
        padded = [row + [_Place(0, 0, -1)] * (length - len(row)) for row in rows]
        ids, positions, turns, wanted = (
            torch.from_numpy(np.array(padded)).to(self._device).unbind(2)
        )
        sees = ((turns[:, :, None] == turns[:, None]) | (turns[:, None] == 0)).tril()
        given = {}
        if self._is_sped_up:
            given["places"], sees = windows(sees[0])
        mask = torch.where(sees, 0, -1e9).to(self._model.dtype)[:, None]
        # Scoring the whole vocabulary is a third of the work, and only the answers need it.
        head = self._model.get_output_embeddings()
        with (
            head.register_forward_pre_hook(lambda _, states: states[0][wanted >= 0]),
            torch.autocast(self._device, torch.bfloat16, enabled=self._is_quick),
        ):
            scores = self._model(
                input_ids=ids, position_ids=positions, attention_mask=mask, use_cache=False, **given
            ).logits
        return scores.float(), wanted[wanted >= 0]

    def _row(self, pack: Pack) -> list[_Place]:
        opening = self._encoded(pack.opening).ids
        row = [_Place(token, position, 0) for position, token in enumerate(opening)]
        for turn, (prompt, answer) in enumerate(pack.turns, 1):
            asked, written = self._encoded(prompt).ids, self._encoded(answer).ids
            wanted = [-1] * (len(asked) - 1) + [*written, self._tokenizer.eos_token_id]
            pairs = enumerate(zip([*asked, *written], wanted, strict=True), len(opening))
            row += [_Place(token, position, turn, after) for position, (token, after) in pairs]
        return row

    def _encoded(self, text: str) -> Any:
        return self._tokenizer(text, add_special_tokens=False, split_special_tokens=True)[0]
