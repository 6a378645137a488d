"""Recommendation as self-play: the real nodes and tools against a simulated shopper."""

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

    state: Json
    situation: Situation
    said: Utterance
    earlier: list[Exchange]
    following: dict[str, "_Turn | None"] = field(default_factory=dict)

    @property
    def shown(self) -> list[Json]:
        return [] if self.state["feedback"] else self.state["bus"]["items"]


class Shop:
    def __init__(self, held_out: HeldOut, simulator: str, model: Model) -> None:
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
            acts.append(act := policy.choose(turn.situation))
            hit = any(item["id"] in self._case.targets for item in turn.shown[:ITEMS])
            if hit or len(acts) == TURNS:
                break
            if act not in turn.following:
                turn.following[act] = self._after(turn, act)
            turn = turn.following[act]
        # A shopper who leaves early must not look cheaper than one who stays and finds nothing.
        task = read_task("recommendation")
        value = 1.0 if hit else task.reward.turn * (TURNS + 1 - len(acts))
        return Outcome(task.rewards(acts, value), hit)

    def _after(self, turn: _Turn, act: str) -> _Turn | None:
        state = self._shop.rehearsal.answer(turn.state, turn.situation, act)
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
            return _Turn(*self._shop.rehearsal.hear(state, said.text, said.request), said, earlier)
        except InputError:
            return None


def shopping_practice(
    catalogs: Sequence[HeldOut],
    training: int,
    validation: int,
    seed: int = 0,
    simulator: Literal["scripted", "llm"] = "scripted",
    model: Model = None,
) -> Practice:
    """About so many cases in all, from each catalog in turn. No test user is among them."""
    shops = [Shop(held_out, simulator, model) for held_out in catalogs]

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
