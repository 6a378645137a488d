"""What the planner's LLM writes: one message's meaning, in the shopper's own terms.

The LLM copies each term and then names its role, and gives the intent last. A small model does
that far more reliably than it sorts terms into slots, and the schema can insist on a role for
every catalog term that the message holds.
"""

from itertools import islice
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, model_validator

from .cues import speaks_of_questions
from .message import Message, Term

MOST_TERMS = 12

Intent = Literal["find", "refine", "swap", "more", "choose", "facts", "count", "chat", "done"]
Comparison = Literal["older", "newer", "cheaper", "pricier"]
TitleRole = Literal["similar", "liked", "disliked", "seen", "asked", Comparison]
ValueRole = Literal["want", "avoid", "always", "never", "drop"]
Role = Literal[TitleRole, ValueRole, "or", "need", "ignore"]

TITLE_ROLES: tuple[str, ...] = get_args(TitleRole)
VALUE_ROLES: tuple[str, ...] = get_args(ValueRole)
ROLES: tuple[str, ...] = get_args(Role)
TALK = ("chat", "done")
# The assistant's own questions are a term that a shopper can want or avoid.
QUESTIONS = "questions"


class Form(BaseModel):
    model_config = ConfigDict(extra="forbid")

    language: str = ""
    limits: list[str] = []
    terms: dict[str, Role]
    sort: str = ""
    count: int = 0
    sql: str = ""
    do: Intent

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {"terms": {}} | {key: value for key, value in given.items() if value is not None}

    @property
    def other_language(self) -> str:
        english = self.language.lower() in ("english", "en")
        return self.language if self.language.isalpha() and not english else ""

    def compact(self) -> str:
        return self.model_dump_json(exclude_defaults=True)


def form_schema(message: Message) -> dict[str, Any]:
    """The schema for one message. What code can see in it, the form cannot leave out."""
    terms = {key: _roles(term, message) for key, term in islice(message.keys.items(), MOST_TERMS)}
    if speaks_of_questions(message):
        terms[QUESTIONS] = ["avoid", "want", "ignore"]
    counts = message.counts | {0} if message.counts else message.possible_counts
    properties: dict[str, Any] = {
        "language": {"type": "string", "maxLength": 20},
        "limits": {
            "type": "array",
            "items": {"type": "string"},
            "minItems": int(message.names_a_bound),
            "maxItems": len(message.amounts) or 2,
        },
        "terms": {
            "type": "object",
            "properties": {key: {"enum": roles} for key, roles in terms.items()},
            "required": list(terms),
            "additionalProperties": {"enum": list(ROLES)},
        },
        "sort": {"type": "string"},
        "count": {"enum": sorted(counts) or [0]},
        "sql": {"type": "string"},
        "do": {"enum": list(get_args(Intent))},
    }
    needed = {
        "language": message.may_be_foreign,
        "limits": message.amounts or message.compares,
        "count": message.counts,
    }
    return {
        "type": "object",
        "properties": properties,
        "required": [key for key in properties if needed.get(key) or key in ("terms", "do")],
        "additionalProperties": False,
    }


def _roles(term: Term, message: Message) -> list[str]:
    schema = message.catalog.schema
    # With no column for them, these would draw the model away from a limit on the right one.
    absent = [] if schema.with_role("price") else ["cheaper", "pricier"]
    absent += [] if schema.timeline else ["older", "newer"]
    roles = {"title": TITLE_ROLES, "name": (*TITLE_ROLES, *VALUE_ROLES, "need")}.get(
        term.kind, VALUE_ROLES
    )
    return [role for role in (*roles, "or", "ignore") if role not in absent]
