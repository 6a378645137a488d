"""Prose as short passages, each of which can be quoted alone."""

import re
from collections.abc import Iterator, Sequence
from textwrap import wrap

LONGEST_PASSAGE = 300
LONGEST_LEAD = 120
# Starts a line that was an entry of a list.
BULLET = "• "
_ABBREVIATIONS = "Dr Mr Mrs St vs fl approx ca max min vol incl excl".split()
SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[a-z]\.[a-z]\.)"
    + "".join(rf"(?<!\b(?i:{own})\.)" for own in _ABBREVIATIONS)
    + r"(?!(?<=\bNo\.) \d)\s+(?![a-z])|(?<=[。！？])|\s*[•▪\n]\s*"
)
_ENTRY = re.compile(r"[•▪]\s*|[-–*]\s+|[-–*](?=[^\W\d])")


def sentences_in(line: str) -> list[str]:
    """
    >>> sentences_in("Holds approx. 2.5 l. Made by Dr. Ash, i.e. by hand!")
    ['Holds approx. 2.5 l.', 'Made by Dr. Ash, i.e. by hand!']
    """
    found = (own.strip() for own in SENTENCE_END.split(line))
    pieces = (wrap(own, LONGEST_PASSAGE, break_on_hyphens=False) for own in found)
    return [piece for own in pieces for piece in own]


def with_leads(lines: Sequence[str]) -> Iterator[str]:
    """Each entry of a list gets the line that leads it, which may turn its meaning round.

    >>> list(with_leads(["Free from", "• Gluten", "• Nuts", "Keep at:", "-5 °C", "Tasty."]))
    ['Free from: Gluten', 'Free from: Nuts', 'Keep at: -5 °C', 'Tasty.']
    """
    lead, is_first = "", False
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        entry = _ENTRY.match(line)
        text = line[entry.end() :] if entry else line
        has_colon = text.endswith((":", "：")) and len(text) <= LONGEST_LEAD
        is_a_title = not entry and _ENTRY.match(following) and len(text.split()) <= 4
        if following and (has_colon or (is_a_title and text[-1:].isalnum())):
            lead, is_first = f"{text.rstrip(':： ')}: ", True
            continue
        lead = lead if entry or is_first else ""
        yield lead + text
        lead, is_first = lead if entry else "", False


def passages_in(text: str) -> list[list[str]]:
    """The sentences of each paragraph or list entry."""
    lines = map(sentences_in, with_leads(text.splitlines()))
    return [[own for own in line if any(map(str.isalnum, own))] for line in lines]


def on_one_line(text: str) -> str:
    return re.sub(rf"\n(?:{BULLET})?", " ", text).removeprefix(BULLET)
