"""The styles that an opponent might have, and the prior over them.

A hypothesis is a point in the unit cube, with an axis for each parameter. The prior is a stack of Beliefs,
one over the bins of each axis, so that Counts of the bins can carry it from game to game. Headings reveal
only ratios, so a runner's flight and a chaser's pursuit are 1.
"""

from typing import NamedTuple

import numpy as np

from battlebayes.belief import Belief
from learning.tag.game.rules import FREE, IT
from learning.tag.game.styles import PARAMETERS, Style

BINS = 64
_EDGES = np.linspace(0, 1, BINS + 1)


class Axis(NamedTuple):
    low: float
    high: float
    logarithmic: bool
    centre: float
    spread: float
    """The prior is a Gaussian with this centre and spread, as shares of the axis."""

    def value(self, shares: np.ndarray) -> np.ndarray:
        if self.logarithmic:
            return self.low * (self.high / self.low) ** shares
        return self.low + (self.high - self.low) * shares


_RATIO = Axis(0.005, 50, True, 0.5, 0.17)
AXES = {
    "rescue": _RATIO,
    "guard": _RATIO,
    "spacing": _RATIO,
    "wall": _RATIO,
    "shift": Axis(1, 50, True, 0.5, 0.3),
    "scale": Axis(0.4, 30, True, 0.5, 0.3),
    "exponent": Axis(0, 3, False, 0.35, 0.3),
    "inertia": Axis(0, 0.9, False, 0, 0.6),
    "noise": Axis(0.01, 1.5, True, 0.55, 0.35),
}
IN_STEPS = ("shift", "scale")
NEEDS_FROZEN = ("rescue", "guard", "shift", "scale")
PARAMETERS_OF = {
    IT: ("guard", "spacing", "wall", "shift", "scale", "exponent", "inertia", "noise"),
    FREE: ("rescue", "spacing", "wall", "exponent", "inertia", "noise"),
}
UNIT_WEIGHT = {IT: "pursuit", FREE: "flight"}


def first_prior(side: int) -> Belief:
    middles = (_EDGES[1:] + _EDGES[:-1]) / 2
    gaussians = [
        -0.5 * ((middles - AXES[name].centre) / AXES[name].spread) ** 2 for name in PARAMETERS_OF[side]
    ]
    return Belief(gaussians, variables=PARAMETERS_OF[side])


class Hypotheses:
    """The unit cube for one side, under one prior. `step` is the length of a move."""

    def __init__(self, side: int, step: float, prior: Belief | None = None) -> None:
        self.side, self.step, self.names = side, step, PARAMETERS_OF[side]
        self.prior = first_prior(side) if prior is None else prior
        self._log_mass = self.prior.log_probability
        self._cumulative = np.pad(self.prior.probability.cumsum(axis=1), ((0, 0), (1, 0)))
        self._columns = [PARAMETERS.index(name) for name in self.names]
        self._template = Style().to_array()

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        """The prior's, for `levels` with a column for each axis."""
        pairs = zip(levels.T, self._cumulative, strict=True)
        return np.column_stack([np.interp(level, cumulative, _EDGES) for level, cumulative in pairs])

    def draw(self, rng: np.random.Generator, size: int) -> np.ndarray:
        """From the prior, evenly along each axis."""
        strata = rng.permuted(np.tile(np.arange(size), (len(self.names), 1)), axis=1).T
        return self.quantiles((strata + rng.random(strata.shape)) / size)

    def log_prior(self, points: np.ndarray) -> np.ndarray:
        inside = ((points >= 0) & (points <= 1)).all(axis=1)
        return np.where(
            inside, self._log_mass[np.arange(len(self.names)), _bins(points)].sum(axis=1), -np.inf
        )

    def histogram(self, points: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.array([np.bincount(column, weights, BINS) for column in _bins(points).T])

    def values(self, points: np.ndarray) -> np.ndarray:
        return np.column_stack(
            [
                AXES[name].value(shares) * (self.step if name in IN_STEPS else 1)
                for name, shares in zip(self.names, points.T, strict=True)
            ]
        )

    def styles(self, points: np.ndarray) -> np.ndarray:
        styles = np.tile(self._template, (len(points), 1))
        styles[:, self._columns] = self.values(points)
        return styles


def _bins(points: np.ndarray) -> np.ndarray:
    return (points * BINS).astype(int).clip(0, BINS - 1)
