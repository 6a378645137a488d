"""Links names as people type them to items, or to nothing."""

import copy
import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from .database import Database
from .keys import MOST_NAMESAKES, Keys, Named, letters_of
from .word_index import WordIndex
from .words import Span, is_typo, spans_of, words_of

_ARTICLES = "the|a|an|le|la|les|l'|el|los|las|il|der|die|das"
_TRAILING_ARTICLE = re.compile(rf"^([^(]+?), ({_ARTICLES})(?=$|:| \()", re.IGNORECASE)
_LEADING_ARTICLES = frozenset(_ARTICLES.split("|")) - {"die", "l'"}
_YEAR = re.compile(r"(?<=\S)\s*[(\[（]((?:18|19|20)\d\d)(?:[-–]\d{0,4})?[)\]）]\s*$")
_BARE_YEAR = re.compile(r"(?<=\S),?\s+(?:from |of )?((?:18|19|20)\d\d)$")
# People leave out an author before a title, and an edition after it.
_TRIMMINGS = re.compile(
    r"^[A-Z]\w+ [A-Z]\w+['’]s (?=\S+ \S)|(?<=\S) (?:(?:Game of the Year|\w+) Edition|Remastered)$"
)
_NUMERALS = {
    word: str(number)
    for words in (
        "ii iii iv v vi vii viii ix x xi xii",
        "two three four five six seven eight nine ten",
    )
    for number, word in enumerate(words.split(), 2)
} | {"one": "1", "volume": "vol", "versus": "vs", "doctor": "dr", "mister": "mr"}
_LONGEST_NAME = 300
_INITIALS = "^"
WELL_KNOWN = 40
RARE = 12
CROWDED = 2000


class Spelling(NamedTuple):
    """One way to name an item. Rank 0 is a whole title, 1 a part of one, 2 its initials."""

    key: str
    words: str
    rank: int


class Mention(NamedTuple):
    span: Span
    row: int
    known: int


def spoken_title(title: str) -> str:
    """The title as one says it.

    >>> spoken_title("Big Sleep, The (1946)")
    'The Big Sleep'
    """
    bare = _YEAR.sub("", title)
    if bare != title:
        bare = re.sub(r"(\s\([^()]*\))+$", "", bare)
    return _TRAILING_ARTICLE.sub(
        lambda m: f"{m[2]}{'' if m[2][-1] == chr(39) else ' '}{m[1]}", bare
    )


def _name_words(words: Iterable[str]) -> list[str]:
    plain = [_NUMERALS.get(word, word) for word in words]
    return plain[1:] if len(plain) > 1 and plain[0] in _LEADING_ARTICLES else plain


def spellings(title: str, other_titles: Iterable[str], known: int) -> Iterator[Spelling]:
    bare = _YEAR.sub("", title[:_LONGEST_NAME])
    main = re.sub(r"\s*[(（][^()（）]*[)）]", "", bare) or bare
    bracketed = re.findall(r"\((?:a\.k\.a\. )?([^()]+)\)", bare) if bare != title else []
    pieces = re.split(r"\s*[:：]\s*|\s[-–—]\s", main)
    names = [(name, 0) for name in (main, bare, *bracketed, *other_titles)]
    names += [(piece, 1) for piece in pieces if len(pieces) > 1]
    names += [(short, 1) for piece in (main, *pieces) if (short := _TRIMMINGS.sub("", piece))]
    seen = {""}
    for name, rank in names:
        words = _name_words(words_of(_TRAILING_ARTICLE.sub(r"\2 \1", name)))
        key = "".join(words) or name.strip()
        if key not in seen:
            seen.add(key)
            yield Spelling(key, " ".join(words), rank)
            if known >= WELL_KNOWN and 3 <= len(words) <= 5 and name.isascii():
                initials = "".join(word if word.isdigit() else word[0] for word in words)
                yield Spelling(_INITIALS + initials, "", 2)


