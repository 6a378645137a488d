"""The `choose_act` node: masks the acts that would ignore the shopper, and asks the policy."""

from langchain_core.messages import HumanMessage

from ..planners.policy import Act, Situation, Split, best_split
from .parts import Scene
from .state import Json

EXAMPLE = "an example"
SPOKEN_TURNS = 12


def choose_act(scene: Scene) -> Json:
    bus, wishes = scene.state.get("bus", {}), scene.new_wishes
    allowed, split = _allowed(scene)
    situation = Situation(
        dialogue=tuple(
            ("shopper" if isinstance(message, HumanMessage) else "assistant", message.text)
            for message in scene.state["messages"][-SPOKEN_TURNS:]
        ),
        allowed=allowed,
        candidates=bus["matched"],
        confidence=bus["confidence"],
        split=split,
        conditions=len(wishes.conditions),
        knows_taste=bool(wishes.examples or wishes.description),
        questions_asked=len(wishes.asked),
    )
    act = scene.parts.policy.choose(situation)
    if act not in allowed:
        raise ValueError(f"The policy chose {act!r}, but only {allowed} are allowed now.")
    question = None
    if act == "ask_attribute" and split:
        question = {"about": split.column, "options": list(split.options)}
    elif act == "ask_example":
        question = {"about": EXAMPLE, "options": []}
    return {"act": act, "question": question}


def _allowed(scene: Scene) -> tuple[tuple[Act, ...], Split | None]:
    bus, reading, wishes = scene.state.get("bus", {}), scene.reading, scene.new_wishes
    request = reading.request
    if scene.state.get("feedback") or reading.is_only_unknown:
        return ("clarify",), None
    if request.intent == "chat":
        return ("chat",), None
    if request.intent in ("facts", "count"):
        return ("answer",), None
    if scene.state.get("dropped") or not bus["items"]:
        return ("relax",), None
    if request.intent == "choose" or request.count or wishes.order_by:
        return ("recommend",), None
    catalog = scene.catalog
    stated = {name for c in wishes.in_force(catalog.schema) if not c.negated for name in c.columns}
    records = catalog.fetch(catalog.rows_of(bus["candidates"]))
    split = best_split(records, catalog.schema, {*stated, *wishes.asked})
    allowed: list[Act] = ["recommend"]
    if split:
        allowed.append("ask_attribute")
    if not wishes.liked and EXAMPLE not in wishes.asked:
        allowed.append("ask_example")
    return tuple(allowed), split
