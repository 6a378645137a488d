"""The `execute` node runs the plan's steps over the candidate bus."""

from ...planners.task import Plan
from ...tools import Findings, findings
from ..context import NodeContext
from ..state import Json


def execute(context: NodeContext) -> Json:
    return {"bus": run(context, context.plan), "dropped": []}


def run(context: NodeContext, plan: Plan) -> Findings:
    request, columns = context.reading.request, context.catalog.schema.by_name
    count = request.count or context.settings.items or 0
    surveyed = columns[request.about[0]] if request.intent == "values" else None
    bus = context.run(plan.steps)
    return findings(context.components.engine, bus, count, request.items, surveyed)
