"""Reads a chat model's answer: its words without its thinking, and how it ended."""

from collections import Counter
from typing import TypeAlias, TypeVar

import json_repair
from langchain_core.messages import BaseMessage
from pydantic import BaseModel, ValidationError

Usage: TypeAlias = Counter[str]
Answer = TypeVar("Answer", bound=BaseModel)

# Where providers say why an answer ended, and their words for it.
_ENDINGS = ("finish_reason", "stop_reason", "done_reason", "status")
_CUT_OFF = {"length", "max_tokens", "incomplete", "model_context_window_exceeded"}
_DECLINED = {
    "content_filter",
    "refusal",
    "safety",
    "prohibited_content",
    "blocklist",
    "recitation",
    "spii",
}


def _endings(message: BaseMessage) -> set[str]:
    told = message.response_metadata
    reason = (told.get("incomplete_details") or {}).get("reason")
    return {str(own).lower() for own in [reason, *map(told.get, _ENDINGS)]}


def is_cut_off(message: BaseMessage) -> bool:
    return not _endings(message).isdisjoint(_CUT_OFF)


def is_declined(message: BaseMessage) -> bool:
    """By the model, or by a filter around it."""
    blocks = [own for own in message.content if isinstance(own, dict)]
    feedback = message.response_metadata.get("prompt_feedback") or {}
    return bool(
        message.additional_kwargs.get("refusal")
        or any(own.get("type") == "refusal" for own in blocks)
        or feedback.get("block_reason")
        or _endings(message) & _DECLINED
    )


def has_thought(message: BaseMessage) -> bool:
    counts = (getattr(message, "usage_metadata", None) or {}).get("output_token_details", {})
    return bool(counts.get("reasoning")) or without_thinking(message.text) != message.text.lstrip()


def without_thinking(text: str) -> str:
    """Some chat templates open the thought themselves, so that only its end is in the answer.

    >>> list(map(without_thinking, ["<think>Hm.</think> Yes", "Hm.</think> Yes", "<think>Hm"]))
    ['Yes', 'Yes', '']
    """
    return text.rpartition("</think>")[2].partition("<think>")[0].lstrip()


def parsed(text: str, shape: type[Answer]) -> Answer | None:
    start, end = text.find("{"), text.rfind("}")
    # Closing an object that was cut off would lose its last conditions without a trace.
    if not 0 <= start < end:
        return None
    found = json_repair.loads(text[start : end + 1])
    try:
        return shape.model_validate(found[0] if isinstance(found, list) and found else found)
    except ValidationError:
        return None


def count_tokens(message: BaseMessage, usage: Usage) -> None:
    counts = getattr(message, "usage_metadata", None) or {}
    usage["prompt_tokens"] += counts.get("input_tokens", 0)
    usage["cached_tokens"] += counts.get("input_token_details", {}).get("cache_read") or 0
    usage["completion_tokens"] += counts.get("output_tokens", 0)
