"""The `plan` node: a reader writes commands, and they expand into tool steps."""

from ...planners.task import Plan, Reading, make_plan
from ...planners.task.planner import Rejected
from ..context import NodeContext
from ..state import Json


def plan(context: NodeContext) -> Json:
    return planned(context, context.reading if context.state.get("typed") else read(context))


def read(context: NodeContext, rejected: Rejected | None = None) -> Reading:
    state = context.state
    earlier = [state.get("summary", ""), *context.answered[state.get("summarised", 0) :][-20:]]
    return context.components.planner.read(
        context.message, context.search, context.usage, list(filter(None, earlier)), rejected
    )


def planned(context: NodeContext, reading: Reading) -> Json:
    catalog, user, steps = context.catalog, context.settings.user, Plan()
    if not reading.faults and not reading.is_only_unknown:
        search = context.search_after(reading.request)
        steps = make_plan(
            reading.request, search, catalog, *(catalog.history(user) if user else ())
        )
    return {
        "reading": reading.model_dump(mode="json"),
        "plan": steps.model_dump(mode="json"),
        "usage": dict(context.usage),
    }
