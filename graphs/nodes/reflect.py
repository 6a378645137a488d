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
    """The critic's objection to a doubt. The trained reader's own confidence has settled its."""
    reading, critic = context.reading, context.components.critic
    # What is written again after feedback is no slip.
    tried = [own["form"] or {} for own in context.state.get("attempts", [])]
    is_confirmed = any(form.get("commands") == reading.commands for form in tried)
    is_settled = is_confirmed or reading.reader == "trained" or not reading.doubts
    if is_settled or not critic or context.settings.reflection == "never":
        return ""
    verdict = critic.judge(context.message, reading, context.findings["tracker"], context.usage)
    return "" if verdict.right else f"{verdict.problem.rstrip('.') or ' '.join(reading.doubts)}."
