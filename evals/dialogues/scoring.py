"""Figures from saved transcripts. Hits are judged by id, in lists of a fixed length."""

import math
from collections import Counter
from collections.abc import Callable
from statistics import mean

import numpy as np

from ...errors import InputError, ModelError
from ...graphs.state import Json
from ...llm.calls import USAGE_KEYS
from ..records import ITEMS, TURNS, Exchange, Transcript
from .intervals import mean_interval, rate_interval
from .playing import is_hit
from .runs import Protocol, Run

Measures = dict[str, float]

LABELS = {
    "hit": f"Hit@{TURNS}",
    "turns": f"AT@{TURNS}",
    "questions": "Questions asked",
    "recall_1": "Recall@1",
    "recall_5": "Recall@5",
    "recall_10": "Recall@10",
    "recall_50": "Recall@50",
    "ndcg_20": "NDCG@20",
    "sr": "Success rate",
    "at": "Average turns",
    "sl": "Sale-to-list ratio",
}


def _simulation(transcript: Transcript) -> Measures:
    hits = [n for n, e in enumerate(transcript.exchanges[:TURNS], 1) if is_hit(e, transcript.case)]
    turns = hits[0] if hits else TURNS + 1
    asked = sum(bool(e.question) or e.reply.endswith("?") for e in transcript.exchanges[:turns])
    return {"hit": float(bool(hits)), "turns": turns, "questions": asked}


def _listed(transcript: Transcript, turn: int) -> list[str | None]:
    """A name that does not exist keeps its place. An item already mentioned or listed has none."""
    exchanges, gone = transcript.exchanges[turn : turn + 1], set(transcript.case.mentioned)
    listed = []
    for item in (item for exchange in exchanges for item in exchange.items):
        if item.id not in gone:
            listed.append(item.id)
            gone.update([item.id] if item.id else [])
    return listed


def _recall(transcript: Transcript, cut: int) -> float:
    top = _listed(transcript, 0)[:cut]
    return mean(float(target in top) for target in transcript.case.targets)


def _one_turn(transcript: Transcript) -> Measures:
    case = transcript.case
    ranked = [item for item in _listed(transcript, 1) if item in case.candidates][:20]
    place = ranked.index(case.targets[0]) + 1 if case.targets[0] in ranked else math.inf
    return {"recall_5": _recall(transcript, ITEMS), "ndcg_20": 1 / math.log2(place + 1)}


def _redial(transcript: Transcript) -> Measures:
    return {f"recall_{cut}": _recall(transcript, cut) for cut in (1, 10, 50)}


def _dialogue(transcript: Transcript) -> Measures:
    """A failure has played every turn that the task allows."""
    last = transcript.exchanges[-1].judgement
    assert last
    measures = {"sr": float(last.success), "at": len(transcript.exchanges)}
    return measures if last.sl is None else measures | {"sl": last.sl}


MEASURES: dict[Protocol, Callable[[Transcript], Measures]] = {
    "simulate": _simulation,
    "one-turn": _one_turn,
    "redial": _redial,
    "dialogue": _dialogue,
}


def _judged(run: Run) -> list[Transcript]:
    """A server's failure says nothing of the agent, so it is neither a hit nor a miss."""
    saved = run.transcripts()
    judged = [transcript for transcript in saved if transcript.ending != "server"]
    if not judged and saved:
        raise ModelError(f"Every dialogue failed. {saved[-1].error}")
    if not judged:
        raise InputError(f"{run.folder} has no finished dialogue yet.")
    return judged


def _users(transcripts: list[Transcript]) -> list[str]:
    return [transcript.case.user or transcript.case.id for transcript in transcripts]


def _table(run: Run, transcripts: list[Transcript]) -> dict[str, np.ndarray]:
    rows = list(map(MEASURES[run.head.protocol], transcripts))
    return {name: np.array([row[name] for row in rows], float) for name in rows[0]}


