"""95% confidence intervals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

ANYTIME_TUNING = 20
"""The anytime interval is at its best, beside Student's, for about eight times this many values."""
VALUES_A_CONTROL = 3
"""With fewer, the fit is too rough for the interval to keep its coverage."""
RIDGE = 3.0
"""Keeps a control that is rarely other than zero from getting a wild coefficient."""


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


def anytime_interval(values: ArrayLike, outlier: float = 0.0) -> Estimate:
    """The mean, and a half-width that holds for all lengths of the series at once: look as often as you like.

    This is a confidence sequence, from the t statistic's likelihood ratio under a normal mixture of effects.
    It is exact for normal values. The variance allows for one `outlier` of that size that has not come yet.

    >>> print(anytime_interval([1, 2, 3, 4] * 25), "beside", mean_interval([1, 2, 3, 4] * 25))
    2.50 ± 0.35 beside 2.50 ± 0.22
    """
    sample = np.asarray(values, dtype=float)
    size, weight = sample.size, sample.size + ANYTIME_TUNING
    bound = weight * (1 - (0.05**2 * ANYTIME_TUNING / weight) ** (1 / size))
    variance = sample.var() + outlier**2 / size
    return Estimate(
        float(sample.mean()), np.sqrt(variance * bound / (size - bound)) if size > bound else np.inf
    )


def explained(values: ArrayLike, controls: np.ndarray) -> np.ndarray:
    """The part of each value that its row of control variates, which are known to average zero, explains.

    Taking it off leaves the expectation and narrows the interval. Each value's coefficients are fitted on
    the other values alone, since a fit that had seen it would be biased. With too few it is all zeros.
    """
    sample, (size, width) = np.asarray(values, dtype=float), controls.shape
    if size < VALUES_A_CONTROL * width or not width:
        return np.zeros(size)
    design = np.column_stack([np.ones(size), controls])
    influence = design @ np.linalg.inv(design.T @ design + np.diag([0.0] + [RIDGE] * width))
    coefficients = sample @ influence
    left_out = (sample - design @ coefficients) / (1 - (influence * design).sum(axis=1))
    return np.asarray(((coefficients - influence * left_out[:, None])[:, 1:] * controls).sum(axis=1))


def rate_interval(successes: ArrayLike, trials: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's interval, which stays sensible at 0% and 100%."""
    wins, games = np.asarray(successes, dtype=float), np.asarray(trials, dtype=float)
    quantile = ndtri(0.975)
    centre = wins + quantile**2 / 2
    spread = quantile * np.sqrt(wins * (games - wins) / np.maximum(games, 1) + quantile**2 / 4)
    low, high = np.clip(np.array([centre - spread, centre + spread]) / (games + quantile**2), 0, 1)
    return low, high
