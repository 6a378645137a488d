"""Checks the role that a form gives each term against the message and the catalog."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ...catalog.names import WELL_KNOWN
from ...catalog.words import stems_of
from .alternatives import Group, grouped
from .cues import is_among_likes, is_only_known, is_plainly_wanted, is_praised, turns_down
from .form import QUESTIONS, TITLE_ROLES, Form
from .message import Message
from .references import References

IMPLIED = 0.47
COMPARISONS = {"older": "year <", "newer": "year >", "cheaper": "price <", "pricier": "price >"}
_NEGATION = re.compile(r"(?i)(not|no|non|without)[ -](an? )?")


@dataclass(frozen=True)
class Roles:
    """`examples` are the prompt's words, and `rejected` the form of the try before."""

    form: Form
    references: References
    examples: dict[str, str]
    rejected: Form | None

    def groups(self) -> Iterator[Group]:
        message = self.references.message
        for role, options in grouped(self._terms(), message):
            negation = _NEGATION.match(options[0])
            is_value = negation and message.catalog.values.by_spelling(options[0])
            if negation and role in ("want", "avoid", "need") and not is_value:
                role, options = "avoid", [options[0][negation.end() :], *options[1:]]
            checked = self._checked(role, options[0])
            if checked != role:
                self._repair(f'Read "{options[0]}" as "{checked}", not "{role}"')
            yield Group(checked, options)

    def is_copied(self, term: str) -> bool:
        """Whether a term comes from elsewhere in the prompt: an example, or the current search."""
        message, role = self.references.message, self.form.terms.get(term)
        examples = {word.casefold() for pair in self.examples.items() for word in pair}
        if term.casefold() in examples and not self.is_implied(term):
            self._repair(f'"{term}" comes from an example')
            return True
        search, numbers = self._search_words(), set(re.findall(r"\d+", term))
        if numbers and numbers <= search and not message.numbers:
            return role != "drop"
        repeated = set(stems_of(term)) <= search | {"between", "and"} and not message.spells(term)
        return repeated and role not in ("want", "or", "drop")

    def is_implied(self, term: str) -> bool:
        """Whether it was said, or is close to words that no other term accounts for."""
        if self.references.was_said(term):
            return True
        message = self.references.message
        rest = message.text
        for other in (other for other in self.form.terms if other != term):
            rest = re.sub(re.escape(other), " ", rest, flags=re.IGNORECASE)
        return Message(re.sub(r"\d", "", rest), message.catalog).closeness(term) >= IMPLIED

    def _terms(self) -> dict[str, str]:
        """A comparison written as a term becomes the role of its title."""
        roles: dict[str, str] = dict(self.form.terms)
        roles.pop(QUESTIONS, None)
        titles = [key for key, term in self.references.message.keys.items() if term.kind == "title"]
        for term in self.form.terms:
            word = next(iter(stems_of(term)), "")
            if word in COMPARISONS and term not in titles and not self.form.limits:
                del roles[term]
                if titles or self.references.wishes.in_focus:
                    roles[titles[-1] if titles else "that"] = word
                self._repair(f'"{term}" is a comparison')
        return {
            term: role
            for term, role in roles.items()
            if stems_of(term) and not self.is_copied(term) and not self._is_a_stray_word(term)
        }

    def _checked(self, role: str, term: str) -> str:
        """A value cannot be liked as a title is, nor a title be wanted as a value is."""
        references, message = self.references, self.references.message
        is_title = term in message.titles or references.points(term)
        is_value = not is_title and bool(message.catalog.values.by_spelling(term))
        if role == "avoid" and not is_title and is_plainly_wanted(term, message):
            return "want"
        is_against = role in ("disliked", "avoid", "never") or (role == "seen" and is_value)
        if is_against and is_praised(
            term, message.text, strictly=role != "disliked" and not is_title
        ):
            # The brand or kind of something that they liked is not yet a wish.
            return "liked" if is_title or (role == "disliked" and not is_value) else "ignore"
        if role == "disliked" and is_title and is_only_known(term, message):
            return "seen"
        if role == "seen" and is_title and is_among_likes(term, message):
            return "liked"
        if role in TITLE_ROLES and is_value and (term.islower() or not references.linked(term)):
            role = {"disliked": "avoid", "seen": "avoid"}.get(role, "want")
        elif role in ("want", "need", "avoid", "never") and is_title:
            return "similar" if role in ("want", "need") else "seen"
        elif not (is_title or is_value) and self._is_a_problem(role, term):
            return "need"
        if role == "liked" and self._is_an_option(term):
            return "asked"
        if role == "need" and is_value:
            return "want"
        if role == "avoid" and is_plainly_wanted(term, message):
            return "want"
        return "need" if role == "want" and self._is_a_guess(term) else role

    def _is_an_option(self, title: str) -> bool:
        """A choice with no title to choose from: those that were not praised are the options."""
        if self.form.do != "choose" or "asked" in self.form.terms.values():
            return False
        message = self.references.message
        options = [own for own in message.titles if not is_praised(own, message.text)]
        return title in options and 1 < len(options) < len(message.titles)

    def _is_a_problem(self, role: str, term: str) -> bool:
        """In "my feet get cold", the cold is something to solve, and no item or kind to avoid."""
        references, catalog = self.references, self.references.message.catalog
        if not term.islower() or turns_down(references.message.text):
            return False
        if role == "disliked":
            # Some long title holds nearly any two words.
            return catalog.schema.descriptive_titles or not references.linked(term)
        alone = set(self.form.terms.values()) == {"avoid"} and not references.wishes.has_subject
        return role == "avoid" and alone

    def _is_a_stray_word(self, term: str) -> bool:
        """Beside a title in capitals, a plain word of a question is no second, obscure title."""
        message = self.references.message
        if self.form.do != "facts" or not term.isalpha() or not term.islower():
            return False
        famous = any(found.known >= WELL_KNOWN for found in message.catalog.names.mentions(term))
        capitals = any(not title.islower() for title in message.titles)
        return capitals and not famous and not self.references.points(term)

    def _is_a_guess(self, term: str) -> bool:
        """A purpose that the LLM inferred, or a doubtful term that it insists on, only ranks."""
        inferred = term.startswith("for ") or (self.rejected and term in self.rejected.terms)
        known = set(stems_of(term)) <= self._search_words()
        return bool(inferred) and not known and not self.is_implied(term)

    def _search_words(self) -> set[str]:
        return set(stems_of(" ".join(c.label for c in self.references.wishes.conditions)))

    def _repair(self, what: str) -> None:
        self.references.reading.repairs.append(what)
