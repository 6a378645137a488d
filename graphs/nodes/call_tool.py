"""The `call_tool` node runs an owner's tool, once the reading has passed every check.

Each run is a step of its own, so that resuming after an `interrupt()` repeats none before it.
"""

from ...replies import ToolResult
from ..context import NodeContext
from ..state import Json


def call_tool(context: NodeContext) -> Json:
    catalog, done = context.catalog, context.state.get("results", [])
    call = context.reading.calls[len(done)]
    item = next(iter(catalog.fetch(catalog.rows_of([call.item or ""]))), None)
    text, tracked = context.components.planner.own_tools.run(call, item)
    missing, failed = tracked.get("missing", []), tracked.get("failed", False)
    result = ToolResult(item=call.item, text=text, missing=missing, failed=failed)
    found = context.findings
    return {"results": [*done, result], "bus": found | {"tracker": [*found["tracker"], tracked]}}
