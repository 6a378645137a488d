"""What an owner can decide about a build. Whatever is left unset is inferred."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..errors import InputError
from .platform import Platform
from .schema import Kind
from .words import sql_name

Shape = TypeVar("Shape", bound=BaseModel)


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class ColumnSettings(_Strict):
    kind: Kind | None = None
    description: str = ""
    hidden: bool | None = None
    ask: bool | None = None


class Assistant(_Strict):
    """How the assistant presents itself, and what it features."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    name: str = Field(default="Shop assistant", min_length=1, max_length=60)
    greeting: str = Field(default="What are you looking for?", min_length=1, max_length=200)
    tone: str = Field(default="", max_length=120)
    color: str = Field(default="#1f5e52", pattern="^#[0-9a-fA-F]{6}$")
    featured: list[str] = Field(default=[], max_length=1000)
    cart_url: str = Field(default="", pattern=r"^(https?://\S+)?$")


class Settings(_Strict):
    id: str | None = None
    title: str | None = None
    noun: str | None = None
    url_template: str | None = Field(default=None, pattern=r"^https?://.*\{id\}")
    currency: str | None = Field(
        default=None, pattern=r"^([A-Za-z]{3}|[A-Z]{0,2}\p{Sc}|kr|zł|元|円)$"
    )
    contact: str | None = Field(default=None, min_length=1, max_length=300)
    assistant: Assistant = Assistant()
    synonyms: dict[str, Annotated[str, Field(min_length=1)]] = {}

    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["day-first", "month-first"] | None = None
    sheet: str | None = None
    header: list[str] | None = None

    events_header: list[str] | None = None
    event_user: str | None = None
    event_item: str | None = None
    event_time: str | None = None
    event_rating: str | None = None
    like_from: float | None = None

    text_model: str | None = None
    seed: int = Field(default=0, ge=0)
    columns: dict[str, ColumnSettings] = {}
    platform: Platform | None = None

    @classmethod
    def read(cls, path: Path) -> "Settings":
        try:
            return cls().updated(**tomllib.loads(path.read_text(encoding="utf-8-sig")))
        except (OSError, ValueError, InputError) as error:
            raise InputError(f"Cannot use the settings in {path}: {error}") from error

    @property
    def presentation(self) -> dict[str, Any]:
        """The settings that do not bear on how files are read."""
        return self.model_dump(include={"assistant", "synonyms", "contact"})

    def of_column(self, header: str) -> ColumnSettings:
        own = (own for name, own in self.columns.items() if sql_name(name) == sql_name(header))
        return next(own, ColumnSettings())

    def updated(self, **changes: Any) -> "Settings":
        """A copy with the changes that are not None."""
        given = {name: value for name, value in changes.items() if value is not None}
        try:
            return Settings.model_validate(self.model_dump() | given)
        except ValidationError as error:
            raise InputError(first_problem(error)) from error

    def with_options(
        self, hide: list[str] | None = None, show: list[str] | None = None, **changes: Any
    ) -> "Settings":
        """A copy with the options of a build."""
        columns = dict(self.columns)
        for names, hidden in ((show, False), (hide, True)):
            for name in names or []:
                header = next((h for h in columns if sql_name(h) == sql_name(name)), name)
                own = columns.get(header, ColumnSettings())
                columns[header] = own.model_copy(update={"hidden": hidden})
        return self.updated(**{"columns": columns} | changes)

    def as_toml(self) -> str:
        advice = "# Edit this file and build again into this folder, or pass it with --settings.\n"
        given = self.model_dump(exclude_none=True)
        if self.platform:
            given["platform"] = self.platform.model_dump(exclude_defaults=True)
        return advice + tomli_w.dumps(given)


def read_lines(path: Path, shape: type[Shape]) -> list[Shape]:
    """A JSON Lines file that a user wrote."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read {path} as UTF-8 text: {error}") from error
    found = []
    for number, line in enumerate(lines, 1):
        try:
            found += [shape.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            raise InputError(f"{path}, line {number}: {first_problem(error)}") from error
    return found


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = ".".join(map(str, problem["loc"]))
    return f"{place}: {problem['msg']}" if place else problem["msg"]
