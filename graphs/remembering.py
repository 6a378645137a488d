"""The `remember` node opens a turn."""

import time
from collections import Counter

from langchain_core.messages import HumanMessage, SystemMessage
from pydantic import ValidationError

from .. import prompts
from ..catalog.settings import first_problem
from ..errors import InputError
from ..llm.calls import Usage
from ..planners.task import Reading, Request
from .parts import Scene
from .profiles import read_profile
from .state import Json

LONGEST_MESSAGE = 2000
HISTORY_TOKENS = 300
LONGEST_SUMMARY = 500


def remember(scene: Scene) -> Json:
    started, usage = time.time(), Counter[str]()
    request, last = _typed_request(scene), (scene.state["messages"] or [None])[-1]
    message = last.text.strip() if isinstance(last, HumanMessage) else ""
    if request is None and not message:
        raise InputError("There is nothing to answer: send a user's message or a typed request.")
    if len(message) > LONGEST_MESSAGE:
        raise InputError(f"A message can have at most {LONGEST_MESSAGE:,} characters.")
    user, store = scene.settings.user, scene.store
    owner = scene.state.get("owner") or user
    if user and user != owner:
        raise InputError("This thread is another user's. Start a new one.")
    return {
        "owner": owner,
        **({} if request else _summary(scene, usage)),
        "started": started,
        "message": message,
        "typed": request is not None,
        "reading": Reading(request=request).model_dump(mode="json") if request else {},
        "profile": read_profile(store, user).model_dump(mode="json") if user and store else {},
        "attempts": [],
        "rechains_left": max(scene.parts.rechains, 0),
        "feedback": "",
        "usage": dict(usage),
    }


def _typed_request(scene: Scene) -> Request | None:
    given = scene.state.get("request")
    if given is None:
        return None
    try:
        request = Request.model_validate(given)
    except ValidationError as error:
        raise InputError(f"The request is not valid: {first_problem(error)}") from error
    for item in (*request.liked, *request.disliked, *request.seen, *request.items):
        if item not in scene.catalog.row_of:
            raise InputError(f"No item has the id {item!r}.")
    column = scene.catalog.schema.by_name.get(request.order_by or "")
    if request.order_by and not (column and column.is_ordered):
        raise InputError(f"{request.order_by!r} is no number or date column to sort by.")
    for condition in request.conditions:
        # One that cannot run would be kept, and would break every later search.
        scene.catalog.matching(condition.sql(scene.catalog.schema))
    return request


def _summary(scene: Scene, usage: Usage) -> Json:
    """Conditions and tastes are in the wishes, so a summary that forgets one loses nothing."""
    done = scene.state.get("summarised", 0)
    recent = scene.answered[done:]
    # Three bytes to a token is on the safe side for English and about right for Chinese.
    if sum(len(text.encode()) // 3 + 3 for text in recent) <= HISTORY_TOKENS:
        return {}
    # A host may hand over a long history at once.
    told = "\n".join(recent)[-2 * LONGEST_MESSAGE :]
    earlier = f"Summary so far: {scene.state.get('summary') or 'none'}\nMessages since:\n{told}"
    prompt = [SystemMessage(prompts.render("summary")), HumanMessage(earlier)]
    summary = " ".join(scene.parts.responder.text(prompt, usage).split())[:LONGEST_SUMMARY]
    return {"summary": summary or scene.state.get("summary", ""), "summarised": done + len(recent)}
