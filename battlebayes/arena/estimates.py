"""A figure for each player with its uncertainty, and what ratings and payoffs both assume about luck."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri, stdtrit

QUANTILE = 0.975
"""Of the upper end of a 95% interval."""
ONE_GAME = 0.25
"""The variance of an even game."""
USUAL_LUCK = 0.3
"""The variance in log odds assumed from match to match: as a deviation, 95 Elo or 27% of a game's.

That is about what a bot shows that settles for good on the first of two tactics to win a game.
"""
ASSUMED_MATCHES = 3
"""The degrees of freedom that this assumption is worth."""
MOST_MISFIT = 0.5
"""About 120 Elo, as a deviation. A greater misfit is more likely one player's knack against another."""


class Estimates(NamedTuple):
    mean: np.ndarray
    covariance: np.ndarray

    def interval(self) -> tuple[np.ndarray, np.ndarray]:
        margin = ndtri(QUANTILE) * np.sqrt(np.diag(self.covariance).clip(0))
        return self.mean - margin, self.mean + margin

    def superiority(self) -> np.ndarray:
        """The probability that the row's player is better than the column's."""
        own = np.diag(self.covariance)
        variance = np.maximum(own[:, None] + own - 2 * self.covariance, 1e-18)
        return ndtr((self.mean[:, None] - self.mean) / np.sqrt(variance))

    def relative_to(self, players: np.ndarray) -> "Estimates":
        """Less the mean of the `players` that this mask selects."""
        shift = np.eye(len(players)) - players / players.sum()
        return Estimates(shift @ self.mean, shift @ self.covariance @ shift.T)


def student(freedom: ArrayLike) -> np.ndarray:
    """What an estimated variance must be multiplied by, for a normal interval to be as wide as Student's."""
    return (stdtrit(freedom, QUANTILE) / ndtri(QUANTILE)) ** 2


def shrunk_luck(seen: np.ndarray | float, freedom: np.ndarray | float) -> np.ndarray:
    """More luck than the usual is believed at once, and less only by degrees."""
    return np.maximum(seen, (ASSUMED_MATCHES * USUAL_LUCK + freedom * seen) / (ASSUMED_MATCHES + freedom))
