"""The `reflect` node gives feedback if the plan is wrong, and loosens one that finds nothing."""

from ...errors import InputError
from ...planners.task.plan import relax
from ...planners.task.request import SEARCHES
from ..context import NodeContext
from ..state import Json
from .execute import run


def reflect(context: NodeContext) -> Json:
    reading, found = context.reading, context.findings
    faults = [*reading.faults, *filter(None, (step["error"] for step in found["tracker"]))]
    if context.state.get("typed") and faults:
        raise InputError(" ".join(faults))
    update = {"feedback": " ".join(faults) or _verdict(context), "usage": dict(context.usage)}
    if update["feedback"] or found["items"] or reading.request.intent not in (*SEARCHES, "choose"):
        return update
    looser, dropped = relax(context.plan, context.components.engine)
    if not dropped:
        return update
    loosened = run(context, looser)
    loosened["tracker"] = found["tracker"] + loosened["tracker"]
    labels = [condition.label for condition in dropped]
    return update | {"plan": looser.model_dump(mode="json"), "bus": loosened, "dropped": labels}


def _verdict(context: NodeContext) -> str:
    """An objection to an LLM's reading. The trained reader's confidence has settled its doubts."""
    reading, critic = context.reading, context.components.critic
    if reading.reader != "prompted" or context.settings.reflection == "never":
        return ""
    forms = (own["form"] or {} for own in context.state.get("attempts", []))
    tried = [form["commands"] for form in forms if form.get("reader") == "prompted"]
    if reading.hints and not tried and context.state.get("rechains_left"):
        return " ".join(reading.hints)
    # What is written again after feedback is no slip.
    if not (reading.doubts and critic) or reading.commands in tried:
        return ""
    verdict = critic.judge(context.message, reading, context.findings["tracker"], context.usage)
    return "" if verdict.right else f"{verdict.problem.rstrip('.') or ' '.join(reading.doubts)}."
