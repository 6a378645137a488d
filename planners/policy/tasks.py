"""A task as data: who talks, what the assistant can do, and how a dialogue is judged."""

import hashlib
import tomllib
from functools import cache
from pathlib import Path
from string import Template
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from ... import prompts
from ...catalog.settings import first_problem
from ...errors import InputError

SHIPPED = ("recommendation", "bargaining", "support", "tutoring")


def _template(text: str) -> str:
    if not Template(text).is_valid():
        raise ValueError("a $ must start the name of a case's field. Write $$ for a dollar sign")
    return text


Text = Annotated[str, AfterValidator(_template)]
"""`$name` in it stands for that field of a case."""


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Role(_Part):
    name: str = Field(min_length=1)
    prompt: Text = ""


class Line(_Part):
    speaker: str
    text: Text


class Verdict(_Part):
    says: Text
    value: float | None = Field(default=None, description="Without one, the price decides it")
    needs: Text = Field(default="", description="Words that the user must have written")


class Price(_Part):
    """A deal is worth 0 at the case's field `worst`, and 1 at its field `best`."""

    question: Text
    worst: str
    best: str


class Judge(_Part):
    prompt: Text
    question: Text
    verdicts: list[Verdict] = Field(min_length=2, max_length=9)
    success_above: float = Field(description="Of the mean value or, with a price, of deals' share")
    price: Price | None = None

    @model_validator(mode="after")
    def _values_every_verdict(self) -> Self:
        if sum(verdict.value is None for verdict in self.verdicts) != bool(self.price):
            raise ValueError("each verdict needs a value, except the one deal of a judge's price")
        if any(own.needs and own.value in (None, self.lowest) for own in self.verdicts):
            raise ValueError("a verdict that `needs` words must have a value above the lowest")
        if not self.price and self.success_above < self.lowest:
            raise ValueError("success_above is below every verdict's value")
        return self

    @property
    def lowest(self) -> float:
        return min(verdict.value for verdict in self.verdicts if verdict.value is not None)


class Reward(_Part):
    turn: float = Field(default=-0.1, description="For each turn but the last")
    discount: float = Field(default=0.999, gt=0, le=1)
    acts: dict[str, float] = Field(default={}, description="Added whenever that act is chosen")


class Task(_Part):
    name: str = Field(min_length=1)
    introduction: Text = Field(default="", description="For a person who plays the user")
    assistant: Role
    user: Role
    acts: dict[str, Text] = Field(min_length=2, description="Each act's instruction to the LLM")
    labels: dict[str, str] = Field(default={}, description="A data set's labels, as acts")
    opening: list[Line] = []
    recorded_turns: int = Field(default=0, ge=0, description="Of a case's `dialog`, to open with")
    turns: int = Field(default=8, ge=1)
    judge: Judge | None = None
    reward: Reward = Reward()
    example: dict[str, Any] = Field(default={}, description="The case of a chat that names none")
    reads_assistant: bool = Field(default=True, description="Whether a plug-in reads both sides")
    tokens: int = Field(default=128, ge=8, description="How much of a dialogue it reads")
    signals: list[str] = Field(default=[], description="Numbers that it reads beside the text")

    @model_validator(mode="after")
    def _names_its_own_parts(self) -> Self:
        if unknown := {*self.labels.values(), *self.reward.acts} - self.acts.keys():
            raise ValueError(f"{min(unknown)!r} is not one of the acts")
        if self.assistant.name == self.user.name:
            raise ValueError("the assistant and the user need different names")
        for line in self.opening:
            self.speaker(line.speaker)
        return self

    @property
    def fingerprint(self) -> str:
        """Tells an edited task from the one that a run began with."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:12]

    def speaker(self, given: str) -> str:
        """A role's name, from any of the names that files give it."""
        names = dict.fromkeys(["sys", "assistant"], self.assistant.name)
        names |= dict.fromkeys(["usr", "user"], self.user.name)
        names |= {role.name: role.name for role in (self.assistant, self.user)}
        if given not in names:
            raise ValueError(f"the speaker {given!r} is none of {', '.join(names)}")
        return names[given]

    def rewards(self, acts: list[str], value: float) -> list[float]:
        """For each act of a dialogue that ended with this value."""
        own = [*[self.reward.turn] * (len(acts) - 1), value]
        return [base + self.reward.acts.get(act, 0) for act, base in zip(acts, own, strict=False)]


def read_task(name: str | Path | Task) -> Task:
    """A shipped task by its name, or a TOML file."""
    if isinstance(name, Task):
        return name
    if name in SHIPPED:
        return _shipped(str(name))
    try:
        return Task.model_validate(tomllib.loads(Path(name).read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise InputError(
            f"{str(name)!r} is no task. Use {', '.join(SHIPPED)} or a TOML file's path."
        ) from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{name} is not TOML in UTF-8: {error}") from error
    except ValidationError as error:
        raise InputError(f"{name} is not a task: {first_problem(error)}") from error


@cache
def _shipped(name: str) -> Task:
    return Task.model_validate(tomllib.loads(prompts.read(f"tasks/{name}.toml")))
