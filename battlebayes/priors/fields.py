"""Habits that give each cell a value, and weigh a placement by the sum over its cells."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from battlebayes.belief import Belief, Counts
from battlebayes.belief.belief import log_of
from battlebayes.game import Rules
from battlebayes.game.board import board_of
from battlebayes.inference import Effort, FleetBelief, Habit, Mixture
from battlebayes.priors.history import CellCounts
from battlebayes.support.errors import InputError

MOST_BLOCKS = 12
"""On a side. Larger boards share one value among the cells of a block."""
SMOOTHNESS = (0.01, 1.5)
"""How many blocks apart two values still go together."""
AMPLITUDES = np.geomspace(0.03, 4, 12)
NEWTON_STEPS = 7
LONGEST_STEP = 1.5
MATCHING_STEPS = 60
RIDGE = 1e-5
"""Keeps the values finite where counts sit on the edge of what fleets can do."""
WORST_MISMATCH = 0.05


class Field(NamedTuple):
    log_weights: np.ndarray
    log_bayes_factor: float
    cells: np.ndarray


def fit_field(rules: Rules, seen: np.ndarray, expected: np.ndarray) -> Field:
    """A Gaussian-process field for what `expected` leaves unexplained, by Laplace's approximation."""
    blocks, cover, roots = _blocks(rules)
    games, base = seen.sum(axis=1, keepdims=True), Belief.from_weights(expected)
    values, log_factor = np.zeros(cover.shape[0]), 0.0
    for _ in range(NEWTON_STEPS):
        log_weights = (values @ cover).reshape(seen.shape)
        tilted = base.condition(log_weights)
        chances = tilted.probability
        curvature = games[0] * _covariance(cover, chances)
        pull = cover @ (seen - games * chances).ravel() + curvature @ values
        options = [option for root in roots for option in _posteriors(root, curvature, pull)]
        best = max(options, key=lambda option: option[0])
        log_factor = float(Belief.uniform(options).condition([option[0] for option in options]).log_evidence)
        # The options measure from a flat field along a parabola; put the true likelihood in its place.
        log_factor += (seen * log_weights).sum() - games[0, 0] * tilted.log_evidence.sum()
        log_factor -= pull @ values - values @ curvature @ values / 2
        if log_factor < 0:
            break
        step = best[1] - values
        values += step / max(1, abs(step).max() / LONGEST_STEP)
        if abs(step).max() < 0.05:
            break
    return Field((values @ cover).reshape(seen.shape), log_factor, values[blocks])


def match_cell_counts(counts: CellCounts, name: str) -> Habit:
    """The maximum-entropy habit whose cell probabilities are the counted ones.

    One imaginary uniform fleet joins the counts, so that a cell that was never used stays possible.
    """
    rules, board = counts.rules, board_of(counts.rules)
    ship_cells, effort = sum(rules.lengths), Effort(exact=1e8, moves=1_000_000)
    uniform = Belief.from_weights(FleetBelief(rules, effort=effort).probabilities())
    target = ship_cells * Counts(uniform, ship_cells).add(counts.counts).predict().probability
    values = np.zeros(rules.cells)
    for _ in range(MATCHING_STEPS):
        habit = Habit(rules, name, board.per_placement(values).round(8))
        belief = FleetBelief(rules, Mixture.of([habit]), effort=effort)
        mismatch = target - belief.probabilities()
        if abs(mismatch - RIDGE * values).max() < max(1e-5, 3 * belief.standard_error):
            break
        # Ships taken one by one give nearly the true curvature, which is all that Newton's method needs.
        curvature = _covariance(board.cover, belief.posterior.placements) + 10 * RIDGE * np.eye(rules.cells)
        step = np.linalg.solve(curvature, mismatch - RIDGE * values)
        values += step / max(1, abs(board.per_placement(step)).max() / 2)
    if abs(mismatch).max() > WORST_MISMATCH + 4 * belief.standard_error:
        worst = rules.cell_names[abs(mismatch).argmax()]
        raise InputError(
            f"no fleets under these rules ({rules}) give such cell counts; {worst} is furthest off"
        )
    return habit


def _covariance(cover: sparse.csr_array, chances: np.ndarray) -> np.ndarray:
    """Of the rows of `cover`, if each ship is placed on its own by `chances`."""
    weighted = cover.multiply(chances.ravel()).tocsr()
    means = weighted @ np.repeat(np.eye(len(chances)), chances.shape[1], axis=0)
    return (weighted @ cover.T).toarray() - means @ means.T


def _posteriors(root: np.ndarray, curvature: np.ndarray, pull: np.ndarray) -> list[tuple[float, np.ndarray]]:
    """For each amplitude, the log Bayes factor against a flat field, and the likeliest field."""
    stiffness, axes = np.linalg.eigh(root.T @ curvature @ root)
    modes = root @ axes
    along = pull @ modes
    precision = np.maximum(stiffness, 0) + AMPLITUDES[:, None] ** -2
    log_factors = (along**2 / precision - log_of(precision * AMPLITUDES[:, None] ** 2)).sum(axis=1) / 2
    return list(zip(log_factors, (along / precision) @ modes.T, strict=True))


@lru_cache(maxsize=8)
def _blocks(rules: Rules) -> tuple[np.ndarray, sparse.csr_array, list[np.ndarray]]:
    """Each cell's block, each placement's cells in each block, and a square root of each prior covariance."""
    tall, wide = min(rules.rows, MOST_BLOCKS), min(rules.cols, MOST_BLOCKS)
    row, col = np.divmod(np.arange(rules.cells), rules.cols)
    blocks = row * tall // rules.rows * wide + col * wide // rules.cols
    cover = sparse.csr_array(np.eye(tall * wide)[:, blocks]) @ board_of(rules).cover
    places = np.array(np.divmod(np.arange(tall * wide), wide)).T
    squared = ((places[:, None] - places) ** 2).sum(axis=-1)
    covariances = [np.exp(-squared / (2 * reach**2)) for reach in SMOOTHNESS]
    # Many hiders treat all sides and corners alike, which leaves far fewer values to learn.
    images = board_of(Rules(rows=tall, cols=wide, ships={"any": 1})).symmetries
    covariances.append(covariances[-1][images].mean(axis=0) * 2)
    return blocks, cover, [np.linalg.cholesky(own + 1e-6 * np.eye(len(own))) for own in covariances]