def score(run: Run) -> Json:
    judged, endings = _judged(run), Counter(saved.ending for saved in run.transcripts())
    table, users = _table(run, judged), _users(judged)
    scores: Json = {"protocol": run.head.protocol, "settings": run.head.settings}
    scores |= {"cases": len(judged), "users": len(set(users))}
    scores |= {name: float(values.mean()) for name, values in table.items()}
    most = run.head.settings.get("turns", TURNS)
    ranges = {"turns": (1, most + 1), "questions": (0, most), "at": (1, most), "sl": (-1, 2)}
    scores["intervals"] = {
        name: mean_interval(values, users, *ranges[name])
        if name in ranges
        else rate_interval(values, users)
        for name, values in table.items()
    }
    if "turns" in table or "at" in table:
        won, took = (table[name] for name in (("sr", "at") if "at" in table else ("hit", "turns")))
        by_turn = [won * (took <= turn) for turn in range(1, most + 1)]
        scores["success_by_turn"] = [float(reached.mean()) for reached in by_turn]
        scores["success_by_turn_intervals"] = [rate_interval(own, users) for own in by_turn]
    exchanges = [exchange for transcript in judged for exchange in transcript.exchanges]
    shown = [item for exchange in exchanges for item in exchange.items]
    if votes := [sum(e.judgement.shares) for e in exchanges if e.judgement]:
        scores["unreadable_votes"] = max(1 - mean(votes), 0)
    return scores | {
        "language_tested": any(exchange.said.request is None for exchange in exchanges),
        "server_failures": endings["server"],
        "unplayed": len(run.head.cases) - endings.total(),
        "endings": dict(endings),
        "items_named": len(shown),
        "items_not_in_catalog": sum(item.id is None for item in shown),
        "per_dialogue": _costs(exchanges, len(judged)),
    }


def _costs(exchanges: list[Exchange], dialogues: int) -> Measures:
    totals = {key: sum(e.usage.get(key, 0) for e in exchanges) for key in USAGE_KEYS} | {
        "seconds": sum(exchange.seconds for exchange in exchanges),
        "simulator_llm_calls": sum(e.said.usage.get("llm_calls", 0) for e in exchanges),
    }
    return {name: total / dialogues for name, total in totals.items()}


def compare(first: Run, second: Run) -> Json:
    """The second run less the first, over the cases that both finished."""
    theirs = {transcript.case.id: transcript for transcript in _judged(second)}
    ours = [t for t in _judged(first) if t.case.id in theirs and theirs[t.case.id].case == t.case]
    if not ours or first.head.protocol != second.head.protocol:
        raise InputError("The runs share no case. Use the same protocol, catalog and seed in both.")
    before, after = _table(first, ours), _table(second, [theirs[t.case.id] for t in ours])
    figures = {
        name: {
            "first": float(before[name].mean()),
            "second": float(after[name].mean()),
            "difference": float((after[name] - before[name]).mean()),
            "interval": mean_interval(after[name] - before[name], _users(ours)),
        }
        for name in before
    }
    changed = [
        {"case": transcript.case.id, "target": transcript.target_titles[0]}
        | {name: [before[name][place], after[name][place]] for name in before}
        for place, transcript in enumerate(ours)
        if any(before[name][place] != after[name][place] for name in before if name != "questions")
    ]
    return {"cases": len(ours), "figures": figures, "changed": changed}


def figure_rows(scores: Json) -> list[tuple[str, str, str]]:
    """Each figure's label, value and interval, as tables show them."""
    return [
        (LABELS[name], f"{scores[name]:.3f}", in_words(interval))
        for name, interval in scores["intervals"].items()
    ]


def in_words(interval: list[float] | None) -> str:
    return "{:.3f} to {:.3f}".format(*interval) if interval else ""


def remarks(scores: Json) -> list[str]:
    """What a reader must know beside the figures."""
    costs = ", ".join(
        f"{n:,.2f} {k.replace('_', ' ')}" for k, n in scores["per_dialogue"].items() if n
    )
    said = {
        f"{scores['cases']:,} dialogues of {scores['users']:,} users. Each took {costs}.": True,
        "Language was not tested: the shopper handed over its meaning as typed requests.": (
            not scores["language_tested"]
        ),
        f"{scores['items_not_in_catalog']:,} of the {scores['items_named']:,} items named are not "
        "in the catalog.": scores["items_not_in_catalog"],
        f"{scores['server_failures']:,} dialogues met a server failure and are not scored. The "
        "same command plays them again.": scores["server_failures"],
        f"{scores.get('unreadable_votes', 0):.0%} of the judge's votes were unreadable, and count "
        "as failures. Use a judge that answers at once.": scores.get("unreadable_votes", 0) > 0.1,
        f"{scores['unplayed']:,} dialogues are not played yet.": scores["unplayed"],
    }
    return [remark for remark, holds in said.items() if holds]
