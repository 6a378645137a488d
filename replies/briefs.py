"""A part of a reply that code has written, and that an LLM may put in better words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from .. import prompts
from ..catalog.words import stems_of
from .evidence import Fact
from .grounding import LABEL, numbers_in
from .listing import Listing
from .writer import Writer


@dataclass
class Brief:
    plain: str = ""
    """Code's own words, with labels. They are said unless the LLM's have all of `needed`."""
    facts: list[Fact] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)
    """What each label stands for."""
    task: str = ""
    """Empty if the LLM has nothing to add."""
    notes: list[str] = field(default_factory=list)
    """What the LLM is told, if not the facts' statements."""
    needed: Sequence[str] = ()
    granted: list[Fact] = field(default_factory=list)
    """What the assistant may say of itself. It is no evidence."""
    question: str = ""
    """Said unless the LLM asks the same."""
    options: Sequence[str] = ()
    may_ask: bool = False
    """Whether the LLM may put a question of its own."""

    def said(self, writer: Writer) -> Iterator[str]:
        writer.rest_on(fact.evidence for fact in self.facts)
        passed, questions = [], []
        for sentence, is_true in self._written(writer):
            # A title can hold a question mark too, so this looks at labels.
            if re.search("[?？؟]", sentence):
                questions += [sentence] if is_true else []
            elif is_true:
                passed.append(sentence)
                if not self._must_be_whole:
                    yield with_names(sentence, self.names)
            elif not passed and not self.options:
                # After a dropped opening, the rest would speak of something unsaid.
                break
        questions = [own for own in questions if self.may_ask or self._asks(own, writer)]
        text = " ".join(passed + questions * self.may_ask)
        is_said = text and all(_holds(text, own) for own in self.needed)
        if self._must_be_whole and is_said:
            yield from (with_names(sentence, self.names) for sentence in passed)
        if self.plain and not is_said:
            yield with_names(self.plain, self.names)
        yield from filter(None, [with_names([*questions, self.question][0], self.names)])

    @property
    def _must_be_whole(self) -> bool:
        """An answer that lacks a value is replaced, and not added to."""
        return not all(map(LABEL.fullmatch, self.needed))

    def _written(self, writer: Writer) -> Iterator[tuple[str, bool]]:
        if not (self.task and writer.speaker):
            return
        told = self.notes or [fact.statement for fact in self.facts]
        tone = writer.catalog.manifest.settings.assistant.tone
        task = writer.task(self.task + (f" Your tone is: {tone.rstrip('.')}." if tone else ""))
        prompt = prompts.with_examples("responder", "\n".join([*told, task]))
        with closing(writer.pieces(prompt)) as pieces:
            yield from writer.checked(pieces, [*self.facts, *self.granted])

    def _asks(self, question: str, writer: Writer) -> bool:
        """Whether it is the policy's question. In another language the options are translated."""
        is_named = writer.say.language or all(_holds(question, own) for own in self.options)
        return bool(self.question and is_named)


def _holds(text: str, wanted: str) -> bool:
    if LABEL.fullmatch(wanted):
        return wanted in text
    if numbers := numbers_in(wanted):
        return numbers <= numbers_in(text)
    return set(stems_of(wanted)) <= set(stems_of(text))


def names_in(listings: Iterable[Listing]) -> dict[str, str]:
    return {own.label: own.name for own in listings}


def with_names(text: str, names: dict[str, str]) -> str:
    return LABEL.sub(lambda label: names.get(label[0], label[0]), text)
