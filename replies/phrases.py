"""The sentences that code says, in the shopper's language."""

import tomllib
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from string import Formatter

from .. import prompts
from ..errors import ModelError
from ..llm.calls import Speaker, Usage

TRANSLATED = ("Chinese", "Dutch", "French", "German", "Italian", "Portuguese", "Spanish")


@cache
def _phrases(language: str) -> dict[str, str]:
    return tomllib.loads(prompts.read(f"phrases/{language.lower()}.toml"))


def slots_of(phrase: str) -> set[str]:
    parts = Formatter().parse(phrase)
    return {
        f"{name}{form or ''}{conversion or ''}"
        for _, name, form, conversion in parts
        if name is not None
    }


@lru_cache(maxsize=2048)
def _translations(speaker: Speaker, language: str) -> dict[str, str]:
    return {}


@dataclass(frozen=True)
class Phrasebook:
    """A language without a file is translated by the `speaker`, which sees no slot's value."""

    noun: str
    language: str = ""
    speaker: Speaker | None = None
    usage: Usage = field(default_factory=Counter)
    used: set[str] = field(default_factory=set)
    """The keys of what it has said."""

    def __call__(self, key: str, **slots: object) -> str:
        self.used.add(key)
        said = self._phrase(key).format(noun=self.noun, **slots)
        # A slot may end in a full stop of its own.
        return said[:-1] if said.endswith((".”.", "!”.", "?”.", "Inc..", "….")) else said

    @property
    def english(self) -> "Phrasebook":
        return Phrasebook(self.noun)

    @property
    def has_file(self) -> bool:
        return self.language in ("", *TRANSLATED)

    def listed(self, texts: Sequence[str], word: str = "and") -> str:
        if len(texts) < 2:
            return "".join(texts)
        return self(word, first=", ".join(texts[:-1]), last=texts[-1])

    def quoted(self, text: str) -> str:
        marks = (self if self.has_file else self.english)("quoted", text="\0")
        return marks.replace("\0", text.replace("“", "‘").replace("”", "’"))

    def _phrase(self, key: str) -> str:
        if self.has_file or not self.speaker:
            return _phrases(self.language if self.language in TRANSLATED else "English")[key]
        known, english = _translations(self.speaker, self.language), _phrases("English")[key]
        if key not in known:
            with suppress(ModelError):
                known[key] = self._translated(english.replace("{noun}", "item"), self.speaker)
        return known.get(key, english)

    def _translated(self, english: str, speaker: Speaker) -> str:
        prompt = prompts.with_examples("translator", f"Into {self.language}: {english}")
        written = speaker.text(prompt, self.usage).strip()
        with suppress(ValueError):
            if slots_of(written) == slots_of(english) and 0 < len(written) < 4 * len(english) + 20:
                return written
        return english
