"""Several policies on the same scripted shoppers, who are played only once where policies agree."""

from collections.abc import Mapping

import numpy as np

from ..graphs.state import Json
from ..planners.policy import Policy, Situation
from ..recommenders.build import Progress, silently
from .dialogues.intervals import mean_interval, rate_interval
from .held_out import Group, HeldOut
from .practice.shopping import Shop, Visit
from .records import TURNS


class _Counting:
    def __init__(self, policy: Policy) -> None:
        self._policy, self.questions = policy, 0

    def choose(self, situation: Situation) -> str:
        act = self._policy.choose(situation)
        self.questions += act.startswith("ask_")
        return act


def compare_policies(
    held_out: HeldOut,
    policies: Mapping[str, Policy],
    users: int,
    seeds: int = 1,
    group: Group = "test",
    progress: Progress = silently,
) -> Json:
    """Each seed draws the shoppers of `eval simulate`. `lead` is the first policy's, in hits."""
    shop = Shop(held_out, "scripted", None)
    cases = [case for seed in range(seeds) for case in held_out.draw(users, seed, group)]
    table = np.zeros((len(policies), 3, len(cases)))
    for number, case in enumerate(cases):
        progress(f"Playing: {number:,} of {len(cases):,} shoppers")
        visit = Visit(shop, case)
        for own, policy in zip(table, policies.values(), strict=True):
            outcome = visit.play(counting := _Counting(policy))
            turns = len(outcome.rewards) if outcome.success else TURNS + 1
            own[:, number] = outcome.success, turns, counting.questions
    names = [case.user for case in cases]
    return {
        "cases": len(cases),
        "users": len(set(names)),
        "language_tested": False,
        "policies": {
            name: {
                "hit": hits.mean(),
                "hit_interval": rate_interval(hits, names),
                "hit_by_seed": hits.reshape(seeds, users).mean(axis=1).tolist(),
                "turns": turns.mean(),
                "questions": questions.mean(),
                "lead": (table[0, 0] - hits).mean(),
                "lead_interval": mean_interval(table[0, 0] - hits, names),
            }
            for name, (hits, turns, questions) in zip(policies, table, strict=True)
        },
    }
