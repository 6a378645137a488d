"""The self-play graph: an assistant, a user and a reward model take turns until the goal is met."""

import contextvars
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NotRequired

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from pydantic import Field
from typing_extensions import TypedDict

from ...errors import InputError, ModelError
from ...graphs.components import Model
from ...graphs.proactive import Cast, DialogueContext, dialogue_graph, next_line
from ...graphs.state import Json
from ...llm.cache import CallCache
from ...llm.models import chat_model
from ...llm.voices import Voice
from ...planners.policy import DialoguePolicy, Policy, Task
from ...planners.policy.cases import Facts, checked_case, filled, opening_of
from ...planners.policy.episodes import Outcome, Practice
from ...planners.policy.prompted import Coached
from ..records import Case, Exchange, Transcript
from .judge import SAMPLES, RewardModel


@dataclass(frozen=True)
class Players:
    task: Task
    assistant: Voice
    user: Voice
    reward: RewardModel

    @classmethod
    def of(
        cls,
        task: Task,
        model: Model = None,
        user_model: Model = None,
        judge_model: Model = None,
        cache: CallCache | None = None,
        samples: int = SAMPLES,
    ) -> "Players":
        if not (task.judge and task.user.prompt):
            raise InputError(
                f"The task {task.name!r} needs a judge and a user's prompt to be played."
            )
        cache = cache or CallCache()
        assistant, user, judge = (
            Voice(chat_model(own or model), cache) for own in (model, user_model, judge_model)
        )
        return cls(task, assistant, user, RewardModel(task.judge, judge, samples))


class Input(TypedDict):
    case: NotRequired[Annotated[Json, Field(description="Default: the task's example")]]


class State(Input, total=False):
    dialogue: list[Any]
    exchanges: list[Json]


Stage = Callable[[DialogueContext], tuple[Players, DialoguePolicy]]


def self_play_graph(stage: Stage) -> CompiledStateGraph[State, DialogueContext, Input, State]:
    def cast_for(context: DialogueContext) -> Cast:
        players, policy = stage(context)
        return Cast(players.task, policy, players.assistant)

    agent = dialogue_graph(cast_for).compile(checkpointer=False, name="proactive_dialogue")

    def players_of(runtime: Runtime[DialogueContext]) -> Players:
        return stage(runtime.context or DialogueContext())[0]

    def begin(state: State, runtime: Runtime[DialogueContext]) -> State:
        task = players_of(runtime).task
        facts = checked_case(task, state.get("case") or task.example)
        return {"case": facts, "dialogue": opening_of(task, facts), "exchanges": []}

    def assistant(state: Any, runtime: Runtime[DialogueContext]) -> State:
        name, started = players_of(runtime).task.assistant.name, time.perf_counter()
        given: Any = {
            "messages": [
                ("ai" if own == name else "user", text) for own, text in state["dialogue"]
            ],
            "case": state["case"],
            "acts": [act for own in state["exchanges"] if (act := own["notes"].get("act"))],
        }
        turn = agent.invoke(given, context=runtime.context)
        exchange = {
            "reply": turn["reply"],
            "notes": {key: turn[key] for key in ("act", "instruction") if turn[key]},
            "usage": turn["usage"],
            "seconds": round(time.perf_counter() - started, 4),
        }
        dialogue = [*state["dialogue"], (name, turn["reply"])]
        return {"dialogue": dialogue, "exchanges": [*state["exchanges"], exchange]}

    def user(state: Any, runtime: Runtime[DialogueContext]) -> State:
        players, usage = players_of(runtime), Counter[str]()
        role, (*earlier, last) = players.task.user, state["exchanges"]
        text = next_line(players.user, role, state["case"], state["dialogue"], usage)
        last = last | {"said": {"text": text, "usage": dict(usage)}}
        return {"dialogue": [*state["dialogue"], (role.name, text)], "exchanges": [*earlier, last]}

    def reward(state: Any, runtime: Runtime[DialogueContext]) -> State:
        *earlier, last = state["exchanges"]
        usage = Counter[str](last["said"]["usage"])
        judgement = players_of(runtime).reward(state["case"], state["dialogue"], usage)
        said = last["said"] | {"usage": dict(usage)}
        return {"exchanges": [*earlier, last | {"said": said, "judgement": judgement.model_dump()}]}

    def after(state: Any, runtime: Runtime[DialogueContext]) -> Literal["assistant", "__end__"]:
        played, most = state["exchanges"], players_of(runtime).task.turns
        is_over = played[-1]["judgement"]["success"] or len(played) == most
        return END if is_over else "assistant"  # pyright: ignore

    graph = StateGraph(State, DialogueContext, input_schema=Input)
    for node in (begin, assistant, user, reward):
        graph.add_node(node.__name__, node, input_schema=State)  # pyright: ignore
    graph.add_edge(START, "begin").add_edge("begin", "assistant").add_edge("assistant", "user")
    graph.add_edge("user", "reward").add_conditional_edges("reward", after)
    return graph.compile(name="self_play")


def _played(players: Players, policy: DialoguePolicy, facts: Facts) -> Json:
    # Inside the evaluation graph, it would otherwise run as its subgraph, in its thread.
    graph = self_play_graph(lambda _: (players, policy))
    return contextvars.Context().run(lambda: graph.invoke({"case": facts}))


@dataclass(frozen=True)
class SelfPlayer:
    """Plays the evaluation graph's cases."""

    players: Players
    policy: DialoguePolicy

    def play(self, case: Case) -> Transcript:
        task, facts = self.players.task, case.facts or {}
        opening = opening_of(task, facts)
        title = next((value for value in facts.values() if isinstance(value, str)), case.id)
        about: Json = {"case": case, "opening": opening, "target_titles": [title[:80]]}
        try:
            policy, spent = self._rehearsed(facts)
            played = _played(self.players, policy, facts)["exchanges"]
        except ModelError as error:
            return Transcript(**about, exchanges=[], ending="server", error=str(error))
        exchanges = [Exchange.model_validate(own) for own in played]
        exchanges[0].usage = dict(Counter(exchanges[0].usage) + spent)
        won = played[-1]["judgement"]["success"]
        return Transcript(**about, exchanges=exchanges, ending="success" if won else "turns")

    def _rehearsed(self, facts: Facts) -> tuple[DialoguePolicy, Counter[str]]:
        """ICL-AIF's rounds. Only the dialogue after them counts, or it would get several tries."""
        policy, spent = self.policy, Counter[str]()
        for _ in range(policy.rounds if isinstance(policy, Coached) else 0):
            assert isinstance(policy, Coached)
            played = _played(self.players, policy, facts)
            for exchange in played["exchanges"]:
                spent.update(exchange["usage"])
            briefing = filled(self.players.task.assistant.prompt, facts)
            policy = policy.after(briefing, played["dialogue"], spent)
        return policy, spent


def dialogue_practice(
    players: Players, training: Sequence[Facts], validation: Sequence[Facts]
) -> Practice:
    def rollout(policy: Policy, facts: Facts) -> Outcome:
        played = _played(players, policy, facts)["exchanges"]
        last, acts = played[-1]["judgement"], [own["notes"]["act"] for own in played]
        return Outcome(players.task.rewards(acts, last["value"]), last["success"])

    return Practice(rollout, training, validation)
