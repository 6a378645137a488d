"""Policies pick the assistant's next dialogue act."""

from .acts import Candidate, DialoguePolicy, Move, Policy, Question, Situation
from .loading import load_policy
from .rules import NeverAsk, RulePolicy
from .splits import Split, splits_of
from .tasks import Task, read_task

__all__ = [
    "Candidate",
    "DialoguePolicy",
    "Move",
    "NeverAsk",
    "Policy",
    "Question",
    "RulePolicy",
    "Situation",
    "Split",
    "Task",
    "load_policy",
    "read_task",
    "splits_of",
]
