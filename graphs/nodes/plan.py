"""The `plan` node: a reader writes commands, and they expand into tool steps."""

from ...errors import DeclinedError
from ...planners.task import Plan, Reading, Request, make_plan
from ...planners.task.planner import Rejected
from ..context import NodeContext
from ..limits import check_search
from ..state import Json


def plan(context: NodeContext) -> Json:
    return planned(context, context.reading if context.state.get("typed") else read(context))


def read(context: NodeContext, rejected: Rejected | None = None) -> Reading:
    state = context.state
    earlier = [state.get("summary", ""), *context.answered[state.get("summarised", 0) :][-20:]]
    try:
        return context.components.planner.read(
            context.message, context.search, context.usage, list(filter(None, earlier)), rejected
        )
    except DeclinedError as error:
        return Reading(request=Request(intent="unclear"), doubts=[str(error)], declined=True)


def planned(context: NodeContext, reading: Reading) -> Json:
    catalog, user, steps = context.catalog, context.settings.user, Plan()
    if not reading.faults and not reading.is_only_unknown:
        search = context.search_after(reading.request)
        check_search(context.search, search)
        steps = make_plan(
            reading.request, search, catalog, *(catalog.history(user) if user else ())
        )
    return {
        "reading": reading.model_dump(mode="json"),
        "plan": steps.model_dump(mode="json"),
        "usage": dict(context.usage),
    }
