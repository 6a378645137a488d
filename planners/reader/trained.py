"""A small language model with an adapter, trained to write the commands and nothing else."""

import math
import re
import threading
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ValidationError

from ...errors import ModelError
from ...llm.calls import Usage
from ...llm.hub import model_folder
from ..task.grammar import grammar_of
from ..task.planner import Rejected, Written
from ..task.view import View

if TYPE_CHECKING:
    from ...llm.decoding import Decoder

SHIPPED = Path(__file__).parent / "default"
DESCRIPTION = "reader.json"
FORMAT_VERSION = 1
MOST_TOKENS = 200
CUE = "Commands:\n"
# Words in these places can be put in many right ways, so a low probability is no doubt.
FREE_WORDS = re.compile(r'(?m)(?:^describe "|^beyond "|^(?:ask|compare) .*? about )(.*)')


class Description(BaseModel):
    """A reader's folder holds this, and a LoRA adapter as peft saves one."""

    format_version: int = FORMAT_VERSION
    base_model: str
    languages: list[str]
    """Besides English. A message in any other goes to the LLM."""
    messages: int = 0
    validation: float | None = None
    """The share of messages from catalogs outside its training that it reads as labelled."""


def read_description(folder: Path) -> Description:
    try:
        found = Description.model_validate_json((folder / DESCRIPTION).read_bytes())
    except (OSError, ValidationError) as error:
        raise ModelError(
            f"{folder} holds no reader. Make one with `rechain train reader`."
        ) from error
    if found.format_version > FORMAT_VERSION:
        raise ModelError(f"The reader in {folder} is of a later format. Upgrade Rechain.")
    return found


class TrainedReader:
    kind: Literal["trained"] = "trained"

    def __init__(self, folder: Path) -> None:
        self._folder, self.description = folder, read_description(folder)
        self._decoder: Decoder | None = None
        self._lock = threading.RLock()

    @staticmethod
    def open(folder: str | Path | None = None) -> "TrainedReader":
        """Agents in one process share the weights."""
        return _shared(Path(folder).expanduser().resolve() if folder else SHIPPED)

    def load(self) -> "Decoder":
        """Download and load the weights now, and not at the first message."""
        with self._lock:
            if self._decoder is None:
                base = model_folder(self.description.base_model)
                from ...llm.decoding import Decoder

                self._decoder = Decoder(base, adapter=self._folder)
            return self._decoder

    def write(self, view: View, usage: Usage, rejected: Rejected | None = None) -> Written:
        with self._lock:
            decoder = self.load()
            prompt = [*decoder.tokens(view.header()), *decoder.tokens(view.turn() + CUE)]
            passes = decoder.generate(prompt, MOST_TOKENS, grammar_of(view))
            tokens = [token for added in passes for token in added]
        ids = [token.id for token in tokens]
        commands, logprob = decoder.text(ids), 0.0
        free = [own.span(1) for own in FREE_WORDS.finditer(commands)]
        for place, token in enumerate(tokens):
            start = len(decoder.text(ids[:place]))
            logprob += 0 if any(a - 1 <= start < b for a, b in free) else token.logprob
        language = re.match(r"language (\w+)", commands)
        is_known = not language or language[1] in ("English", *self.description.languages)
        return Written(commands, math.exp(logprob) * is_known, len(tokens) < MOST_TOKENS)


_shared = cache(TrainedReader)
