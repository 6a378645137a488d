"""What the nodes share: the catalog, the readers, the LLMs and the policy."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Literal, TypeAlias

from langchain_core.language_models import BaseChatModel
from langchain_core.tools import BaseTool
from pydantic import TypeAdapter, ValidationError

from ..catalog.settings import first_problem
from ..errors import InputError
from ..llm.calls import Speaker
from ..llm.models import chat_model
from ..planners.policy import Policy, load_policy
from ..planners.reader import Demonstrations, PromptedReader, TrainedReader, read_demonstrations
from ..planners.task import Planner
from ..planners.task.critic import Critic
from ..planners.task.own_tools import OwnTools
from ..recommenders import Engine
from ..tools.langchain import catalog_tools
from .state import Context, Json, Reflection

Model: TypeAlias = BaseChatModel | str | None
Examples: TypeAlias = Literal["nearest", "fixed", "none"]
NO_LLM = "none"

_CONTEXT = TypeAdapter(Context)


@dataclass(frozen=True, eq=False)
class Components:
    engine: Engine
    tools: dict[str, BaseTool]
    planner: Planner
    critic: Critic | None
    responder: Speaker | None
    policy: Policy
    defaults: Context
    rechains: int


def make_components(
    catalog: str | Path | Engine,
    model: Model = None,
    *,
    planner_model: Model = None,
    responder_model: Model = None,
    critic_model: Model = None,
    policy: Policy | str | Path | None = None,
    demonstrations: str | Path | None = None,
    examples: Examples = "nearest",
    reflection: Reflection = "doubt",
    rechains: int = 2,
    items: int = 5,
    llm_replies: bool = True,
    where: str | None = None,
    tools: Sequence[BaseTool] = (),
) -> Components:
    """The arguments are those of `build_agent`."""
    defaults = checked({"reflection": reflection, "items": items, "llm_replies": llm_replies})
    engine = catalog if isinstance(catalog, Engine) else Engine.open(catalog)
    engine, own_tools = engine.restricted(where) if where else engine, OwnTools.of(tools)
    model = model or os.environ.get("RECHAIN_MODEL")
    # A model that the user names reads too.
    trained = _trained_reader(
        planner_model or (None if model not in (None, "", NO_LLM) else "reader")
    )
    roles = (None if trained else planner_model, responder_model, critic_model)
    shared = None if all(roles) else _speaker(model)
    reader, responder, critic = (_speaker(own) if own else shared for own in roles)
    shown = read_demonstrations() + (read_demonstrations(demonstrations) if demonstrations else [])
    if examples != "nearest":
        shown = [one for one in shown if one.fixed and examples == "fixed"]
    prompted = reader and PromptedReader(reader, Demonstrations(engine.catalog, shown))
    if not (first := trained or prompted):
        raise InputError("Something has to read the shopper. Name a model, or `reader`, to plan.")
    return Components(
        engine=engine,
        tools=catalog_tools(engine),
        planner=Planner(engine.catalog, first, prompted, own_tools),
        critic=critic and Critic(critic),
        responder=responder,
        policy=load_policy(policy),
        defaults=defaults,
        rechains=max(rechains, 0) if prompted else 0,
    )


def _speaker(model: Model) -> Speaker | None:
    return None if model == NO_LLM else Speaker(chat_model(model))


def _trained_reader(model: Model) -> TrainedReader | None:
    """`reader` is the shipped one, and `reader:FOLDER` one of the owner's."""
    name, _, folder = model.partition(":") if isinstance(model, str) else ("", "", "")
    return TrainedReader.open(folder or None) if name == "reader" else None


@lru_cache(maxsize=32)
def restricted(components: Components, where: str) -> Components:
    engine = components.engine.restricted(where)
    planner = replace(components.planner, catalog=engine.catalog)
    return replace(components, engine=engine, tools=catalog_tools(engine), planner=planner)


def checked(settings: Json) -> Context:
    try:
        return _CONTEXT.validate_python(settings)
    except ValidationError as error:
        raise InputError(f"A setting is not valid: {first_problem(error)}") from error
