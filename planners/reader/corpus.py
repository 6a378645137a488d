"""Reads the corpus of invented catalogs and labelled conversations. Its README has the format."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError

CORPUS = Path(__file__).parent / "corpus"
_COLUMN = re.compile(
    r"(\w+) (category|list|option|maker|people|price|number|year|date|boolean|text)"
    r"(?: ([^:]+))?(?:: (.+))?"
)
_TITLE = re.compile(r"(.+?)(?: \[(.*)\])?")


class InventedColumn(NamedTuple):
    name: str
    kind: str
    unit: str
    values: list[str]
    """For a number or date, its two ends."""


class Titled(NamedTuple):
    title: str
    values: str


@dataclass
class Said:
    """One message, with the screen and the question before it."""

    message: str = ""
    commands: list[str] = field(default_factory=list)
    screen: list[Titled] = field(default_factory=list)
    question: str = ""


@dataclass
class Invented:
    name: str
    noun: str
    columns: list[InventedColumn] = field(default_factory=list)
    items: list[Titled] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)
    conversations: list[list[Said]] = field(default_factory=list)


def read_corpus(folder: Path = CORPUS) -> list[Invented]:
    """A catalog that a later file names again gains that file's conversations."""
    found: dict[str, Invented] = {}
    for path in sorted(folder.glob("*.txt")):
        for section in re.split(r"(?m)^== ", path.read_text(encoding="utf-8"))[1:]:
            heading, _, body = section.partition("\n")
            name, _, noun = heading.rpartition(": ")
            _read_section(body, found.setdefault(name, Invented(name, noun.strip())), path)
    return list(found.values())


def _read_section(body: str, catalog: Invented, path: Path) -> None:
    for block in re.split(r"\n\s*\n", body):
        conversation, coming = list[Said](), Said()
        for line in filter(None, map(str.strip, block.splitlines())):
            word, _, rest = line.partition(" ")
            if word == ">":
                coming.message = rest
                conversation.append(coming)
                coming = Said()
            elif word == "screen" and not _COLUMN.fullmatch(line):
                coming.screen = [_titled(own) for own in rest.split(" | ")]
            elif word == "?":
                coming.question = rest
            elif conversation:
                conversation[-1].commands.append(line)
            elif word == "item":
                catalog.items.append(_titled(rest))
            elif word == "tool":
                catalog.tools.append(rest)
            elif column := _COLUMN.fullmatch(line):
                values = re.split(r" \| |\.\.", column[4]) if column[4] else []
                catalog.columns.append(
                    InventedColumn(column[1], column[2], column[3] or "", values)
                )
            else:
                raise InputError(f"{path}: {line!r} is no column, item, tool or message.")
        catalog.conversations += [conversation] if conversation else []


def _titled(text: str) -> Titled:
    found = _TITLE.fullmatch(text.strip())
    return Titled(found[1], found[2] or "") if found else Titled(text, "")
