"""What a shopper wants, over a conversation or across all of theirs. Items are owners' ids."""

from collections.abc import Iterable

from pydantic import BaseModel

from ...catalog import Condition, Schema
from .bounds import replaces_bound
from .form import TALK
from .request import Request

LONGEST_DESCRIPTION = 200
MOST_ACTS = 12
# What a question is about, where it is no column.
EXAMPLE = "an example"
REACTION = "a reaction"


def _joined(*lists: Iterable[str], without: Iterable[str] = ()) -> list[str]:
    gone = set(without)
    return list(dict.fromkeys(item for items in lists for item in items if item not in gone))


def wanted_columns(conditions: Iterable[Condition]) -> set[str]:
    return {name for condition in conditions if not condition.negated for name in condition.columns}


class Profile(BaseModel):
    """The part that holds whatever the subject."""

    conditions: list[Condition] = []
    liked: list[str] = []
    disliked: list[str] = []
    seen: list[str] = []

    def after(self, request: Request, schema: Schema) -> "Profile":
        lasting = [condition for condition in request.conditions if condition.lasting]
        kept = [
            old
            for old in self.conditions
            if old.label not in request.drop and not any(_replaces(n, old, schema) for n in lasting)
        ]
        return Profile(conditions=kept + lasting, **self._tastes_after(request))

    def _tastes_after(self, request: Request) -> dict[str, list[str]]:
        return {
            "liked": _joined(self.liked, request.liked, without=request.disliked),
            "disliked": _joined(_joined(self.disliked, without=request.liked), request.disliked),
            "seen": _joined(self.seen, request.seen),
        }


class Wishes(Profile):
    examples: list[str] = []
    description: str = ""
    order_by: str | None = None
    descending: bool = False

    shown: list[str] = []
    passed_over: list[str] = []
    last_list: list[str] = []
    in_focus: list[str] = []

    asked: list[str] = []
    open_question: str = ""
    offered: list[list[str]] = []
    declined: list[str] = []
    no_questions: bool = False
    acts: list[str] = []

    @property
    def has_subject(self) -> bool:
        wanted = any(not condition.negated for condition in self.conditions)
        return bool(wanted or self.examples or self.description or self.order_by)

    def in_force(self, schema: Schema) -> list[Condition]:
        """A lasting wish rests while the shopper asks for something against it."""
        now = [condition for condition in self.conditions if not condition.lasting]
        return [
            condition
            for condition in self.conditions
            if not (condition.lasting and any(_replaces(new, condition, schema) for new in now))
        ]

    def after(self, request: Request, schema: Schema) -> "Wishes":
        """Conditions carry over. A new subject keeps only what is avoided or lasting."""
        changes: dict[str, object] = dict(self._tastes_after(request))
        # A question or a choice is an aside, and the search goes on after it.
        searching = request.intent not in ("facts", "choose", *TALK)
        stated = [new for new in request.conditions if searching or new.lasting]
        base = self
        counts_others = request.intent == "count" and stated and not request.within
        if request.intent == "find" or counts_others:
            base = self.without_subject()

        def stays(old: Condition) -> bool:
            rivals = (new for new in stated if new.lasting or not old.lasting)
            replaced = any(_replaces(new, old, schema, request.intent == "swap") for new in rivals)
            return not replaced and old.label not in request.drop

        changes["conditions"] = [*filter(stays, base.conditions), *stated]
        if searching:
            # A favourite that was asked for tells their taste, and not what they are after now.
            named = [] if self.open_question == EXAMPLE and base is self else request.liked
            changes["examples"] = _joined(named or base.examples, without=request.disliked)
            earlier = "" if request.intent == "swap" else base.description
            needs = _joined([earlier, request.description], without=[""])
            changes["description"] = ", ".join(needs)[-LONGEST_DESCRIPTION:]
        if searching and request.order_by:
            changes |= {"order_by": request.order_by, "descending": request.descending}
        if request.intent == "more" or request.others:
            changes["passed_over"] = _joined(self.passed_over, self.shown)
        return base.model_copy(update=changes | self._questions_after(request, base))

    def _questions_after(self, request: Request, base: "Wishes") -> dict[str, object]:
        told = {name for condition in request.conditions for name in condition.columns}
        told |= {EXAMPLE, REACTION} if request.liked else set()
        waived = {name for c in self.conditions if c.label in request.drop for name in c.columns}
        declined = sorted({self.open_question, *waived} - told - {""})
        # Only a new subject makes earlier questions new, and never the one just asked.
        kinds = [c for c in request.conditions if not (c.is_bound or c.negated)]
        subject = any(c not in self.conditions for c in kinds) if kinds else bool(told)
        is_new = base is not self and (subject or request.description)
        return {
            "asked": _joined([self.open_question] if is_new else self.asked, without=[""]),
            "declined": _joined([] if is_new else self.declined, declined),
            "no_questions": self.no_questions
            if request.questions is None
            else not request.questions,
        }

    def without_subject(self) -> "Wishes":
        kept = [old for old in self.conditions if old.negated or old.lasting]
        fresh = {"examples": [], "description": "", "order_by": None, "acts": []}
        return self.model_copy(update=fresh | {"conditions": kept})

    def with_profile(self, profile: Profile, schema: Schema) -> "Wishes":
        """What was said in this conversation wins over the profile."""
        standing = [
            old
            for old in profile.conditions
            if not any(_replaces(new, old, schema) for new in self.conditions if new.lasting)
        ]
        return self.model_copy(
            update={
                "conditions": standing + self.conditions,
                "liked": _joined(profile.liked, self.liked, without=self.disliked),
                "disliked": _joined(profile.disliked, self.disliked, without=self.liked),
                "seen": _joined(profile.seen, self.seen),
            }
        )

    def after_asking(self, about: str = "", options: Iterable[str] = ()) -> "Wishes":
        asked = _joined(self.asked, [about], without=[""])
        offered = [*self.offered, list(options)][-MOST_ACTS:] if about else self.offered
        changes = {"asked": asked, "open_question": about, "offered": offered}
        return self.model_copy(update=changes)

    def after_showing(self, ids: list[str], as_list: bool, act: str) -> "Wishes":
        changes: dict[str, object] = {}
        if ids and as_list:
            changes["acts"] = [*self.acts, act][-MOST_ACTS:]
        if ids:
            changes["in_focus"] = ids
        if ids and (as_list or not self.last_list):
            changes |= {"last_list": ids, "shown": _joined(self.shown, ids)}
        return self.model_copy(update=changes)


def _replaces(new: Condition, old: Condition, schema: Schema, swap: bool = False) -> bool:
    if not new.columns & old.columns:
        return False
    if new.is_bound or old.is_bound:
        return new.is_bound and old.is_bound and replaces_bound(new, old)
    if set(old.any_of) <= set(new.any_of):
        return True
    if old.negated:
        return not new.negated and set(new.any_of) <= set(old.any_of)
    if new.negated:
        return False
    shared = [schema.by_name[name] for name in new.columns & old.columns if name in schema.by_name]
    # An item has one brand, and a variant one colour, so a second value can only mean a change.
    single = bool(shared) and all(c.kind == "category" or c.per_variant for c in shared)
    return single or (swap and not old.lasting)
