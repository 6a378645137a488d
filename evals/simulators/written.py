"""Shoppers whose messages an LLM writes.

A small model that is told everything says everything at once, so code hands it the target's
attributes a few at a time. It never sees the target's title or prose.
"""

import json
import random
from collections import Counter
from dataclasses import dataclass

from ... import prompts
from ...catalog import Catalog
from ...catalog.words import spells
from ...graphs.components import Model
from ...llm.calls import Speaker
from ...llm.models import chat_model
from ...planners.task.search import EXAMPLE, REACTION
from ..records import Case, Exchange, SoFar, Utterance
from .graph import Simulator, simulator_graph
from .persona import Fact, closest_shown, facts_of, names_of

FACTS_A_TURN = 2
ONE_TURN_FACTS = 3
ONE_TURN_LIKES = 3
LONGEST_MESSAGE = 700


def llm_shopper(catalog: Catalog, model: Model = None) -> Simulator:
    """Opens with a recent like and one attribute, then answers and adds a little each turn."""
    writer = _Writer(catalog, Speaker(chat_model(model)))

    def next_utterance(so_far: SoFar) -> Utterance:
        case = so_far.case
        untold, unnamed = writer.facts(case), list(case.history)
        told, liked, heard = untold[:1], unnamed[-1:], None
        for heard in so_far.exchanges:
            untold = [fact for fact in untold if fact not in told]
            unnamed = [item for item in unnamed if item not in liked]
            about = (heard.question or {}).get("about")
            liked = unnamed[-1:] if about == EXAMPLE or not untold else []
            asked = [fact for fact in untold if fact.column == about][:1]
            told = list(dict.fromkeys(asked + untold))[: FACTS_A_TURN - len(liked)]
        return writer.message(case, told, liked, heard)

    return simulator_graph("llm_shopper", next_utterance)


def one_turn_shopper(catalog: Catalog, model: Model = None) -> Simulator:
    """Says in one message what a short dialogue would, then hands over candidates to rank."""
    writer = _Writer(catalog, Speaker(chat_model(model)))

    def next_utterance(so_far: SoFar) -> Utterance:
        case = so_far.case
        if not so_far.exchanges:
            told = writer.facts(case)[:ONE_TURN_FACTS]
            return writer.message(case, told, case.history[-ONE_TURN_LIKES:], None)
        if len(so_far.exchanges) > 1 or not case.candidates:
            return Utterance(ending="done")
        names = [f"- {name[:80]}" for name in names_of(case.candidates, catalog)]
        return Utterance(
            text="\n".join(["Put all of these in order for me, the best first:", *names]),
            request={"intent": "choose", "items": case.candidates, "count": len(case.candidates)},
        )

    return simulator_graph("one_turn_shopper", next_utterance)


@dataclass(frozen=True)
class _Writer:
    catalog: Catalog
    speaker: Speaker

    def facts(self, case: Case) -> list[Fact]:
        """The columns take turns, so that a long list does not crowd the others out."""
        by_column = facts_of(case.targets[0], self.catalog, random.Random(case.seed))
        placed = [(place, fact) for own in by_column.values() for place, fact in enumerate(own)]
        return [fact for _, fact in sorted(placed, key=lambda pair: pair[0])]

    def message(
        self, case: Case, told: list[Fact], liked: list[str], heard: Exchange | None
    ) -> Utterance:
        names = json.dumps(names_of(liked, self.catalog), ensure_ascii=False)[1:-1]
        wishes = "; ".join(fact.words for fact in told)
        points = [
            "none of the suggestions is it" if heard else "",
            *self._reaction(case, heard),
            f"you liked {names}" if liked else "",
            f"you want a {self.catalog.schema.noun} with {wishes}" if told else "",
            "" if told else f"you want another {self.catalog.schema.noun}",
        ]
        lines = [f"Say: {'; '.join(filter(None, points))}."]
        if heard and heard.reply.endswith("?"):
            question = heard.reply.rpartition(". ")[2][-200:]
            lines.insert(0, f"The assistant asks: {json.dumps(question, ensure_ascii=False)}")
        usage = Counter[str]()
        text = self.speaker.text(prompts.with_examples("shopper", "\n".join(lines)), usage)
        text = " ".join(text.split())[:LONGEST_MESSAGE]
        if not text or self._names_the_target(text, case, [names, wishes]):
            text = ". ".join(filter(None, points)).replace("you ", "I ") + "."
        return Utterance(text=text, usage=dict(usage))

    def _reaction(self, case: Case, heard: Exchange | None) -> list[str]:
        if not heard or (heard.question or {}).get("about") != REACTION:
            return []
        shown = [item.id for item in heard.items]
        closest = closest_shown(heard, case.targets[0], self.catalog)
        return [f"number {shown.index(item) + 1} comes closest" for item in closest]

    def _names_the_target(self, text: str, case: Case, given: list[str]) -> bool:
        """An LLM can guess a title from its attributes."""
        (name,) = names_of(case.targets[:1], self.catalog)
        return spells(text, name) and not spells(" ".join(given), name)
