"""The two readers, which write the same commands: a small trained model, and any prompted LLM."""

from .demonstrations import Demonstration, Demonstrations, read_demonstrations
from .prompted import PromptedReader
from .trained import TrainedReader

__all__ = [
    "Demonstration",
    "Demonstrations",
    "PromptedReader",
    "TrainedReader",
    "read_demonstrations",
]
