"""What a trainer needs of self-play. It knows nothing else of a task's world."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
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

    def validate(self, policy: Policy) -> tuple[float, dict[str, float]]:
        outcomes = [self.rollout(policy, case) for case in self.validation]
        reward = fmean(sum(outcome.rewards) for outcome in outcomes)
        return reward, {"success": fmean(own.success for own in outcomes), "reward": reward}
