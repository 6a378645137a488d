"""Has an LLM write demonstrations, input-first and output-first, and keeps the sound new ones."""

import random
import re
from collections import Counter
from collections.abc import Iterator

from langchain_core.messages import HumanMessage

from ... import prompts
from ...catalog.words import words_of
from ...recommenders import Engine
from ...tools import run_steps
from ..task import Planner, Reading, SearchState, make_plan
from .demonstrations import PLACEHOLDER, Demonstration, StandIn, stand_ins
from .prompted import PromptedReader

SAME_FORM = 0.95
SHOWN = 3


class DemonstrationWriter:
    def __init__(self, engine: Engine, planner: Planner, seed: int) -> None:
        assert isinstance(planner.reader, PromptedReader)
        self._engine, self._planner, self._speaker = engine, planner, planner.reader.speaker
        self._random = random.Random(seed)
        self._known = list(planner.reader.demonstrations.usable)
        self._openers = [
            own
            for own in self._known
            if not own.after and own.message.isascii() and PLACEHOLDER.search(own.message)
        ]
        self._usage = Counter[str]()

    def attempts(self, count: int) -> Iterator[Demonstration | str]:
        """For each try, a demonstration or the reason that it was not kept."""
        for attempt in range(count):
            words = stand_ins(self._engine.catalog, skip=self._random.randrange(50))
            *examples, target = (
                d.filled(words) for d in self._random.sample(self._openers, SHOWN + 1)
            )
            if attempt % 2:
                yield self._checked(self._for_commands(target, examples), words, target.commands)
            else:
                used = [word.said for word in words.values() if word.said in target.message]
                yield self._checked(self._with_words(used, examples), words, None)

    def _with_words(self, words: list[str], examples: list[Demonstration]) -> str:
        listed = "\n".join(example.message for example in examples)
        return self._write("demonstrate-input", words=", ".join(words), examples=listed)

    def _for_commands(self, target: Demonstration, examples: list[Demonstration]) -> str:
        pairs = (
            f"Commands: {'; '.join(own.commands)}\nMessage: {own.message * (own is not target)}"
            for own in (*examples, target)
        )
        return self._write("demonstrate-output", examples="\n\n".join(pairs))

    def _write(self, prompt: str, **values: str) -> str:
        task = prompts.render(prompt, noun=self._engine.catalog.schema.noun, **values)
        written = self._speaker.text([HumanMessage(task)], self._usage)
        return written.strip().split("\n")[0].removeprefix("Message:").strip(' "“”')

    def _checked(
        self, message: str, words: dict[str, StandIn], meant: list[str] | None
    ) -> Demonstration | str:
        if not 0 < len(message) <= 200:
            return "no usable message"
        reading = self._planner.read(message, SearchState(), self._usage)
        if not reading.commands or not self._runs(reading):
            return "its plan does not run cleanly"
        # Output-first, the message must lead back to the commands that it was written for.
        if meant and set(reading.commands) != set(meant):
            return "its message does not say what its commands do"
        made = Demonstration(
            message=_general(message, {own.said: name for name, own in words.items()}),
            commands=[_general(line, _in_commands(words)) for line in reading.commands],
        )
        if not self._is_new(made):
            return "not new"
        self._known.append(made)
        return made

    def _runs(self, reading: Reading) -> bool:
        # A demonstration shows no names, so it cannot point at one by its letter.
        points = any(re.search("#[a-z]", line) for line in reading.commands or ())
        if reading.faults or reading.doubts or reading.unknown or points:
            return False
        catalog, request = self._engine.catalog, reading.request
        plan = make_plan(request, SearchState().after(request, catalog.schema), catalog)
        bus = run_steps(self._engine, plan.steps)
        return bool(plan.steps and len(bus.rows))

    def _is_new(self, made: Demonstration) -> bool:
        texts = [
            " ".join(words_of(PLACEHOLDER.sub("thing", d.message))) for d in (made, *self._known)
        ]
        vectors = self._engine.catalog.encoder.encode(texts)
        return float((vectors[1:] @ vectors[0]).max()) < SAME_FORM


def _in_commands(words: dict[str, StandIn]) -> dict[str, str]:
    names = {own.written: name for name, own in words.items() if name != "NOUN"}
    return {text: f'"{name}"' if name.startswith("ITEM") else name for text, name in names.items()}


def _general(text: str, placeholders: dict[str, str]) -> str:
    names = {words.casefold(): name for words, name in reversed(placeholders.items())}
    pattern = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(rf"(?i)(?<!\w)({pattern})(?!\w)", lambda found: names[found[0].casefold()], text)
