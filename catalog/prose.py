"""Prose as short passages, each of which can be quoted alone."""

import re
from textwrap import wrap

LONGEST_PASSAGE = 300
SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b(?:Dr|Mr|St|vs|No|oz|fl)\.)(?<!\b[a-z]\.[a-z]\.)\s+(?![a-z])"
    r"|(?<=[。！？])|\s*[•▪\n]\s*"
)


def sentences_in(line: str) -> list[str]:
    """
    >>> sentences_in("Holds 2.5 l. Made by Dr. Ash, i.e. by hand!")
    ['Holds 2.5 l.', 'Made by Dr. Ash, i.e. by hand!']
    """
    found = (own.strip() for own in SENTENCE_END.split(line))
    pieces = (wrap(own, LONGEST_PASSAGE, break_on_hyphens=False) for own in found)
    return [piece for own in pieces for piece in own]


def passages_in(text: str) -> list[list[str]]:
    """The sentences of each paragraph or list entry. A line that ends in a colon joins the next.

    >>> passages_in("Warm. Light.\\nWeight:\\n490 g")
    [['Warm.', 'Light.'], ['Weight: 490 g']]
    """
    lines = re.sub(r"(?<=[:：])\n", " ", text).splitlines()
    found = ([own.lstrip("-–* ") for own in sentences_in(line)] for line in lines)
    return [[own for own in line if any(map(str.isalnum, own))] for line in found]
