"""A task as data: who talks, what the assistant can do, and how a dialogue is judged."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from ... import prompts
from ...catalog.settings import first_problem
from ...errors import InputError

SHIPPED = ("recommendation",)


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Role(_Part):
    name: str = Field(min_length=1)


class Reward(_Part):
    turn: float = Field(default=-0.1, description="For each turn but the last")
    discount: float = Field(default=0.999, gt=0, le=1)
    acts: dict[str, float] = Field(default={}, description="Added whenever that act is chosen")


class Task(_Part):
    name: str = Field(min_length=1)
    assistant: Role
    user: Role
    acts: dict[str, str] = Field(min_length=2, description="Each act's instruction to the LLM")
    labels: dict[str, str] = Field(default={}, description="A data set's labels, as acts")
    turns: int = Field(default=8, ge=1)
    reward: Reward = Reward()
    reads_assistant: bool = Field(default=True, description="Whether a plug-in reads both sides")
    tokens: int = Field(default=128, ge=8, description="How much of a dialogue it reads")
    signals: list[str] = Field(default=[], description="Numbers that it reads beside the text")

    @model_validator(mode="after")
    def _names_its_own_acts(self) -> Self:
        if unknown := {*self.labels.values(), *self.reward.acts} - self.acts.keys():
            raise ValueError(f"{min(unknown)!r} is not one of the acts")
        if self.assistant.name == self.user.name:
            raise ValueError("the assistant and the user need different names")
        return self

    def rewards(self, acts: list[str], value: float) -> list[float]:
        """For each act of a dialogue that ended with this value."""
        own = [*[self.reward.turn] * (len(acts) - 1), value]
        return [base + self.reward.acts.get(act, 0) for act, base in zip(acts, own, strict=False)]


def read_task(name: str | Path) -> Task:
    """A shipped task by its name, or a TOML file."""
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
