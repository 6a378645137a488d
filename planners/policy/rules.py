"""Policies without training. They are the baselines for trained ones."""

from .acts import Situation

# The best of 360 rules on the validation shoppers of three catalogs.
EXAMPLE_WORTH = 0.13
REACTION_WORTH = 0.1
NARROWER_WEIGHT = 1.5


class NeverAsk:
    def choose(self, situation: Situation) -> str:
        return situation.allowed[0]


class RulePolicy:
    """Always shows items, with the question most likely to put the wanted one in the next list."""

    def choose(self, situation: Situation) -> str:
        split, narrower = situation.split, situation.narrower
        worth = {
            "ask_attribute": split.reach if split else 0,
            "ask_narrower": NARROWER_WEIGHT * narrower.reach if narrower else 0,
            "ask_example": EXAMPLE_WORTH,
            "ask_reaction": REACTION_WORTH,
        }
        return max(situation.allowed, key=lambda act: worth.get(act, 0))
