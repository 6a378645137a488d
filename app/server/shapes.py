"""The API's bodies, as its OpenAPI document shows them."""

import json
import re
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from ...graphs import Request
from ...graphs.limits import LONGEST_MESSAGE


class _Given(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _can_be_stored(cls, given: Any) -> Any:
        written = json.dumps(given, ensure_ascii=False, default=str)
        if re.search(r"[\ud800-\udfff]|(?<!\\)(\\\\)*\\u0000", written):
            raise ValueError("a text holds a NUL or half of a character")
        return given


class NewThread(_Given):
    user: str | None = Field(
        default=None, min_length=1, max_length=200, description="Whose profile. Needs the token"
    )
    where: str | None = Field(
        default=None,
        min_length=1,
        description="A SQL condition that every item meets. Needs the token",
    )


class Said(_Given):
    text: str = Field(default="", description=f"At most {LONGEST_MESSAGE:,} characters")
    request: Request | None = Field(
        default=None, description="A button's meaning. No LLM is called, and `text` is its label"
    )
    viewing: str | None = Field(
        default=None, max_length=500, description='The id of the item that "this" means'
    )

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        self.text = self.text.strip()
        if not self.text and self.request is None:
            raise ValueError("give a text or a request")
        if self.request and self.request.sql:
            raise ValueError("a request over HTTP cannot hold SQL")
        return self


class Action(_Given):
    action: Literal["click", "cart"]
    item: str = Field(description="Its id")


class Turn(BaseModel):
    number: int = Field(default=0, description="Its place in the thread, from 0")
    request: dict[str, Any] | None = Field(default=None, description="That of a button")
    text: str = Field(description="What the shopper said")
    reply: str
    items: list[dict[str, Any]] = Field(description="Each with id, title, columns and reason")
    act: str
    question: dict[str, Any] | None = Field(description="`about`, `options` and their `requests`")
    conditions: list[str]
    chips: list[str] = Field(default=[], description="The same conditions in a shopper's words")
    unknown: list[str]
    relaxed: list[str]
    evidence: list[dict[str, Any]] = Field(default=[], description="What the reply rests on")
    trace: dict[str, Any]
    usage: dict[str, int]
    seconds: float


class ThreadId(BaseModel):
    id: str = Field(description="Whoever has it can read, continue and delete the thread")


class Thread(ThreadId):
    turns: list[Turn]
    starters: list[dict[str, Any]] = Field(description="Messages to offer before the first turn")


class Problem(BaseModel):
    error: str
