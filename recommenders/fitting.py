"""Trains every part of the ranker that the events can support."""

from collections.abc import Callable

import numpy as np

from ..catalog import Report
from .blending import fit_blend
from .content import Popularity
from .histories import Histories
from .itemcf import ItemCF, Transitions, order_is_real
from .ranker import Blend, Ranker
from .scoring import Scorer

VALIDATION_USERS = 3000
FEWEST_VALIDATION_USERS = 100


def counted_parts(histories: Histories, ordered: bool) -> dict[str, Scorer]:
    """The parts that come from counting events, which takes seconds."""
    if not len(histories.rows):
        return {}
    parts: dict[str, Scorer] = {
        "popularity": Popularity.of(histories.counts()),
        "itemcf": ItemCF.of_shared_users(histories),
    }
    if ordered:
        parts["nearby"] = ItemCF.of_nearby_events(histories)
        parts["transitions"] = Transitions.of(histories)
    return parts


def fit_ranker(
    content: dict[str, Scorer],
    text_vectors: np.ndarray,
    histories: Histories,
    seed: int,
    report: Report,
    progress: Callable[[str], None],
) -> Ranker:
    """Tune with some likes held out, then learn from all of them."""
    random = np.random.default_rng(seed)
    rest, cases = histories.hold_out(VALIDATION_USERS, random)
    if len(cases) < FEWEST_VALIDATION_USERS:
        report.notes.append(
            f"Only {len(cases)} users have three likes, too few to train SASRec on. Ranking uses "
            "text, attributes and shared likes."
            if len(histories.rows)
            else "There are no events to learn from, so ranking uses text and attributes."
        )
        return Ranker(content | counted_parts(histories, ordered=False), Blend())
    from ..llm.hardware import one_thread
    from .training import Trainer

    ordered = order_is_real(rest, random)
    if not ordered:
        report.notes.append("The order of the events says nothing, so ranking does not use it.")
    trainer = Trainer(text_vectors, ordered, seed)
    with one_thread():
        sasrec = trainer.fit(rest, cases, lambda detail: progress(f"Training SASRec: {detail}"))
        progress("Counting ItemCF and fitting the blend")
        parts = content | counted_parts(rest, ordered) | {"sasrec": sasrec}
        blend = fit_blend(parts, cases, ordered, histories.item_count, seed)
        progress("Learning from the held-out likes")
        final = counted_parts(histories, ordered) | {"sasrec": trainer.finish(histories)}
    return Ranker(content | final, blend)
