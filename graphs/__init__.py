"""The recommender graph, and the proactive-dialogue graph for other tasks."""

from ..planners.task import Request
from .agent import build_agent
from .as_tool import as_tool
from .proactive import build_dialogue_agent
from .profiles import erase_profile, read_profile
from .state import Context

__all__ = [
    "Context",
    "Request",
    "as_tool",
    "build_agent",
    "build_dialogue_agent",
    "erase_profile",
    "read_profile",
]
