"""Has a reader write commands, and links them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from ...catalog import Catalog
from ...llm.calls import Usage
from .commands import apply_all, parse
from .doubts import doubts_about
from .linking import Linker
from .own_tools import OwnTools
from .request import Reading
from .search import SearchState
from .syntax import RefusedError
from .view import View, view_of


class Written(NamedTuple):
    """What a reader wrote. Only a trained one knows how sure it is."""

    commands: str
    confidence: float | None = None
    is_whole: bool = True


class Rejected(NamedTuple):
    commands: str
    feedback: str


class Reader(Protocol):
    @property
    def kind(self) -> Literal["trained", "prompted"]: ...

    def write(self, view: View, usage: Usage, rejected: Rejected | None) -> Written: ...


# Below this, an LLM reads the message again. It is higher where a check has a doubt.
UNSURE = 0.2
UNSURE_WITH_A_DOUBT = 0.25


@dataclass(frozen=True)
class Planner:
    """`reader` reads first. The `second` one, an LLM, reads again what was rejected."""

    catalog: Catalog
    reader: Reader
    second: Reader | None
    own_tools: OwnTools

    def read(
        self,
        message: str,
        search: SearchState,
        usage: Usage,
        earlier: Sequence[str] = (),
        rejected: Rejected | None = None,
    ) -> Reading:
        view = view_of(self.catalog, message, search, self.own_tools.signatures, earlier)
        reader = self.second if rejected and self.second else self.reader
        written = reader.write(view, usage, rejected)
        reading = link(written, Linker(self.catalog, view, search, self.own_tools))
        return reading.model_copy(update={"reader": reader.kind})


def link(written: Written, linker: Linker) -> Reading:
    """A refused command gives a reading that has its fault, and changes nothing."""
    sure = written.confidence
    try:
        if not written.is_whole:
            raise RefusedError("syntax", "The answer was cut off.")
        reading = apply_all(parse(written.commands), linker)
        reading.doubts += doubts_about(written.commands, linker)
        if sure is not None and sure < (UNSURE_WITH_A_DOUBT if reading.doubts else UNSURE):
            raise RefusedError("unsure", "The trained reader is not sure of this.")
    except RefusedError as refusal:
        reading = Reading(faults=[str(refusal)])
    lines = [line.strip() for line in written.commands.splitlines()]
    reading.commands, reading.confidence = list(filter(None, lines)), sure and round(sure, 3)
    return reading
