"""Merges messages as LangGraph does, and notices when a caller hands over another history."""

from typing import Any

from langchain_core.messages import AnyMessage, convert_to_messages
from langgraph.graph import add_messages


class Merged(list[AnyMessage]):
    """`rewritten` is the latest update, if that did not begin with all that was stored.

    From a parent graph, such an update is the whole conversation with messages edited or removed.
    """

    rewritten: list[AnyMessage] | None = None


def merge_messages(stored: list[AnyMessage], update: Any) -> list[AnyMessage]:
    given: Any = convert_to_messages(update if isinstance(update, list) else [update])
    merged = Merged(add_messages(list(stored), given))  # pyright: ignore
    merged.rewritten = given if given[: len(stored)] != stored else None
    return merged
