"""Which cell is worth most while the layouts are too many to search.

The likeliest cell is not quite the best. A game lasts until its last ship is found, and that is usually
the smallest, so misses should fall on a lattice which that ship cannot slip through.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from battlebayes.game import Rules
from battlebayes.inference import FleetBelief
from battlebayes.inference.search import HUNTING

CROWDED = 0.19
"""The share of the board under ships: 0.17 in the classic game, and 0.2 or more in Sea Battle."""
WORTH_TRYING = 0.05
"""A lattice's cost leaves out the cells that are less likely than this share of its likeliest."""


class Tuning(NamedTuple):
    """The constants of `aim`. `benchmarks/aiming_fit.py` fits them, on classic games."""

    small_ship_power: float = 0.7
    """Finding a ship is worth its length to the minus this."""
    nook_power: float = 0.12
    """A placement that few other shots would find is worth more."""
    lattice_bonus: float = 0.16
    """For a cell on the smallest ship's lattice."""
    own_lattice_bonus: float = 0.25
    """For the smallest ship's share of such a cell's worth."""
    sparse_lattice_bonus: float = 0.1
    """For a cell that is also on the lattice of ships twice as long."""
    easy_hunt: float = 0.35
    """If an unfound ship is this likely at some cell, the hunt will be too short for economy to pay."""
    chase_unfound: float = 0.9
    """While chasing a wounded ship, the extra worth of a shot's chance at an unfound ship."""
    chase_lattice: float = 2.0
    """Likewise, of its chance at the smallest ship, on the lattice."""


TUNING = Tuning()
SEARCH_BONUS = 0.25
"""The search's own playouts prefer lattice cells by this much, about as much as `aim` does in all."""


class Aim(NamedTuple):
    scores: np.ndarray
    preference: np.ndarray
    """For the search: a factor on each cell's probability."""
    reason: str = ""
    """Why the best score may not be at the likeliest cell."""


def aim(belief: FleetBelief, unshot: np.ndarray, tuning: Tuning = TUNING) -> Aim:
    """Score every cell."""
    board, chances = belief.evidence.board, belief.posterior.cells
    if is_crowded(belief.rules):
        return Aim(chances, np.ones(len(chances)))
    lengths = board.lengths[:, None]
    unfound = belief.posterior.placements * (belief.evidence.intact == lengths)
    hidden = np.flatnonzero(np.bincount(board.lengths, unfound.sum(axis=1)) > 0.5)
    if not len(hidden) or hidden[0] == 1:  # No lattice catches a ship of one cell.
        return Aim(chances, np.ones(len(chances)))
    smallest = lengths == hidden[0]
    unfound_cells, smallest_cells = board.per_cell(unfound), board.per_cell(unfound * smallest)
    lattice = _cheapest_lattice(belief, hidden[0], smallest_cells)
    sparse = np.zeros(len(chances))
    if hidden[-1] >= 2 * hidden[0]:
        long_cells = board.per_cell(unfound * (lengths >= 2 * hidden[0]))
        sparse = lattice * _cheapest_lattice(belief, 2 * hidden[0], long_cells)
    preference = 1 + SEARCH_BONUS * lattice + tuning.sparse_lattice_bonus * sparse
    if unfound_cells.max() > tuning.easy_hunt:
        return Aim(chances, preference)
    if chances[unshot].max() > HUNTING and (chances - unfound_cells)[unshot].max() > HUNTING / 2:
        scores = (
            chances + tuning.chase_unfound * unfound_cells + tuning.chase_lattice * lattice * smallest_cells
        )
        return Aim(scores, preference, "it also searches for ships that are not found yet")

    exposure = board.per_placement(unfound_cells) / lengths + 1e-9
    worth = unfound * lengths**-tuning.small_ship_power * exposure**-tuning.nook_power
    scores = board.per_cell(worth) + tuning.own_lattice_bonus * lattice * board.per_cell(worth * smallest)
    scores *= 1 + tuning.lattice_bonus * lattice + tuning.sparse_lattice_bonus * sparse
    scores = scores * unfound_cells.max() / scores.max() + chances - unfound_cells
    return Aim(scores, preference, "it does more to corner the smallest ship, which is the hardest to find")


def is_crowded(rules: Rules) -> bool:
    """Whether the ships and the water that they keep clear fill so much of the board that hunts are short.

    There no weighting of the cells has beaten their plain probability, and all the gain is in the search.
    """
    return rules.touching == "never" and sum(rules.lengths) >= CROWDED * rules.cells


def _cheapest_lattice(belief: FleetBelief, length: int, chances: np.ndarray) -> np.ndarray:
    """Of the diagonal lattices that catch every ship of this length, the one with fewest cells to try."""
    lattices = _lattices(belief.rules.rows, belief.rules.cols, int(length))
    lattices = np.roll(lattices, belief.seed % len(lattices), axis=0)  # Ties break differently in each game.
    return lattices[(lattices @ (chances > WORTH_TRYING * chances.max())).argmin()]


@lru_cache(maxsize=64)
def _lattices(rows: int, cols: int, length: int) -> np.ndarray:
    row, col = np.divmod(np.arange(rows * cols), cols)
    return np.array(
        [(row + slope * col) % length == shift for slope in (1, -1) for shift in range(length)], float
    )
