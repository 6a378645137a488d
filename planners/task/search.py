"""What a shopper wants, over a conversation or across all of theirs. Items are owners' ids."""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel

from ...catalog import ANY_TEXT, Condition, Schema
from ...tools import Order
from .request import SEARCHES, Call, Request

LONGEST_DESCRIPTION = 200
MOST_ACTS = 12
MOST_UNDONE = 5
# What a question is about, where it is no column.
EXAMPLE = "an example"
REACTION = "a reaction"


def _joined(*lists: Iterable[str], without: Iterable[str] = ()) -> list[str]:
    gone = set(without)
    return list(dict.fromkeys(item for items in lists for item in items if item not in gone))


def wanted_columns(conditions: Iterable[Condition]) -> set[str]:
    return {name for condition in conditions if not condition.negated for name in condition.columns}


def names_a_kind(conditions: Iterable[Condition], schema: Schema) -> bool:
    return bool(schema.kind_column and schema.kind_column.name in wanted_columns(conditions))


class _Lasting(BaseModel):
    conditions: list[Condition] = []
    liked: list[str] = []
    disliked: list[str] = []
    seen: list[str] = []


class Profile(_Lasting):
    """The part that holds whatever the subject."""

    version: Literal[2] = 2

    def after(self, request: Request, schema: Schema, thread: "SearchState") -> "Profile":
        """`thread` is the search before the request. What an `undo` takes back there goes here."""
        base, was = self.model_copy(), thread.undone()
        for name in _Lasting.model_fields if request.undo else ():
            gone = [own for own in getattr(thread, name) if own not in getattr(was, name)]
            setattr(base, name, [own for own in getattr(self, name) if own not in gone])
        lasting = [condition for condition in request.conditions if condition.lasting]
        kept = [
            old
            for old in base.conditions
            if not request.drops(old) and not any(_replaces(new, old, schema) for new in lasting)
        ]
        return Profile.model_validate({"conditions": kept + lasting} | _tastes_after(base, request))


class Subject(_Lasting):
    """What is being looked for. `undo` goes back to an earlier one."""

    examples: list[str] = []
    goes_with: list[str] = []
    description: str = ""
    wording: str = ""
    orders: list[Order] = []
    passed_over: list[str] = []


def _tastes_after(before: _Lasting, request: Request) -> dict[str, list[str]]:
    gone = request.unrated
    return {
        "liked": _joined(before.liked, request.liked, without=[*request.disliked, *gone]),
        "disliked": _joined(
            _joined(before.disliked, without=request.liked + gone), request.disliked
        ),
        "seen": _joined(before.seen, request.seen),
    }


