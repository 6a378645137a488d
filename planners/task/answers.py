"""An answer to a question, or to a list that missed, goes on with the same search."""

import re

from ...catalog import Condition, where_sql
from .cues import (
    asks_about,
    is_still_looking,
    rejects_the_list,
    rejects_the_options,
    says_goodbye,
    starts_over,
    turns_down,
)
from .form import TALK
from .message import Message
from .request import Reading, Request
from .wishes import EXAMPLE, REACTION, Wishes, wanted_columns

NESTED = 0.8
_MOVES_ON = re.compile(r"(?i)\b(instead|actually|forget|different|switch|change|(?<!for )now)\b")
_SWAPS = re.compile(r"(?i)^or\b|\b(rather|about|make it)\b")
_INDIFFERENT = re.compile(r"(?i)no preference|not sure|n['’]?t (really )?(mind|care|know)")


def follow_the_list(reading: Reading, message: Message, wishes: Wishes) -> None:
    request, about, text = reading.request, wishes.open_question, message.text
    if (
        starts_over(text)
        or request.intent == "count"
        or (request.intent in TALK and says_goodbye(text))
    ):
        return
    rejects = bool(wishes.shown) and (rejects_the_list(text) or rejects_the_options(text, about))
    if about in (EXAMPLE, REACTION) and _names_one(request, message, wishes):
        request.liked, request.items = [*request.liked, *request.items], []
        request.intent = "refine"
        request.others = about == REACTION and set(request.liked) <= set(wishes.shown)
    elif request.intent in ("find", "swap") and _gives_the_value(request, text, wishes):
        request.intent = "refine"
    elif rejects and request.intent in ("find", "swap", *TALK):
        adds = _is_unstated(request, wishes) or _nests(request, message, wishes)
        request.intent = "refine" if adds and "instead" not in text.lower() else "swap"
    elif request.intent == "done" and is_still_looking(text):
        request.intent = "more"
    elif request.intent == "chat" and about and _INDIFFERENT.search(text):
        request.intent = "refine"
    if rejects and request.intent in ("refine", "swap"):
        request.others = True


def _names_one(request: Request, message: Message, wishes: Wishes) -> bool:
    if request.intent in ("facts", "choose"):
        return bool(request.items or request.liked) and not asks_about(message.text)
    stays = _is_unstated(request, wishes) and not _MOVES_ON.search(message.text)
    named = bool(request.items or request.liked) and request.intent != "done"
    return named and (stays or request.intent in ("refine", "more"))


def _gives_the_value(request: Request, text: str, wishes: Wishes) -> bool:
    """A second value of a list is surely an answer only if it was offered."""
    answers = {c.label for c in request.conditions if wishes.open_question in c.columns}
    if not answers or _MOVES_ON.search(text):
        return False
    offered = any(answers & set(options) for options in wishes.offered[-1:])
    adds = rejects_the_list(text) or not (turns_down(text) or _SWAPS.search(text))
    return _is_unstated(request, wishes) or (offered and adds)


def _nests(request: Request, message: Message, wishes: Wishes) -> bool:
    """Whether the new kind lies within the earlier one or around it, as lipstick in make-up."""
    catalog = message.catalog

    def holders(conditions: list[Condition]) -> set[int]:
        kinds = [c for c in conditions if not (c.negated or c.is_bound)]
        known = (c for c in kinds if c.columns <= {"title", *catalog.schema.by_name})
        return set(catalog.matching(where_sql(known, catalog.schema)).tolist())

    old, new = holders(wishes.conditions), holders(request.conditions)
    return len(old & new) >= NESTED * min(len(old), len(new)) > 0


def _is_unstated(request: Request, wishes: Wishes) -> bool:
    """Whether no new value could be meant in place of an earlier one."""
    stated = wanted_columns(wishes.conditions)
    return not any(c.columns & stated for c in request.conditions if not (c.negated or c.is_bound))
