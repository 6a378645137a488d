"""The `remember` node opens a turn."""

import time
from collections import Counter

from langchain_core.messages import HumanMessage, SystemMessage
from langgraph.types import Overwrite
from pydantic import ValidationError

from ... import prompts
from ...catalog.settings import first_problem
from ...errors import InputError, ModelError
from ...llm.calls import Usage
from ...planners.task import Reading, Request
from ..context import NodeContext
from ..limits import LONGEST_MESSAGE, check_request
from ..messages import Merged
from ..profiles import read_profile
from ..state import Json

HISTORY_TOKENS = 300
LONGEST_SUMMARY = 500


def remember(context: NodeContext) -> Json:
    started, usage, messages = time.time(), Counter[str](), context.state["messages"]
    rewritten = messages.rewritten if isinstance(messages, Merged) else None
    if rewritten is not None and context.parent_owns_messages:
        messages = rewritten
    request, last = _typed_request(context), (messages or [None])[-1]
    message = last.text.strip() if isinstance(last, HumanMessage) else ""
    if request is None and not message:
        raise InputError("There is nothing to answer: send a user's message or a typed request.")
    if len(message) > LONGEST_MESSAGE:
        raise InputError(f"A message can have at most {LONGEST_MESSAGE:,} characters.")
    user, store = context.settings.user, context.store
    owner = context.state.get("owner") or user
    if user and user != owner:
        raise InputError("This thread is another user's. Start a new one.")
    if messages is rewritten:
        # What the parent removed must not live on in the summary either.
        history = {"messages": Overwrite(messages), "summary": "", "summarised": 0}
    else:
        history = {} if request else _summary(context, usage)
    search, viewing = context.own_search, context.settings.viewing
    # A shop's page may show an item that the catalog does not have yet.
    if viewing and viewing in context.catalog.row_of and not request:
        search = search.while_viewing(viewing)
    return history | {
        "owner": owner,
        "search": search.model_dump(mode="json"),
        "started": started,
        "message": message,
        "typed": request is not None,
        "reading": Reading(request=request).model_dump(mode="json") if request else {},
        "profile": read_profile(store, user).model_dump(mode="json") if user and store else {},
        "attempts": [],
        "results": [],
        "rechains_left": context.components.rechains,
        "feedback": "",
        "usage": dict(usage),
    }


def _typed_request(context: NodeContext) -> Request | None:
    given, catalog = context.state.get("request"), context.catalog
    if given is None:
        return None
    try:
        request = Request.model_validate(given)
    except ValidationError as error:
        raise InputError(f"The request is not valid: {first_problem(error)}") from error
    check_request(request)
    for item in request.named:
        if item not in catalog.row_of:
            raise InputError(f"No item has the id {item!r}.")
    for order in request.orders:
        if not ((column := catalog.schema.by_name.get(order.column)) and column.is_ordered):
            raise InputError(f"{order.column!r} is no number or date column to sort by.")
    if request.intent == "values" and not set(request.about[:1]) & catalog.schema.by_name.keys():
        raise InputError("To list a column's values, name it in `about`.")
    for condition in request.conditions:
        # One that cannot run would be kept, and would break every later search.
        catalog.matching(condition.sql(catalog.schema))
    return request


def _summary(context: NodeContext, usage: Usage) -> Json:
    """Conditions and tastes are in the search, so a summary that forgets one loses nothing."""
    state, speaker = context.state, context.components.responder
    done = state.get("summarised", 0)
    recent = context.answered[done:]
    # Three bytes to a token is on the safe side for English and about right for Chinese.
    if sum(len(text.encode()) // 3 + 3 for text in recent) <= HISTORY_TOKENS:
        return {}
    if not speaker or context.components.planner.reader.kind == "trained":
        # The trained reader needs no history, so none is worth an LLM call.
        return {"summarised": done + len(recent) - 1}
    # A host may hand over a long history at once.
    told = "\n".join(recent)[-2 * LONGEST_MESSAGE :]
    earlier = f"Summary so far: {state.get('summary') or 'none'}\nMessages since:\n{told}"
    prompt = [SystemMessage(prompts.render("summary")), HumanMessage(earlier)]
    try:
        summary = " ".join(speaker.text(prompt, usage).split())[:LONGEST_SUMMARY]
    except ModelError:
        summary = ""
    return {"summary": summary or state.get("summary", ""), "summarised": done + len(recent)}
