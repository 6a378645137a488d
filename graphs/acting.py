"""The `choose_act` node: masks the acts that would ignore the shopper, and asks the policy."""

import math

import numpy as np
from langchain_core.messages import HumanMessage

from ..catalog import spoken_title
from ..planners.policy import Situation, Split, splits_of
from ..planners.task.wishes import EXAMPLE, REACTION, wanted_columns
from .parts import Scene
from .state import Json

SPOKEN_TURNS = 12
# Of the questions that can be put again about other things, on one subject.
MOST_OF_A_KIND = 2
MOST_DECLINED = 3


def choose_act(scene: Scene) -> Json:
    situation = situation_of(scene)
    return acted(scene, situation, scene.parts.policy.choose(situation))


def situation_of(scene: Scene) -> Situation:
    bus, wishes = scene.state.get("bus", {}), scene.new_wishes
    only = _only_act(scene)
    splits, narrower = ([], None) if only else _splits(scene)
    return Situation(
        dialogue=tuple(
            ("shopper" if isinstance(message, HumanMessage) else "assistant", message.text)
            for message in scene.state["messages"][-SPOKEN_TURNS:]
        ),
        allowed=(only,) if only else ("recommend", *_questions(scene, splits, narrower)),
        candidates=bus["matched"],
        confidence=bus["confidence"],
        split=splits[0] if splits else None,
        conditions=len(wishes.conditions),
        knows_taste=bool(wishes.liked or wishes.description),
        questions_asked=sum(act.startswith("ask_") for act in wishes.acts),
        acts=tuple(wishes.acts),
        signals={} if only else _signals(scene, splits, narrower),
        narrower=narrower,
    )


def acted(scene: Scene, situation: Situation, act: str) -> Json:
    """Each suggested answer comes with the typed request that it means."""
    if act not in situation.allowed:
        raise ValueError(f"The policy chose {act!r}, but only {situation.allowed} are allowed now.")
    about, answers = None, []
    if split := {"ask_attribute": situation.split, "ask_narrower": situation.narrower}.get(act):
        about = split.column
        answers = [(c.label, {"conditions": [c.model_dump(mode="json")]}) for c in split.conditions]
    elif act == "ask_example":
        about = EXAMPLE
    elif act == "ask_reaction":
        about, items = REACTION, scene.state.get("bus", {})["items"]
        answers = [
            (spoken_title(item["title"]), {"liked": [item["id"]], "others": True}) for item in items
        ]
    options, requests = [text for text, _ in answers], [request for _, request in answers]
    return {
        "act": act,
        "question": about and {"about": about, "options": options, "requests": requests},
    }


def _only_act(scene: Scene) -> str | None:
    """The act where the shopper leaves no choice."""
    bus, reading, wishes = scene.state.get("bus", {}), scene.reading, scene.new_wishes
    request = reading.request
    if scene.state.get("feedback") or reading.is_only_unknown:
        return "clarify"
    if act := {"chat": "chat", "done": "close", "facts": "answer", "count": "answer"}.get(
        request.intent
    ):
        return act
    if scene.state.get("dropped") or not bus["items"]:
        return "relax"
    if request.intent == "choose":
        return "explain"
    # They know what they want, or see all that there is.
    served = request.count or wishes.order_by or len(bus["candidates"]) <= len(bus["items"])
    unwilling = wishes.no_questions or len(wishes.declined) >= MOST_DECLINED
    return "recommend" if served or unwilling else None


def _unshown(bus: Json) -> np.ndarray:
    """A question matters only if none of the items shown with it is the one."""
    # A turn that 0.1.0 left paused has none.
    known = bus.get("chances") or [0.0] * len(bus["candidates"])
    chances = np.array(known[len(bus["items"]) :]) + 1e-6
    return chances / chances.sum()


def _splits(scene: Scene) -> tuple[list[Split], Split | None]:
    """Those of the open columns, and the best of a list from which they have named a value."""
    bus, wishes, catalog = scene.state.get("bus", {}), scene.new_wishes, scene.catalog
    stated = wanted_columns(wishes.in_force(catalog.schema))
    lists = {c.name for c in catalog.schema.columns if c.kind == "list" and not c.per_variant}
    settled = {*stated, *wishes.asked} - (stated & lists) | set(wishes.declined)
    listed = len(bus["items"])
    rows = catalog.rows_of(bus["candidates"][listed:])
    said = {clause.value for condition in wishes.conditions for clause in condition.any_of}
    splits = [
        split
        for split in splits_of(catalog, rows, _unshown(bus), settled, listed, said)
        # Two columns, such as tags and type, can hold the same values.
        if not any(set(split.options) <= set(options) for options in wishes.offered)
    ]
    narrower = next((split for split in splits if split.column in stated), None)
    return [split for split in splits if split.column not in stated], narrower


def _questions(scene: Scene, splits: list[Split], narrower: Split | None) -> list[str]:
    wishes, shown = scene.new_wishes, [item["id"] for item in scene.state.get("bus", {})["items"]]
    reacted = REACTION in wishes.declined or (
        REACTION in wishes.asked and shown == wishes.last_list
    )
    open_to = {
        "ask_attribute": bool(splits),
        "ask_narrower": narrower and wishes.acts.count("ask_narrower") < MOST_OF_A_KIND,
        "ask_example": not wishes.liked and EXAMPLE not in wishes.asked,
        "ask_reaction": len(shown) > 1
        and not reacted
        and wishes.acts.count("ask_reaction") < MOST_OF_A_KIND,
    }
    return [act for act, is_open in open_to.items() if is_open]


def _signals(scene: Scene, splits: list[Split], narrower: Split | None) -> dict[str, float]:
    """None of them names a column, so one plug-in serves any catalog."""
    bus, wishes = scene.state.get("bus", {}), scene.new_wishes
    rest, none = _unshown(bus), Split("", (), 0, 0, 0)
    first, second = [*splits, none, none][:2]
    return {
        "candidates": min(math.log10(1 + bus["matched"]) / 4, 1.2),
        "confidence": bus["confidence"],
        "spread": float(rest @ -np.log2(rest)) / 7,
        "next_share": float(rest[: len(bus["items"])].sum()),
        "conditions": min(len(wishes.conditions), 4) / 4,
        "likes": min(len(wishes.liked), 3) / 3,
        "described": float(bool(wishes.description)),
        "declined": min(len(wishes.declined), 2) / 2,
        "splits": min(len(splits), 4) / 4,
        "split_bits": first.bits / 5,
        "split_reach": first.reach,
        "split_answerable": first.answerable,
        "second_bits": second.bits / 5,
        "narrower_bits": (narrower or none).bits / 5,
        "narrower_reach": (narrower or none).reach,
        "narrower_answerable": (narrower or none).answerable,
    }
