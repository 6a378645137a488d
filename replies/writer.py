"""Has the LLM word a part of the reply, and keeps what the reply rests on."""

import logging
import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from langchain_core.messages import BaseMessage
from typing_extensions import TypedDict

from ..catalog import Catalog
from ..errors import ModelError
from ..llm.calls import Speaker, Usage
from .evidence import Evidence, Fact
from .grounding import Check, sentences
from .phrases import Phrasebook

MOST_SENTENCES = 4

_log = logging.getLogger(__name__)


class Correction(TypedDict):
    """The sentence itself stays out, since the trace reaches clients too."""

    sentence: int
    fault: str


@dataclass
class Writer:
    """For one turn. Without a `speaker`, or once it has failed, code writes everything."""

    catalog: Catalog
    say: Phrasebook
    speaker: Speaker | None
    usage: Usage
    evidence: list[Evidence] = field(default_factory=list)
    corrections: list[Correction] = field(default_factory=list)
    _written: int = 0

    def rest_on(self, found: Iterable[Evidence]) -> None:
        for own in found:
            self.evidence += [own] * (own not in self.evidence)

    @property
    def had_no_answer(self) -> bool:
        """Without an LLM a right passage is called the nearest too, so that does not count."""
        keys = {"not_stated", "not_stated_on", "no_page", "beyond"}
        keys |= {"passage_nearest", "page_nearest"} if self.speaker else set()
        return not keys.isdisjoint(self.say.used)

    def task(self, task: str) -> str:
        # A small model that is left to pick the language picks that of its examples.
        return f"Task: {task}" + (f" Write in {self.say.language}." if self.say.language else "")

    def pieces(self, prompt: Sequence[BaseMessage]) -> Generator[str, None, None]:
        """Raises `ModelError`, which `failed` takes. The embedded model is held until it closes."""
        if self.speaker:
            yield from self.speaker.stream(prompt, self.usage)

    def failed(self, error: ModelError) -> None:
        _log.warning("Code writes this reply. %s", error)
        self.speaker = None
        self.corrections.append({"sentence": self._written + 1, "fault": "a model failed"})

    def checked(self, pieces: Iterable[str], facts: Sequence[Fact]) -> Iterator[tuple[str, bool]]:
        """Each sentence, and whether it may be said."""
        check = Check(self.catalog, facts, not self.say.language)
        # "Yes" claims whatever the shopper asked, and their words are no evidence.
        words = {self.say.english("yes"), self.say.english("no")}
        words |= {self.say("yes"), self.say("no")} if self.say.has_file else set()
        verdict = re.compile(rf"(?i)^({'|'.join(words)})([,.!，。] *|$)")
        try:
            for _, written in zip(range(MOST_SENTENCES), sentences(pieces), strict=False):
                if sentence := check.mended(verdict.sub("", written)):
                    sentence = sentence[0].upper() + sentence[1:]
                    fault = check.fault(sentence)
                    self._written += 1
                    if fault:
                        self.corrections.append({"sentence": self._written, "fault": fault})
                    yield sentence, not fault
        except ModelError as error:
            self.failed(error)
