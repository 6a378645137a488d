"""What a trainer needs of self-play. It knows nothing else of a task's world."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from .acts import Policy


@dataclass(frozen=True)
class Outcome:
    rewards: list[float]
    """One for each time that the policy chose."""
    success: bool


@dataclass(frozen=True)
class Practice:
    """`rollout` plays one case with a policy. The two sets of cases must be apart."""

    rollout: Callable[[Policy, Any], Outcome]
    training: Sequence[Any]
    validation: Sequence[Any]