class NameIndex:
    def __init__(self, database: Database, descriptive_titles: bool) -> None:
        self._database, self._keys = database, Keys(database)
        self._descriptive_titles = descriptive_titles
        self._among: set[int] | None = None
        self._words = cache(self._indexed_words)

    def _indexed_words(self) -> tuple[WordIndex, np.ndarray, np.ndarray, np.ndarray]:
        table = self._database.table("FROM stored.names WHERE rank < 2")
        rows, known, ranks = (table[name].to_numpy() for name in ("_row", "known", "rank"))
        return WordIndex(table["words"]), rows, known, ranks

    def among(self, rows: set[int]) -> "NameIndex":
        """There, a name that means any other item links to nothing, not to a lookalike."""
        view = copy.copy(self)
        view._among = rows
        return view

    def link(self, name: str, recent: Sequence[int] = ()) -> int | None:
        """The row that a name means, or None. Ties go to `recent` rows, then to the best known."""
        name = name.strip()[:_LONGEST_NAME]
        dated = _YEAR.search(name) or _BARE_YEAR.search(name)
        readings = [(name, None)] + ([(name[: dated.start()], int(dated[1]))] if dated else [])
        initials = [self._initials] if name.isupper() else []
        loosely = (self._misspelt, self._partial, self._clipped)
        for find in (self._exact, self._among_recent, *initials, *loosely):
            for text, year in readings:
                words = _name_words(words_of(_TRAILING_ARTICLE.sub(r"\2 \1", text))) or [text]
                if best := _best(found := find(words, recent), year, recent):
                    return self._within(best, found, year)
        return None

    def mentions(self, text: str) -> list[Mention]:
        """Every run of words that is a whole title, longest first. Most short ones are chance."""
        found = (
            (span, self._keys.named("".join(_name_words(span.words)))) for span in spans_of(text, 8)
        )
        return [
            Mention(span, named[0].row, named[0].known)
            for span, named in found
            if named and named[0].rank == 0
        ]

    def sharing_words(self, text: str, most: int, plain: Collection[str] = ()) -> list[int]:
        """The rows whose names a text may hold a part of, the likeliest first.

        A `plain` word, such as a value of the catalog, is no sign of a name by itself.
        """
        words, rows, known, ranks = self._words()
        # Among thousands of short titles, nearly any word is in one, so more of it must be there.
        crowded = len(rows) > CROWDED and not self._descriptive_titles
        scores: dict[int, float] = {}
        found = words.sharing(" ".join(_NUMERALS.get(own, own) for own in words_of(text)))
        wholes = [own.words.keys() for own in found if own.coverage > 0.99 and own.run > 1]
        for shared in found:
            # Where a whole title is spelt, titles with no more than its words are not meant.
            if any(shared.words.keys() <= own for own in wholes) and (
                shared.coverage <= 0.99 or all(shared.words.keys() != own for own in wholes)
            ):
                continue
            row, fame = int(rows[shared.place]), int(known[shared.place])
            rare = [w for w, count in shared.words.items() if count <= RARE and w not in plain]
            if shared.coverage > 0.99:
                is_named = bool(rare) or shared.run > 1 or fame >= WELL_KNOWN
            elif crowded:
                is_named = shared.run > 1 and shared.coverage > (0.3 if rare else 0.6)
                is_named |= bool(rare) and shared.coverage > 0.4 and fame >= WELL_KNOWN
            else:
                is_named = any(len(word) > 2 + word.isalpha() for word in rare)
                is_named |= len(shared.words) > 1 and any(len(word) > 2 for word in rare)
                is_named |= shared.run > 2 or (shared.run > 1 and shared.coverage > 0.5)
            if is_named and (self._among is None or row in self._among):
                score = shared.score * (0.8 if ranks[shared.place] else 1) + math.log1p(fame)
                scores[row] = max(scores.get(row, 0), score)
        return sorted(scores, key=lambda row: (-scores[row], row))[:most]

    def having(self, stem: str) -> np.ndarray:
        """The rows with a word in their name."""
        words, rows, _, _ = self._words()
        return np.unique(rows[words.having(stem)])

    def _within(self, best: Named, found: list[Named], year: int | None) -> int | None:
        """Its row, or else that of a namesake, such as another region's edition."""
        if self._among is None or best.row in self._among:
            return best.row
        namesakes = [e for e in found if e.row in self._among and e.rank == best.rank == 0]
        other = _best(namesakes, year, ())
        return other.row if other else None

    def _where(self, condition: str, *parameters: object) -> list[Named]:
        found = self._database.tuples(
            f"SELECT _row, rank, known, year FROM stored.names WHERE {condition} "
            f"ORDER BY rank, known DESC, _row LIMIT {MOST_NAMESAKES}",
            parameters,
        )
        return list(map(Named._make, found))

    def _exact(self, words: list[str], _recent: Sequence[int]) -> list[Named]:
        return self._keys.named("".join(words))

    def _initials(self, words: list[str], _recent: Sequence[int]) -> list[Named]:
        return self._keys.named(_INITIALS + "".join(words))

    def _with_words(self, words: list[str], also: str = "true") -> list[Named]:
        each = " AND ".join(["contains(' ' || words || ' ', ?)"] * len(words))
        quick = max(words, key=len)
        return self._where(
            f"{also} AND contains(words, ?) AND {each}", quick, *(f" {w} " for w in words)
        )

    def _among_recent(self, words: list[str], recent: Sequence[int]) -> list[Named]:
        if not recent:
            return []
        return self._with_words(words, f"_row IN ({', '.join(str(int(row)) for row in recent)})")

    def _partial(self, words: list[str], _recent: Sequence[int]) -> list[Named]:
        """A name that starts a title. Long titles are also known by some of their words."""
        if len(words) < 2:
            return []
        starting = self._where("starts_with(words, ?)", " ".join(words) + " ")
        if starting or len(words) < (2 if self._descriptive_titles else 3):
            return starting
        if self._descriptive_titles:
            return self._with_words(words)
        return self._where("contains(' ' || words || ' ', ?)", f" {' '.join(words)} ")

    def _clipped(self, words: list[str], _recent: Sequence[int]) -> list[Named]:
        """A well-known series goes by its first letters, unless those are a title themselves."""
        if len(words) != 2 or len(words[0]) < 3 or not words[1].isdigit():
            return []
        series, number = words
        if self._keys.named(series):
            return []
        return self._where(
            f"known >= {WELL_KNOWN} AND starts_with(words, ?) "
            "AND split_part(words, ' ', 1) <> ? AND string_split(words, ' ')[2:] = [?]",
            series,
            series,
            number,
        )

    def _misspelt(self, words: list[str], _recent: Sequence[int]) -> list[Named]:
        key = "".join(words)
        slips = 2 if len(key) >= 9 else 1
        # A slip changes at most two bits of `letters`, which rules out nearly every key at once.
        (keys,) = self._database.arrays(
            f"SELECT key FROM stored.names WHERE size BETWEEN {len(key) - slips} AND "
            f"{len(key) + slips} AND bit_count(xor(letters, {letters_of(key)})) <= {2 * slips}"
        )
        near = process.extract(
            key, keys.tolist(), scorer=OSA.distance, score_cutoff=slips, limit=20
        )
        near = [(other, distance) for other, distance, _ in near if is_typo(key, other)]
        closest = [other for other, distance in near if distance == near[0][1]]
        return [entry for other in closest for entry in self._keys.named(other)]


def _best(found: list[Named], year: int | None, recent: Sequence[int]) -> Named | None:
    if year:
        # Sources disagree by a year on when something came out.
        found = [e for e in found if e.year == year] or [
            e for e in found if e.year is None or abs(e.year - year) == 1
        ]
    return min(found, key=lambda e: (e.rank, e.row not in recent, -e.known, e.row), default=None)
