"""The evaluation graph: draw the cases, play those not yet saved, score what is saved."""

import json
import threading
import typing
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, NotRequired

from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command, Send
from pydantic import Field
from typing_extensions import TypedDict

from ...graphs.state import Json
from ..records import Case, Transcript
from .report import write_report
from .runs import Protocol, Run
from .scoring import score


class CasePlayer(typing.Protocol):
    def play(self, case: Case) -> Transcript: ...


@dataclass(frozen=True)
class Match:
    """`draw` gives a number of cases for a seed. Only a run of equal `settings` is continued."""

    player: CasePlayer
    draw: Callable[[int, int], list[Case]]
    protocol: Protocol = "simulate"
    settings: Json = field(default_factory=dict)


class Input(TypedDict):
    out: Annotated[str, Field(description="The folder for transcripts, scores and the report")]
    cases: Annotated[int, Field(ge=1, description="How many dialogues to play")]
    seed: NotRequired[Annotated[int, Field(description="Decides the cases")]]


class Output(TypedDict):
    scores: Json


class State(Input, Output):
    pass


class Play(TypedDict):
    out: str
    case: Json


def build_evaluation(
    match: Match | Callable[[], Match], concurrency: int = 1
) -> CompiledStateGraph[State, None, Input, Output]:
    """Streams `{"waiting": n}` and then `{"played": id, "ending": ...}` as custom events."""
    opened = match if callable(match) else lambda: match
    # The limit holds also where a caller, such as Studio, brings a config of its own.
    slots = threading.Semaphore(concurrency)

    def draw(state: State, runtime: Runtime) -> Command[Literal["play", "score"]]:
        seed, own = state.get("seed", 0), opened()
        cases = own.draw(state["cases"], seed)
        run = Run.start(Path(state["out"]), own.protocol, own.settings | {"seed": seed}, cases)
        waiting = [case for case in cases if not run.is_played(case)]
        runtime.stream_writer({"waiting": len(waiting)})
        plays = [Send("play", Play(out=state["out"], case=case.model_dump())) for case in waiting]
        return Command(goto=plays or "score")

    def play(state: Play, runtime: Runtime) -> None:
        with slots:
            transcript = opened().player.play(Case.model_validate(state["case"]))
        Run.open(state["out"]).save(transcript)
        runtime.stream_writer({"played": transcript.case.id, "ending": transcript.ending})

    def score_run(state: State) -> Output:
        return {"scores": save_scores(Run.open(state["out"]))}

    graph: StateGraph[State, None, Input, Output] = StateGraph(
        State, input_schema=Input, output_schema=Output
    )
    nodes: dict[str, Any] = {"draw": draw, "play": play, "score": score_run}
    for name, node in nodes.items():
        graph.add_node(name, node)
    graph.add_edge(START, "draw").add_edge("play", "score")
    return graph.compile(name="evaluation").with_config(max_concurrency=concurrency)


def save_scores(run: Run) -> Json:
    scores = score(run)
    run.write("scores.json", json.dumps(scores, indent=1))
    write_report(run, scores)
    return scores
