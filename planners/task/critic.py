"""The LLM critic. Its verdict is typed, so no wording can be mistaken for approval."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict, Field

from ... import prompts
from ...catalog import Record
from ...llm.calls import Speaker, Usage
from .form import TITLE_ROLES
from .request import Reading

_INTENTS = {
    "find": "search",
    "refine": "add to the earlier search",
    "swap": "change the earlier search",
    "more": "show other items",
    "choose": "choose among items",
    "facts": "answer a question",
    "count": "count items",
    "chat": "small talk",
    "done": "the shopper has finished",
}


class Verdict(BaseModel):
    model_config = ConfigDict(extra="forbid")

    right: bool
    problem: str = Field(default="", max_length=200)


@dataclass(frozen=True)
class Critic:
    speaker: Speaker

    def judge(
        self,
        message: str,
        reading: Reading,
        tracker: Sequence[Record],
        usage: Usage,
        reply: str = "",
    ) -> Verdict:
        """An unreadable verdict is no approval."""
        lines = [
            f"Message: {json.dumps(message, ensure_ascii=False)}",
            f"Reading: {_in_words(reading)}",
        ]
        if reply:
            funnel = ", ".join(f"{step['tool']} left {step['after']}" for step in tracker)
            lines += [
                f"Tools: {funnel or 'none'}",
                f"Reply: {json.dumps(reply, ensure_ascii=False)}",
            ]
        general = "Does the reply serve the message?" if reply else "Is the reading right?"
        lines.append(f"Check: {general if reply else ' '.join(reading.doubts) or general}")
        prompt = prompts.with_examples("critic", "\n".join(lines))
        verdict = self.speaker.structured(prompt, Verdict, usage)
        return verdict or Verdict(right=False, problem="The form could not be confirmed")


def _in_words(reading: Reading) -> str:
    request, form = reading.request, reading.form
    parts = [_INTENTS[request.intent]]
    lists = {
        "must have": [c.label.split(" (")[0] for c in request.conditions if not c.negated],
        "must be": [c.label for c in request.conditions if c.negated],
        "described as": [request.description] if request.description else [],
    }
    for term, role in form.terms.items() if form else ():
        if role in TITLE_ROLES:
            lists.setdefault(role, []).append(term)
    return "; ".join(
        parts + [f"{name} {', '.join(texts)}" for name, texts in lists.items() if texts]
    )
