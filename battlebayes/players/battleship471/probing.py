"""The value of information under 471: where to look next, by a peek or a shot, and how much to pay.

While *hunting*, the likeliest cell is treated as a small gamble of its own: pay for peeks, then shoot or walk
away, for a prize if it holds a ship. The least prize that makes the gamble worth starting is the *price of a
find* (Gittins's index). It says which peek is the best buy, and whether the ships left are worth the search.

While *chasing* a ship that is partly known, the aim is to pin down its placement. Then the best probe is the
one with the most bits per point, where a shot costs only its risk of missing: hits must be fired anyway.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from battlebayes.belief import Belief
from battlebayes.game import Move
from battlebayes.game.move import PEEK
from battlebayes.game.points import Points
from battlebayes.inference import FleetBelief

CHASE_CELLS = 10
"""A chase weighs this many of the likeliest cells: the two arms of a cross around one hit, and a few more."""
LOG_ODDS = np.linspace(-10, 7, 171)
"""The states of the gamble, from a cell that is all but empty to one that is all but sure."""
PRIZES = np.geomspace(0.03, 300, 70)
"""In shots."""
MOST_PEEKS = 25
"""The rounds of value iteration. No gamble is worth more telling peeks at one cell."""


class Tuning(NamedTuple):
    """`benchmarks/probing_fit.py` fits these, under the default rules."""

    chasing: float = 0.45
    """A cell this likely starts a chase."""
    thrift: float = 1.18
    """In bits per point, the power of the cost."""
    shot_worth: float = 0.86
    """There, the factor on a shot's bits."""
    focus: float = 0.2
    """There, the power of the cell's chance."""
    prize_factor: float = 1.1
    """A hunt plays for this many times the price of a find."""
    find_bonus: float = 2.5
    """What a find is worth beyond ending the search, in shots."""
    search_share: float = 0.9
    """A whole search is expected to cost this much of the price of a find."""


TUNING = Tuning()


class Probe(NamedTuple):
    move: Move
    price: float
    """Of a find, in points; 0 in a chase."""


def best_probe(
    belief: FleetBelief, open_cells: np.ndarray, hunted: int, delay: float, tuning: Tuning = TUNING
) -> Probe:
    """`hunted` is the cell to try if there is no chase. `delay` is what a peek's turn is worth."""
    chances = np.where(open_cells, belief.posterior.cells, 0)
    if chances.max() < tuning.chasing:
        return _hunt(belief, hunted, delay, tuning)
    cells = np.argsort(-chances, kind="stable")[: min(CHASE_CELLS, np.count_nonzero(chances))]
    points, contents = _points(belief), cell_contents(belief, cells)
    bits = contents.information_gain(_peek_tables(points, len(belief.rules.ships))[:, None])
    bits = np.vstack([bits, tuning.shot_worth * contents.entropy()])
    costs = np.vstack(
        [
            np.add.outer(points.peek_costs, np.zeros(len(cells))) + delay,
            points.shot_cost * (1 - chances[cells]),
        ]
    )
    worth = bits / np.maximum(costs, 1e-6) ** tuning.thrift * chances[cells] ** tuning.focus
    level, cell = np.unravel_index(worth.round(12).argmax(), worth.shape)
    return Probe(_move(points, int(cells[cell]), int(level)), 0.0)


def cell_contents(belief: FleetBelief, cells: np.ndarray) -> Belief:
    """For each of these cells, a belief over the ships and then nothing."""
    board, marginals = belief.evidence.board, belief.posterior.placements
    ships = np.zeros((len(cells), len(marginals)))
    for row, over in enumerate(map(board.covering, cells)):
        ships[row] = np.bincount(over // marginals.shape[1], marginals.ravel()[over], len(marginals))
    return Belief.from_weights(np.column_stack([ships, np.maximum(1 - ships.sum(axis=1), 0)]))


def _hunt(belief: FleetBelief, cell: int, delay: float, tuning: Tuning) -> Probe:
    points, ships = _points(belief), len(belief.rules.ships)
    content, unit = cell_contents(belief, np.array([cell])).probability[0], _unit(points)
    tables, values = _peek_tables(points, ships), _gamble_values(points, ships, delay)
    answers = content @ tables
    after = np.interp(
        logit(np.clip(1 - content[-1] * tables[:, -1] / answers, 0, 1)), LOG_ODDS, np.arange(len(LOG_ODDS))
    )
    below = np.minimum(after.astype(int), len(LOG_ODDS) - 2)
    outcomes = values[:, below] * (below + 1 - after) + values[:, below + 1] * (after - below)
    peeking = (answers * outcomes).sum(axis=-1) - points.peek_costs - delay
    options = np.column_stack([peeking, _shooting(points, np.array(1 - content[-1]))])
    worthwhile = options.max(axis=1) > 0
    price = PRIZES[worthwhile.argmax()] if worthwhile.any() else PRIZES[-1]
    prize = min(PRIZES.searchsorted(tuning.prize_factor * price + tuning.find_bonus), len(PRIZES) - 1)
    return Probe(_move(points, cell, int(options[prize].argmax())), price * unit)


@lru_cache(maxsize=64)
def _gamble_values(points: Points, ships: int, delay: float) -> np.ndarray:
    """`[prize, log odds]`: the worth of a cell that can hold one known ship, by value iteration."""
    chance = expit(LOG_ODDS)
    values = stopping = np.maximum(_shooting(points, chance), 0)
    for _ in range(MOST_PEEKS):
        options = [stopping]
        for cost, right in zip(points.peek_costs, points.peek_accuracies, strict=True):
            wrong = (1 - right) / ships
            yes, no = chance * right + (1 - chance) * wrong, chance * wrong + (1 - chance) * right
            step = np.log(right / wrong)
            up, down = (
                np.array([np.interp(LOG_ODDS + shift, LOG_ODDS, row) for row in values])
                for shift in (step, -step)
            )
            # Any other answer changes nothing, and the peek is repeated.
            options.append((yes * up + no * down - cost - delay) / (yes + no))
        values = np.max(options, axis=0)
    return values


def _shooting(points: Points, chance: np.ndarray) -> np.ndarray:
    return np.multiply.outer(PRIZES * _unit(points), chance) - points.shot_cost * (1 - chance)


def _unit(points: Points) -> float:
    return max(points.shot_cost, 1)


@lru_cache(maxsize=8)
def _peek_tables(points: Points, ships: int) -> np.ndarray:
    return np.array([points.peek_table(cost, ships) for cost in points.peek_costs])


def _points(belief: FleetBelief) -> Points:
    assert belief.rules.points
    return belief.rules.points


def _move(points: Points, cell: int, level: int) -> Move:
    """The levels are the peeks, and then the shot."""
    return (
        Move(cell)
        if level == len(points.peek_costs)
        else Move(cell, action=PEEK, cost=points.peek_costs[level])
    )
