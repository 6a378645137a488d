"""Checks a sentence: first what can be checked exactly, then whether it follows from the facts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...catalog import Catalog
from ...catalog.words import stems_of
from ...llm.deadline import in_time
from ...llm.pairs import entailment
from ..evidence import Fact
from .exact import CURRENCY, LABEL, exact_fault

FOLLOWS = 0.9
LONGEST_SENTENCE = 400
# The entailment model tells names apart far better than labels. These mean nothing.
_NAMES = dict(
    zip("12345AB", ["Velo", "Marn", "Tessa", "Okra", "Juno", "Perrin", "Sable"], strict=True)
)


@dataclass
class Check:
    """For the sentences of one answer, in their order. The shopper's words are no `facts`."""

    catalog: Catalog
    facts: Sequence[Fact]
    is_english: bool = True
    _last: list[str] = field(default_factory=list)

    def mended(self, sentence: str) -> str:
        """Small models put a dollar sign on any price."""
        told = " ".join(fact.statement for fact in self.facts)
        return CURRENCY.sub(lambda sign: sign[0] * (sign[0] in told), sentence).replace("**", "")

    def fault(self, sentence: str) -> str | None:
        """Why a sentence, with its labels still in it, must not be said."""
        known = {label for fact in self.facts for label in LABEL.findall(fact.statement)}
        if stray := set(re.findall(r"\[[^]]*]?", sentence)) - known:
            return f"{min(stray)[:12]} is no item"
        if len(sentence) > LONGEST_SENTENCE:
            return "it is too long to check"
        # A sentence that names no item speaks of those last named.
        self._last = [own for own in LABEL.findall(sentence) if own[1].isdigit()] or self._last
        about = ("", *(self._last or known))
        facts = [fact for fact in self.facts if fact.label in about]
        if fault := exact_fault(sentence, facts, self.catalog):
            return fault
        if any(stems_of(sentence) == stems_of(fact.statement) for fact in facts):
            return None
        premise = " ".join(_ended(fact.statement) for fact in facts)
        model = entailment(self.is_english)
        # The first sentence may have to wait for the model's download.
        chance = next(in_time(lambda: [model.chance(_named(premise), _named(sentence))]))
        return None if chance >= FOLLOWS else "it does not follow from the evidence"


def _named(text: str) -> str:
    return LABEL.sub(lambda label: _NAMES.get(label[0][1:-1], label[0]), text)


def _ended(statement: str) -> str:
    return statement if re.search(r"[.!?。！？]\W?$", statement) else f"{statement}."
