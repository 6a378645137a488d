"""What the planner's LLM writes: one message's meaning, in the shopper's own terms.

The LLM copies each term and then names its role, and gives the intent last. A small model does
that far more reliably than it sorts terms into slots, and the schema can insist on a role for
every catalog term that the message holds.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, model_validator

Intent = Literal["find", "refine", "swap", "more", "choose", "facts", "count", "chat"]
Comparison = Literal["older", "newer", "cheaper", "pricier"]
TitleRole = Literal["similar", "liked", "disliked", "seen", "asked", Comparison]
ValueRole = Literal["want", "avoid", "always", "never", "drop"]
Role = Literal[TitleRole, ValueRole, "or", "need", "ignore"]

TITLE_ROLES: tuple[str, ...] = get_args(TitleRole)
VALUE_ROLES: tuple[str, ...] = get_args(ValueRole)
ROLES: tuple[str, ...] = get_args(Role)


class Form(BaseModel):
    model_config = ConfigDict(extra="forbid")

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

    def compact(self) -> str:
        return self.model_dump_json(exclude_defaults=True)


def form_schema(
    terms: Mapping[str, Sequence[str]], amounts: int, counts: Collection[int], counted: bool
) -> dict[str, Any]:
    """The schema for one message: its `terms` with the roles that each can have.

    `amounts` is how many numbers need a limit, and `counted` whether one of `counts` is asked for.
    """
    properties: dict[str, Any] = {
        "limits": {"type": "array", "items": {"type": "string"}, "maxItems": amounts or 2},
        "terms": {
            "type": "object",
            "properties": {term: {"enum": list(roles)} for term, roles in terms.items()},
            "required": list(terms),
            "additionalProperties": {"enum": list(ROLES)},
        },
        "sort": {"type": "string"},
        "count": {"enum": sorted(counts)},
        "sql": {"type": "string"},
        "do": {"enum": list(get_args(Intent))},
    }
    needed = {"limits": amounts, "terms": True, "count": counted, "do": True}
    if not counts:
        del properties["count"]
    return {
        "type": "object",
        "properties": properties,
        "required": [key for key in properties if needed.get(key)],
        "additionalProperties": False,
    }
