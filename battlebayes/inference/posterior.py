"""What the solvers are given, how hard they may try, and what they return."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from battlebayes.game.board import Board


class Problem(NamedTuple):
    """Layouts that are legal and cover the hits, each weighing the product of its weights."""

    board: Board
    weights: np.ndarray
    """For each ship and placement."""
    hits: np.ndarray
    pairs: np.ndarray | None = None
    """For each relation in which two ships can stand. None means all ones."""


@dataclass(frozen=True)
class Effort:
    """Limits in units of work, not time, so that a seed gives the same answer on every machine."""

    exact: float = 1e9
    """Count exactly if it takes no more than this, at 2 to 3 ns a unit, and 500 MB. Otherwise sample."""
    moves: int = 15_000_000
    """The most moves that the sampler makes."""
    tolerance: float = 0.002
    """The sampler stops early once every cell's standard error is under this."""


class Posterior(NamedTuple):
    log_total: float
    """The log weight of all layouts: -inf if there is none, NaN if too hard to estimate."""
    placements: np.ndarray
    """The probability of each ship's placements."""
    cell_error: np.ndarray | None = None
    """The standard error of each cell's probability. None if exact."""
    total_error: float = 0.0
    """The standard error of `log_total`."""
