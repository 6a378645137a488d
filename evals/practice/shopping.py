"""Recommendation as self-play: the real nodes and tools against a simulated shopper."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal

from ...errors import InputError
from ...graphs.components import Model, make_components
from ...graphs.state import Json
from ...planners.policy import NeverAsk, Policy, Situation, read_task
from ...planners.policy.episodes import Outcome, Practice
from ..held_out import Group, HeldOut
from ..records import ITEMS, TURNS, Case, Exchange, Shown, Utterance
from ..simulators import llm_shopper, scripted_shopper
from .rehearsal import Rehearsal


@dataclass
class _Turn:
    """A turn up to its act, and the turn that each act tried so far has led to."""

    state: bytes
    """Pickled, since training keeps very many."""
    situation: Situation
    is_hit: bool
    said: Utterance
    earlier: list[Exchange]
    following: dict[tuple[str, str | None], "_Turn | None"] = field(default_factory=dict)


class Shop:
    def __init__(
        self, held_out: HeldOut, simulator: str, model: Model, question_cost: float | None = None
    ) -> None:
        self.task = task = read_task("recommendation")
        if question_cost is not None:
            acts = dict.fromkeys(task.reward.acts, -question_cost)
            reward = task.reward.model_copy(update={"acts": acts})
            self.task = task.model_copy(update={"reward": reward})
        engine, scripted = held_out.engine, simulator == "scripted"
        model = "none" if scripted else model
        self.rehearsal = Rehearsal(
            make_components(engine, model, policy=NeverAsk(), llm_replies=False)
        )
        self.shopper = (
            scripted_shopper(engine.catalog) if scripted else llm_shopper(engine.catalog, model)
        )


class Visit:
    """One shopper. The same acts get the same answers, so each path is played only once."""

    def __init__(self, shop: Shop, case: Case) -> None:
        self._shop, self._case = shop, case
        self._start: list[_Turn | None] = []

    def play(self, policy: Policy) -> Outcome:
        self._start = self._start or [self._next({}, [])]
        acts, hit, (turn,) = [], False, self._start
        while turn:
            choice = policy.choose(turn.situation)
            act, split = turn.situation.resolved(choice)
            acts.append(act)
            if (hit := turn.is_hit) or len(acts) == TURNS:
                break
            if (key := (act, split and split.column)) not in turn.following:
                turn.following[key] = self._after(turn, choice)
            turn = turn.following[key]
        # A shopper who leaves early must not look cheaper than one who stays and finds nothing.
        task = self._shop.task
        value = 1.0 if hit else task.reward.turn * (TURNS + 1 - len(acts))
        return Outcome(task.rewards(acts, value), hit)

    def _after(self, turn: _Turn, choice: str) -> _Turn | None:
        state = self._shop.rehearsal.answer(pickle.loads(turn.state), turn.situation, choice)
        exchange = Exchange(
            said=turn.said,
            reply=state["reply"],
            items=[Shown(id=item["id"], title=item["title"]) for item in state["items"]],
            question=state["question"],
        )
        return self._next(state | {"trace": {}}, [*turn.earlier, exchange])

    def _next(self, state: Json, earlier: list[Exchange]) -> _Turn | None:
        so_far = {"case": self._case, "exchanges": earlier}
        said = Utterance.model_validate(self._shop.shopper.invoke(so_far))
        if said.ending:
            return None
        try:
            state, situation = self._shop.rehearsal.hear(state, said.text, said.request)
        except InputError:
            return None
        shown = [] if state["feedback"] else state["bus"]["items"][:ITEMS]
        is_hit = any(item["id"] in self._case.targets for item in shown)
        return _Turn(pickle.dumps(state), situation, is_hit, said, earlier)


def shopping_practice(
    catalogs: Sequence[HeldOut],
    training: int,
    validation: int,
    seed: int = 0,
    simulator: Literal["scripted", "llm"] = "scripted",
    model: Model = None,
    question_cost: float | None = None,
) -> Practice:
    """About so many cases in all, from each catalog in turn. No test user is among them."""
    shops = [Shop(held_out, simulator, model, question_cost) for held_out in catalogs]

    def visits(count: int, group: Group) -> list[Visit]:
        each = -(-count // len(shops))
        drawn = (
            [Visit(shop, case) for case in held_out.draw(each, seed, group)]
            for shop, held_out in zip(shops, catalogs, strict=True)
        )
        return list(chain.from_iterable(zip(*drawn, strict=True)))

    return Practice(
        lambda policy, visit: visit.play(policy),
        visits(training, "train"),
        visits(validation, "validation"),
    )
