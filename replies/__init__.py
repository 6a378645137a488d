"""Words a turn's outcome, and checks each sentence before it is said."""

from .outcome import Outcome, ToolResult
from .responder import Correction, reply_to

__all__ = ["Correction", "Outcome", "ToolResult", "reply_to"]
