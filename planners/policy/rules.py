"""Policies without training. They are the baselines for trained ones."""

from ...errors import InputError
from .acts import Act, Policy, Situation

MANY_CANDIDATES = 30
SURE = 0.5
MOST_QUESTIONS = 2


class NeverAsk:
    def choose(self, situation: Situation) -> Act:
        return situation.allowed[0]


class RulePolicy:
    """Always shows items, and adds a question while the request leaves the choice wide open."""

    def choose(self, situation: Situation) -> Act:
        wide_open = situation.candidates > MANY_CANDIDATES and situation.confidence < SURE
        if wide_open and situation.questions_asked < MOST_QUESTIONS and not situation.knows_taste:
            for act in ("ask_attribute", "ask_example"):
                if act in situation.allowed:
                    return act
        return situation.allowed[0]


def named_policy(name: str) -> Policy:
    policies: dict[str, Policy] = {"rule": RulePolicy(), "recommend": NeverAsk()}
    if name not in policies:
        raise InputError(f"{name!r} is no policy. Use {' or '.join(policies)}.")
    return policies[name]
