"""Self-play: for the policy trainers, and to evaluate the tasks that an LLM judges."""

from .selfplay import Players, dialogue_practice, self_play_graph
from .shopping import shopping_practice

__all__ = ["Players", "dialogue_practice", "self_play_graph", "shopping_practice"]
