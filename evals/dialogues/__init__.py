"""Plays an agent against a simulator, keeps the transcripts, and scores them."""

from .graph import Match, build_evaluation
from .playing import Player
from .protocols import dialogue_match, one_turn_match, redial_match, simulation_match
from .report import write_report
from .runs import Run
from .scoring import compare, score

__all__ = [
    "Match",
    "Player",
    "Run",
    "build_evaluation",
    "compare",
    "dialogue_match",
    "one_turn_match",
    "redial_match",
    "score",
    "simulation_match",
    "write_report",
]
