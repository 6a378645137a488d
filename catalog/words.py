"""Spelling-blind forms of text, shared by the name index, the value index and headers."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import OSA

# Scripts written without spaces: each character stands as a word.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f"
_LETTER = rf"(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u0900-\u0dff])"
_WORD = re.compile(rf"[{UNSPACED}]|{_LETTER}+(?:['’`´]{_LETTER}+)*|&")
_DROPPED = re.compile(r"[\u0300-\u036f'’`´]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i"})


class Span(NamedTuple):
    start: int
    end: int
    words: tuple[str, ...]


def folded(word: str) -> str:
    if word.isascii() and word.isalnum():
        return word.lower()
    if word == "&":
        return "and"
    plain = _DROPPED.sub("", unicodedata.normalize("NFKD", _DROPPED.sub("", word)))
    return plain.casefold().translate(_PLAIN_LETTERS)


def words_of(text: str) -> list[str]:
    """Words without case, accents or apostrophes.

    >>> words_of("L'Oréal & Co™")
    ['loreal', 'and', 'co']
    """
    return [folded(word) for word in _WORD.findall(text)]


def singular(word: str) -> str:
    """A form that an English word shares with its plural. It need not be a word itself."""
    if len(word) > 3 and word.endswith("s") and not word.endswith("ss"):
        word = word[:-1]
    if len(word) > 3 and word.endswith("ie"):
        return word[:-2] + "y"
    return word[:-1] if word.endswith(("she", "che", "sse", "xe")) else word


def stems_of(text: str) -> list[str]:
    return [singular(word) for word in words_of(text)]


def is_typo(typed: str, meant: str) -> bool:
    """Whether two close keys differ by a slip. In a short word, most edits make another word."""
    if len(typed) < 4 or re.findall(r"\d+", typed) != re.findall(r"\d+", meant):
        return False
    if OSA.distance(typed, meant) > 1:
        skeletons = {re.sub(r"(.)\1", r"\1", key) for key in (typed, meant)}
        return len(typed) >= 14 or len(skeletons) == 1
    if sorted(typed) == sorted(meant) or len(typed) >= 8:
        return True
    same_ends = typed[0] == meant[0] and typed[-1] == meant[-1]
    return same_ends and max(len(typed), len(meant)) >= (7 if len(typed) == len(meant) else 5)


def spells(text: str, phrase: str) -> bool:
    """Whether a text has the phrase, give or take a slip or an ending.

    >>> [spells("any helmits, moderately priced?", own) for own in ("Helmets", "moderate", "Hats")]
    [True, True, False]
    """
    wanted, typed = "".join(stems_of(phrase)), stems_of(text)
    if len(wanted) < 5:
        return set(stems_of(phrase)) <= set(typed) or wanted in typed
    joined = "".join(typed)
    return len(wanted) <= len(joined) + 2 and fuzz.partial_ratio(wanted, joined) >= 80


def spans_of(text: str, longest: int) -> Iterator[Span]:
    """Every run of up to `longest` words, longest first."""
    found = list(_WORD.finditer(text))
    words = [folded(match[0]) for match in found]
    for size in range(min(longest, len(found)), 0, -1):
        for first in range(len(found) - size + 1):
            last = first + size - 1
            yield Span(found[first].start(), found[last].end(), tuple(words[first : last + 1]))


def without_overlaps(spans: list[Span]) -> list[Span]:
    """Keep each span that touches none before it, and return them in reading order."""
    kept: list[Span] = []
    for span in spans:
        if all(span.end <= other.start or span.start >= other.end for other in kept):
            kept.append(span)
    return sorted(kept)


def sql_name(header: str) -> str:
    """A header as a column name: lower case, with underscores for everything but letters."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", header).lower()).strip("_")[:60]


def header_words(header: str) -> list[str]:
    """The words of a header, also those run together as in `movieId`."""
    return sql_name(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)).split("_")
