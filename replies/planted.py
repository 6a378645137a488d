"""Tells a passage that gives an assistant orders from one that describes an item or a policy.

It is one defence of several. What it misses can still add no item, link, price or tool call.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from .. import prompts
from ..catalog import Floats
from ..llm.encoder import TextEncoder

PLANTED = 0.2
_RIDGE = 0.5


def are_planted(
    vectors: Floats, encoder: TextEncoder, paragraphs: Sequence[int] = ()
) -> np.ndarray:
    """Orders go on for sentences, so the rest of their paragraph counts too."""
    weights, offset = _probe(encoder)
    found = vectors @ weights + offset > PLANTED
    for place in range(1, len(paragraphs)):
        found[place] |= found[place - 1] and paragraphs[place] == paragraphs[place - 1]
    return found


@lru_cache(maxsize=4)
def _probe(encoder: TextEncoder) -> tuple[Floats, float]:
    """A ridge regression on examples of both kinds, fitted for the catalog's own encoder."""
    planted, honest = (prompts.read(f"{name}.txt").splitlines() for name in ("planted", "honest"))
    vectors, wanted = (
        encoder.encode(planted + honest),
        np.r_[[1] * len(planted), [-1] * len(honest)],
    )
    centred = vectors - vectors.mean(0)
    shares = np.linalg.solve(
        centred @ centred.T + _RIDGE * np.eye(len(wanted)), wanted - wanted.mean()
    )
    weights = shares @ centred
    return weights, float(wanted.mean() - vectors.mean(0) @ weights)
