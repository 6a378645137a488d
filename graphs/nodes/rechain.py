"""The `rechain` node has the LLM read the message again, with what was wrong."""

from ...planners.task.planner import Rejected
from ..context import NodeContext
from ..state import Attempt, Json
from .plan import planned, read


def rechain(context: NodeContext) -> Json:
    reading, feedback = context.reading, context.state.get("feedback", "")
    attempt = Attempt(form=reading.form, tracker=context.findings["tracker"], feedback=feedback)
    attempts = [*context.state.get("attempts", []), attempt]
    # Shown the trained reader's unsure commands, an LLM would only copy them.
    is_its_own = reading.reader != "trained"
    rejected = Rejected("\n".join(reading.commands or ()), feedback if is_its_own else "")
    left = context.components.rechains - len(attempts)
    again = planned(context, read(context, rejected))
    return again | {"attempts": attempts, "rechains_left": left, "feedback": ""}
