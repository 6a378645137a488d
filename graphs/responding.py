"""The `respond` node emits the items, then the reply, and closes the turn."""

import re
import time
import uuid
from collections.abc import Iterator

from langchain_core.messages import AIMessage, AIMessageChunk

from ..llm.calls import USAGE_KEYS
from .briefing import Brief, make_brief, with_names
from .grounding import Grounding, sentences
from .parts import Scene
from .profiles import update_profile
from .state import Json

MOST_SENTENCES = 4


def respond(scene: Scene) -> Json:
    state, brief = scene.state, make_brief(scene)
    understood = not state.get("feedback")
    items = state.get("bus", {})["items"] if understood else []
    corrections: list[Json] = []
    said = _reply(scene, brief, corrections)
    if scene.settings.reflection == "always" and understood and not state.get("typed"):
        said = list(said)
        tracker = state.get("bus", {})["tracker"]
        verdict = scene.parts.critic.judge(
            scene.message, scene.reading, tracker, scene.usage, " ".join(said)
        )
        if not verdict.right:
            return {
                "feedback": verdict.problem or "The reply was wrong.",
                "usage": dict(scene.usage),
            }
    scene.runtime.stream_writer({"items": items})
    reply, name = "", uuid.uuid4().hex
    for sentence in said:
        piece = f" {sentence}" if reply else sentence
        scene.say(AIMessageChunk(content=piece, id=name))
        reply += piece
    return _closed(scene, items, corrections) | {
        "reply": reply,
        "messages": [AIMessage(reply, id=name)],
    }


def _reply(scene: Scene, brief: Brief, corrections: list[Json]) -> Iterator[str]:
    """Notices, then the LLM's sentences that pass, then whatever those left unsaid."""
    yield from brief.notices
    passed, questions = [], []
    for labelled in _written(scene, brief, corrections):
        # A title can hold a question mark too.
        sentence = with_names(labelled, brief)
        if re.search("[?？؟]", labelled):
            questions.append(sentence)
        elif passed or not corrections:
            # After a dropped opening, the rest would speak of something unsaid.
            passed.append(sentence)
            yield sentence
    # A greeting may be one question alone. Anywhere else the policy decides whether to ask.
    wishes = scene.new_wishes
    chatting = scene.state.get("act") == "chat" and not (wishes.shown or wishes.no_questions)
    said = " ".join(passed + questions if chatting else passed)
    if brief.plain and not (said and any(text in said for text in brief.needed)):
        yield brief.plain
    questions = [question for question in questions if chatting or brief.is_asked_by(question)]
    if questions:
        yield questions[0]
    elif brief.question:
        yield brief.question


def _written(scene: Scene, brief: Brief, corrections: list[Json]) -> Iterator[str]:
    if not brief.task or not scene.settings.llm_replies:
        return
    # Shown a wish that was dropped, a model says that the items meet it.
    message = "" if scene.state.get("dropped") or scene.reading.unchecked else scene.message
    stated = " ".join([message, *(condition.label for condition in scene.plan.conditions)])
    grounding = Grounding(brief, scene.catalog, stated, scene.state.get("act") == "answer")
    prompt = brief.prompt(message)
    for place, sentence in enumerate(sentences(scene.parts.responder.stream(prompt, scene.usage))):
        if fault := grounding.fault(sentence):
            # The sentence itself stays out, since the trace reaches clients too.
            corrections.append({"sentence": place + 1, "fault": fault})
        elif sentence and place < MOST_SENTENCES:
            yield sentence


def _closed(scene: Scene, items: list[Json], corrections: list[Json]) -> Json:
    state, reading, schema = scene.state, scene.reading, scene.catalog.schema
    request, wishes, in_force = reading.request, scene.own_wishes, scene.wishes
    understood = not state.get("feedback")
    if understood:
        wishes = wishes.after(request, schema).after_showing(
            [item["id"] for item in items],
            as_list=request.intent != "facts",
            act=state.get("act", ""),
        )
        question = state.get("question") or {"about": "", "options": []}
        wishes = wishes.after_asking(question["about"], question["options"])
        in_force = scene.new_wishes
        if scene.store and (user := scene.settings.user):
            update_profile(scene.store, user, request, schema)
    dropped = state.get("dropped", []) if understood else []
    return {
        "wishes": wishes.model_dump(mode="json"),
        "items": items,
        "conditions": [c.label for c in in_force.in_force(schema) if c.label not in dropped],
        "unknown": reading.unknown if understood else [],
        "relaxed": [*dropped, *reading.unchecked] if understood else [],
        "trace": {
            "form": reading.form and reading.form.model_dump(exclude_defaults=True),
            "tracker": state.get("bus", {})["tracker"],
            "repairs": reading.repairs,
            "doubts": reading.doubts,
            "rechains": state.get("attempts", []),
            "unsolved": state.get("feedback", ""),
            "corrections": corrections,
        },
        "feedback": "",
        "usage": {key: scene.usage[key] for key in USAGE_KEYS},
        "seconds": round(time.time() - state.get("started", 0), 3),
    }
