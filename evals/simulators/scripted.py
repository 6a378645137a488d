"""A shopper that needs no LLM. It hands over its meaning as a typed request."""

import random
from functools import lru_cache

from ...catalog import Catalog
from ...planners.task import Request
from ...planners.task.request import Intent
from ...planners.task.search import EXAMPLE, REACTION
from ..records import Case, Exchange, SoFar, Utterance
from .graph import Simulator, simulator_graph
from .persona import Fact, Traits, closest_shown, facts_of, names_of


def scripted_shopper(catalog: Catalog, traits: Traits | None = None) -> Simulator:
    @lru_cache(maxsize=256)
    def facts(item: str, seed: int) -> dict[str, list[Fact]]:
        return facts_of(item, catalog, random.Random(seed))

    def next_utterance(so_far: SoFar) -> Utterance:
        case = so_far.case
        shopper = _Shopper(case, facts(case.targets[0], case.seed), catalog, traits or Traits())
        said = shopper.opening()
        for exchange in so_far.exchanges:
            said = shopper.answer(exchange)
        return said

    return simulator_graph("scripted_shopper", next_utterance)


class _Shopper:
    """Lives through a dialogue from its start. Every draw comes before the first answer, so two
    agents meet the same persona."""

    def __init__(
        self, case: Case, facts: dict[str, list[Fact]], catalog: Catalog, traits: Traits
    ) -> None:
        self._catalog, self._traits, self._target = catalog, traits, case.targets[0]
        self._draw = random.Random(f"persona {case.seed}")
        self._patience = self._draw.uniform(*traits.patience)
        self._untold = {
            name: list(own) for name, own in facts.items() if self._draw.random() < traits.knows
        }
        self._unnamed = list(case.history)
        self._questions: list[object] = []

    def opening(self) -> Utterance:
        told = [own.pop() for own in list(self._untold.values())[: self._draw.randrange(3)]]
        liked = []
        if self._unnamed and self._draw.random() < self._traits.names_a_like:
            liked = [self._unnamed.pop(self._draw.randrange(len(self._unnamed)))]
        return self._say(f"I'm looking for a {self._catalog.schema.noun}.", told, liked, "find")

    def answer(self, exchange: Exchange) -> Utterance:
        traits, question = self._traits, exchange.question
        self._patience -= traits.miss_cost
        told, liked, lead = [], [], "None of those."
        if question:
            about = question.get("about", "")
            repeated = question in self._questions and about != REACTION
            self._questions.append(question)
            if about == EXAMPLE and self._unnamed:
                liked = [self._unnamed.pop()]
            elif about == REACTION:
                liked = closest_shown(exchange, self._target, self._catalog)
            elif self._untold.get(about):
                told = [self._untold[about].pop()]
            if not (told or liked):
                lead += " I can't say."
            self._patience -= traits.question_cost
            if repeated or not (told or liked):
                self._patience -= traits.bad_question_cost
        if self._patience <= 0:
            return Utterance(ending="patience")
        return self._say(lead, told, liked, "more")

    def _say(self, lead: str, told: list[Fact], liked: list[str], intent: Intent) -> Utterance:
        sentences = [
            lead,
            *(f"I want {fact.words}." for fact in told),
            *(f"I liked {name}." for name in names_of(liked, self._catalog)),
        ]
        request = Request(intent=intent, liked=liked, conditions=[fact.condition for fact in told])
        return Utterance(
            text=" ".join(sentences), request=request.model_dump(mode="json", exclude_defaults=True)
        )
