"""Turns a form into a request, checking each part against the message and the catalog.

What is certain is repaired. What is certainly wrong is a fault, and the rest is a doubt.
"""

import re

from ...catalog import Condition, where_sql
from ...catalog.words import stems_of
from .bounds import is_literal, opposite, ordered_column, parse_limit
from .cues import closest_place, refuses_questions, stated_order, tells_a_story, turns_down
from .form import QUESTIONS, TALK, Form
from .intents import settle_intent
from .limits import Limits
from .message import Message
from .references import References
from .request import MOST_ITEMS, Reading, Request
from .roles import COMPARISONS, Roles
from .terms import Terms, any_of, is_maker
from .vocabulary import FILLER, NEUTRAL, VAGUE
from .wishes import REACTION, Wishes

ENOUGH = 3
_SUPERLATIVE = re.compile(r"(?i)\b(?!best|great|sugg|inter)\w{3,}est\b|\b(most|least) (?!popular)")
_PURPOSE = re.compile(r"(for|after|to|while|when|during) ")
_SLOTS = {
    "similar": "liked",
    "liked": "liked",
    "disliked": "disliked",
    "seen": "seen",
    "asked": "items",
}


class Linker:
    """Used once. `earlier` is what the shopper said before, and `examples` the prompt's words."""

    def __init__(
        self,
        form: Form,
        message: Message,
        earlier: str,
        wishes: Wishes,
        terms: Terms,
        examples: dict[str, str],
        rejected: Form | None = None,
    ) -> None:
        self.form, self.message, self.wishes, self.terms = form, message, wishes, terms
        self.catalog = message.catalog
        self.request = Request(intent=form.do, sql=form.sql)
        self.reading = Reading(request=self.request, form=form)
        self.references = References(message, Message(earlier, self.catalog), wishes, self.reading)
        self.limits = Limits(self.references)
        self.roles = Roles(form, self.references, examples, rejected)

    def read(self) -> Reading:
        purposes = []
        if refuses_questions(self.message):
            self.request.questions = False
        elif (role := self.form.terms.get(QUESTIONS, "ignore")) != "ignore":
            self.request.questions = role in ("want", "need", "always")
        for role, options in self.roles.groups():
            if role == "want" and len(options) == 1 and self._is_a_purpose(options[0]):
                purposes += options
            else:
                self._group(role, options)
        for text in self.form.limits:
            for part in re.split(r", (?=\w+ ?[<>=!])", text):
                self._limit(part)
        for term in purposes:
            self._purpose(term)
        self._reaction()
        self._sort()
        self._count()
        self._compared_kind()
        settle_intent(self.reading, self.message, self.wishes)
        self._unread_words()
        self._ignored_terms()
        return self.reading

    def _group(self, role: str, options: list[str]) -> None:
        if role in ("want", "need", "avoid"):
            options = [term for term in options if not self._is_in_other_slot(term)]
        if not options:
            return
        if role in _SLOTS:
            own = getattr(self.request, _SLOTS[role])
            for name in options:
                own += [item for item in self.references.ids(name) if item not in own]
        elif role in COMPARISONS:
            for name in options:
                self._add(self.limits.relative(COMPARISONS[role], name), "want")
                # In "like X but newer", X is the example as well as the measure.
                if self.form.terms.get(name) in ("similar", "liked"):
                    self._group("similar", [name])
        elif role == "need":
            self._describe(" or ".join(options))
        elif role == "drop":
            self.request.drop += [label for term in options for label in self._labels(term)]
        elif role in ("avoid", "never"):
            for term in options:
                self._add([opposite(c) for c in self._conditions([term], negated=True)], role)
        elif role in ("want", "always"):
            self._add(self._conditions(options, negated=False), role)

    def _is_a_purpose(self, term: str) -> bool:
        said = re.search(rf"(?i)\bfor (an? |my |the )?{re.escape(term)}", self.message.text)
        exact = self.catalog.values.by_spelling(term) or self._is_in_other_slot(term)
        return bool(said or _PURPOSE.match(term)) and not exact

    def _purpose(self, term: str) -> None:
        """What a thing is for filters only where the catalog has enough items that say so."""
        found = self.terms.link(term, self.references.was_said(term))
        together = where_sql([*self.request.conditions, *found], self.catalog.schema)
        if found and len(self.catalog.matching(together)) >= ENOUGH:
            self._add(found, "want")
        else:
            self._describe(term)

    def _conditions(self, options: list[str], negated: bool) -> list[Condition]:
        limit = parse_limit(options[0])
        if limit and (limit.op != "between" or any(map(is_literal, limit.operands))):
            return self.limits.link(" or ".join(options))
        linked = {term: self.terms.link(term, self.references.was_said(term)) for term in options}
        for term, conditions in linked.items():
            known = all(condition in self.wishes.conditions for condition in conditions)
            if not known and not self.roles.is_implied(term):
                self.reading.doubts.append(f'Is "{term}" what the message means?')
        found = [conditions for conditions in linked.values() if conditions]
        if not found:
            term = " or ".join(options)
            if not negated:
                self._describe(term)
            if self.references.was_said(options[0]):
                self.reading.unchecked.append(f"not {term}" if negated else term)
        if len(found) < 2:
            return found[0] if found else []
        # An option that the catalog lacks matches nothing, so the others decide.
        return [any_of([conditions[-1] for conditions in found])]

    def _is_in_other_slot(self, term: str) -> bool:
        """Whether a term only repeats a limit, the count, a column's name or the noun."""
        schema = self.catalog.schema
        stems = set(stems_of(term)) - set(stems_of(schema.noun))
        if stems and self.catalog.values.by_spelling(term) and not term[0].isdigit():
            return False
        empty = FILLER | VAGUE if self.form.limits or self.form.sort else FILLER
        if stems <= empty or any(stems == set(stems_of(name)) for name in schema.by_name):
            return True
        own, limits = (Message(text, self.catalog) for text in (term, " ".join(self.form.limits)))
        if self.form.count in own.numbers - {0} or (term.lower() == "free" and 0 in limits.numbers):
            return True
        return any(own.gives(number, is_year=1800 < number < 2100) for number in limits.numbers)

    def _describe(self, text: str) -> None:
        self.request.description = ", ".join(filter(None, [self.request.description, text]))

    def _add(self, conditions: list[Condition], role: str) -> None:
        for condition in conditions:
            if all(condition.any_of != other.any_of for other in self.request.conditions):
                lasting = role in ("always", "never")
                self.request.conditions.append(condition.model_copy(update={"lasting": lasting}))

    def _limit(self, text: str) -> None:
        """Small models also write values as limits, and sometimes both ways."""
        limit, schema = parse_limit(text), self.catalog.schema
        if limit and ordered_column(limit.column, schema):
            # A bound that is only copied must not outlive a change of subject.
            old = [] if self.message.amounts else [c.any_of for c in self.wishes.conditions]
            self._add([c for c in self.limits.link(text) if c.any_of not in old], "want")
            return
        is_bound = re.search(r"\d", text) or (limit and limit.op != "=")
        if not is_bound and (found := self.catalog.values.mentions(text)):
            role = "avoid" if re.search(r"!=|<>|\bnot\b", text) else "want"
            written = set(stems_of(" ".join(self.form.terms)))
            for value in dict.fromkeys(text[span.start : span.end] for span, _ in found):
                if not set(stems_of(value)) <= written and not self.roles.is_copied(value):
                    self._group(role, [value])
            return
        if limit and limit.op == "=":
            column, value = limit.column, limit.operands[0]
            phrase = value if self.catalog.values.by_spelling(value) else f"{column} {value}"
            if self.terms.by_words(phrase):
                self._group("avoid" if limit.negated else "want", [phrase])
                return
        self._add(self.limits.link(text), "want")

    def _labels(self, phrase: str) -> list[str]:
        """Those of the conditions in force that a phrase names, by value or by column."""
        limit = parse_limit(phrase)
        column = ordered_column(limit.column if limit else phrase, self.catalog.schema)
        stems = set(stems_of(phrase)) - {"not"}
        return [
            condition.label
            for condition in self.wishes.conditions
            if (phrase == "all" and not condition.lasting)
            or (column and column.name in condition.columns)
            or stems <= set(stems_of(" ".join([condition.label, *condition.columns])))
        ]

    def _reaction(self) -> None:
        """Beside other wishes, small models leave out which item came closest."""
        place = self.wishes.open_question == REACTION and closest_place(self.message.text)
        if place and not self.request.items:
            self._group("similar", [place])

    def _sort(self) -> None:
        name, _, direction = self.form.sort.lower().rpartition(" ")
        if not self.form.sort and (stated := stated_order(self.message.with_placeholders())):
            name, direction = stated[0], "desc" if stated[1] else "asc"
        if column := ordered_column(name or direction, self.catalog.schema):
            self.request.order_by, self.request.descending = column.name, direction == "desc"
        elif self.form.sort and _SUPERLATIVE.search(self.message.text):
            self.reading.unchecked.append(f"sorted by {name or direction}")

    def _count(self) -> None:
        count = self.form.count
        in_limits = Message(" ".join(self.form.limits), self.catalog).numbers
        if count > 0 and count in self.message.possible_counts - in_limits:
            self.request.count = min(count, MOST_ITEMS)
            self.reading.too_many = count > MOST_ITEMS
        elif count:
            self.reading.repairs.append(f"Nobody asked for {count} items")

    def _compared_kind(self) -> None:
        """Alone, "cheaper than X" asks for another of X's kind."""
        request = self.request
        compared = [name for name, role in self.form.terms.items() if role in COMPARISONS]
        if compared and all(c.is_bound for c in request.conditions) and not self.wishes.has_subject:
            request.liked = request.liked or self.references.ids(compared[0])

    def _unread_words(self) -> None:
        """A new search with no kind of item in it is ranked by the shopper's own words.

        Small models stop after the terms that the schema demands, such as a brand.
        """
        request, schema = self.request, self.catalog.schema
        has_subject = request.liked or request.description or self.reading.unknown
        if request.intent != "find" or has_subject or not schema.descriptive_titles:
            return
        wanted = [c for c in request.conditions if not (c.negated or c.is_bound)]
        if any(not is_maker(condition, self.catalog) for condition in wanted):
            return
        rest = re.sub(r"ITEM|TYPE|MAKER|NOUN|\S*\d\S*", " ", self.message.with_placeholders())
        clauses = [part for part in re.split(r"[,.;!?]", rest) if not turns_down(part)]
        empty = FILLER | NEUTRAL | VAGUE
        words = [word for word in " ".join(clauses).split() if not set(stems_of(word)) <= empty]
        if len(words) > 1:
            self._describe(" ".join(words))

    def _ignored_terms(self) -> None:
        """A server that enforces the schema cannot leave a term out, but it can say "ignore"."""
        form = self.form
        used = [*form.limits, *(term for term, role in form.terms.items() if role != "ignore")]
        written = {stem for text in used for stem in stems_of(text)}
        amounts = [] if form.limits or form.count else self.message.amounts
        if form.limits and 0 not in Message(" ".join(form.limits), self.catalog).numbers:
            # Beside another bound, small models leave out the one that is no number.
            amounts = [amount for amount in self.message.amounts if amount.lower() == "free"]
        if self.request.intent not in ("facts", *TALK):
            for amount in amounts:
                if not written >= set(stems_of(amount)) and not tells_a_story(amount, self.message):
                    self.reading.doubts.append(f'Is it right to leave out "{amount}"?')
        for text, kind in self.message.terms:
            matters = kind == "title" or (kind != "name" and self.request.intent != "facts")
            if matters and not written & (set(stems_of(text)) - {"the", "a", "of"}):
                self.reading.doubts.append(f'Is it right to leave out "{text}"?')
