"""95% intervals of a mean over cases, several of which may be one user's."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

Z = 1.959964


def _variance(values: np.ndarray, users: Sequence[str]) -> tuple[float, int]:
    """The cluster-robust variance of the mean, and the number of users."""
    own = np.unique(users, return_inverse=True)[1]
    sums = np.bincount(own, values - values.mean())
    count = len(sums)
    return float(count / max(count - 1, 1) * (sums @ sums) / len(values) ** 2), count


def mean_interval(
    values: np.ndarray, users: Sequence[str], lowest: float = -np.inf, highest: float = np.inf
) -> list[float] | None:
    """Student's t, cut to what is possible. One user alone gives none."""
    variance, count = _variance(values, users)
    if count < 2:
        return None
    margin = float(stdtrit(count - 1, 0.975)) * variance**0.5
    return np.clip(values.mean() + np.array([-margin, margin]), lowest, highest).tolist()


def rate_interval(values: np.ndarray, users: Sequence[str]) -> list[float]:
    """Wilson's, for as many independent cases as these are worth. No hit is not certainty."""
    (variance, count), rate = _variance(values, users), float(values.mean())
    worth = min(rate * (1 - rate) / variance, len(values)) if variance > 1e-12 else count
    worth = max(worth, count)
    centre = rate + Z**2 / (2 * worth)
    margin = Z * (rate * (1 - rate) / worth + Z**2 / (4 * worth**2)) ** 0.5
    return [min(max((centre + sign * margin) / (1 + Z**2 / worth), 0), 1) for sign in (-1, 1)]
