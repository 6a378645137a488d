"""Divides a message between an owner's tool and the search.

The planner knows nothing of the tool, so to it a town or an order's number is a wish.
"""

import re
from dataclasses import dataclass
from functools import cached_property

from ...catalog.words import stems_of
from .cues import is_praised, points_back
from .form import Form
from .message import Message
from .own_tools import OwnTools
from .references import places_in
from .request import Call
from .roles import COMPARISONS
from .vocabulary import FILLER, NEUTRAL

MOST_WORDS = 4
_SEARCHES = ("find", "refine", "swap", "more")
_TASTES = ("disliked", "seen", *COMPARISONS)


@dataclass(frozen=True)
class Aside:
    call: Call
    tools: OwnTools
    message: Message

    @property
    def takes_items(self) -> bool:
        return self.tools.takes_items(self.call.tool)

    def take_from(self, form: Form, has_items: bool) -> bool:
        """Takes the tool's part out of a form, and tells whether that was all of it."""
        form.limits = [own for own in form.limits if not self.is_argument(_numbers(own))]
        form.terms = {
            term: role
            for term, role in form.terms.items()
            if (term in self._values and form.do in _SEARCHES) or not self.is_argument(term)
        }
        values = [term for term in self._values if form.terms.get(term, "ignore") != "ignore"]
        has_condition = bool(values or form.sort or (form.limits and self.message.names_a_bound))
        titles = [title for title in self.message.titles if not self.is_argument(title)]
        tastes = [
            title
            for title in titles
            if is_praised(title, self.message.text)
            or (has_condition and form.terms.get(title) in _TASTES)
        ]
        asked = [*(t for t in titles if t not in tastes), *places_in(self.message.text)]
        is_search = has_condition or bool(tastes)
        if not self.takes_items:
            is_search &= form.do in _SEARCHES
        elif asked or points_back(self._before(values) if has_condition else self.message.text):
            is_search = False
        else:
            is_search |= not has_items or self._has_a_wish(form)
        if is_search:
            form.do, form.sql = form.do if form.do in _SEARCHES else "find", ""
        else:
            form.terms, form.do = dict.fromkeys(asked, "asked"), "facts"
            form.limits, form.sql, form.sort = [], "", ""
        return not is_search

    def is_argument(self, text: str) -> bool:
        return bool(stems := set(stems_of(text))) and stems <= self._given

    @cached_property
    def _given(self) -> set[str]:
        """A long argument, such as a whole question, may hold the search's words too."""
        arguments = (stems_of(str(value)) for value in self.call.arguments.values())
        return {stem for stems in arguments if len(stems) <= MOST_WORDS for stem in stems}

    @cached_property
    def _values(self) -> list[str]:
        return [term.text for term in self.message.terms if term.kind in ("type", "maker")]

    def _before(self, values: list[str]) -> str:
        """In "a comedy, can I get it in Leeds?", the "it" is what the search will find."""
        text = self.message.text
        return text[: min(map(text.find, [*values, *self.message.amounts]), default=0)]

    def _has_a_wish(self, form: Form) -> bool:
        own = set(stems_of(self.tools.purpose(self.call.tool))) | self._given | FILLER | NEUTRAL
        wishes = (term for term, role in form.terms.items() if role != "ignore")
        return form.do in _SEARCHES and any(set(stems_of(term)) - own for term in wishes)


def _numbers(limit: str) -> str:
    return " ".join(re.findall(r"\d+", limit))
