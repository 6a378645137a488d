"""PPDPP's baselines, in which an LLM plans or nobody does."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from ... import prompts
from ...llm.calls import Usage
from ...llm.voices import Voice
from .acts import Move, Situation
from .cases import Dialogue, as_script
from .tasks import Task

SHORT, LONG = 60, 150


class Standard:
    def choose(self, situation: Situation) -> Move:
        return Move()


@dataclass(frozen=True)
class _Prompted:
    task: Task
    voice: Voice

    def _prompt(self, briefing: str, dialogue: Dialogue, question: str) -> list[BaseMessage]:
        rules = prompts.render("adviser", briefing=briefing, **self._roles)
        return [SystemMessage(rules), HumanMessage(f"{as_script(dialogue)}\n\n{question}")]

    def _question(self, name: str, **values: str) -> str:
        return prompts.render(f"advice/{name}", **self._roles, **values)

    @property
    def _roles(self) -> dict[str, str]:
        return {"assistant": self.task.assistant.name, "user": self.task.user.name}


@dataclass(frozen=True)
class Proactive(_Prompted):
    """The LLM picks the act. ProCoT `reasons` first, and MI-Prompt `instructs` the responder."""

    reasons: bool
    instructs: bool

    def choose(self, situation: Situation) -> Move:
        usage, asked = Counter[str](), self._question("act", acts=", ".join(situation.allowed))
        first = self._question("analysis") if self.reasons else asked
        prompt = self._prompt(situation.briefing, situation.dialogue, first)
        if self.reasons:
            prompt += [AIMessage(self.voice.say(prompt, usage, LONG)), HumanMessage(asked)]
        act = _named(self.voice.say(prompt, usage, 16), situation.allowed)
        if not act:
            return Move(usage=usage)
        return Move(act, None if self.instructs else self._question("use", act=act), usage=usage)


def _named(answer: str, acts: tuple[str, ...]) -> str:
    """The act named first, and of two that start there the longer. Empty if none is."""
    patterns = {act: r"[\s_-]+".join(map(re.escape, re.split(r"[\s_-]+", act))) for act in acts}
    found = {act: re.search(rf"(?i)\b{pattern}", answer) for act, pattern in patterns.items()}
    places = {act: (match.start(), -match.end()) for act, match in found.items() if match}
    return min(places, key=places.__getitem__, default="")


class AskAnExpert(_Prompted):
    """An expert answers three questions in turn, and the responder reads the answers."""

    def choose(self, situation: Situation) -> Move:
        usage, prompt, answers = Counter[str](), [], []
        for question in self._question("expert").splitlines():
            prompt += (
                [HumanMessage(question)]
                if prompt
                else self._prompt(situation.briefing, situation.dialogue, question)
            )
            answers.append(self.voice.say(prompt, usage, SHORT))
            prompt.append(AIMessage(answers[-1]))
        return Move("", self._question("follow", advice=" ".join(answers)), usage=usage)


@dataclass(frozen=True)
class Coached(_Prompted):
    """ICL-AIF. A case is rehearsed `rounds` times, and a coach's advice on each is kept."""

    rounds: int = 5
    advice: tuple[str, ...] = ()

    def choose(self, situation: Situation) -> Move:
        if not self.advice:
            return Move()
        return Move("", self._question("follow", advice=" ".join(self.advice)))

    def after(self, briefing: str, dialogue: Dialogue, usage: Usage) -> "Coached":
        prompt = self._prompt(briefing, dialogue, self._question("coach"))
        said = " ".join(self.voice.say(prompt, usage, LONG).split())
        return replace(self, advice=tuple(dict.fromkeys([*self.advice, said])))
