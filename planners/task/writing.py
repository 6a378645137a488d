"""Has an LLM write demonstrations, input-first and output-first, and keeps the sound new ones."""

import json
import random
import re
from collections import Counter
from collections.abc import Iterator

from langchain_core.messages import HumanMessage

from ... import prompts
from ...catalog.words import words_of
from ...recommenders import Engine
from ...tools import run_steps
from .demonstrations import PLACEHOLDER, Demonstration, stand_ins
from .form import Form
from .plan import make_plan
from .planner import Dialogue, Planner
from .request import Reading
from .wishes import Wishes

SAME_FORM = 0.95
SHOWN = 3


class DemonstrationWriter:
    def __init__(self, engine: Engine, planner: Planner, seed: int) -> None:
        self._engine, self._planner = engine, planner
        self._random = random.Random(seed)
        self._known = list(planner.demonstrations.usable)
        self._openers = [
            d for d in self._known if not d.after and d.message.isascii() and d.form.terms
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
                yield self._checked(self._for_form(target.form, examples), words, target.form)
            else:
                used = [word for word in words.values() if word in target.message]
                yield self._checked(self._with_words(used, examples), words, None)

    def _with_words(self, words: list[str], examples: list[Demonstration]) -> str:
        listed = "\n".join(example.message for example in examples)
        return self._write("demonstrate-input", words=", ".join(words), examples=listed)

    def _for_form(self, form: Form, examples: list[Demonstration]) -> str:
        pairs = [
            f"Form: {example.form.compact()}\nMessage: {example.message}" for example in examples
        ]
        return self._write(
            "demonstrate-output",
            examples="\n\n".join([*pairs, f"Form: {form.compact()}\nMessage:"]),
        )

    def _write(self, prompt: str, **values: str) -> str:
        task = prompts.render(prompt, noun=self._engine.catalog.schema.noun, **values)
        written = self._planner.speaker.text([HumanMessage(task)], self._usage)
        return written.strip().split("\n")[0].removeprefix("Message:").strip(' "“”')

    def _checked(
        self, message: str, words: dict[str, str], meant: Form | None
    ) -> Demonstration | str:
        if not 0 < len(message) <= 200:
            return "no usable message"
        reading = self._planner.read(Dialogue(message), Wishes(), self._usage)
        if reading.form is None or not self._runs(reading):
            return "its plan does not run cleanly"
        # Output-first, the message must lead back to the form that it was written for.
        if meant and reading.form.compact().casefold() != meant.compact().casefold():
            return "its message does not say what its form does"
        made = _with_placeholders(Demonstration(message=message, form=reading.form), words)
        if not self._is_new(made):
            return "not new"
        self._known.append(made)
        return made

    def _runs(self, reading: Reading) -> bool:
        if (
            reading.faults
            or reading.doubts
            or reading.repairs
            or reading.unknown
            or reading.unchecked
        ):
            return False
        catalog, request = self._engine.catalog, reading.request
        plan = make_plan(request, Wishes().after(request, catalog.schema), catalog)
        return bool(plan.steps) and not run_steps(self._engine, plan.steps).error

    def _is_new(self, made: Demonstration) -> bool:
        texts = [
            " ".join(words_of(PLACEHOLDER.sub("thing", d.message))) for d in (made, *self._known)
        ]
        vectors = self._engine.catalog.encoder.encode(texts)
        return float((vectors[1:] @ vectors[0]).max()) < SAME_FORM


def _with_placeholders(made: Demonstration, words: dict[str, str]) -> Demonstration:
    names = {
        json.dumps(word, ensure_ascii=False)[1:-1].casefold(): name for name, word in words.items()
    }
    pattern = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))

    def general(text: str) -> str:
        return re.sub(rf"(?i)\b({pattern})\b", lambda found: names[found[0].casefold()], text)

    terms = {general(term): role for term, role in made.form.terms.items()}
    form = {"terms": terms, "limits": list(map(general, made.form.limits))}
    return Demonstration(message=general(made.message), form=made.form.model_copy(update=form))
