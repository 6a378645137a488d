"""ReDial's human dialogues (Li et al., 2018) as cases, and as events to learn from."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel, ConfigDict, field_validator

from ..catalog import Catalog
from ..catalog.settings import read_lines
from ..errors import InputError
from ..graphs.nodes.remember import LONGEST_MESSAGE
from ..recommenders.build import Progress, build_catalog
from .records import Case

_MENTION = re.compile(r"@(\d+)")
_CLOSING = "What else should I watch?"
DISLIKED = 0


class _Message(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    text: str
    senderWorkerId: str


class Dialogue(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    conversationId: str
    initiatorWorkerId: str
    messages: list[_Message]
    movieMentions: dict[str, str | None]
    initiatorQuestions: dict[str, dict[str, int]] = {}

    @field_validator("movieMentions", "initiatorQuestions", mode="before")
    @classmethod
    def _empty_list(cls, given: Any) -> Any:
        return given or {}


def redial_cases(path: Path, catalog: Catalog) -> list[Case]:
    """One for each message that recommends a new film, once the seeker has spoken."""
    cases = [case for own in read_lines(path, Dialogue) for case in _cases(own, catalog)]
    if not cases:
        raise InputError(f"No film of {path} is in the catalog, which must have ReDial's ids.")
    return cases


def _cases(dialogue: Dialogue, catalog: Catalog) -> Iterator[Case]:
    lines: list[str] = []
    mentioned: list[str] = []
    heard = False

    def title(mention: re.Match[str]) -> str:
        return " ".join((dialogue.movieMentions.get(mention[1]) or mention[0]).split())

    for number, message in enumerate(dialogue.messages):
        seeking = message.senderWorkerId == dialogue.initiatorWorkerId
        new = [i for i in dict.fromkeys(_MENTION.findall(message.text)) if i not in mentioned]
        targets = [item for item in new if item in catalog.row_of]
        if targets and heard and not seeking:
            told = "\n".join(lines)[-(LONGEST_MESSAGE - len(_CLOSING) - 1) :]
            yield Case(
                id=f"{dialogue.conversationId}-{number}",
                user=dialogue.conversationId,
                targets=targets,
                mentioned=list(mentioned),
                message=f"{told}\n{_CLOSING}",
            )
        heard |= seeking
        mentioned += new
        lines.append(f"{'me' if seeking else 'you'}: {_MENTION.sub(title, message.text)}")


def build_redial_catalog(films: Path, dialogues: Path, out: Path, progress: Progress) -> None:
    """`films` is a JSON object of films by id. Each dialogue is a user who likes what it mentions,
    except what the seeker marked as disliked."""
    try:
        by_id = json.loads(films.read_bytes())
        items = pd.DataFrame([{"id": item} | film for item, film in by_id.items()])
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"Cannot read {films} as a JSON object of films by id: {error}") from error
    events = [
        (dialogue.conversationId, item)
        for dialogue in read_lines(dialogues, Dialogue)
        for item in _MENTION.findall(" ".join(message.text for message in dialogue.messages))
        if dialogue.initiatorQuestions.get(item, {}).get("liked") != DISLIKED
    ]
    liked = pd.DataFrame(dict.fromkeys(events).keys(), columns=["user", "id"])  # pyright: ignore
    build_catalog(items, liked, out=out, noun="movie", progress=progress)
