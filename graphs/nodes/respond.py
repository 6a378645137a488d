"""The `respond` node emits the items, then the reply, and closes the turn."""

import time
import uuid

from langchain_core.messages import AIMessage, AIMessageChunk

from ...catalog import Condition
from ...catalog.words import words_of
from ...llm.calls import USAGE_KEYS
from ...planners.task import SearchState
from ...planners.task.request import ANSWERS
from ...planners.task.view import search_lines
from ...replies import Outcome, Phrasebook, Writer, reply_to
from ...replies.wording import chip
from ..context import NodeContext
from ..profiles import profile_writes
from ..state import Json, Trace

TELLING_WORDS = 3


def respond(context: NodeContext) -> Json:
    state, components, outcome = context.state, context.components, _outcome(context)
    items = context.findings["items"] if outcome.understood else []
    speaker = components.responder if context.settings.llm_replies else None
    say = Phrasebook(context.catalog.schema.noun, _language(context), speaker, context.usage)
    writer = Writer(context.catalog, say, speaker, context.usage)
    said = reply_to(outcome, writer)
    # Planning again would run an owner's tool again.
    can_redo = outcome.understood and not state.get("typed") and not outcome.results
    if context.settings.reflection == "always" and components.critic and can_redo:
        said, tracker = list(said), context.findings["tracker"]
        verdict = components.critic.judge(
            context.message, context.reading, tracker, context.usage, " ".join(said)
        )
        if not verdict.right:
            feedback = verdict.problem or "The reply was wrong."
            return {"feedback": feedback, "usage": dict(context.usage)}
    context.runtime.stream_writer({"items": items} | _wishes(context, outcome, say))
    reply, name = "", uuid.uuid4().hex
    for sentence in said:
        piece = f" {sentence}" if reply else sentence
        context.say(AIMessageChunk(content=piece, id=name))
        reply += piece
    closed = _closed(context, outcome, writer)
    return closed | {"items": items, "reply": reply, "messages": [AIMessage(reply, id=name)]}


def _language(context: NodeContext) -> str:
    """A button, a name or a number tells nothing of the language, so the last one holds."""
    tells = not context.state.get("typed") and len(words_of(context.message)) >= TELLING_WORDS
    named = context.reading.language.capitalize()
    return named or (
        "" if tells and context.reading.commands else context.state.get("language", "")
    )


def _outcome(context: NodeContext) -> Outcome:
    state = context.state
    return Outcome(
        catalog=context.catalog,
        message=context.message,
        typed=state.get("typed", False),
        understood=not state.get("feedback"),
        reading=context.reading,
        search=context.new_search,
        met=context.plan.conditions,
        dropped=state.get("dropped", []),
        findings=context.findings,
        results=state.get("results", []),
        act=state.get("act", ""),
        question=state.get("question"),
    )


def _wishes(context: NodeContext, outcome: Outcome, say: Phrasebook) -> Json:
    schema = context.catalog.schema
    in_force = (context.new_search if outcome.understood else context.search).in_force(schema)
    return {
        "conditions": [condition.label for condition in in_force],
        "chips": [chip(condition, schema, say) for condition in in_force],
    }


def _closed(context: NodeContext, outcome: Outcome, writer: Writer) -> Json:
    state, reading, schema = context.state, context.reading, context.catalog.schema
    understood, user = outcome.understood, context.settings.user
    if understood and context.store and user:
        context.write(
            profile_writes(context.store, user, reading.request, schema, context.own_search)
        )
    trace = Trace(
        form=reading.form,
        search=list(search_lines(context.search, context.catalog)),
        tracker=context.findings["tracker"],
        repairs=[],
        doubts=reading.doubts,
        rechains=state.get("attempts", []),
        unsolved=state.get("feedback", ""),
        unanswered=writer.had_no_answer,
        corrections=writer.corrections,
    )
    search = _search_after(context, outcome) if understood else context.own_search
    relaxed = [*outcome.dropped, *outcome.findings["unmet"], *filter(None, [outcome.not_found])]
    return {
        "search": search.model_dump(mode="json"),
        **_wishes(context, outcome, writer.say),
        "unknown": reading.unknown if understood else [],
        "relaxed": relaxed if understood else [],
        "evidence": writer.evidence,
        "language": writer.say.language,
        "trace": trace,
        "feedback": "",
        "usage": {key: context.usage[key] for key in USAGE_KEYS},
        "seconds": round(time.time() - state.get("started", 0), 3),
    }


def _search_after(context: NodeContext, outcome: Outcome) -> SearchState:
    reading, items = context.reading, outcome.findings["items"]
    search = context.own_search.after(reading.request, context.catalog.schema)
    call, asked = reading.calls[-1] if reading.calls else None, None
    if reading.request.intent in (*ANSWERS, "choose"):
        ids = [item["id"] for item in items] or reading.request.items
        asked = reading.request.model_copy(update={"items": ids, "conditions": []})
    search = search.after_answering(asked, call)
    if items and not asked:
        search = search.after_listing({item["id"]: item["reason"] for item in items}, outcome.act)
    if not (question := outcome.question):
        return search.after_asking("", [], [])
    options = [own for answer in question["requests"] for own in answer.get("conditions", [])]
    conditions = list(map(Condition.model_validate, options))
    return search.after_asking(question["about"], question["options"], conditions)
