"""Lets an LLM's sentence through only if the turn's facts support it."""

from .check import Check
from .exact import ADDRESS, LABEL, MONEY, numbers_in
from .sentences import sentences

__all__ = ["ADDRESS", "LABEL", "MONEY", "Check", "numbers_in", "sentences"]
