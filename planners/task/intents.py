"""Puts a request's intent right where the rest of the request contradicts it."""

from ...catalog.words import words_of
from .answers import follow_the_list
from .cues import (
    adds_to_the_search,
    asks_how_many,
    starts_over,
)
from .form import TALK
from .message import Message
from .request import Reading, Request
from .wishes import Wishes, wanted_columns

_POINTERS = frozenset({"those", "these", "them", "ones"})
_OTHERS = frozenset({"else", "other", "others", "another", "different", "more", "next"})
_RESTARTS = frozenset(
    {"forget", "scrap", "never", "nevermind", "actually", "rather", "now", "different", "all"}
)
_FRESH_STARTS = _RESTARTS | {"start", "anything", "whatever", "surprise"}


def settle_intent(reading: Reading, message: Message, wishes: Wishes) -> None:
    request, written = reading.request, reading.request.intent
    words = set(words_of(message.text))
    if request.intent in ("find", "refine", "swap") and asks_how_many(message.text):
        request.intent = "count" if request.conditions else request.intent
    follow_the_list(reading, message, wishes)
    if request.intent in ("facts", "choose"):
        _find_its_items(reading, wishes)
    elif request.intent in TALK and any(not c.lasting for c in request.conditions):
        request.intent = "refine"
    elif request.intent == "count":
        request.within = wishes.has_subject and bool(words & {"those", "these", "them"})
        if request.description and request.description not in reading.unchecked:
            reading.unchecked.append(request.description)
    elif request.intent not in TALK and request.items:
        request.liked, request.items = [*request.liked, *request.items], []
    wants = any(not (c.negated or c.is_bound) for c in request.conditions)
    restarts = wants and starts_over(message.text) and not _maker_columns(request, message)
    if restarts and request.intent in ("refine", "swap"):
        request.intent = "find"
    new_subject = request.liked or request.description or request.drop or reading.unknown
    if request.intent == "find" and wishes.has_subject and not (new_subject or restarts):
        if _only_narrows(request, message, wishes):
            request.intent = "refine"
        elif words & {"same", "instead"} or _changes_the_maker(request, message, wishes):
            request.intent = "swap"
        elif not words & _RESTARTS and (words & _POINTERS or _maker_columns(request, message)):
            request.intent = "refine"
    if request.intent == "swap" and adds_to_the_search(message.text):
        request.intent = "refine"
    adds_nothing = wishes.shown and _adds_nothing(reading, wishes)
    if (
        adds_nothing
        and request.intent == "find"
        and not (request.conditions or words & _FRESH_STARTS)
    ):
        # A search that names nothing is no reason to forget the one in force.
        request.intent = "refine"
    asks_for_others = adds_nothing and words & _OTHERS
    if asks_for_others and request.intent in ("find", "refine", "swap"):
        request.intent = "more"
    if request.intent != written:
        reading.repairs.append(f'Read "{written}" as "{request.intent}"')


def _find_its_items(reading: Reading, wishes: Wishes) -> None:
    """A question or a choice needs items to be about."""
    request = reading.request
    if request.items or reading.unknown or request.sql:
        return
    searches = request.conditions or request.description or request.order_by
    resembling = reading.form and "similar" in reading.form.terms.values()
    if request.liked and not searches and not resembling:
        request.items, request.liked = request.liked, []
    elif searches or request.liked:
        request.intent = "find"
    elif wishes.in_focus:
        request.items = wishes.in_focus
    elif not reading.faults:
        reading.faults.append(f'"{request.intent}" needs a title that is "asked".')


def _adds_nothing(reading: Reading, wishes: Wishes) -> bool:
    added = reading.request.model_dump(
        exclude_defaults=True, exclude={"intent", "conditions", "count", "others", "questions"}
    )
    known = all(condition in wishes.conditions for condition in reading.request.conditions)
    return known and not (added or reading.unknown or reading.unchecked)


def _only_narrows(request: Request, message: Message, wishes: Wishes) -> bool:
    """An exclusion, a bound, an order or a copy from the search names no new subject."""
    copied = [c for c in wishes.conditions if not message.spells(c.label)]
    said = request.conditions or request.seen or request.disliked or request.order_by
    return bool(said) and all(c.negated or c.is_bound or c in copied for c in request.conditions)


def _maker_columns(request: Request, message: Message) -> set[str]:
    """Those that the request is about, if it names a maker and nothing else."""
    makers = {column.name for column in message.catalog.schema.columns if column.role == "maker"}
    return makers & request.conditions[0].columns if len(request.conditions) == 1 else set()


def _changes_the_maker(request: Request, message: Message, wishes: Wishes) -> bool:
    return bool(_maker_columns(request, message) & wanted_columns(wishes.conditions))
