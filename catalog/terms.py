"""The terms that a search matches, which are blind to how sizes and model numbers are spaced."""

import re
import threading
from itertools import pairwise

from Stemmer import Stemmer

from .words import UNSPACED, folded

_TERM = re.compile(
    rf"(?:\d+[./]|(?<![\w.])\.)?\d+|[{UNSPACED}]+|(?:[^\W\d_{UNSPACED}]|[\u0900-\u0dff])+"
)
_UNSPACED = re.compile(f"[{UNSPACED}]")
_own = threading.local()


def pieces_of(text: str) -> list[str]:
    """Words and numbers. A script without spaces gives its characters, and each pair of them.

    >>> pieces_of("Café-Tyre 700x28c, 1/2 in.")
    ['cafe', 'tyre', '700', 'x', '28', 'c', '1/2', 'in']
    """
    text = text.replace("'", "")
    pieces = _TERM.findall(text.lower() if text.isascii() else folded(text).replace("⁄", "/"))
    if not _UNSPACED.search(text):
        return pieces
    runs = ([*p, *map("".join, pairwise(p))] if _UNSPACED.match(p) else [p] for p in pieces)
    return [piece for run in runs for piece in run]


def stemmed(pieces: list[str]) -> list[str]:
    # A stemmer keeps state, so threads cannot share one.
    if not hasattr(_own, "stemmer"):
        _own.stemmer = Stemmer("english")
    return _own.stemmer.stemWords(pieces)


def terms_of(text: str) -> list[str]:
    return stemmed(pieces_of(text))
