"""What the planner's LLM writes: one message's meaning, in the shopper's own terms."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

Intent = Literal["find", "refine", "swap", "more", "choose", "facts", "count", "chat"]


def _as_texts(value: Any) -> Any:
    parts = value if isinstance(value, list) else [value]
    return list(dict.fromkeys(str(part).strip() for part in parts if str(part).strip()))


Texts = Annotated[list[str], Field(max_length=12), BeforeValidator(_as_texts)]


class Form(BaseModel):
    # Constrained decoders keep this order of keys, so demonstrations are printed in it too.
    model_config = ConfigDict(extra="forbid")

    do: Intent
    liked: Texts = []
    disliked: Texts = []
    seen: Texts = []
    items: Texts = []
    want: Texts = []
    avoid: Texts = []
    always: Texts = []
    never: Texts = []
    limits: Texts = []
    about: str = ""
    drop: Texts = []
    sort: str = ""
    count: int = 0
    sql: str = ""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        return (
            {k: v for k, v in given.items() if v is not None} if isinstance(given, dict) else given
        )

    def compact(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    def texts(self) -> list[str]:
        """Everything that the form says, apart from its intent."""
        said = self.model_dump(exclude_defaults=True, exclude={"do", "count"}).values()
        return [text for value in said for text in (value if isinstance(value, list) else [value])]
