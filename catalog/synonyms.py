"""An owner's list of what shoppers' words are called in the catalog."""

from collections.abc import Mapping

from .words import singular, spans_of, stems_of, without_overlaps

LONGEST = 5


class Synonyms:
    def __init__(self, meanings: Mapping[str, str]) -> None:
        self._meanings = {tuple(stems_of(said)): meant for said, meant in meanings.items()}

    def applied(self, text: str) -> str:
        """
        >>> Synonyms({"rain coat": "shell"}).applied("Rain coats, in red")
        'shell, in red'
        """
        spans = spans_of(text, LONGEST) if self._meanings else ()
        found = {
            s: own for s in spans if (own := self._meanings.get(tuple(map(singular, s.words))))
        }
        for span in reversed(without_overlaps(list(found))):
            text = text[: span.start] + found[span] + text[span.end :]
        return text
