"""The LLM critic. Its verdict is typed, so no wording can be mistaken for approval."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict, Field

from ... import prompts
from ...llm.calls import Speaker, Usage
from ...tools import Tracked
from .request import Reading
from .syntax import quoted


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
        tracker: Sequence[Tracked],
        usage: Usage,
        reply: str = "",
    ) -> Verdict:
        """An unreadable verdict is no approval."""
        lines = [f"Message: {quoted(message)}", f"Reading: {'; '.join(reading.commands or ())}"]
        if reply:
            funnel = ", ".join(f"{step['tool']} left {step['after']}" for step in tracker)
            lines += [f"Tools: {funnel or 'none'}", f"Reply: {quoted(reply)}"]
        general = "Does the reply serve the message?" if reply else "Is the reading right?"
        lines.append(f"Check: {general if reply else ' '.join(reading.doubts) or general}")
        prompt = prompts.with_examples("critic", "\n".join(lines))
        verdict = self.speaker.structured(prompt, Verdict, usage)
        return verdict or Verdict(right=False, problem="The commands could not be confirmed")