class SearchState(Subject):
    version: Literal[2] = 2
    earlier: list[Subject] = []

    shown: list[str] = []
    last_list: list[str] = []
    reasons: dict[str, str] = {}
    in_focus: list[str] = []
    last_question: Request | None = None
    last_call: Call | None = None
    viewing: str = ""

    asked: list[str] = []
    open_question: str = ""
    options: list[Condition] = []
    offered: list[list[str]] = []
    declined: list[str] = []
    no_questions: bool = False
    acts: list[str] = []

    @property
    def subject(self) -> Subject:
        return Subject.model_construct(**{n: getattr(self, n) for n in Subject.model_fields})

    @property
    def familiar(self) -> list[Condition]:
        """Those that the shopper can mean without spelling them."""
        return [*self.conditions, *self.options]

    def in_force(self, schema: Schema) -> list[Condition]:
        """A lasting wish is set aside while the shopper asks for something against it."""
        now = [condition for condition in self.conditions if not condition.lasting]
        # A thread can outlive a rebuild that took columns away.
        columns = {"id", "title", ANY_TEXT, *schema.by_name}
        return [
            condition
            for condition in self.conditions
            if condition.columns <= columns
            and not (condition.lasting and any(_replaces(new, condition, schema) for new in now))
        ]

    def after(self, request: Request, schema: Schema) -> "SearchState":
        """Conditions carry over. A new subject keeps only what is avoided or lasting."""
        # A question about items or a choice is an aside, and the search goes on after it.
        surveys = request.intent in ("count", "values")
        searching = request.intent in SEARCHES or surveys
        base = self.undone() if request.undo else self
        changes: dict[str, object] = dict(_tastes_after(base, request))
        stated = [new for new in request.conditions if searching or new.lasting]
        # What goes with a helmet need not be a helmet, nor in its size.
        starts = request.intent == "find" or bool(searching and request.goes_with)
        starts |= bool(surveys and stated and not request.within)
        before, base = base, base.without_subject() if starts else base

        def stays(old: Condition) -> bool:
            rivals = (new for new in stated if new.lasting or not old.lasting)
            replaced = any(_replaces(new, old, schema, request.intent == "swap") for new in rivals)
            return not replaced and not request.drops(old)

        changes["conditions"] = [*filter(stays, base.conditions), *stated]
        if searching:
            changes |= base._ranking_after(request, answers=not starts)
        if request.intent == "more" or request.others:
            changes["passed_over"] = _joined(base.passed_over, self.shown)
        after = base.model_copy(update=changes | self._questions_after(request, starts))
        if after.subject != before.subject:
            after.earlier = [*before.earlier, before.subject][-MOST_UNDONE:]
        return after

    def _ranking_after(self, request: Request, answers: bool) -> dict[str, object]:
        # A favourite that was asked for tells their taste, and not what they are after now.
        liked = [] if self.open_question == EXAMPLE and answers else request.liked
        examples, companions = [*liked, *request.similar], request.goes_with
        if not (examples or companions or "similar" in request.forget):
            examples, companions = self.examples, self.goes_with
        anew = request.intent == "swap" or "describe" in request.forget
        needs = _joined(["" if anew else self.description, request.description], without=[""])
        # One sentence stands for the description only while all of it holds, and nothing else.
        earlier = "" if request.drop else self.wording
        wording = request.wording if needs == [request.description] else earlier
        return {
            "wording": wording if len(needs) == 1 else "",
            "examples": _joined(examples, without=request.disliked),
            "goes_with": companions,
            "description": ", ".join(needs)[-LONGEST_DESCRIPTION:],
            "orders": request.orders or ([] if "sort" in request.forget else self.orders),
        }

    def _questions_after(self, request: Request, starts: bool) -> dict[str, object]:
        told = {name for condition in request.conditions for name in condition.columns}
        told |= {EXAMPLE, REACTION} if request.liked or request.similar else set()
        waived = {name for c in self.conditions if request.drops(c) for name in c.columns}
        declined = sorted({self.open_question, *waived, *request.any_value} - told - {""})
        # Only a new subject makes earlier questions new, and never the one just asked.
        kinds = {c.id for c in request.conditions if not (c.is_bound or c.negated)}
        subject = kinds - {c.id for c in self.conditions} if kinds else told
        is_new = starts and (subject or request.description)
        return {
            "asked": _joined([self.open_question] if is_new else self.asked, without=[""]),
            "declined": _joined([] if is_new else self.declined, declined),
            "no_questions": self.no_questions
            if request.questions is None
            else not request.questions,
        }

    def without_subject(self) -> "SearchState":
        kept = [old for old in self.conditions if old.negated or old.lasting]
        fresh = {name: [] for name in ("examples", "goes_with", "orders", "acts")}
        return self.model_copy(
            update=fresh | {"conditions": kept, "description": "", "wording": ""}
        )

    def undone(self) -> "SearchState":
        last = dict(self.earlier[-1]) if self.earlier else {}
        return self.model_copy(update=last | {"earlier": self.earlier[:-1]})

    def with_profile(self, profile: Profile, schema: Schema) -> "SearchState":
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

    def while_viewing(self, item: str) -> "SearchState":
        """The item on the shop's page is "this one", unless one other item has the focus."""
        is_elsewhere = self.last_call or (self.last_question and self.last_question.items)
        if item == self.viewing and (is_elsewhere or len(self.in_focus) == 1):
            return self
        question = Request(intent="facts", items=[item])
        changes = {
            "viewing": item,
            "in_focus": [item],
            "last_question": question,
            "last_call": None,
        }
        return self.model_copy(update=changes)

    def after_asking(
        self, about: str, labels: list[str], options: list[Condition]
    ) -> "SearchState":
        asked = _joined(self.asked, [about], without=[""])
        offered = [*self.offered, labels][-MOST_ACTS:] if about else self.offered
        changes = {"asked": asked, "open_question": about, "offered": offered, "options": options}
        return self.model_copy(update=changes)

    def after_listing(self, reasons: dict[str, str], act: str) -> "SearchState":
        """`reasons` has the list's ids in order, each with why it was shown."""
        ids = list(reasons)
        changes = {"last_list": ids, "in_focus": ids, "shown": _joined(self.shown, ids)}
        changes |= {"reasons": reasons, "acts": [*self.acts, act][-MOST_ACTS:]}
        return self.model_copy(update=changes)

    def after_answering(self, question: Request | None, call: Call | None) -> "SearchState":
        """The list stays as it is, and the items asked about do not count as shown."""
        focus = question.items if question and question.items else self.in_focus
        changes = {"last_question": question, "last_call": call, "in_focus": focus}
        return self.model_copy(update=changes | {"last_list": self.last_list or focus})


def _replaces(new: Condition, old: Condition, schema: Schema, swap: bool = False) -> bool:
    if new.any_of == old.any_of:
        return True
    if new.is_nested or old.is_nested or not new.subjects & old.subjects:
        return False
    if new.preferred and not old.preferred:
        return False
    if new.is_bound or old.is_bound:
        return new.is_bound and old.is_bound and _replaces_bound(new, old)
    if set(old.any_of) <= set(new.any_of):
        return True
    if old.negated:
        return not new.negated and set(new.any_of) <= set(old.any_of)
    if new.negated:
        return False
    shared = [schema.by_name[name] for name in new.columns & old.columns if name in schema.by_name]
    # An item has one brand, and a variant one colour, so a second value can only mean a change.
    single = bool(shared) and all(
        c.kind in ("category", "boolean") or c.per_variant for c in shared
    )
    return single or (swap and not old.lasting)


def _replaces_bound(new: Condition, old: Condition) -> bool:
    """A new bound replaces an old one, unless the two close a range from opposite sides."""
    now, was = new.clauses[0], old.clauses[0]
    if old.negated and not new.negated and now.op == was.op == "between":
        return type(now.value) is type(was.value) and was.value <= now.value <= was.upper  # pyright: ignore
    if new.negated or old.negated:
        return new.negated == old.negated and now.op == was.op != "between"
    clauses = sorted((*new.clauses, *old.clauses), key=lambda clause: clause.op)
    if [clause.op[0] for clause in clauses] != ["<", ">"]:
        return True
    upper, lower = clauses
    return type(upper.value) is not type(lower.value) or upper.value <= lower.value  # pyright: ignore
