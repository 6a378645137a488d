"""Policies pick the assistant's next dialogue act."""

from .acts import INSTRUCTIONS, Act, Policy, Situation, Split
from .rules import NeverAsk, RulePolicy, named_policy
from .splits import best_split

__all__ = [
    "INSTRUCTIONS",
    "Act",
    "NeverAsk",
    "Policy",
    "RulePolicy",
    "Situation",
    "Split",
    "best_split",
    "named_policy",
]
