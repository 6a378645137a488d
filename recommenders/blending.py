"""Fits the weights of the ranker's parts on held-out likes."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from ..catalog import Rows
from .histories import Cases, gains, place_of
from .ranker import Blend, Weights
from .scoring import Scorer, Taste, best

DECAYS = (1.0, 0.9, 0.75, 0.55)
RIVALS = 40
OTHERS = 200
RECENT = 5


def few_likes(history: Rows, random: np.random.Generator) -> Rows:
    """What a conversation gives: one to three recent likes, in no order."""
    return random.permutation(history[-RECENT:])[: random.integers(1, 4)]


def fit_blend(
    parts: dict[str, Scorer], cases: Cases, ordered: bool, item_count: int, seed: int
) -> Blend:
    random = np.random.default_rng(seed)
    rows = np.arange(item_count)

    def quality(decay: float) -> float:
        places = [
            place_of(
                target, parts["itemcf"].scores(Taste.of_history(history, decay), rows), history
            )
            for history, target in cases
        ]
        return float(gains(np.array(places), 100).mean())

    decay = max(DECAYS, key=quality) if ordered else 1.0
    whole = [Taste.of_history(history, decay, ordered) for history in cases.histories]
    few = [Taste.of_likes(few_likes(history, random)) for history in cases.histories]
    return Blend(
        history=_fit(parts, whole, cases, rows, random),
        likes=_fit(parts, few, cases, rows, random),
        decay=decay,
        order_is_real=ordered,
    )


def _fit(
    parts: dict[str, Scorer],
    tastes: list[Taste],
    cases: Cases,
    rows: Rows,
    random: np.random.Generator,
) -> Weights:
    """Softmax regression over the catalog: each part's best rows, and a sample for the rest."""
    size = 1 + RIVALS * len(parts) + OTHERS
    features = np.zeros((len(cases), size, len(parts)), np.float32)
    offsets = np.full((len(cases), size), -np.inf, np.float32)
    for case, (taste, (history, target)) in enumerate(zip(tastes, cases, strict=True)):
        scores = [part.scores(taste, rows) for part in parts.values()]
        taken = np.append(history, target)
        rivals = np.setdiff1d(np.concatenate([best(own, RIVALS) for own in scores]), taken)
        others = np.setdiff1d(random.integers(len(rows), size=OTHERS), np.append(rivals, taken))
        chosen = np.concatenate([[target], rivals, others])
        features[case, : len(chosen)] = np.stack([own[chosen] for own in scores], axis=1)
        offsets[case, : len(chosen)] = 0
        stands_for = (len(rows) - len(rivals) - len(taken)) / max(len(others), 1)
        offsets[case, 1 + len(rivals) : len(chosen)] = np.log(max(stands_for, 1))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = (features @ weights.astype(np.float32) + offsets).astype(np.float64)
        expected = np.einsum("cr,crp->p", softmax(logits, axis=1).astype(np.float32), features)
        value = np.sum(logsumexp(logits, axis=1) - logits[:, 0]) + 0.05 * weights @ weights
        slope = expected - features[:, 0].sum(axis=0) + 0.1 * weights
        return value / len(cases), slope / len(cases)

    # No part may count against an item, or a reason given for it would be untrue.
    bounds = [(None if name == "popularity" else 0, None) for name in parts]
    fitted = minimize(loss, np.zeros(len(parts)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return {name: round(float(weight), 3) for name, weight in zip(parts, fitted, strict=True)}
