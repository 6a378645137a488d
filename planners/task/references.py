"""Finds the items that a form names or points at."""

import re
from dataclasses import dataclass

from .message import Message
from .request import Reading
from .vocabulary import PLACES
from .wishes import Wishes

_PRONOUNS = frozenset({"that", "this", "it", "those", "these", "them", "that one", "this one"})
_PLACE = re.compile(rf"#(\d\d?|last)|(?:the )?({'|'.join(PLACES)}|last)(?: one)?")


def places_in(text: str) -> list[str]:
    """As "#2" and "the second one" are."""
    return [
        found[0] for found in _PLACE.finditer(text.lower()) if found[0].startswith(("#", "the "))
    ]


def next_place(text: str) -> str | None:
    """The place that the last question is put about again.

    >>> [next_place(t) for t in ("And the third one?", "and the third one but cheaper?")]
    ['the third one', None]
    """
    found = re.fullmatch(rf"(?:and |what about |how about )+({_PLACE.pattern}) ?\?", text.lower())
    return found and found[1]


@dataclass(frozen=True)
class References:
    """What cannot be found is recorded in `reading`."""

    message: Message
    earlier: Message
    wishes: Wishes
    reading: Reading

    def was_said(self, phrase: str) -> bool:
        bare = re.sub(r"^(?i:the|an?) |\s*\(\d{4}\)$", "", phrase)
        return self.message.spells(bare) or self.earlier.spells(bare)

    def points(self, name: str) -> bool:
        return name in _PRONOUNS or _PLACE.fullmatch(name) is not None

    def linked(self, name: str) -> str | None:
        catalog = self.message.catalog
        recent = catalog.rows_of([*self.wishes.last_list, *self.wishes.in_focus])
        # A name that the shopper has used before means what it meant then.
        row = catalog.names.link(name)
        if row is None or catalog.ids[row] not in (*self.wishes.liked, *self.wishes.disliked):
            row = catalog.names.link(name, recent.tolist())
        return None if row is None else catalog.ids[row]

    def ids(self, name: str) -> list[str]:
        if self.points(name):
            return self._pointed_at(name)
        name = self.message.keys[name].text if name in self.message.keys else name
        item = self.linked(name)
        if not self.was_said(name) and item not in self.wishes.shown:
            # In another language, the LLM may rightly have given the catalog's own title.
            if item is None or not self.message.may_be_foreign:
                self.reading.faults.append(f'The shopper did not name "{name}".')
                return []
            self.reading.doubts.append(f'Does the message name "{name}"?')
        if item is None and name not in self.reading.unknown:
            self.reading.unknown.append(name)
        return [item] if item else []

    def _pointed_at(self, name: str) -> list[str]:
        listed, ids = self.wishes.last_list, self.wishes.in_focus
        if match := _PLACE.fullmatch(name):
            place = match[1] or match[2]
            number = (
                len(listed)
                if place == "last"
                else int(place)
                if match[1]
                else PLACES.index(place) + 1
            )
            ids = listed[number - 1 : number]
        elif self.message.titles:
            # In "I loved X, more like that", the word means X, which is a term itself.
            return []
        ids = [item for item in ids if item in self.message.catalog.row_of]
        if not ids:
            self.reading.faults.append(f'"{name}" points at no item: {len(listed)} were shown.')
        return ids
