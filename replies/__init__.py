"""Words a turn's outcome from evidence, and checks each sentence before it is said."""

from .evidence import Evidence
from .outcome import Outcome, ToolResult
from .phrases import Phrasebook
from .responder import reply_to
from .writer import Correction, Writer

__all__ = ["Correction", "Evidence", "Outcome", "Phrasebook", "ToolResult", "Writer", "reply_to"]
