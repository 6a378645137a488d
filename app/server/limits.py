"""How much the server takes on, and for how long it keeps it."""

from dataclasses import dataclass

PUBLIC_RATE = 120


@dataclass(frozen=True)
class Limits:
    most_turns: int = 64
    turn_seconds: float = 60
    rate: int | None = None
    """A client's requests in a minute. 0 is no limit. None is one wherever others can connect."""
    guest_days: float = 30
    """0 keeps guests' threads for ever."""
    expire_earlier: bool = False
    """Whether threads from releases that promised to keep them expire too."""
