"""The recommendation task as a policy sees it: which acts are open, and the numbers to go by."""

import math

import numpy as np

from ...catalog import Catalog, Record, spoken_title
from ...tools import Findings
from ..task import Reading, SearchState
from ..task.request import ANSWERS
from ..task.search import EXAMPLE, REACTION, wanted_columns
from .acts import Candidate, Question, Situation
from .splits import Split, splits_of

# Of the questions that can be put again about other things, on one subject.
MOST_OF_A_KIND = 2
MOST_DECLINED = 3
CANDIDATES_AN_ACT = 4


def only_act(reading: Reading, search: SearchState, found: Findings, relaxed: bool) -> str | None:
    """The act where the shopper leaves no choice."""
    request = reading.request
    if reading.is_only_unknown or request.intent == "unclear":
        return "clarify"
    acts = {"chat": "chat", "done": "close"} | dict.fromkeys(ANSWERS, "answer")
    if act := acts.get(request.intent):
        return act
    if relaxed or not found["items"]:
        return "relax"
    if request.intent == "choose":
        return "explain"
    # They know what they want, or see all that there is.
    served = request.count or search.orders or len(found["candidates"]) <= len(found["items"])
    unwilling = search.no_questions or len(search.declined) >= MOST_DECLINED
    return "recommend" if served or unwilling or reading.calls else None


def situation_of(
    dialogue: tuple[tuple[str, str], ...],
    catalog: Catalog,
    search: SearchState,
    found: Findings,
    only: str | None,
) -> Situation:
    splits, narrowers = ([], []) if only else _splits(catalog, search, found)
    narrower = narrowers[0] if narrowers else None
    allowed = (
        (only,) if only else ("recommend", *_questions(catalog, search, found, splits, narrower))
    )
    return Situation(
        dialogue=dialogue,
        allowed=allowed,
        candidates=found["matched"],
        confidence=found["confidence"],
        split=splits[0] if splits else None,
        conditions=len(search.conditions),
        knows_taste=bool(search.liked or search.examples or search.description),
        questions_asked=sum(act.startswith("ask_") for act in search.acts),
        acts=tuple(search.acts),
        signals={} if only else _signals(search, found, splits, narrower),
        narrower=narrower,
        questions={
            f"{act}:{split.column}": Candidate(act, split, _question_signals(split, catalog))
            for act, own in (("ask_attribute", splits), ("ask_narrower", narrowers))
            if act in allowed
            for split in own[:CANDIDATES_AN_ACT]
        },
    )


def question_for(act: str, split: Split | None, items: list[Record]) -> Question | None:
    """Each suggested answer comes with the typed request that it means."""
    about, answers = {"ask_example": EXAMPLE, "ask_reaction": REACTION}.get(act), []
    if split:
        about = split.column
        answers = [(c.label, {"conditions": [c.model_dump(mode="json")]}) for c in split.conditions]
    elif act == "ask_reaction":
        answers = [
            (spoken_title(item["title"]), {"liked": [item["id"]], "others": True}) for item in items
        ]
    options, requests = [text for text, _ in answers], [request for _, request in answers]
    return Question(about=about, options=options, requests=requests) if about else None


def _unshown(found: Findings) -> np.ndarray:
    """A question matters only if none of the items shown with it is the one."""
    chances = np.array(found["chances"][len(found["items"]) :]) + 1e-6
    return chances / chances.sum()


def _splits(
    catalog: Catalog, search: SearchState, found: Findings
) -> tuple[list[Split], list[Split]]:
    """Those of the open columns, and those of lists from which they have named a value."""
    stated = wanted_columns(search.in_force(catalog.schema))
    # After one actor, a question about others sounds as if it had not been heard.
    lists = {c.name for c in catalog.schema.columns if c.is_plain_list}
    settled = {*stated, *search.asked} - (stated & lists) | set(search.declined)
    listed = len(found["items"])
    rows = catalog.rows_of(found["candidates"][listed:])
    said = {clause.value for condition in search.conditions for clause in condition.clauses}
    splits = [
        split
        for split in splits_of(catalog, rows, _unshown(found), settled, listed, said)
        # Two columns, such as tags and type, can hold the same values.
        if not any(set(split.options) <= set(options) for options in search.offered)
    ]
    narrowers = [split for split in splits if split.column in stated]
    return [split for split in splits if split.column not in stated], narrowers


def _questions(
    catalog: Catalog,
    search: SearchState,
    found: Findings,
    splits: list[Split],
    narrower: Split | None,
) -> list[str]:
    shown = [item["id"] for item in found["items"]]
    reacted = REACTION in search.declined or (
        REACTION in search.asked and shown == search.last_list
    )
    open_to = {
        "ask_attribute": bool(splits),
        "ask_narrower": narrower and search.acts.count("ask_narrower") < MOST_OF_A_KIND,
        # Only other shoppers' likes can turn a favourite into a taste.
        "ask_example": catalog.manifest.report.likes
        and not (search.liked or search.examples)
        and EXAMPLE not in search.asked,
        "ask_reaction": len(shown) > 1
        and not reacted
        and search.acts.count("ask_reaction") < MOST_OF_A_KIND,
    }
    return [act for act, is_open in open_to.items() if is_open]


def _signals(
    search: SearchState, found: Findings, splits: list[Split], narrower: Split | None
) -> dict[str, float]:
    """None of them names a column, so one plug-in serves any catalog."""
    rest, none = _unshown(found), Split("", (), 0, 0, 0)
    first, second = [*splits, none, none][:2]
    return {
        "candidates": min(math.log10(1 + found["matched"]) / 4, 1.2),
        "confidence": found["confidence"],
        "spread": float(rest @ -np.log2(rest)) / 7,
        "next_share": float(rest[: len(found["items"])].sum()),
        "conditions": min(len(search.conditions), 4) / 4,
        "likes": min(len({*search.liked, *search.examples}), 3) / 3,
        "described": float(bool(search.description)),
        "declined": min(len(search.declined), 2) / 2,
        "splits": min(len(splits), 4) / 4,
        "split_bits": first.bits / 5,
        "split_reach": first.reach,
        "split_answerable": first.answerable,
        "second_bits": second.bits / 5,
        "narrower_bits": (narrower or none).bits / 5,
        "narrower_reach": (narrower or none).reach,
        "narrower_answerable": (narrower or none).answerable,
    }


def _question_signals(split: Split, catalog: Catalog) -> dict[str, float]:
    column = catalog.schema.by_name[split.column]
    return {
        "question.bits": split.bits / 5,
        "question.reach": split.reach,
        "question.later_reach": split.later_reach,
        "question.answerable": split.answerable,
        "question.is_list": float(column.is_tags),
        "question.is_range": float(not column.has_values),
        "question.values": min(math.log10(1 + column.distinct) / 4, 1),
    }
