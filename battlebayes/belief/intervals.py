"""95% confidence intervals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit


class Estimate(NamedTuple):
    mean: float
    margin: float

    def __str__(self) -> str:
        return f"{self.mean:.2f} ± {self.margin:.2f}" if np.isfinite(self.margin) else f"{self.mean:.2f}"


def mean_interval(values: ArrayLike) -> Estimate:
    """The mean, and the half-width of Student's interval.

    >>> print(mean_interval([1, 2, 3, 4]))
    2.50 ± 2.05
    """
    sample = np.asarray(values, dtype=float)
    if sample.size < 2:
        return Estimate(float(sample.mean()), np.inf)
    margin = stdtrit(sample.size - 1, 0.975) * sample.std(ddof=1) / np.sqrt(sample.size)
    return Estimate(float(sample.mean()), float(margin))


def rate_interval(successes: ArrayLike, trials: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's interval, which stays sensible at 0% and 100%."""
    wins, games = np.asarray(successes, dtype=float), np.asarray(trials, dtype=float)
    quantile = ndtri(0.975)
    centre = wins + quantile**2 / 2
    spread = quantile * np.sqrt(wins * (games - wins) / np.maximum(games, 1) + quantile**2 / 4)
    low, high = np.clip(np.array([centre - spread, centre + spread]) / (games + quantile**2), 0, 1)
    return low, high
