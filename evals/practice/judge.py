"""The reward model: an LLM's votes on how a dialogue stands."""

import math
import random
import re
from collections import Counter
from dataclasses import dataclass

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage

from ...catalog.words import spans_of, words_of
from ...llm.calls import Usage
from ...llm.voices import Voice
from ...planners.policy.cases import Dialogue, Facts, as_script, filled
from ...planners.policy.tasks import Judge, Price
from ..records import Judgement

SAMPLES = 10
TEMPERATURE = 1.1
# Below this share, the model does not start with its choice, so its first token tells nothing.
READABLE = 0.5
_AMOUNT = re.compile(r"(\d+(?:,\d{3})*(?:\.\d+)?)(k\b)?", re.IGNORECASE)


@dataclass(frozen=True)
class RewardModel:
    judge: Judge
    voice: Voice
    samples: int = SAMPLES

    def __call__(self, facts: Facts, dialogue: Dialogue, usage: Usage) -> Judgement:
        """An unreadable vote has the lowest value, and so has a deal without a readable price."""
        judge = self.judge
        shares = self._founded(self._shares(facts, dialogue, usage), facts, dialogue)
        values = [verdict.value for verdict in judge.verdicts]
        price = worth = None
        if judge.price and shares[values.index(None)] > judge.success_above:
            price = self._price(judge.price, facts, dialogue, usage)
        if judge.price and price is not None:
            worst, best = facts[judge.price.worst], facts[judge.price.best]
            worth = (price - worst) / (best - worst)
            # Far outside their two positions, the number is a size or a year.
            price, worth = (price, worth) if -1 <= worth <= 2 else (None, None)
        deal = judge.lowest if worth is None else worth
        value = judge.lowest + sum(
            share * ((deal if own is None else own) - judge.lowest)
            for share, own in zip(shares, values, strict=True)
        )
        return Judgement(
            value=(value := round(value, 6)),
            success=worth is not None if judge.price else value > judge.success_above,
            shares=[round(share, 4) for share in shares],
            price=price,
            sl=(worth or 0.0) if judge.price else None,
        )

    def _prompt(self, facts: Facts, dialogue: Dialogue, question: str) -> list[BaseMessage]:
        rules = filled(self.judge.prompt, facts)
        return [SystemMessage(rules), HumanMessage(f"{as_script(dialogue)}\n\n{question}")]

    def _shares(self, facts: Facts, dialogue: Dialogue, usage: Usage) -> list[float]:
        """Of the votes, for each verdict. Numbers name them, since "A" can start a sentence."""
        options = [filled(verdict.says, facts) for verdict in self.judge.verdicts]
        listed = [f"{number}. {option}" for number, option in enumerate(options, 1)]
        lines = [filled(self.judge.question, facts), *listed, "Answer with the number alone."]
        prompt = self._prompt(facts, dialogue, "\n".join(lines))
        votes: dict[int | None, float] = dict.fromkeys([None, *range(len(options))], 0.0)
        for token, logprob in self.voice.first_tokens(prompt, usage):
            votes[_choice(token, options)] += math.exp(logprob / TEMPERATURE)
        if votes[None] >= (1 - READABLE) * sum(votes.values()):
            said = self.voice.samples(prompt, usage, self.samples, TEMPERATURE)
            votes = dict(Counter(_choice(text, options) for text in said))
        elif self.samples < SAMPLES:
            # Fewer samples are an ablation, so they must be as noisy as real ones.
            draw = random.Random(prompt[-1].text)
            votes = dict(Counter(draw.choices(list(votes), list(votes.values()), k=self.samples)))
        return [votes.get(place, 0) / sum(votes.values()) for place in range(len(options))]

    def _founded(self, shares: list[float], facts: Facts, dialogue: Dialogue) -> list[float]:
        """A small judge calls any attempt right, so a verdict without its words drops a grade."""
        verdicts, (user, _) = self.judge.verdicts, dialogue[-1]
        written = [text for name, text in dialogue if name == user]
        values = {n: own.value for n, own in enumerate(verdicts) if own.value is not None}
        ranked = sorted(values, key=values.__getitem__, reverse=True)
        for place in ranked:
            lower = next((other for other in ranked if values[other] < values[place]), None)
            needed = filled(verdicts[place].needs, facts)
            if needed and lower is not None and not any(_holds(own, needed) for own in written):
                shares[place], shares[lower] = 0.0, shares[lower] + shares[place]
        return shares

    def _price(self, price: Price, facts: Facts, dialogue: Dialogue, usage: Usage) -> float | None:
        """Only an amount that one of them named can be the deal."""
        question = f"{filled(price.question, facts)} Answer with the amount alone."
        said = _amounts(self.voice.say(self._prompt(facts, dialogue, question), usage, 16))
        named = _amounts(" ".join(text for _, text in dialogue))
        return said.pop() if len(said) == 1 and said <= named else None


def _choice(answer: str, options: list[str]) -> int | None:
    """A verdict's number or its very words. No keyword counts: "not solved" holds "solved"."""
    if number := re.match(r"\W*([1-9])(?:\W*$| ?[.):,\n–-]\W*[^\W\d])", answer):
        return int(number[1]) - 1 if int(number[1]) <= len(options) else None
    bare = [text.strip().rstrip(".").casefold() for text in (answer, *options)]
    return bare[1:].index(bare[0]) if bare[0] in bare[1:] else None


def _holds(text: str, phrase: str) -> bool:
    """As whole words, however they are spaced: "all' albero" is "all'albero"."""
    words = words_of(phrase)
    return "".join(words) in {"".join(span.words) for span in spans_of(text, 2 * len(words))}


def _amounts(text: str) -> set[float]:
    found = _AMOUNT.findall(text)
    return {
        float(digits.replace(",", "")) * (1000 if thousand else 1) for digits, thousand in found
    }
