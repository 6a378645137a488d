"""The nodes of the recommender graph, one to a file."""

from .call_tool import call_tool
from .choose_act import choose_act
from .execute import execute
from .plan import plan
from .rechain import rechain
from .reflect import reflect
from .remember import remember
from .respond import respond

__all__ = [
    "call_tool",
    "choose_act",
    "execute",
    "plan",
    "rechain",
    "reflect",
    "remember",
    "respond",
]
