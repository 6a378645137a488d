"""A run's folder: its settings, and one file for each finished dialogue."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from ...errors import InputError
from ...graphs.state import Json
from ..records import Case, Transcript

Protocol = Literal["simulate", "one-turn", "redial", "dialogue"]
_HEAD = "run.json"


class Head(BaseModel):
    format_version: Literal[1] = 1
    protocol: Protocol
    settings: Json
    cases: list[str]


@dataclass(frozen=True)
class Run:
    folder: Path
    head: Head

    @classmethod
    def open(cls, folder: str | Path) -> "Run":
        path = Path(folder) / _HEAD
        try:
            return cls(Path(folder), Head.model_validate_json(path.read_bytes()))
        except (OSError, ValidationError) as error:
            raise InputError(f"{folder} holds no run. Give the --out of an evaluation.") from error

    @classmethod
    def start(cls, folder: Path, protocol: Protocol, settings: Json, cases: list[Case]) -> "Run":
        """Continues a run of the same settings, also with more or fewer cases."""
        head = Head(protocol=protocol, settings=settings, cases=[case.id for case in cases])
        try:
            if (folder / _HEAD).exists():
                _refuse_other_settings(cls.open(folder), head)
            elif folder.exists() and any(p.suffix != ".part" for p in folder.iterdir()):
                raise InputError(f"{folder} holds other files and no run. Choose an empty --out.")
            folder.mkdir(parents=True, exist_ok=True)
            run = cls(folder, head)
            run.write(_HEAD, head.model_dump_json(indent=1))
            (folder / "transcripts").mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error
        return run

    def write(self, name: str, text: str) -> None:
        """A kill leaves no half of a file."""
        part = self.folder / f"{name}.part"
        part.write_text(text, encoding="utf-8")
        part.replace(self.folder / name)

    def save(self, transcript: Transcript) -> None:
        self.write(f"transcripts/{transcript.case.id}.json", transcript.model_dump_json(indent=1))

    def transcript(self, case: str) -> Transcript | None:
        try:
            saved = (self.folder / "transcripts" / f"{case}.json").read_bytes()
            return Transcript.model_validate_json(saved)
        except (FileNotFoundError, ValidationError):
            return None

    def transcripts(self) -> list[Transcript]:
        return list(filter(None, map(self.transcript, self.head.cases)))

    def is_played(self, case: Case) -> bool:
        saved = self.transcript(case.id)
        return saved is not None and saved.case == case and saved.ending != "server"


def _refuse_other_settings(earlier: Run, head: Head) -> None:
    old, new = ({"protocol": own.protocol} | own.settings for own in (earlier.head, head))
    for name in old | new:
        if old.get(name) != new.get(name):
            raise InputError(
                f"{earlier.folder} holds a run whose {name} is {json.dumps(old.get(name))}, not "
                f"{json.dumps(new.get(name))}. Choose another --out."
            )
