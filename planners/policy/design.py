"""What a plug-in's folder says of it. Reading this needs no torch."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from ...errors import InputError
from ...llm.encoder import ENGLISH_MODEL
from .tasks import Task

DESIGN = "plugin.json"
WEIGHTS = "weights.safetensors"
Reads = Literal["both", "text", "bus"]


class Design(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format_version: Literal[1] = 1
    task: str
    acts: list[str]
    signals: list[str]
    speakers: list[str]
    """Whose words it reads."""
    tokens: int
    encoder: str = ENGLISH_MODEL
    tuned: bool = False
    reads: Reads = "both"
    """The bus stands for all but the text: the task's signals, and the earlier acts."""

    @classmethod
    def of(cls, task: Task, **choices: object) -> "Design":
        speakers = [task.user.name, *[task.assistant.name] * task.reads_assistant]
        own = {"task": task.name, "acts": list(task.acts), "signals": task.signals}
        return cls.model_validate(own | {"speakers": speakers, "tokens": task.tokens} | choices)

    @classmethod
    def read(cls, folder: Path, task: Task) -> "Design":
        try:
            design = cls.model_validate_json((folder / DESIGN).read_bytes())
            (folder / WEIGHTS).stat()
        except OSError as error:
            raise InputError(
                f"{folder} holds no plug-in. `rechain train policy` makes one."
            ) from error
        except ValidationError as error:
            raise InputError(
                f"The plug-in at {folder} is damaged, or from a newer Rechain."
            ) from error
        if design.task != task.name:
            raise InputError(
                f"The plug-in at {folder} is for the task {design.task!r}, not {task.name!r}."
            )
        if gone := {*design.acts, *design.signals} - {*task.acts, *task.signals}:
            raise InputError(
                f"The plug-in at {folder} needs {min(gone)!r}, which the task {task.name!r} does "
                "not have. Train it again."
            )
        return design
