"""Greedy decoding in few forward passes.

On a CPU a pass costs about the same for one token as for sixteen. So each pass also carries
the tokens that the grammar forces, and checks a guess copied from the prompt. `generate` in
transformers cannot combine these with a grammar and a kept prefix.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import llguidance
import llguidance.hf
import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

from ..errors import ModelError
from .hardware import best_device, cpu_multiplies_integers
from .hub import OWN_CODE_ONLY, loading
from .quantizing import quantized

KEPT_PROMPTS = 6
GUESS_LENGTH = 7


class Token(NamedTuple):
    id: int
    logprob: float = 0.0
    """Among all tokens, not only those that a grammar allows. It is 0 for a forced one."""


@dataclass(eq=False)
class _Prefix:
    tokens: list[int]
    cache: DynamicCache

    def shared(self, prompt: list[int]) -> int:
        # The last token always runs again, since its scores are not kept.
        most = min(len(self.tokens), len(prompt) - 1)
        return next((place for place in range(most) if self.tokens[place] != prompt[place]), most)

    def keep(self, count: int) -> None:
        if count < len(self.tokens):
            self.cache.crop(count - len(self.tokens))
            del self.tokens[count:]


class Decoder:
    """Not safe between threads."""

    def __init__(self, folder: Path, adapter: Path | None = None) -> None:
        try:
            with loading():
                self._tokenizer: Any = AutoTokenizer.from_pretrained(folder)
                model: Any = AutoModelForCausalLM.from_pretrained(
                    folder, dtype=torch.bfloat16, **OWN_CODE_ONLY
                )
                if adapter:
                    from peft import PeftModel

                    model = PeftModel.from_pretrained(model, adapter).merge_and_unload()  # pyright: ignore
            self._model = model.to(best_device()).eval()
        except (OSError, ValueError, RuntimeError) as error:
            raise ModelError(
                f"Cannot load the model in {folder}: {str(error).splitlines()[0]}. Choose "
                "another with --model."
            ) from error
        self._device = self._model.device
        if self._device.type == "cpu" and cpu_multiplies_integers():
            quantized(self._model)
        ends = self._model.generation_config.eos_token_id
        self._ends = {self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        self._prefixes: list[_Prefix] = []

    def prompt(self, messages: list[Any]) -> list[int]:
        # Text such as "<|im_end|>" in a message must not become the token that ends a turn.
        for message in messages:
            for special in self._tokenizer.get_added_vocab():
                message["content"] = message["content"].replace(special, " ")
        text = self._tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        return self._tokenizer.encode(text, add_special_tokens=False)

    def tokens(self, text: str) -> list[int]:
        """Of plain text, in which nothing becomes a special token."""
        return self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)

    def text(self, tokens: list[int]) -> str:
        return self._tokenizer.decode(
            tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )

    def reusable(self, prompt: list[int]) -> int:
        """How many of the prompt's tokens need not be read again."""
        prefix = self._nearest(prompt)
        return prefix.shared(prompt) if prefix else 0

    def generate(
        self, prompt: list[int], most: int, rules: dict[str, Any] | str | None
    ) -> Iterator[list[Token]]:
        """Yields the tokens that each pass adds. `rules` are a JSON schema or a GBNF grammar."""
        grammar = self._grammar(rules) if rules else None
        prefix = self._take(prompt)
        tokens, ended = list(prompt), False
        while not ended and len(tokens) - len(prompt) < most:
            forced = grammar.compute_ff_tokens() if grammar else []
            if grammar:
                grammar.consume_tokens(forced)
            tokens += forced
            added = list(map(Token, forced))
            guess = _guess(tokens) if len(tokens) > len(prompt) else []
            if ended := bool(grammar and grammar.is_stopped()):
                scores = []
            else:
                scores = self._forward(prefix, tokens[len(prefix.tokens) :] + guess, len(guess) + 1)
            for row, guessed in zip(scores, [*guess, None], strict=False):
                token = _pick(row, grammar)
                added.append(Token(token, float(row[token])))
                if ended := token in self._ends:
                    break
                tokens.append(token)
                if token != guessed:
                    break
            prefix.keep(len(tokens) - 1)
            yield added

    def likeliest(self, prompt: list[int], count: int) -> list[tuple[str, float]]:
        """The answer's first tokens, with their log-probabilities."""
        prefix = self._take(prompt)
        scores = torch.from_numpy(self._forward(prefix, prompt[len(prefix.tokens) :], 1)[0])
        logprobs, tokens = (own.tolist() for own in scores.topk(count))
        return [(self.text([token]), own) for token, own in zip(tokens, logprobs, strict=True)]

    @torch.inference_mode()
    def _forward(self, prefix: _Prefix, tokens: list[int], scored: int) -> np.ndarray:
        # An interrupted pass leaves the layers at different lengths, so it must not be kept.
        self._prefixes.remove(prefix)
        inputs = torch.tensor([tokens], device=self._device)
        output = self._model(inputs, cache=prefix.cache, logits_to_keep=scored)
        prefix.tokens += tokens
        self._prefixes.append(prefix)
        return output.logits[0].float().log_softmax(dim=1).cpu().numpy()

    def _nearest(self, prompt: list[int]) -> _Prefix | None:
        """All prompts share the chat template's opening, which is not worth another's cache."""
        near = [p for p in self._prefixes if p.shared(prompt) >= 0.4 * len(p.tokens)]
        return max(near, key=lambda prefix: prefix.shared(prompt), default=None)

    def _take(self, prompt: list[int]) -> _Prefix:
        prefix = self._nearest(prompt)
        if prefix is None:
            prefix = _Prefix([], DynamicCache())
            self._prefixes = [*self._prefixes, prefix][-KEPT_PROMPTS:]
        prefix.keep(prefix.shared(prompt))
        return prefix

    @cached_property
    def _vocabulary(self) -> llguidance.LLTokenizer:
        return llguidance.hf.from_tokenizer(self._tokenizer, n_vocab=self._model.config.vocab_size)

    def _grammar(self, rules: dict[str, Any] | str) -> llguidance.LLMatcher:
        if isinstance(rules, str):
            grammar = llguidance.grammar_from("gbnf", rules)
        else:
            compact: Any = {"whitespace_flexible": False}
            grammar = llguidance.LLMatcher.grammar_from_json_schema(rules, defaults=compact)
        matcher = llguidance.LLMatcher(self._vocabulary, grammar, log_level=0)
        if matcher.is_error():
            raise ModelError(f"The schema or grammar cannot be enforced: {matcher.get_error()}")
        return matcher


def _pick(scores: np.ndarray, grammar: llguidance.LLMatcher | None) -> int:
    if grammar is None:
        return int(scores.argmax())
    mask = np.frombuffer(grammar.compute_bitmask(), np.uint8)
    allowed = np.unpackbits(mask, bitorder="little")[: len(scores)]
    token = int(np.where(allowed, scores, -np.inf).argmax())
    grammar.consume_token(token)
    return token


def _guess(tokens: list[int]) -> list[int]:
    """What followed the last time that the latest few tokens were seen."""
    seen = np.array(tokens)
    ends = np.flatnonzero(seen[:-1] == seen[-1])
    for back in range(1, 4):
        longer = ends[(ends >= back) & (seen[ends - back] == seen[-1 - back])]
        if not len(longer):
            break
        ends = longer
    return tokens[ends[-1] + 1 : ends[-1] + 1 + GUESS_LENGTH] if len(ends) else []
