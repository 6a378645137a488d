"""Puts a message into English, where the catalog's words and the planner's checks are."""

from pydantic import BaseModel, ConfigDict, Field

from ... import prompts
from ...llm.calls import Speaker, Usage
from ...llm.encoder import ENGLISH_MODEL
from .message import Message


class Translation(BaseModel):
    model_config = ConfigDict(extra="forbid")

    written_in: str = Field(max_length=20)
    english: str = Field(min_length=1)


def in_english(message: Message, speaker: Speaker, usage: Usage) -> tuple[Message, str]:
    """The message to plan from, and the language that it was translated from, if any."""
    if not message.may_be_foreign or message.catalog.encoder.name != ENGLISH_MODEL:
        return message, ""
    found = speaker.structured(prompts.with_examples("translate", message.text), Translation, usage)
    if found is None or found.written_in.lower() in ("english", "en"):
        return message, ""
    translated = Message(found.english, message.catalog, translated=True)
    return (translated, found.written_in) if _is_faithful(translated, message) else (message, "")


def _is_faithful(translated: Message, message: Message) -> bool:
    """A translation that loses a number or a title is worse than none."""
    link = message.catalog.names.link
    named = {link(title) for title in translated.titles}
    return len(translated.amounts) + len(translated.counts) >= len(message.amounts) and all(
        translated.spells(title) or link(title) in named for title in message.titles
    )
