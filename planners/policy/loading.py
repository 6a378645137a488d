"""Turns a policy's name or folder into a policy."""

import hashlib
from functools import cached_property
from pathlib import Path

from ...errors import InputError
from ...llm.voices import Voice
from .acts import DialoguePolicy, Policy, Situation
from .design import WEIGHTS, Design
from .prompted import AskAnExpert, Coached, Proactive, Standard
from .rules import NeverAsk, RulePolicy
from .tasks import Task, read_task

DEFAULT_FOLDER = Path(__file__).parent / "default"
_RULES = {"rule": RulePolicy, "recommend": NeverAsk}
BASELINES = (
    "standard, proactive, proactive-mi, procot, procot-mi, ask-an-expert, icl-aif[:ROUNDS], "
    "generator:MODEL"
)


class SavedPlugIn:
    """Checked at once, and loaded when it first has a choice, since torch takes seconds."""

    def __init__(self, folder: Path, task: Task) -> None:
        self._folder, self._design = folder, Design.read(folder, task)

    @cached_property
    def loaded(self) -> Policy:
        from .plugin import PlugIn

        return PlugIn(self._design, self._folder)

    @property
    def fingerprint(self) -> str:
        """Tells one training's weights from another's in the same folder."""
        return hashlib.sha256((self._folder / WEIGHTS).read_bytes()).hexdigest()[:12]

    def choose(self, situation: Situation) -> str:
        only, *others = situation.allowed
        return self.loaded.choose(situation) if others else only


def load_policy(name: str | Path | Policy | None = None) -> Policy:
    """A policy for recommending: `default`, `rule`, `recommend`, or a plug-in's folder."""
    if name is not None and not isinstance(name, str | Path):
        return name
    if isinstance(name, str) and name in _RULES:
        return _RULES[name]()
    folder = DEFAULT_FOLDER if name in (None, "default") else Path(name).expanduser()
    if not folder.is_dir():
        raise InputError(
            f"{str(name)!r} is no policy. Use default, rule, recommend or a plug-in's folder."
        )
    return SavedPlugIn(folder, read_task("recommendation"))


def load_dialogue_policy(
    name: str | Path | DialoguePolicy, task: Task, voice: Voice
) -> DialoguePolicy:
    """One of `BASELINES`, which plan with `voice`, or a plug-in's folder."""
    if not isinstance(name, str | Path):
        return name
    match str(name).split(":", 1) if isinstance(name, str) else []:
        case ["standard"]:
            return Standard()
        case ["proactive" | "proactive-mi" | "procot" | "procot-mi" as kind]:
            return Proactive(task, voice, kind.startswith("procot"), kind.endswith("-mi"))
        case ["ask-an-expert"]:
            return AskAnExpert(task, voice)
        case ["icl-aif"]:
            return Coached(task, voice)
        case ["icl-aif", rounds] if rounds.isdecimal():
            return Coached(task, voice, int(rounds))
        case ["generator", model] if model:
            from .generator import Generator

            return Generator(model)
    if not (folder := Path(name).expanduser()).is_dir():
        raise InputError(f"{str(name)!r} is no policy. Use {BASELINES} or a plug-in's folder.")
    return SavedPlugIn(folder, task)
