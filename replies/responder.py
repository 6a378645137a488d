"""Puts a reply together: notices, then answers, then the words of the policy's act."""

from collections.abc import Iterator

from ..planners.task import Request
from . import notices, surveys
from .answering import about_items, about_the_shop
from .outcome import Outcome
from .reasons import why
from .suggesting import small_talk, suggestion
from .wording import name_of
from .writer import Writer


def reply_to(outcome: Outcome, writer: Writer) -> Iterator[str]:
    """Sentence by sentence. The `writer` then holds the evidence and the corrections."""
    sentences = _sentences(outcome, writer)
    yield next(sentences, "") or writer.say("found_nothing")
    yield from sentences


def _sentences(outcome: Outcome, writer: Writer) -> Iterator[str]:
    reading, say = outcome.reading, writer.say
    if not outcome.understood or reading.request.intent == "unclear":
        yield say("declined" if reading.declined else "unclear")
        return
    yield from notices.about_names(outcome, say)
    for question in reading.asked:
        yield from _answer(outcome, question, writer) if question.items else ()
    yield from notices.about_the_search(outcome, say)
    yield from notices.from_tools(outcome, writer)
    if reading.beyond:
        yield from about_the_shop(outcome, writer)
    yield from _act(outcome, writer)


def _act(outcome: Outcome, writer: Writer) -> Iterator[str]:
    act, reading, say = outcome.act, outcome.reading, writer.say
    request = reading.request
    if act == "clarify":
        yield say("name_another" if outcome.search.no_questions else "ask_another")
    elif act == "chat" and request.questions is False:
        yield say("no_questions")
    elif act == "chat" and outcome.typed and request.liked:
        yield say(
            "keep_in_mind", items=say.listed(list(map(name_of, outcome.records(request.liked))))
        )
    elif act in ("chat", "close"):
        yield from small_talk(outcome, say).said(writer)
    elif act != "answer":
        yield from suggestion(outcome, say).said(writer) if outcome.findings["items"] else ()
    elif request.sql or request.items or request.intent != "facts":
        # The items of an owner's tool are in the request too, and the tool has answered.
        is_a_call = outcome.results and not (request.about or request.intent != "facts")
        yield from () if is_a_call else _answer(outcome, request, writer)


def _answer(outcome: Outcome, question: Request, writer: Writer) -> Iterator[str]:
    if question.intent == "count":
        return surveys.count(outcome, writer.say).said(writer)
    if question.intent == "values":
        return surveys.values(outcome, writer.say).said(writer)
    if not question.items:
        return surveys.looked_up(outcome, writer.say).said(writer)
    return (why if question.intent == "why" else about_items)(outcome, question, writer)
