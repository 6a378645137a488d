"""The `plan`, `execute`, `reflect` and `rechain` nodes."""

from scipy.special import softmax

from ..catalog import Catalog, Record
from ..errors import InputError
from ..planners.task import Plan, Reading, make_plan
from ..planners.task.form import TALK
from ..planners.task.plan import KEPT, relax
from ..planners.task.planner import Dialogue
from ..tools import cards
from .briefing import MOST_FACTS
from .parts import Scene
from .state import Json


def plan(scene: Scene) -> Json:
    if scene.state.get("typed"):
        return _planned(scene, scene.reading)
    return _planned(scene, scene.parts.planner.read(_dialogue(scene), scene.wishes, scene.usage))


def execute(scene: Scene) -> Json:
    return {"bus": _run(scene, scene.plan), "dropped": []}


def reflect(scene: Scene) -> Json:
    """Gives feedback if the plan is wrong, and loosens a right one that finds nothing."""
    reading, bus = scene.reading, scene.state.get("bus", {})
    faults = [*reading.faults, *filter(None, (step["error"] for step in bus["tracker"]))]
    if scene.state.get("typed") and faults:
        raise InputError(" ".join(faults))
    if not faults and reading.doubts and scene.settings.reflection != "never":
        verdict = scene.parts.critic.judge(scene.message, reading, bus["tracker"], scene.usage)
        if not verdict.right:
            faults = [f"{verdict.problem.rstrip('.') or ' '.join(reading.doubts)}."]
    update = {"feedback": " ".join(faults), "usage": dict(scene.usage)}
    if faults or bus["items"] or reading.request.intent in (*TALK, "facts", "count"):
        return update
    looser, dropped = relax(scene.plan, scene.parts.engine)
    if not dropped:
        return update
    loosened = _run(scene, looser)
    loosened["tracker"] = bus["tracker"] + loosened["tracker"]
    labels = [condition.label for condition in dropped]
    return update | {"plan": looser.model_dump(mode="json"), "bus": loosened, "dropped": labels}


def rechain(scene: Scene) -> Json:
    state, rejected = scene.state, scene.reading.form
    feedback = state.get("feedback", "")
    attempt = {
        "form": rejected and rejected.model_dump(exclude_defaults=True),
        "tracker": state.get("bus", {})["tracker"],
        "feedback": feedback,
    }
    planner = scene.parts.planner
    reading = planner.read(_dialogue(scene), scene.wishes, scene.usage, rejected, feedback)
    attempts = [*state.get("attempts", []), attempt]
    left = scene.parts.rechains - len(attempts)
    return _planned(scene, reading) | {"attempts": attempts, "rechains_left": left, "feedback": ""}


def _dialogue(scene: Scene) -> Dialogue:
    state = scene.state
    return Dialogue(
        message=scene.message,
        earlier=tuple(scene.answered[state.get("summarised", 0) :]),
        summary=state.get("summary", ""),
        last_tools=tuple(step["tool"] for step in state.get("trace", {}).get("tracker", [])),
    )


def _planned(scene: Scene, reading: Reading) -> Json:
    catalog, user = scene.catalog, scene.settings.user
    steps = Plan()
    if not reading.faults and not reading.is_only_unknown:
        wishes = scene.wishes.after(reading.request, catalog.schema)
        steps = make_plan(
            reading.request, wishes, catalog, *(catalog.history(user) if user else ())
        )
        steps.call = reading.call
    return {
        "reading": reading.model_dump(mode="json"),
        "plan": steps.model_dump(mode="json"),
        "usage": dict(scene.usage),
    }


def _run(scene: Scene, plan: Plan) -> Json:
    """The bus as state: its tracker and best candidates, so that its size is not the catalog's."""
    engine, request = scene.parts.engine, scene.reading.request
    bus = scene.run(plan.steps)
    count = request.count or scene.settings.items or 0
    ranked = bus.scores is not None and not bus.error
    catalog, items = engine.catalog, []
    if ranked:
        items = cards(engine, bus, count)
    elif bus.seeded or bus.facts:
        # An answer names the items in the order that they were asked about, or found.
        rows = catalog.rows_of(request.items).tolist() or _rows_named(bus.facts or [], catalog)
        records = catalog.fetch(row for row in rows if row in bus.rows)
        items = [record | {"reason": "You asked about it", "because": None} for record in records]
    chances = softmax(bus.scores[:KEPT]).tolist() if bus.scores is not None and items else []
    tracker, results = list(bus.tracker), None
    if plan.call and not bus.error:
        results, record = scene.parts.planner.own_tools.run(plan.call, items[:MOST_FACTS])
        tracker.append(record)
    return {
        "tracker": tracker,
        "results": results,
        "matched": bus.matched,
        "candidates": engine.catalog.ids[bus.rows[:KEPT]].tolist() if ranked else [],
        "chances": [round(chance, 5) for chance in chances],
        "confidence": float(sum(chances[:count])),
        "items": items,
        "facts": bus.facts,
    }


def _rows_named(facts: list[Record], catalog: Catalog) -> list[int]:
    """The items that a look-up's first rows name by their title."""
    titles = [row["title"] for row in facts[:MOST_FACTS] if isinstance(row.get("title"), str)]
    return list(dict.fromkeys(row for row in map(catalog.names.link, titles) if row is not None))
