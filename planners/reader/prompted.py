"""Any LLM as a reader. Its prompt starts with what never changes, so that servers cache it."""

from dataclasses import dataclass, replace
from typing import Literal

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from ... import prompts
from ...catalog.words import spells
from ...llm.calls import Speaker, Usage
from ..task.grammar import grammar_of
from ..task.planner import Rejected, Written
from ..task.view import View
from .demonstrations import Demonstrations

MOST_GUESSES = 3


@dataclass(frozen=True)
class PromptedReader:
    speaker: Speaker
    demonstrations: Demonstrations
    kind: Literal["prompted"] = "prompted"

    def write(self, view: View, usage: Usage, rejected: Rejected | None) -> Written:
        view = _without_guesses(view)
        rules = SystemMessage(prompts.render("planner", catalog=view.header()))
        prompt: list[BaseMessage] = [rules, *self.demonstrations.fixed]
        if view.earlier:
            said = "\n".join(view.earlier)
            prompt += [HumanMessage(f"(Said earlier, and already done)\n{said}"), AIMessage("chat")]
        prompt += [*self.demonstrations.nearest(view), HumanMessage(view.turn().strip())]
        if rejected and rejected.feedback:
            again = f"{rejected.feedback} Write all the commands for that message again, corrected."
            prompt += [AIMessage(rejected.commands or "(nothing)"), HumanMessage(again)]
        text, is_whole = self.speaker.in_grammar(prompt, grammar_of(view, for_an_llm=True), usage)
        return Written(text, is_whole=is_whole)


def _without_guesses(view: View) -> View:
    """A small LLM takes whatever it is offered, so it gets few values that are not spelt out.

    It names items in the shopper's words, which linking then looks for among the same candidates.
    """
    spelt = [value for value in view.near if spells(view.message, value.text)]
    # Among thousands of makers or addresses, some name is close to nearly any phrase.
    lists = (s.column for s in view.columns if not s.whole and s.column.kind == "list")
    unlisted = {column.name for column in lists if not column.role}
    guesses = [value for value in view.near if value.column in unlisted][:MOST_GUESSES]
    return replace(view, near=tuple(spelt or guesses), named=())
